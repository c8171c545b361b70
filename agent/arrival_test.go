package agent_test

import (
	"log/slog"
	"testing"
	"time"

	"weir/agent"
	"weir/configs"
	"weir/snapshots"
	"weir/source"
	"weir/stream"
)

// stampedSession is a backlog whose messages reached the broker six seconds apart, from the epoch on.
type stampedSession struct{ *session }

func (s stampedSession) Arrival() (stream.Time, bool) { return stream.Time(epoch+6*s.next) * 1e9, true }

func TestASourcesTimestampsAreArrivalTimesThroughRecovery(t *testing.T) {
	const config = `pipelines: [{name: sums, topic: "s/{device}", fields: [v], aggregates: [sum], window: {type: tumbling, size: 10s}}]`
	g := newGateway(t, 1, config)
	g.uptime = time.Hour
	g.disk.PowerCut()
	quiet := slog.New(slog.DiscardHandler)
	parts := g.Parts
	parts.NewSource = func(*configs.Config, agent.Identity) (source.Source, error) {
		return stampedSession{&session{broker: g.broker}}, nil
	}
	var err error
	parts.Store, err = snapshots.OpenOn(g.disk, snapshots.Options{Log: quiet})
	must(t, err)
	g.Agent, err = agent.Open(g.parse(config), parts)
	must(t, err)
	for value := range 6 {
		g.send("a", 0, 1<<value)
	}
	g.step()
	want := []string{"sums a 0s final v_sum=3", "sums a 10s final v_sum=12"}
	g.expect(6, want...)
	g.cutPower(config)
	g.expect(6, want...)
}
