package mqtt

import (
	"math/rand/v2"
	"testing"
	"time"
)

// traffic plays a broker with an in-flight window against a cadence, on a fake clock.
type traffic struct {
	window       int
	rate, before float64       // messages a second; before is the rate of the first 10 s
	sync         time.Duration // how long a commit takes
}

func (tr traffic) play() (syncsPerSecond float64, longestQueue int) {
	const (
		tick   = 100 * time.Microsecond
		change = 10 * time.Second
		length = 40 * time.Second
	)
	random := rand.New(rand.NewPCG(1, 1))
	var (
		c                             cadence
		queued, unread, unacked, sync int
		next, readAt, busyUntil, pace time.Duration
		acking                        int
	)
	for now := time.Duration(0); now < length; now += tick {
		rate := tr.rate
		if now < change {
			rate = tr.before
		}
		for ; next <= now; next += time.Duration(random.ExpFloat64() / rate * float64(time.Second)) {
			queued++
		}
		sent := min(queued, tr.window-unacked)
		queued, unread, unacked = queued-sent, unread+sent, unacked+sent
		longestQueue = max(longestQueue, queued)
		if now < busyUntil {
			continue
		}
		if acking > 0 {
			unacked, acking, pace = unacked-acking, 0, c.commit(now)
			continue
		}
		if unread > 0 && now >= readAt {
			for ; unread > 0; unread-- {
				c.arrived(now, true)
			}
			readAt = now + pace
		}
		if c.pending > 0 && c.commitBy() <= now {
			acking, busyUntil = c.pending, now+tr.sync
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
		{"a trickle", traffic{1000, 5, 5, time.Millisecond}, 1.1},
		{"a small site", traffic{1000, 30, 30, time.Millisecond}, 1.8},
		{"a quiet site", traffic{1000, 100, 100, time.Millisecond}, 1.1},
		{"the reference load", traffic{1000, 10_000, 10_000, time.Millisecond}, 26},
		{"the reference load, out of the blue", traffic{1000, 10_000, 1, time.Millisecond}, 26},
		{"the reference load on an SD card", traffic{1000, 10_000, 10_000, 20 * time.Millisecond}, 26},
		{"stock limits", traffic{20, 5000, 5000, time.Millisecond}, 260},
		{"stock limits, out of the blue", traffic{20, 5000, 5, time.Millisecond}, 260},
		{"stock limits at a quiet site", traffic{20, 100, 100, time.Millisecond}, 5.5},
		{"stock limits on an SD card", traffic{20, 800, 800, 20 * time.Millisecond}, 45},
		{"one at a time", traffic{1, 200, 200, time.Millisecond}, 210},
	} {
		if syncs, queue := tc.play(); syncs > tc.maxSyncs || queue >= stockQueue {
			t.Errorf("%s: %.1f syncs a second (want at most %v), and the broker's queue reached %d", tc.name, syncs, tc.maxSyncs, queue)
		}
	}
}
