package e2e

import (
	"fmt"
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

// plant is a site whose edge node keeps a clock that the test sets, in seconds.
func plant(t *testing.T) (s *site, node *families.EdgeNode, seconds *int64) {
	s, seconds = newSite(t), new(int64)
	s.configure(`name: plant, preset: sparkplug-b, window: {type: tumbling, size: 1m}, fields: [temperature], aggregates: [count, integral]`)
	s.agent.Start()
	return s, &families.EdgeNode{Group: "g", Name: "n", Publish: s.devices.Publish, Now: func() time.Time { return atSecond(*seconds) }}, seconds
}

func atSecond(n int64) time.Time { return time.UnixMilli(epochMillis + 1000*n) }

func ofMinute(field string, n int64) string {
	return fmt.Sprintf("SELECT %s AS n FROM plant WHERE time = %d", field, atSecond(60*n).UnixNano())
}

func TestASparkplugDeathEndsAValue(t *testing.T) {
	t.Parallel()
	s, node, clock := plant(t)
	for minute, die := range []func(){node.DeviceDeath, node.Death} {
		start := 60 * int64(minute)
		*clock = start
		node.Birth(10, 900)
		*clock = start + 20
		die()
		*clock = start + 50
		node.Birth(30, 900)
	}
	*clock = 200
	node.Data(30, 900)
	for minute := range int64(2) {
		s.await(ofMinute("temperature_integral", minute), 20*10+10*30)
		s.await(ofMinute("temperature_count", minute), 2)
	}
}

func TestAHistoricalMetricCountsAtItsOwnTimeAndMovesNoClock(t *testing.T) {
	t.Parallel()
	s, node, clock := plant(t)
	node.Birth(10, 900)
	*clock = 90
	node.Data(10, 900)
	s.await(ofMinute("temperature_integral", 0), 60*10)

	node.History(atSecond(45), 50)
	s.await(ofMinute("temperature_integral", 0), 45*10+15*50)

	// One that is ahead of the live data must not close the minute that is open.
	node.History(atSecond(150), 10)
	node.History(atSecond(30), 10)
	s.await(ofMinute("temperature_count", 0), 3)
	if rows := s.influx.Query(ofMinute("temperature_count", 1)); len(rows) > 0 {
		t.Errorf("the second minute was closed: %v", rows)
	}
	*clock = 200
	node.Data(10, 900)
	s.await(ofMinute("temperature_integral", 1), 30*50+30*10)
}
