package windows

import (
	"weir/aggregates"
	"weir/state/wire"
)

// Counted holds one key's sliding count windows as slices, so that no reading is kept.
// Window j, from 1, is the size readings up to reading number j × slide.
type Counted struct {
	Slices
	began            []int64 // by slice: the time of its first reading
	readings, passed int64
}

// Add returns the slice for the next reading, of time t, or nil if that falls between windows.
func (c *Counted) Add(t, size, slide int64) *aggregates.Set {
	first, last := c.readings/slide+1, (c.readings+size)/slide
	if c.readings++; first > last {
		return nil
	}
	set, _ := c.Change(first, last, last)
	if len(c.began) < len(c.list) {
		c.began = append(c.began, t)
	}
	return set
}

// Window is the number of the one that fires next.
func (c *Counted) Window() int64 { return c.passed + 1 }

// Start is the time of that window's first reading. There must be one.
func (c *Counted) Start() int64 { return c.began[0] }

// Pass moves on to the next window.
func (c *Counted) Pass() {
	c.passed++
	c.Drop(c.passed)
	c.began = c.began[len(c.began)-len(c.list):]
}

// Code writes or reads the windows, of at most that many fields.
func (c *Counted) Code(w *wire.Codec, fields int) {
	w.Int(&c.readings)
	w.Int(&c.passed)
	c.Slices.Code(w, fields)
	for i := range wire.List(w, &c.began) {
		w.Time(&c.began[i])
	}
	w.Require(len(c.began) == len(c.list))
}
