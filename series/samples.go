package series

import (
	"slices"
	"sort"

	"weir/aggregates"
	"weir/state/wire"
	"weir/stream"
)

const (
	recentSamples = 32 // a series can always place a straggler beside the samples that came last
	longestGaps   = 8  // and within its longest silences, which is where a backlog goes
)

type sample = aggregates.Sample

// Series is the recent history of one device's field: enough to find a reading's neighbours in time.
type Series struct {
	Credited stream.Time // the last sample's value has been credited to windows up to here
	Doubtful *sample     // leapt ahead, and waits for the next sample to bear it out
	points   []point
	arrivals uint32 // wraps
	thinAt   int
}

type point struct {
	sample
	arrival uint32
	sealed  bool // samples between this one and the next were forgotten
}

// Neighbours are the samples on either side of a new one.
type Neighbours struct {
	Before, After       sample
	HasBefore, HasAfter bool
}

// Last is the latest sample in time.
func (s *Series) Last() (sample, bool) {
	if len(s.points) == 0 {
		return sample{}, false
	}
	return s.points[len(s.points)-1].sample, true
}

// Around finds the neighbours of a time. It reports false where they have been forgotten.
func (s *Series) Around(t stream.Time) (n Neighbours, known bool) {
	i := s.search(t)
	n.HasBefore, n.HasAfter = i > 0, i < len(s.points)
	if n.HasAfter {
		n.After = s.points[i].sample
	}
	if n.HasBefore {
		n.Before = s.points[i-1].sample
	}
	return n, i == 0 || !s.points[i-1].sealed
}

func (s *Series) search(t stream.Time) int {
	n := len(s.points)
	for ; n > 0 && n > len(s.points)-8; n-- { // most samples belong at the end, or near it
		if s.points[n-1].Time <= t {
			return n
		}
	}
	return sort.Search(n, func(i int) bool { return s.points[i].Time > t })
}

// Insert adds a sample whose neighbours are known. Up to limit samples from settled on are all remembered.
func (s *Series) Insert(added sample, settled stream.Time, limit int) {
	s.arrivals++
	if len(s.points) == cap(s.points) { // append would double it, for every field of every device
		s.points = append(make([]point, 0, len(s.points)+max(len(s.points)/4, 4)), s.points...)
	}
	s.points = slices.Insert(s.points, s.search(added.Time), point{sample: added, arrival: s.arrivals})
	if len(s.points) > max(s.thinAt, 2*recentSamples) {
		if len(s.points) > limit {
			settled = max(settled, s.points[len(s.points)-1-limit/2].Time+1)
		}
		s.thin(settled)
		s.thinAt = len(s.points) * 5 / 4
	}
}

// thin seals the stretches where no straggler is expected, and keeps only their ends.
func (s *Series) thin(settled stream.Time) {
	points := s.points
	gap := func(i int) uint64 { return uint64(points[i+1].Time - points[i].Time) }
	wanted := func(i int) bool { return points[i].Time >= settled || s.arrivals-points[i].arrival < recentSamples }
	var longest [longestGaps + 1]uint64 // ascending; a gap must beat the first
	for i := range len(points) - 1 {
		if !points[i].sealed && gap(i) > longest[0] {
			longest[0] = gap(i)
			slices.Sort(longest[:])
		}
	}
	for i := range len(points) - 1 {
		if !wanted(i) && !wanted(i+1) && gap(i) <= longest[0] {
			points[i].sealed = true
		}
	}
	s.points = slices.CompactFunc(points, func(a, b point) bool { return a.sealed && b.sealed })
}

// Restart forgets every sample.
func (s *Series) Restart() { *s = Series{points: s.points[:0]} }

// Size is about how many bytes the series holds.
func (s *Series) Size() int { return 48 + 24*cap(s.points) }

// Code writes or reads the series.
func (s *Series) Code(c *wire.Codec) {
	c.Time(&s.Credited)
	if wire.Optional(c, &s.Doubtful) {
		s.Doubtful.Code(c)
	}
	wire.Small(c, &s.arrivals)
	wire.Small(c, &s.thinAt)
	for i := range wire.List(c, &s.points) {
		p := &s.points[i]
		p.Code(c)
		age := s.arrivals - p.arrival
		wire.Small(c, &age)
		p.arrival = s.arrivals - age
		c.Flags(&p.sealed)
	}
}
