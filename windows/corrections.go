package windows

import (
	"time"

	"weir/stream"
)

// reopenedWait is how long the correction of a window that was gone waits for the rest of a backlog.
const reopenedWait = time.Second

// corrections says when a closed window's new result leaves. By default all that one batch of messages changes leaves as one.
type corrections struct {
	atOnce bool // each late reading fires a window that is still kept, as in Flink
	// supplements is for a job of format 1: a window that is gone waits for silence, and its point is never the first.
	supplements bool
}

// dueAt is when a closed window that has just changed is to be emitted.
func (corrections) dueAt(reopened bool, now stream.Running) stream.Running {
	if reopened {
		return now.Add(reopenedWait)
	}
	return now
}
