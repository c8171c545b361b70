package stream

import "time"

// Event is what a Result has in addition when it says that an alarm was raised or cleared.
// The Result's Point is the event's time, and its Fields are the values that the alarm read.
type Event struct {
	ID       uint64 // the same each time that this event is sent
	Alarm    string
	Severity string
	Raised   bool
	Since    Time   // when the condition that raised it, or cleared it, began to hold
	Late     bool   // its episode lay wholly in a backlog, so it says nothing of the present
	Reason   string // why it was cleared, if not by its condition
	Message  string // empty if the alarm has none
}

// State is raised or cleared.
func (e *Event) State() string {
	if e.Raised {
		return "raised"
	}
	return "cleared"
}

// Listening is how long weir has been able to hear its devices. It is running time, less the outages of the source.
type Listening int64

// Add returns l + d.
func (l Listening) Add(d time.Duration) Listening { return Listening(plus(int64(l), int64(d))) }

// Sub returns l - since.
func (l Listening) Sub(since Listening) time.Duration {
	return time.Duration(plus(int64(l), -int64(since)))
}
