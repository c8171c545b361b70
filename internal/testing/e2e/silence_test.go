package e2e

import (
	"fmt"
	"syscall"
	"testing"
	"time"
)

// A broker that is frozen keeps its sockets open and says nothing, as does one behind a dead uplink.
func TestALinkThatDiesWithoutClosingRaisesNoSilence(t *testing.T) {
	t.Parallel()
	const (
		silence = 6 * time.Second
		raised  = `SELECT count(active) AS n FROM env_alarms WHERE active = 1`
	)
	s := newSite(t)
	s.configure(fmt.Sprintf(`name: env, topic: "s/{device}", alarms: [{name: dead, silent: %v}]`, silence))
	s.agent.Start()
	reportFor := func(length time.Duration) {
		for end := time.Now().Add(length); time.Now().Before(end); time.Sleep(silence / 20) {
			s.publish("s/a", 0, `"v":1`)
			s.publish("s/b", 0, `"v":1`)
		}
	}
	reportFor(silence / 2)
	s.broker.Signal(syscall.SIGSTOP)
	time.Sleep(silence * 3 / 2)
	s.broker.Signal(syscall.SIGCONT)
	reportFor(silence / 2)
	if rows := s.influx.Query(raised); len(rows) > 0 {
		t.Fatalf("the outage raised alarms: %v", rows)
	}
	s.await(raised, 2) // the link is as quiet now, but alive
}
