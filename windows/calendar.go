package windows

import (
	"fmt"
	"time"

	"weir/stream"
)

// CalendarUnit is what a Calendar counts.
type CalendarUnit uint8

// The units. Weeks are counted as days, from a Monday.
const (
	Days CalendarUnit = iota
	DaysFromMonday
	Months
)

// Calendar is the ruler of local days or months.
type Calendar struct {
	Zone   *time.Location
	Offset time.Duration // on the wall clock: 6h is 06:00 on every day
	Counts CalendarUnit

	known [4]struct { // the latest answers of Start, which many readings ask for
		unit  int64
		start stream.Time
		set   bool
	}
}

func (c *Calendar) firstDay() int64 {
	if c.Counts == DaysFromMonday {
		return 4 // 5 January 1970
	}
	return 0
}

// Start implements Ruler.
func (c *Calendar) Start(unit int64) stream.Time {
	known := &c.known[unit&3]
	if !known.set || known.unit != unit {
		wall := time.Date(1970, 1, 1+int(unit+c.firstDay()), 0, 0, 0, 0, time.UTC)
		if c.Counts == Months {
			wall = time.Date(1970, time.Month(1+unit), 1, 0, 0, 0, 0, time.UTC)
		}
		known.unit, known.start, known.set = unit, reaches(c.Zone, wall.Add(c.Offset)), true
	}
	return known.start
}

// reaches finds when a zone's clocks first show wall or later. time.Date promises neither
// answer for a time that summer time skips or repeats, and in some zones midnight is one.
func reaches(zone *time.Location, wall time.Time) stream.Time {
	for at := wall.Add(-day).In(zone); ; {
		_, east := at.Zone()
		_, change := at.ZoneBounds()
		shown := wall.Add(-time.Duration(east) * time.Second)
		switch {
		case shown.Before(at):
			return stream.Time(at.UnixNano())
		case !change.After(at) || shown.Before(change):
			return stream.Time(shown.UnixNano())
		}
		at = change
	}
}

// Unit implements Ruler.
func (c *Calendar) Unit(t stream.Time) int64 {
	roughly := t.Add(-c.Offset)
	unit := stream.FloorDiv(int64(roughly), int64(day)) - c.firstDay()
	if c.Counts == Months {
		year, month, _ := roughly.UTC().Date()
		unit = int64(year-1970)*12 + int64(month) - 1
	}
	for c.Start(unit) > t {
		unit--
	}
	for c.Start(unit+1) <= t {
		unit++
	}
	return unit
}

// Shortest implements Ruler.
func (c *Calendar) Shortest(units int64) time.Duration {
	if c.Counts == Months {
		units *= 28
	}
	return time.Duration(units)*day - time.Hour
}

func (c *Calendar) String() string {
	return fmt.Sprintf("%s of %v from %d", [...]string{"days", "days from Monday", "months"}[c.Counts], c.Zone, c.Offset)
}
