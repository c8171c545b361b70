package clock

import (
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"weir/stream"
)

// slack is how many seconds a device's clock may be ahead of the gateway's, or its readings out of order.
const slack = 15 * 60

// localTime turns wall-clock times into instants, through the changes of summer time.
// A wall time is in seconds, counted as if it were UTC.
type localTime struct {
	zone     *time.Location
	previous int64 // seconds; the guide through the repeated hour when a recording has no arrival times
	repeated repeatedHour

	// Wall times from steadyFrom to steadyTo are far from any change of offset.
	steadyFrom, steadyTo, offset int64
}

// instant returns seconds since the epoch.
func (l *localTime) instant(wall, arrival int64) int64 {
	if wall < l.steadyFrom || wall >= l.steadyTo {
		l.previous = l.nearChange(wall, arrival)
	} else {
		l.previous = wall - l.offset
	}
	return l.previous
}

func (l *localTime) offsetAt(seconds int64) int64 {
	_, offset := time.Unix(seconds, 0).In(l.zone).Zone()
	return int64(offset)
}

func (l *localTime) nearChange(wall, arrival int64) int64 {
	const day = 24 * 60 * 60
	before, after := l.offsetAt(wall-day), l.offsetAt(wall+day)
	isSteady := before == after && l.offsetAt(wall-2*day) == before && l.offsetAt(wall+2*day) == before
	if isSteady {
		l.steadyFrom, l.steadyTo, l.offset = wall-day, wall+day, before
	}
	first, second := wall-before, wall-after
	switch {
	case l.offsetAt(second) != after: // before the change, or in the skipped hour on a device that has not changed yet
		return first
	case l.offsetAt(first) != before:
		return second
	}
	startsRepeatedHour := first != second && wall%3600 == 0
	if arrival == 0 && startsRepeatedHour {
		l.repeated.open(first*1e9, second*1e9)
	}
	secondHasCome := arrival/1e9 >= Earliest && second <= arrival/1e9+slack
	steppedBack := arrival == 0 && first < l.previous-slack
	if secondHasCome || steppedBack {
		return second
	}
	return first
}

// repeatedHour places hourly readings in a recording that has no arrival times. They do
// not step back when summer time ends, as others do: the hour's start just comes twice.
type repeatedHour struct {
	first, second int64            // the start of each pass
	taken         map[uint64]int64 // which of the two each device and field has had
}

const maxPlacedDevices = 100_000

func (h *repeatedHour) open(first, second int64) {
	if first != h.first {
		*h = repeatedHour{first, second, map[uint64]int64{}}
	}
}

// place returns the other pass's start if the device has had a reading at this one's.
func (h *repeatedHour) place(at int64, device stream.Labels, fields []stream.Field) int64 {
	startsPass := h.taken != nil && (at == h.first || at == h.second)
	if !startsPass || len(h.taken) == maxPlacedDevices {
		return at
	}
	i := slices.IndexFunc(fields, func(f stream.Field) bool { return f.Value.IsNumber() })
	if i < 0 {
		return at
	}
	id := xxhash.Sum64(device) + 31*xxhash.Sum64String(fields[i].Name)
	if h.taken[id] == at {
		at = h.first + h.second - at
	}
	h.taken[id] = at
	return at
}
