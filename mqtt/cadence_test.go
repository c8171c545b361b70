package mqtt

import (
	"math/rand/v2"
	"testing"
	"time"

	"weir/source"
)

// traffic plays a broker with an in-flight window against a cadence, on a fake clock.
type traffic struct {
	window       int
	rate, before float64       // messages a second; before is the rate of the first 10 s
	sync         time.Duration // how long a commit takes
	period       time.Duration // if set, the messages come in a burst this often
	leaks        bool          // each acknowledgement releases a whole window, as in mosquitto 2.0.11
	stated       int           // the window that its greeting gives
	results      bool          // every message makes one
}

func (tr traffic) play() (syncsPerSecond float64, longestQueue int) {
	const (
		tick   = 100 * time.Microsecond
		change = 10 * time.Second
		length = 40 * time.Second

		messageSize = 100
	)
	random := rand.New(rand.NewPCG(1, 1))
	var (
		c                             = postponement{window: tr.stated}
		queued, unread, unacked, sync int
		next, readAt, busyUntil, pace time.Duration
		acking, leaked                int
		wait                          pause
	)
	for now := time.Duration(0); now < length; now += tick {
		rate := tr.rate
		if now < change {
			rate = tr.before
		}
		for ; next <= now.Truncate(tr.period); next += time.Duration(random.ExpFloat64() / rate * float64(time.Second)) {
			queued++
		}
		sent := min(queued, max(tr.window-unacked, leaked))
		leaked = 0
		queued, unread, unacked = queued-sent, unread+sent, unacked+sent
		longestQueue = max(longestQueue, queued)
		if now < busyUntil {
			continue
		}
		if acking > 0 {
			if tr.leaks {
				leaked = acking * tr.window
			}
			unacked, acking, pace = unacked-acking, 0, c.commit(now)
			continue
		}
		if unread > 0 && (now >= readAt+wait.length || unread*messageSize >= wait.surge) {
			wait, readAt = wait.next(pace, unread*messageSize), now
			for ; unread > 0; unread-- {
				c.arrived(now, true, false)
			}
		}
		if c.pending > 0 && c.commitBy(tr.results) <= now {
			acking, busyUntil = c.unsynced(), now+tr.sync
			if now >= change {
				sync++
			}
		}
	}
	return float64(sync) / (length - change).Seconds(), longestQueue
}

func TestCadence(t *testing.T) {
	const stockQueue = 1000
	for _, tc := range []struct {
		name string
		traffic
		maxSyncs float64
	}{
		{"a trickle", traffic{window: 1000, rate: 5, before: 5, sync: time.Millisecond}, 1.1},
		{"a small site", traffic{window: 1000, rate: 30, before: 30, sync: time.Millisecond}, 1.8},
		{"a quiet site", traffic{window: 1000, rate: 100, before: 100, sync: time.Millisecond}, 1.1},
		{"the reference load", traffic{window: 1000, rate: 10_000, before: 10_000, sync: time.Millisecond}, 16},
		{"the same, in a wide window", traffic{window: 10_000, stated: 10_000, rate: 10_000, before: 10_000, sync: time.Millisecond}, 8},
		{"the same, if the window is less than stated", traffic{window: 500, stated: 10_000, rate: 5000, before: 5000, sync: time.Millisecond}, 16},
		{"half of it", traffic{window: 1000, rate: 5000, before: 5000, sync: time.Millisecond}, 13},
		{"a window that a batch barely fits", traffic{window: 420, rate: 10_000, before: 10_000, sync: time.Millisecond}, 26},
		{"a window below the usual batch", traffic{window: 500, rate: 20_000, before: 5000, sync: time.Millisecond}, 50},
		{"five times the reference load", traffic{window: 1000, rate: 50_000, before: 10_000, sync: time.Millisecond}, 80},
		{"the reference load, out of the blue", traffic{window: 1000, rate: 10_000, before: 1, sync: time.Millisecond}, 16},
		{"the reference load on an SD card", traffic{window: 1000, rate: 10_000, before: 10_000, sync: 20 * time.Millisecond}, 20},
		{"stock limits", traffic{window: 20, rate: 5000, before: 5000, sync: time.Millisecond}, 260},
		{"stock limits, out of the blue", traffic{window: 20, rate: 5000, before: 5, sync: time.Millisecond}, 260},
		{"stock limits at a quiet site", traffic{window: 20, rate: 100, before: 100, sync: time.Millisecond}, 5.5},
		{"stock limits on an SD card", traffic{window: 20, rate: 800, before: 800, sync: 20 * time.Millisecond}, 45},
		{"a poll every 300 ms", traffic{window: 1000, rate: 100, before: 100, sync: time.Millisecond, period: 300 * time.Millisecond}, 1.3},
		{"a poll every 50 ms", traffic{window: 1000, rate: 1000, before: 1000, sync: time.Millisecond, period: 50 * time.Millisecond}, 3},
		{"a leaking window", traffic{window: 20, rate: 5000, before: 5000, sync: time.Millisecond, leaks: true}, 260},
		{"a leaking window, out of the blue", traffic{window: 20, rate: 5000, before: 300, sync: time.Millisecond, leaks: true}, 260},
		{"EMQX's stock limits, out of the blue", traffic{window: 32, rate: 5000, before: 25, sync: time.Millisecond}, 260},
		{"HiveMQ's stock limits, out of the blue", traffic{window: 50, rate: 5000, before: 100, sync: time.Millisecond}, 260},
		{"one at a time", traffic{window: 1, rate: 200, before: 200, sync: time.Millisecond}, 210},
	} {
		if syncs, queue := tc.play(); syncs > tc.maxSyncs || queue >= stockQueue {
			t.Errorf("%s: %.1f syncs a second (want at most %v), and the broker's queue reached %d", tc.name, syncs, tc.maxSyncs, queue)
		}
	}
}

func TestAFullBatchWaitsForTheRestOfItsRead(t *testing.T) {
	const now = time.Minute
	for _, tc := range []struct {
		messages int
		midRead  bool
		want     time.Duration
	}{{source.BatchSize, false, now}, {source.BatchSize, true, now + probeWait}, {largestBatch, true, now}} {
		c := cadence{committed: now - heavyPace}
		for range tc.messages {
			c.arrived(now, true, tc.midRead)
		}
		if got := c.commitBy(); got != tc.want {
			t.Errorf("%+v: the commit is at %v", tc, got)
		}
	}
}

func TestOnlyBatchesWithNoResultShareASync(t *testing.T) {
	wide := traffic{window: 10_000, stated: 10_000, rate: 10_000, before: 10_000, sync: time.Millisecond, results: true}
	if syncs, _ := wide.play(); syncs < 13 {
		t.Errorf("with results waiting there are %.1f syncs a second, so some wait over 80 ms", syncs)
	}
}

func TestAPostponedBatchIsSyncedSoonWhateverFollows(t *testing.T) {
	const start = time.Minute
	for _, following := range []int{0, 1, source.BatchSize - 1} {
		p := postponement{cadence: cadence{committed: start - heavyPace}, window: 10_000}
		for range source.BatchSize {
			p.arrived(start, true, false)
		}
		for range following {
			p.arrived(start+heavyPace, true, false)
		}
		if by := p.commitBy(false); by != start+longestStall {
			t.Errorf("with %d more, the commit is %v after the batch", following, by-start)
		}
	}
}
