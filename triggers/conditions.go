package triggers

import (
	"fmt"
	"math"
	"time"

	"weir/stream"
)

// A condition is a leaf of a trigger.
type condition interface {
	// onElement reports whether the element meets it. memory is the condition's own, in this window.
	onElement(memory *int64, unreported int64, e Element) bool
	fmt.Stringer
}

// count is Flink's CountTrigger.
type count int64

func (c count) onElement(_ *int64, unreported int64, _ Element) bool { return unreported >= int64(c) }
func (c count) String() string                                       { return fmt.Sprint("count ", int64(c)) }

// every is Flink's ContinuousEventTimeTrigger. Trigger.OnMark meets it.
type every time.Duration

func (c every) onElement(nextTick *int64, _ int64, e Element) bool {
	if *nextTick == unset {
		*nextTick = c.after(e.Time)
	}
	return false
}

func (c every) after(t stream.Time) int64 { return int64(t.Floor(time.Duration(c))) + int64(c) }
func (c every) String() string            { return fmt.Sprint("every ", int64(c)) }

// timeout is Flink's ProcessingTimeoutTrigger. Trigger.OnTime meets it.
type timeout time.Duration

func (timeout) onElement(*int64, int64, Element) bool { return false }
func (c timeout) String() string                      { return fmt.Sprint("timeout ", int64(c)) }

// delta is Flink's DeltaTrigger. The reference is the first value, and then each that meets it.
type delta Delta

func (c delta) onElement(reference *int64, _ int64, e Element) bool {
	v := e.Reading.Value(c.Field).Float()
	met := math.Abs(v-math.Float64frombits(uint64(*reference))) > c.Threshold
	if met || *reference == unset && !math.IsNaN(v) {
		*reference = int64(math.Float64bits(v))
	}
	return met
}

func (c delta) String() string { return fmt.Sprintf("delta %q %v", c.Field, c.Threshold) }

// when is an expression over the window's aggregates.
type when struct {
	number int
	source string
}

func (c when) onElement(_ *int64, _ int64, e Element) bool { return e.Window.Holds(c.number) }
func (c when) String() string                              { return fmt.Sprintf("when %q", c.source) }
