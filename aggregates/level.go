package aggregates

import (
	"math"

	"weir/state/wire"
	"weir/stream"
)

// level is the area under a field whose values each stand until the next.
type level struct {
	area    float64 // value × seconds
	covered int64   // nanoseconds
	held    stamped // the latest value that stood in the window
	started bool
}

func (l *level) Credit(c Credit) {
	area := float64((orZero(c.Is) - orZero(c.Was)) * seconds(int64(c.To-c.From)))
	if c.Is.Kind() != stream.KindNull {
		l.include(level{area: area, covered: c.span(), held: stamped{c.To, c.Is}})
		return
	}
	l.area += area
	l.covered += c.span()
	if l.held.time <= c.To { // the value has turned out to end sooner
		l.held.time = min(l.held.time, c.From)
	}
}

func (l *level) Merge(from *Cell, _ Plan) { l.include(*from.accumulator(Level).(*level)) }

func (l *level) include(other level) {
	l.area += other.area
	l.covered += other.covered
	if !l.started || other.held.time >= l.held.time {
		l.held = other.held
	}
	l.started = true
}

// stood is the value of a window with no readings. Where a key gathers devices that hold different values, it is their mean.
func (l *level) stood() stream.Value {
	const rounding = 1e-9
	mean := l.area / seconds(l.covered)
	if !l.held.value.IsNumber() || math.Abs(mean-l.held.value.Float()) <= rounding*max(math.Abs(mean), 1) {
		return l.held.value
	}
	return finite(mean)
}

func (l *level) integral() stream.Value { return finite(l.area) }

func (l *level) mean() stream.Value {
	if l.covered <= 0 {
		return stream.Value{}
	}
	return finite(l.area / seconds(l.covered))
}

func (l *level) Reset()    { *l = level{} }
func (l *level) Size() int { return 64 }

func (l *level) Code(c *wire.Codec) {
	c.Float(&l.area)
	c.Int(&l.covered)
	l.held.code(c)
	l.started = true
}
