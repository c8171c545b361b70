// Package windows maps event times to windows, and keeps what windows share: slices, clocks and evictors.
//
// A window includes its start and excludes its end, so a reading stamped 10:01:00 opens the
// 10:01 minute. Times are nanoseconds since the Unix epoch. A mark is a watermark that excludes
// itself: everything before it has come, so a window closes when the mark reaches its end.
package windows

import "math"

const (
	// Limit bounds the times of readings, to the years 1704 to 2235, leaving room for windows around them.
	Limit int64 = 8.38e18
	// Forever is a mark past every window, and -Forever one before them all.
	Forever int64 = 8.8e18
)

// Plus adds without overflow.
func Plus(a, b int64) int64 {
	sum := a + b
	switch {
	case b > 0 && sum < a:
		return math.MaxInt64
	case b < 0 && sum > a:
		return -math.MaxInt64
	}
	return sum
}

// Distance is to - from, without overflow.
func Distance(from, to int64) int64 { return Plus(to, -from) }

// FloorDiv divides by a positive number, rounding down.
func FloorDiv(a, b int64) int64 {
	q := a / b
	if q*b > a {
		q--
	}
	return q
}

// Floor is the last multiple of step at or before t.
func Floor(t, step int64) int64 { return FloorDiv(t, step) * step }
