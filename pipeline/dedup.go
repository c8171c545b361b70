package pipeline

import (
	"hash/fnv"
	"math"
	"slices"
	"time"

	"weir/state/wire"
	"weir/stream"
)

// seen is a device's latest readings, for dedup.
type seen struct {
	ring    []fingerprint
	next    int
	highest float64 // no remembered time or sequence number is above it
}

type fingerprint struct{ hash, time int64 }

// sameSequence is how close in time two readings with one sequence number must be. Further
// apart, the device has restarted its counter.
const sameSequence = int64(5 * time.Minute)

// repeats reports whether the device has sent this reading before, and remembers it if not.
func (p *pipeline) repeats(d *device, r *stream.Reading) bool {
	order, identity := float64(r.Time), r.Time
	if p.Dedup.Sequence != "" {
		order = number(r, p.Dedup.Sequence)
		identity = int64(math.Float64bits(order))
	}
	if math.IsNaN(order) || p.Dedup.Sequence == "" && r.OnArrival {
		return false
	}
	// A device may send each of its fields in a message of its own, all with one time.
	for _, v := range r.Fields {
		h := fnv.New64a()
		h.Write([]byte(v.Name))
		identity += int64(h.Sum64())
	}
	if d.seen == nil {
		d.seen = &seen{highest: math.Inf(-1)}
	}
	s := d.seen
	if order <= s.highest && slices.ContainsFunc(s.ring, func(f fingerprint) bool {
		return f.hash == identity && (r.OnArrival || max(f.time-r.Time, r.Time-f.time) <= sameSequence)
	}) {
		return true
	}
	if s.highest = max(s.highest, order); len(s.ring) < p.Dedup.Keep {
		s.ring = append(s.ring, fingerprint{identity, r.Time})
	} else if len(s.ring) > 0 {
		s.next %= len(s.ring)
		s.ring[s.next] = fingerprint{identity, r.Time}
		s.next++
	}
	return false
}

func (s *seen) code(c *wire.Codec) {
	wire.Small(c, &s.next)
	c.Require(s.next >= 0)
	c.Float(&s.highest)
	for i := range wire.List(c, &s.ring) {
		c.Int(&s.ring[i].hash)
		c.Time(&s.ring[i].time)
	}
}
