package e2e

import (
	"sync/atomic"
	"testing"
	"time"

	"weir/internal/testing/families"
	"weir/internal/testing/rig"
)

func TestAnEdgeNodeIsAskedForItsBirths(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.configure(`name: plant, preset: sparkplug-b, window: {type: none}`)
	var requests atomic.Int64
	s.devices.Subscribe("spBv1.0/g/NCMD/n", func(_, payload string) {
		if families.AsksRebirth([]byte(payload)) {
			requests.Add(1)
		}
	})
	clock := time.Now()
	node := &families.EdgeNode{Group: "g", Name: "n", Publish: s.devices.Publish, Now: func() time.Time {
		clock = clock.Add(time.Millisecond)
		return clock
	}}
	answer := func(request int64) {
		rig.Eventually(t, "a rebirth request", func() bool { return requests.Load() == request })
		node.Birth(20, 900)
		node.Data(20, 900)
	}
	node.Birth(20, 900) // long before weir is installed
	s.devices.Flush()
	s.agent.Start()
	node.Data(20, 900)
	answer(1)
	s.await("SELECT sum(temperature) AS n FROM plant", 2*20)

	s.agent.Kill()
	s.agent.Start()
	node.Data(20, 900) // under the aliases that were stored
	s.await("SELECT sum(temperature) AS n FROM plant", 3*20)
	if n := requests.Load(); n != 1 {
		t.Errorf("there were %d requests after a restart with nothing missed", n)
	}

	node.Lose()
	node.Data(20, 900)
	answer(2)
	s.await("SELECT sum(temperature) AS n FROM plant", 6*20)
	s.await("SELECT sum(pressure) AS n FROM plant", 6*900)
}
