package agent

import (
	"bytes"
	"slices"
	"time"

	"weir/status"
)

const (
	unmatchedKept   = 20
	checkpointsKept = 5
)

// latestTopics is the last few distinct topics, newest first. It reuses its buffers, as a flood may pass through it.
type latestTopics [][]byte

func (l *latestTopics) add(topic []byte) {
	topic = topic[:min(len(topic), refusalExcerpt)]
	i := slices.IndexFunc(*l, func(kept []byte) bool { return bytes.Equal(kept, topic) })
	if i < 0 {
		if len(*l) < unmatchedKept {
			*l = append(*l, nil)
		}
		i = len(*l) - 1
	}
	newest := append((*l)[i][:0], topic...)
	copy((*l)[1:], (*l)[:i])
	(*l)[0] = newest
}

// rememberCheckpoint notes the one that has just been committed.
func (a *Agent) rememberCheckpoint() {
	c, size := &a.checkpoints, a.Store.Stats().CheckpointSize
	c.Bytes += uint64(size)
	c.latest = slices.Insert(c.latest[:min(len(c.latest), checkpointsKept-1)], 0,
		status.Checkpoint{Time: time.Unix(0, a.Clock.Wall()).UTC(), Took: status.In(c.Last), Bytes: size})
}
