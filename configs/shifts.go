package configs

import (
	"fmt"
	"slices"
	"time"

	"weir/payload/clock"
	"weir/windows"
)

const maxShifts, maxClosedDays = 24, 1000

// Shift is a part of some days, by the wall clock. One whose end is not after its start ends on the next day.
type Shift struct {
	Name  string   `json:"name"`
	Start string   `json:"start"`
	End   string   `json:"end"`
	Days  []string `json:"days,omitempty"` // on which it starts; empty: all
}

var weekdays = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"} // as time.Weekday

// clockTime reads a time of day such as 06:00, or 24:00.
func clockTime(text string) (time.Duration, bool) {
	if text == "24:00" {
		return day, true
	}
	t, err := time.Parse("15:04", text)
	return time.Duration(t.Hour())*time.Hour + time.Duration(t.Minute())*time.Minute, err == nil
}

func (s *Shift) spec() windows.Shift {
	spec := windows.Shift{Name: s.Name}
	spec.Start, _ = clockTime(s.Start)
	spec.End, _ = clockTime(s.End)
	if spec.End <= spec.Start {
		spec.End += day
	}
	for i, name := range weekdays {
		spec.Days[i] = len(s.Days) == 0 || slices.Contains(s.Days, name)
	}
	return spec
}

func (w *Window) rota() (*windows.Rota, error) {
	zone, err := clock.LoadZone(w.Zone)
	r := &windows.Rota{Zone: zone}
	for i := range w.Shifts {
		r.Shifts = append(r.Shifts, w.Shifts[i].spec())
	}
	for _, text := range w.Closed {
		date, _ := time.Parse(time.DateOnly, text)
		r.Closed = append(r.Closed, date.Unix()/int64(day/time.Second))
	}
	slices.Sort(r.Closed)
	return r, err
}

func (w *Window) checkShifts(c checker) {
	c.at("zone").zone(w.Zone)
	if w.Zone == "" {
		c.at("zone").fail("shifts follow the wall clock; name its zone, such as Europe/Berlin")
	}
	if n := len(w.Shifts); n == 0 || n > maxShifts {
		c.at("shifts").fail(`from 1 to %d shifts are needed; write them as {name: early, start: "06:00", end: "14:00"}`, maxShifts)
		return
	}
	for i := range w.Shifts {
		at := c.at("shifts").index(i)
		if !w.Shifts[i].check(at) {
			return
		}
		for _, earlier := range w.Shifts[:i] {
			if when := overlapOf(earlier.spec(), w.Shifts[i].spec()); when != "" {
				at.fail("it overlaps %q on %s, so a reading would count twice; change the times or the days of one", earlier.Name, when)
			}
		}
	}
	if len(w.Closed) > maxClosedDays {
		c.at("closed").fail("there are %d days, and the limit is %d; remove those long past", len(w.Closed), maxClosedDays)
	}
	for i, text := range w.Closed {
		if _, err := time.Parse(time.DateOnly, text); err != nil {
			c.at("closed").index(i).fail(`%q is not a date; write one such as "2027-12-25"`, text)
		}
	}
}

// check reports whether the shift's times can be read.
func (s *Shift) check(c checker) bool {
	c.at("name").name(s.Name)
	if s.Name == windows.OffShift {
		c.at("name").fail("%q stands for the time outside any shift; choose another name", s.Name)
	}
	start, hasStart := clockTime(s.Start)
	if !hasStart || start == day {
		c.at("start").fail(`%q is not a time of day; write one from "00:00" to "23:59"`, s.Start)
	}
	_, hasEnd := clockTime(s.End)
	if !hasEnd {
		c.at("end").fail(`%q is not a time of day; write one from "00:00" to "24:00"`, s.End)
	}
	if c.at("days").set() && len(s.Days) == 0 {
		c.at("days").fail("the list is empty, so the shift would never run; name its days, or leave the key out for all")
	}
	for i, name := range s.Days {
		c.at("days").index(i).oneOf(name, weekdays...)
	}
	return hasStart && hasEnd
}

// overlapOf says when in the week two shifts first overlap, or is empty.
func overlapOf(a, b windows.Shift) string {
	for first := range 7 {
		for offset := -1; offset <= 1; offset++ {
			shift := time.Duration(offset) * day
			from, to := max(a.Start, b.Start+shift), min(a.End, b.End+shift)
			if a.Days[first] && b.Days[(first+offset+7)%7] && from < to {
				return fmt.Sprintf("%s at %s", weekdays[(first+int(from/day))%7], time.Time{}.Add(from).Format("15:04"))
			}
		}
	}
	return ""
}

// shiftsContain reports whether every window of inner lies within one shift.
func (w *Window) shiftsContain(inner Window) bool {
	for _, s := range w.Shifts {
		for _, edge := range []time.Duration{0, s.spec().Start, s.spec().End} {
			daily := Window{Type: Tumbling, Size: Span{Days: 1}, Zone: w.Zone, Offset: Duration(edge % day)}
			if !daily.contains(inner) {
				return false
			}
		}
	}
	return true
}

// ResultLabels names the labels of the pipeline's results: its key's, and any that its window adds.
func (p *Pipeline) ResultLabels() []string {
	if p.Window.Type == Shifts {
		return append(slices.Clone(p.KeyLabels()), windows.ShiftLabel)
	}
	return p.KeyLabels()
}
