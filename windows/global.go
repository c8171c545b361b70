package windows

import (
	"fmt"

	"weir/stream"
)

// Global assigns every reading of a key to one window, which only a trigger fires.
type Global struct{}

// Assign implements Assigner.
func (Global) Assign(to []Window, at Placing, k *Key) []Window {
	if len(k.panes) > 0 {
		return append(to, k.panes[0].Window)
	}
	return append(to, Window{at.Time, stream.EndOfTime})
}

// Traits implements Assigner.
func (Global) Traits() Traits { return Traits{Fingerprint: "global", Overlap: 1, Endless: true} }

// Batch is a count window: a global one that fires at every Slide readings, with the last Size of them.
type Batch struct {
	Global
	Size, Slide int64
}

// Traits implements Assigner.
func (b Batch) Traits() Traits {
	return Traits{Fingerprint: fmt.Sprintf("count %d %d", b.Size, b.Slide), Overlap: 1, Endless: true, Batch: &b}
}

func (b *Batch) slides() bool { return b != nil && b.Size != b.Slide }
