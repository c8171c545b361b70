package mqtt

import (
	"slices"
	"time"

	"weir/source"
)

const (
	// smallestWindow is mosquitto's stock one, and the least worth watching for. A smaller one
	// is found too, but only after a whole source.SyncEvery.
	smallestWindow = 20
	// A silence this long may mean that the window is used up. mosquitto's stock queue
	// of 1,000 lasts 200 ms at 5,000 messages a second.
	shortestStall = 45 * time.Millisecond
	longestStall  = 120 * time.Millisecond
	longWaitEvery = 16 // backlogs
	stallGaps     = 10 // of the batch's mean gap between messages

	usualPace  = 20 * time.Millisecond
	probeEvery = 64 // rounds
	probeWait  = 2 * time.Millisecond

	// Light traffic is read more rarely, once the window has proved larger than this.
	lightWindow = 50
	lightPace   = 80 * time.Millisecond

	// Heavy traffic is read once for each sync, this rarely at most: a result must leave within 100 ms.
	heavyPace = 70 * time.Millisecond
	// It aims for a batch between these, which the recommended window of 1,000 has room for.
	leastBatch, usualBatch = source.BatchSize * 9 / 8, source.BatchSize * 7 / 4
	// A batch this large waits for no more of its read.
	largestBatch = 2 * source.BatchSize
)

// otherStockWindows are those of EMQX, HiveMQ and AWS IoT.
var otherStockWindows = []int{32, 50, 100}

// cadence decides when to sync and how long reads may pause.
//
// Rare syncs spare the flash and the CPU, but the broker sends only so many messages ahead of the
// acknowledgements, and MQTT 3.1.1 does not say how many. So a silence is taken as a sign. If as
// many messages follow the acknowledgement at once, that number is the window, and weir neither
// waits nor paces until the window fills slowly again, or more than that arrive.
//
// Many sites send in bursts, with silences that mean nothing. So once the window has proved larger than
// mosquitto's stock one, a silence counts only at a number that is some broker's, or after a backlog.
type cadence struct {
	pending       int  // messages since the last commit
	unacked       int  // those of them that take a place in the window
	fresh         int  // those that came too late to have been waiting for the last acknowledgement
	proven        int  // the most that were fresh in a batch: mosquitto 2.0.11 lets the others overrun its window
	behind        bool // the last batch was full, so what is read late may have come early
	first, latest time.Duration
	committed     time.Duration
	suspected     int  // the window, if the last commit ended a silence
	rounds        int  // commits in a row at exactly that number
	backlogs      int  // commits in a row that ended a backlog
	largest       int  // unacked in any full batch so far: the window is no smaller
	midRead       bool // the rest of what was read is about to come
	paused        bool // reads pause for longer than shortestStall
}

func (c *cadence) arrived(now time.Duration, inWindow, midRead bool) {
	if c.pending == 0 {
		c.first = now
	}
	c.pending++
	c.latest, c.midRead = now, midRead
	if inWindow {
		c.unacked++
		if now-c.committed >= shortestStall && !c.behind {
			c.fresh++
			c.proven = max(c.proven, c.fresh)
		}
	}
}

// connected forgets what was learnt of another connection's window.
func (c *cadence) connected() {
	c.proven, c.largest, c.fresh, c.behind, c.paused = 0, 0, 0, true, false
}

// onlyBacklog reports that many messages were waiting for the last acknowledgement, and few have come since.
func (c *cadence) onlyBacklog() bool {
	return !c.behind && c.unacked-c.fresh >= smallestWindow && c.fresh <= smallestWindow
}

func (c *cadence) mayBeFull() bool {
	if c.proven <= smallestWindow {
		return c.unacked >= smallestWindow
	}
	return c.onlyBacklog() || c.unacked >= c.proven && slices.Contains(otherStockWindows, c.unacked)
}

func (c *cadence) windowIsFull() bool {
	return c.unacked > 0 && c.unacked == c.suspected && c.latest-c.committed < shortestStall
}

func (c *cadence) stall() time.Duration {
	if c.paused {
		return longestStall // a pause in reading is no silence
	}
	if c.backlogs%longWaitEvery == longWaitEvery-1 {
		return longestStall // a poll that has fallen in step with the commits passes for a backlog
	}
	meanGap := (c.latest - c.first) / time.Duration(c.pending)
	return min(max(stallGaps*meanGap, shortestStall), longestStall)
}

func (c *cadence) commitBy() time.Duration {
	regular := c.committed + source.SyncEvery
	switch {
	case c.pending >= source.BatchSize && c.pending < largestBatch && c.midRead:
		return c.latest + probeWait
	case c.pending >= source.BatchSize:
		return c.latest
	case c.windowIsFull() && c.rounds%probeEvery == 0:
		return c.latest + probeWait // one more message would prove it wrong
	case c.windowIsFull():
		return c.latest
	case c.mayBeFull():
		return min(regular, c.latest+c.stall())
	}
	return regular
}

// commit starts the next batch, and returns how long its reads may pause.
func (c *cadence) commit(now time.Duration) (pace time.Duration) {
	next := cadence{committed: now, proven: c.proven, largest: c.largest, behind: c.pending >= source.BatchSize}
	if c.onlyBacklog() && !next.behind {
		next.proven, next.backlogs = 0, c.backlogs+1
	}
	switch {
	case c.pending == 0:
		pace = usualPace
	case c.windowIsFull():
		next.suspected, next.rounds = c.unacked, c.rounds+1
	case c.pending >= source.BatchSize:
		pace, next.largest = c.paceAfterBatch(now), max(c.largest, c.unacked)
	case now-c.latest >= shortestStall && c.latest-c.first < shortestStall:
		next.suspected = c.unacked // a burst, then silence: read what follows at once
	case c.fresh > lightWindow && now-c.committed >= source.SyncEvery && now-c.latest < longestStall:
		pace = lightPace
	default:
		pace = usualPace
	}
	next.paused = pace >= shortestStall
	*c = next
	return pace
}

// paceAfterBatch has the next batch come in as few reads as may be, at the rate of this one.
func (c *cadence) paceAfterBatch(now time.Duration) time.Duration {
	timeFor := func(messages int) time.Duration {
		return (now - c.committed) * time.Duration(messages) / time.Duration(c.pending)
	}
	// The same large number again may be the window's. Then the pause shrinks, so a backlog is soon not paced at all.
	if c.pending >= wideWindow || c.unacked == c.largest && c.unacked > 0 {
		return min(timeFor(source.BatchSize/2), usualPace)
	}
	if least := timeFor(leastBatch); least > heavyPace {
		return least / (least/heavyPace + 1)
	}
	knownToFit := max(c.largest, c.pending)
	return min(timeFor(min(knownToFit+knownToFit/16, usualBatch)), heavyPace)
}
