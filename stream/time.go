package stream

import (
	"math"
	"time"
)

// Time is an instant as a device or the gateway's clock tells it: nanoseconds since the Unix epoch.
// A reading's Time is its event time, and so are window bounds and watermarks.
type Time = int64

// Running is how long weir has run, over all its starts. It never goes back, and stands still while weir is down.
// It takes the place of Flink's processing time, which a wrong wall clock would upset.
type Running int64

// Never is the running time of what is not due at all.
const Never Running = math.MaxInt64

// Now is the time of one step.
type Now struct {
	Running Running
	Wall    Time // the gateway's clock, which may be anything
}

// Duration gives the running time as a length.
func (r Running) Duration() time.Duration { return time.Duration(r) }
