package stream

import (
	"math"
	"time"
)

// Time is an instant as a device or the gateway's clock tells it: nanoseconds since the Unix epoch.
// A reading's Time is its event time, and so are window bounds and watermarks. Its arithmetic never overflows.
type Time int64

const (
	// Limit bounds the times of readings, to the years 1705 to 2234, and leaves room for windows around them.
	Limit Time = 8.38e18
	// Forever is a watermark past every window, and -Forever one before them all.
	Forever Time = 8.8e18
	// EndOfTime is what no watermark reaches: the end of a window that has none.
	EndOfTime Time = math.MaxInt64
)

// Add returns t + d.
func (t Time) Add(d time.Duration) Time { return Time(plus(int64(t), int64(d))) }

// Sub returns t - u.
func (t Time) Sub(u Time) time.Duration { return time.Duration(plus(int64(t), -int64(u))) }

// Floor returns the last multiple of step at or before t.
func (t Time) Floor(step time.Duration) Time { return FloorDiv(t, Time(step)) * Time(step) }

// UTC returns t for printing.
func (t Time) UTC() time.Time { return time.Unix(0, int64(t)).UTC() }

// Running is how long weir has run, over all its starts. It never goes back, and stands still while weir is down.
// It takes the place of Flink's processing time, which a wrong wall clock would upset.
type Running int64

// Never is the running time of what is not due at all.
const Never Running = math.MaxInt64

// Add returns r + d.
func (r Running) Add(d time.Duration) Running { return Running(plus(int64(r), int64(d))) }

// Sub returns r - since.
func (r Running) Sub(since Running) time.Duration {
	return time.Duration(plus(int64(r), -int64(since)))
}

// Duration gives the running time as a length.
func (r Running) Duration() time.Duration { return time.Duration(r) }

// Lag is running time less one clock's time. It tells when a clock that has fallen silent will show some time.
type Lag int64

// LagOf returns the lag of a clock that showed t at running time at.
func LagOf(t Time, at Running) Lag { return Lag(plus(int64(at), -int64(t))) }

// Add returns the lag of a clock that is d slower.
func (l Lag) Add(d time.Duration) Lag { return Lag(plus(int64(l), int64(d))) }

// When returns the running time at which the clock shows t.
func (l Lag) When(t Time) Running { return Running(plus(int64(l), int64(t))) }

// Shows returns the clock's time at running time now.
func (l Lag) Shows(now Running) Time { return Time(plus(int64(now), -int64(l))) }

// Now is the time of one step.
type Now struct {
	Running Running
	Wall    Time // the gateway's clock, which may be anything
}

// Due is when something next has work: at a running time, or when a watermark reaches an event time.
type Due struct {
	Running Running
	Event   Time
}

// NotDue returns a Due that never comes.
func NotDue() Due { return Due{Never, EndOfTime} }

// Lower brings each time forward to the other's, if that is earlier.
func (d *Due) Lower(other Due) {
	d.Running, d.Event = min(d.Running, other.Running), min(d.Event, other.Event)
}

// FloorDiv divides by a positive number, rounding down.
func FloorDiv[T ~int64](a, b T) T {
	quotient := a / b
	if quotient*b > a {
		quotient--
	}
	return quotient
}

func plus(a, b int64) int64 {
	sum := a + b
	switch overflows := (sum^a)&(sum^b) < 0; {
	case !overflows:
		return sum
	case b > 0:
		return math.MaxInt64
	}
	return -math.MaxInt64
}
