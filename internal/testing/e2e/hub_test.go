package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"weir/internal/testing/rig"
)

// hubAbove starts a hub on the site's broker and database, and returns the upstream that leads to it.
func (s *site) hubAbove() (upstream string) {
	hub := *s
	hub.agent = rig.NewAgent(s.t)
	hub.mqtt += ", client_id: hub"
	hub.configure(`name: fleet, topic: "fleet/env", format: accumulators, key: [device], window: {type: tumbling, size: 1m},
    aggregates: [count, sum], trigger: {count: 1}, watermark: {idle_timeout: 1s}`)
	hub.agent.Start()
	return fmt.Sprintf(`{name: hub, type: mqtt, url: %q, topic: "fleet/{pipeline}", format: accumulators}`, s.broker.URL)
}

// Each reading's value is another power of two, so a sum says which were counted.
func TestAHubCountsARestoredGatewaysReadingsOnce(t *testing.T) {
	t.Parallel()
	const merged = "SELECT sum(v_sum) AS n FROM fleet"
	s := newSite(t)
	s.upstreams = []string{s.hubAbove()}
	const env = byMinute + onS + "fields: [v], aggregates: [count, sum], trigger: {count: 1}"
	s.configure(env)
	s.agent.Start()
	total, next := 0, 1
	publish := func(seconds ...int) {
		for _, at := range seconds {
			s.publish("s/a", at, fmt.Sprint(`"v":`, next))
			total, next = total+next, 2*next
		}
	}
	publish(1, 2, 70)
	s.await(merged, float64(total))
	file := filepath.Join(t.TempDir(), "weir.savepoint")
	weir(t, 0, "", "savepoint", "export", file, "--config", s.agent.Config)
	publish(71, 72, 130, 131, 190, 191, 250) // the gateway runs on, and its sequence with it
	s.await(merged, float64(total))
	s.agent.Stop()

	s.agent.Config = filepath.Join(t.TempDir(), "weir.yaml")
	s.configure(env)
	weir(t, 0, "", "savepoint", "import", file, "--config", s.agent.Config)
	s.agent.Start()
	publish(3, 73, 251, 310, 370) // in windows from before the savepoint, open in it, opened since, and new
	s.await(merged, float64(total))
	s.await("SELECT sum(v_count) AS n FROM fleet", 15)
}
