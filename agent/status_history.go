package agent

import (
	"slices"
	"time"

	"weir/status"
)

const checkpointsKept = 5

// rememberCheckpoint notes the one that has just been committed.
func (a *Agent) rememberCheckpoint() {
	c, size := &a.checkpoints, a.Store.Stats().CheckpointSize
	c.Bytes += uint64(size)
	c.latest = slices.Insert(c.latest[:min(len(c.latest), checkpointsKept-1)], 0,
		status.Checkpoint{Time: time.Unix(0, a.Clock.Wall()).UTC(), Took: status.In(c.Last), Bytes: size})
}
