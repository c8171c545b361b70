package windows

import (
	"fmt"
	"slices"
	"time"

	"weir/stream"
)

const (
	// ShiftLabel is the label that a shift's results get.
	ShiftLabel = "shift"
	// OffShift is its value for the time outside any shift.
	OffShift = "off"
)

// Shift is a part of some days, by the wall clock.
type Shift struct {
	Name       string
	Start, End time.Duration // since midnight of the day that it starts on; End is at most a day after Start
	Days       [7]bool       // by time.Weekday
}

// Rota is the ruler of shifts, which must not overlap. The time between them is cut at local midnight.
//
// Every day has the same number of units, so that a unit's day is a division away. Those that a day does not need come first, and are empty.
type Rota struct {
	Zone   *time.Location
	Shifts []Shift
	Closed []int64 // days since 1970 on which no shift starts

	known [4]rotaDay // the latest days asked for: a time needs its own, and both its neighbours
}

// rotaDay is the units that start on one local day.
type rotaDay struct {
	day   int64
	units []rotaUnit
}

type rotaUnit struct {
	start stream.Time
	name  string
}

// Shifts assigns the windows of a Rota, and labels each.
type Shifts struct {
	*Grid
	rota *Rota
}

// NewShifts returns the assigner of a rota.
func NewShifts(r *Rota) Shifts { return Shifts{Sliding(r, 1, 1), r} }

// Label implements Labeller.
func (s Shifts) Label(w Window) stream.Label {
	return stream.Label{Name: ShiftLabel, Value: s.rota.unit(s.rota.Unit(w.Start)).name}
}

func (r *Rota) unitsPerDay() int64 { return int64(2*len(r.Shifts) + 2) }

func (r *Rota) unit(number int64) rotaUnit {
	day := stream.FloorDiv(number, r.unitsPerDay())
	return r.unitsOn(day)[number-day*r.unitsPerDay()]
}

func (r *Rota) runsOn(s *Shift, day int64) bool {
	const thursday = 4 // 1 January 1970
	return s.Days[((day+thursday)%7+7)%7] && !slices.Contains(r.Closed, day)
}

// nameAt is the shift at a time of a day.
func (r *Rota) nameAt(date int64, clock time.Duration) string {
	for i := range r.Shifts {
		s := &r.Shifts[i]
		today := r.runsOn(s, date) && s.Start <= clock && clock < s.End
		sinceYesterday := r.runsOn(s, date-1) && clock+day < s.End
		if today || sinceYesterday {
			return s.Name
		}
	}
	return OffShift
}

// edgesOn gives the times of a day at which a window starts, in order.
func (r *Rota) edgesOn(date int64) []time.Duration {
	var edges []time.Duration
	midnightIsInside := false
	for i := range r.Shifts {
		s := &r.Shifts[i]
		if r.runsOn(s, date) {
			edges = append(edges, s.Start, s.End)
		}
		if r.runsOn(s, date-1) && s.End > day {
			edges, midnightIsInside = append(edges, s.End-day), true
		}
	}
	if !midnightIsInside {
		edges = append(edges, 0)
	}
	slices.Sort(edges)
	return slices.DeleteFunc(slices.Compact(edges), func(clock time.Duration) bool { return clock >= day })
}

func (r *Rota) unitsOn(date int64) []rotaUnit {
	known := &r.known[date&3]
	if known.units != nil && known.day == date {
		return known.units
	}
	edges, midnight := r.edgesOn(date), time.Date(1970, 1, 1+int(date), 0, 0, 0, 0, time.UTC)
	known.day, known.units = date, known.units[:0]
	for i := len(edges) - int(r.unitsPerDay()); i < len(edges); i++ {
		clock := edges[max(i, 0)]
		known.units = append(known.units, rotaUnit{reaches(r.Zone, midnight.Add(clock)), r.nameAt(date, clock)})
	}
	return known.units
}

// Start implements Ruler.
func (r *Rota) Start(unit int64) stream.Time { return r.unit(unit).start }

// Unit implements Ruler.
func (r *Rota) Unit(t stream.Time) int64 {
	year, month, date := t.UTC().In(r.Zone).Date()
	tomorrow := time.Date(year, month, date+1, 0, 0, 0, 0, time.UTC).Unix() / int64(day/time.Second)
	unit := tomorrow*r.unitsPerDay() - 1
	for r.Start(unit+1) <= t { // the clocks have gone back over midnight
		unit++
	}
	for r.Start(unit) > t {
		unit--
	}
	return unit
}

// Shortest implements Ruler. Shifts may be shorter still; this only says how long a closed one stays in memory.
func (*Rota) Shortest(units int64) time.Duration { return time.Duration(units) * time.Hour }

func (r *Rota) String() string {
	return fmt.Sprintf("shifts %v of %v, closed %v", r.Shifts, r.Zone, r.Closed)
}
