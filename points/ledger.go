package points

import (
	"slices"
	"time"

	"weir/state/wire"
	"weir/stream"
)

const maxSpans = 4

// Ledger remembers, in a few spans of time, the points of one key that must not be written again.
// It may claim more than were written, never fewer.
type Ledger struct {
	spans [maxSpans]span
	count int
}

// span says that the bases from..to have used every n up to its own.
type span struct {
	from, to stream.Time
	n        int64
}

func (a span) gap(b span) time.Duration { return max(b.from.Sub(a.to), a.from.Sub(b.to), 0) }
func (a span) join(b span) span         { return span{min(a.from, b.from), max(a.to, b.to), max(a.n, b.n)} }

// Free is the lowest n that a base is sure not to have used.
func (l *Ledger) Free(base stream.Time) (n int64) {
	for _, s := range l.spans[:l.count] {
		if s.from <= base && base <= s.to {
			n = max(n, s.n+1)
		}
	}
	if n > 0 && n%1000 == 0 { // a whole microsecond on may be another reading's time
		n++
	}
	return n
}

// Cover notes the bases from one time to another, with an n of 0. A stretch within reach is extended.
func (l *Ledger) Cover(from, to stream.Time, reach time.Duration) { l.add(span{from, to, 0}, reach) }

// Absorb notes all that another ledger has.
func (l *Ledger) Absorb(other *Ledger, reach time.Duration) {
	for _, s := range other.spans[:other.count] {
		l.add(s, reach)
	}
}

// Overlaps reports whether any base from one time to another may have been noted.
func (l *Ledger) Overlaps(from, to stream.Time) bool {
	return slices.ContainsFunc(l.spans[:l.count], func(s span) bool { return s.from <= to && from <= s.to })
}

// Latest is the last base that may have been noted, or -stream.Forever.
func (l *Ledger) Latest() stream.Time {
	latest := -stream.Forever
	for _, s := range l.spans[:l.count] {
		latest = max(latest, s.to)
	}
	return latest
}

// add notes a span. One within reach of another with the same n extends it.
func (l *Ledger) add(added span, reach time.Duration) {
	for i, s := range l.spans[:l.count] {
		switch joined := s.join(added); {
		case joined == s:
			return
		case joined == added || s.n == added.n && s.gap(added) <= reach:
			l.spans[i] = joined
			return
		}
	}
	if l.count == maxSpans {
		l.joinClosest()
	}
	l.spans[l.count] = added
	l.count++
}

func (l *Ledger) joinClosest() {
	a, b := 0, 1
	for i := range l.count {
		for j := range i {
			if l.spans[j].gap(l.spans[i]) < l.spans[a].gap(l.spans[b]) {
				a, b = j, i
			}
		}
	}
	l.spans[a] = l.spans[a].join(l.spans[b])
	l.count = len(slices.Delete(l.spans[:l.count], b, b+1))
}

// Code writes or reads the ledger.
func (l *Ledger) Code(c *wire.Codec) {
	l.count = c.Len(l.count)
	c.Require(l.count <= maxSpans)
	l.count = min(l.count, maxSpans)
	for i := range l.count {
		c.Time(&l.spans[i].from)
		c.Time(&l.spans[i].to)
		c.Int(&l.spans[i].n)
	}
}
