package pipeline_test

import (
	"testing"
	"time"

	"weir/internal/testing/memstore"
	"weir/pipeline"
	"weir/state"
	"weir/stream"
)

// searchCounter counts the searches of a checkpoint, each of which may read the disk.
type searchCounter struct {
	state.Reader
	searches int
}

func (c *searchCounter) Scan(from, to []byte, visit func(key, value []byte) bool) error {
	c.searches++
	return c.Reader.Scan(from, to, visit)
}

func TestABacklogSeldomSearchesTheDiskOrCopiesItsBlocks(t *testing.T) {
	const minutes = 1440
	job := settingsOf(t, "window: {type: tumbling, size: 1h}, aggregates: [time_mean]")
	stored := &searchCounter{Reader: memstore.New()}
	graph, err := pipeline.Open(specOf(t, job), stored, func(*stream.Result) {})
	must(t, err)
	send := func(from, to int) {
		for minute := from; minute < to; minute++ {
			level := stream.Field{Name: "level", Value: stream.Float(float64(minute % 7))}
			must(t, graph.Add(0, reading(&job.Pipelines[0], "tank", epoch+int64(minute)*int64(time.Minute), level)))
		}
	}
	send(0, 3)
	send(minutes, minutes+40)
	send(3, minutes)
	if bytes := graph.UnsavedHistory(); stored.searches > minutes/4 || bytes > 80*minutes {
		t.Errorf("%d readings made %d searches, and left %d bytes in memory", minutes, stored.searches, bytes)
	}
}
