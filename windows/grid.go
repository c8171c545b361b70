package windows

import (
	"cmp"
	"time"

	"weir/configs"
)

const day = int64(24 * time.Hour)

// Grid numbers the tumbling, sliding or cumulating windows of a pipeline. Window 0 starts at the epoch, plus the offset.
type Grid struct {
	size, slide int64 // in units: nanoseconds, or those of the calendar
	reach       int64 // from window × slide to the window's end
	offset      int64
	calendar    *calendar
	cumulates   bool  // a window starts with its period of size, and each is a slide longer than the last
	even        int64 // size / slide, where that is whole and Range needs but one division

	from, to, first, last int64 // the slice that Range found last
}

// NewGrid fails only for a time zone that is not known.
func NewGrid(w configs.Window) (*Grid, error) {
	g := &Grid{size: w.Size.Units(), slide: cmp.Or(w.Slide.Units(), w.Size.Units()), offset: int64(w.Offset), cumulates: w.Type == configs.Cumulate}
	if g.reach = g.size; g.cumulates {
		g.reach = g.slide
	}
	if w.Size.Duration != 0 {
		if g.size%g.slide == 0 && !g.cumulates {
			g.even = g.size / g.slide
		}
		return g, nil
	}
	zone, err := time.LoadLocation(w.Zone)
	g.calendar = &calendar{zone: zone, offset: time.Duration(w.Offset), months: w.Size.Months > 0}
	if w.Size.Weeks > 0 {
		g.calendar.firstDay = 4 // 5 January 1970 was a Monday
	}
	return g, err
}

func (g *Grid) edge(unit int64) int64 {
	if g.calendar != nil {
		return g.calendar.start(unit)
	}
	return unit + g.offset
}

func (g *Grid) unit(t int64) int64 {
	t = min(max(t, -Forever), Forever)
	if g.calendar != nil {
		return g.calendar.unit(t)
	}
	return t - g.offset
}

// Start is the first instant of a window.
func (g *Grid) Start(window int64) int64 {
	if g.cumulates {
		return g.edge(Floor(window*g.slide, g.size))
	}
	return g.edge(window * g.slide)
}

// End is the first instant after a window.
func (g *Grid) End(window int64) int64 { return g.edge(window*g.slide + g.reach) }

// Closed is the last window that ends at or before mark.
func (g *Grid) Closed(mark int64) int64 { return FloorDiv(g.unit(mark)-g.reach, g.slide) }

// Range gives the windows that hold t. Between windows, first is above last.
func (g *Grid) Range(t int64) (first, last int64) {
	switch {
	case g.from <= t && t < g.to:
	case g.even > 0:
		g.last = FloorDiv(t-g.offset, g.slide)
		g.first, g.from = g.last-g.even+1, g.last*g.slide+g.offset
		g.to = g.from + g.slide
	case g.cumulates:
		steps := g.size / g.slide
		g.first = g.Closed(t) + 1
		g.last, g.from, g.to = Floor(g.first, steps)+steps-1, g.End(g.first-1), g.End(g.first)
	default:
		g.first, g.last = g.Closed(t)+1, FloorDiv(g.unit(t), g.slide)
		g.from, g.to = max(g.Start(g.last), g.End(g.first-1)), min(g.Start(g.last+1), g.End(g.first))
	}
	return g.first, g.last
}

// SliceEnd is the first instant after t that belongs to other windows.
func (g *Grid) SliceEnd(t int64) int64 {
	g.Range(t)
	return g.to
}

// Overlap is the most windows that one instant belongs to.
func (g *Grid) Overlap() int64 { return (g.size + g.slide - 1) / g.slide }

// Lengths gives the size and the slide in nanoseconds; on the calendar, the least that they can be.
func (g *Grid) Lengths() (size, slide int64) {
	switch {
	case g.calendar == nil:
		return g.size, g.slide
	case g.calendar.months:
		return g.size*28*day - int64(time.Hour), g.slide*28*day - int64(time.Hour)
	}
	return g.size*day - int64(time.Hour), g.slide*day - int64(time.Hour)
}

// calendar numbers local days or months.
type calendar struct {
	zone     *time.Location
	offset   time.Duration // on the wall clock: 6h is 06:00 on every day
	months   bool
	firstDay int64

	known [4]struct { // the latest answers of start, which every reading asks for
		unit, start int64
		set         bool
	}
}

func (c *calendar) start(unit int64) int64 {
	known := &c.known[unit&3]
	if !known.set || known.unit != unit {
		wall := time.Date(1970, 1, 1+int(unit+c.firstDay), 0, 0, 0, 0, time.UTC)
		if c.months {
			wall = time.Date(1970, time.Month(1+unit), 1, 0, 0, 0, 0, time.UTC)
		}
		known.unit, known.start, known.set = unit, c.reaches(wall.Add(c.offset)).UnixNano(), true
	}
	return known.start
}

// reaches finds when the local clock first shows wall or later. time.Date promises neither
// answer for a time that summer time skips or repeats, and in some zones midnight is one.
func (c *calendar) reaches(wall time.Time) time.Time {
	for at := wall.Add(-24 * time.Hour).In(c.zone); ; {
		_, east := at.Zone()
		_, change := at.ZoneBounds()
		shown := wall.Add(-time.Duration(east) * time.Second)
		switch {
		case shown.Before(at):
			return at
		case !change.After(at) || shown.Before(change):
			return shown
		}
		at = change
	}
}

func (c *calendar) unit(t int64) int64 {
	unit := FloorDiv(t-int64(c.offset), day) - c.firstDay
	if c.months {
		year, month, _ := time.Unix(0, t-int64(c.offset)).UTC().Date()
		unit = int64(year-1970)*12 + int64(month) - 1
	}
	for c.start(unit) > t {
		unit--
	}
	for c.start(unit+1) <= t {
		unit++
	}
	return unit
}
