package devices

import (
	"math"
	"slices"
	"time"

	"weir/state/wire"
	"weir/stream"
)

// Seen is a device's latest readings, for telling repeats.
type Seen struct {
	ring    []Sighting
	next    int
	highest float64 // no remembered time or sequence number is above it
}

// Sighting identifies a reading.
type Sighting struct {
	Identity int64
	Time     stream.Time
}

// NewSeen returns a memory of no readings.
func NewSeen() *Seen { return &Seen{highest: math.Inf(-1)} }

// Has reports whether a reading of that identity came within some time of this one.
// order is its time or sequence number: one above all the others needs no search.
func (s *Seen) Has(reading Sighting, order float64, within time.Duration) bool {
	return order <= s.highest && slices.ContainsFunc(s.ring, func(old Sighting) bool {
		return old.Identity == reading.Identity && old.Time.Sub(reading.Time).Abs() <= within
	})
}

// Remember adds a reading, in place of the oldest once there are keep.
func (s *Seen) Remember(reading Sighting, order float64, keep int) {
	s.highest = max(s.highest, order)
	if len(s.ring) < keep {
		s.ring = append(s.ring, reading)
	} else if len(s.ring) > 0 {
		s.next %= len(s.ring)
		s.ring[s.next] = reading
		s.next++
	}
}

func (s *Seen) size() int { return 40 + 16*cap(s.ring) }

// Code writes or reads the readings.
func (s *Seen) Code(c *wire.Codec) {
	wire.Small(c, &s.next)
	c.Require(s.next >= 0)
	c.Float(&s.highest)
	for i := range wire.List(c, &s.ring) {
		c.Int(&s.ring[i].Identity)
		c.Time(&s.ring[i].Time)
	}
}
