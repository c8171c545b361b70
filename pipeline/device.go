package pipeline

import (
	"time"

	"weir/aggregates"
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
