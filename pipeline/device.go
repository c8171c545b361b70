package pipeline

import (
	"hash/fnv"
	"math"
	"slices"
	"time"

	"weir/aggregates"
	"weir/payload"
	"weir/state/wire"
	"weir/windows"
)

// device is one clock within a key, and what is remembered of its readings.
type device struct {
	name   string
	member string // with top: its key
	known  bool
	clock  windows.Clock
	heard  int64
	idleAt int64 // in a crowd: the running time at which it stops holding the mark back
	active int   // its position in the crowd's heap, plus one

	tally  tally
	seen   *seen
	series []aggregates.Series // by field
}

// tally is for the status page, and decides nothing.
type tally struct {
	readings, stragglers, backlog, tooLate, duplicates int64
	maxDisorder, offset, interval                      int64 // milliseconds
	steady                                             int64 // readings since the offset last moved
	behind                                             int64 // readings in a row behind the mark
}

const millisecond = int64(time.Millisecond)

// count takes a reading of time at, which arrived pause milliseconds after the one before.
func (t *tally) count(clock *windows.Clock, at, mark, wall, pause int64) {
	const backlogRun, backlogAge, steadyWithin = 3, 120_000, 60_000
	t.readings++
	ahead := windows.Distance(clock.Newest, at) / millisecond
	if at < mark {
		if t.behind++; t.behind > backlogRun || -ahead > backlogAge {
			t.backlog++
		} else {
			t.stragglers, t.maxDisorder = t.stragglers+1, max(t.maxDisorder, -ahead)
		}
		return
	}
	if t.behind = 0; clock.Started && (ahead <= 0 || 2*pause < ahead) {
		return // the rest of a batch, or a backlog draining, says nothing of the device's rhythm or its clock
	}
	if clock.Started && t.interval == 0 {
		t.interval = pause
	} else if clock.Started {
		t.interval += (min(pause, 4*t.interval+4) - t.interval) / 4
	}
	offset := windows.Distance(wall, at) / millisecond
	if t.steady = min(t.steady+1, 60); max(offset-t.offset, t.offset-offset) > steadyWithin {
		t.steady = 0
	}
	t.offset = offset
}

func (d *device) size() int {
	size := 0
	if d.seen != nil {
		size += 16 * cap(d.seen.ring)
	}
	for i := range d.series {
		size += d.series[i].Size()
	}
	return size
}

// code leaves out a name that equals usual.
func (d *device) code(c *wire.Codec, usual string, fields int) {
	named, active := d.name != usual, d.active > 0
	if c.Flags(&d.known, &named, &active); named {
		c.String(&d.name)
	} else {
		d.name = usual
	}
	if c.Reading() && active {
		d.active = 1 // the crowd rebuilds its heap
	}
	c.String(&d.member)
	d.clock.Code(c)
	c.Running(&d.heard)
	c.Running(&d.idleAt)
	t := &d.tally
	for _, v := range [...]*int64{&t.readings, &t.stragglers, &t.backlog, &t.tooLate, &t.duplicates,
		&t.maxDisorder, &t.offset, &t.interval, &t.steady, &t.behind} {
		c.Int(v)
	}
	if wire.Optional(c, &d.seen) {
		d.seen.code(c)
	}
	for i := range wire.List(c, &d.series) {
		d.series[i].Code(c)
	}
	c.Require(len(d.series) <= fields)
}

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
func (p *pipeline) repeats(d *device, r *payload.Reading) bool {
	order, identity := float64(r.Time), r.Time
	if p.Dedup.Sequence != "" {
		order = number(r, p.Dedup.Sequence)
		identity = int64(math.Float64bits(order))
	}
	if math.IsNaN(order) || p.Dedup.Sequence == "" && r.OnArrival {
		return false
	}
	// A device may send each of its fields in a message of its own, all with one time.
	for _, v := range r.Values {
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

// number finds a reading's value by name, or NaN.
func number(r *payload.Reading, name string) float64 {
	for _, v := range r.Values {
		if v.Name == name {
			return v.Number
		}
	}
	return math.NaN()
}
