package pipeline

import (
	"fmt"
	"strings"

	"weir/operator"
	"weir/stream"
)

// room is how much of the disk the keys take. It decides which devices are refused, so it follows from the inputs
// alone: each new record adds about its size, and SetKeyBytes corrects that from a checkpoint's real size.
type room struct {
	used int64
	// Not stored: what new records have added since the last checkpoint, and how much of that the one under way has.
	unsaved, saving int64
}

// weigh counts a new record, and the record of its timer.
func (s *store) weigh(r *record) {
	const framing = 32
	s.weighed = s.Pack(s.weighed[:0], r)
	size := int64(2*len(r.name) + len(s.weighed) + framing)
	r.isNew = false
	s.graph.room.used += size
	s.graph.room.unsaved += size
}

func (r *room) saved(ok bool) {
	if ok {
		r.unsaved -= r.saving
	}
}

// KeyBytes returns how many bytes the keys are taken to have on disk, and how many of those the last checkpoint lacks.
func (g *Graph) KeyBytes() (used, unsaved int64) { return g.room.used, g.room.unsaved }

// SetKeyBytes corrects how many bytes the keys have on disk. It is an input, as a message is.
func (g *Graph) SetKeyBytes(used int64) { g.room.used = used }

// Full reports that new devices are refused, for want of room on the disk.
func (c *common) Full() bool { return c.spec.MaxKeyBytes > 0 && c.room.used >= c.spec.MaxKeyBytes }

// checkRoom returns why there is none for a new device. Those of a cascade are keys that have been let in already.
func (p *pipeline) checkRoom(device stream.Labels) error {
	if !p.graph.Full() || p.From != "" {
		return nil
	}
	name := Excerpt([]byte(strings.Join(stream.SplitLabels(nil, string(device)), "/")))
	return fmt.Errorf("%w: the device %.80q is new, and the keys on disk have reached limits.state_size; raise that, or shorten state_ttl",
		operator.ErrTooManyKeys, name)
}
