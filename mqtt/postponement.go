package mqtt

import (
	"time"

	"weir/source"
)

const (
	// A sync is put off only while it would store fewer messages than this, which bounds the memory that they hold.
	mostPostponed = 3 * source.BatchSize
	// waryCommits is how many go by without postponement after one that no message followed.
	waryCommits = 256
)

// postponement is a cadence whose full batches share a sync while no result waits for it,
// on a broker that has stated a window with room for them all.
type postponement struct {
	cadence
	window    int           // 0 if unknown
	postponed int           // messages of earlier batches
	pace      time.Duration // that the last of those called for
	wary      int           // commits
}

// connected trusts only mosquitto's figure: other brokers state what they take, and not what they send.
func (p *postponement) connected(g Greeting) {
	p.cadence.connected()
	p.window = 0
	if g.Mosquitto {
		p.window = g.Window
	}
}

func (p *postponement) unsynced() int { return p.postponed + p.pending }

// possible reports that a batch is complete, and may wait for the next.
func (p *postponement) possible() bool {
	hasRoom := p.unsynced() < mostPostponed && p.unsynced()+largestBatch <= p.window
	return hasRoom && p.pending >= source.BatchSize && !p.midRead && p.wary == 0
}

func (p *postponement) arrived(now time.Duration, inWindow, midRead bool) {
	if now != p.latest && p.possible() {
		p.postponed += p.pending
		p.pace = p.cadence.commit(p.latest)
	}
	p.cadence.arrived(now, inWindow, midRead)
}

func (p *postponement) commitBy(resultsWait bool) time.Duration {
	switch {
	case p.possible() && !resultsWait:
		return p.latest + longestStall
	case p.postponed == 0 || p.pending >= source.BatchSize:
		return p.cadence.commitBy()
	case resultsWait:
		return p.latest + probeWait
	}
	return p.committed + longestStall
}

func (p *postponement) commit(now time.Duration) (pace time.Duration) {
	isFull, stalled := p.pending >= source.BatchSize, now-p.latest >= shortestStall
	if (isFull || p.postponed > 0) && stalled { // max_inflight_bytes may be the real limit
		p.wary = waryCommits
	}
	pace = p.cadence.commit(now)
	if p.postponed > 0 && !isFull && !stalled { // so few say nothing of the rate
		pace = p.pace
	}
	p.postponed, p.wary = 0, max(p.wary-1, 0)
	return pace
}
