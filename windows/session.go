package windows

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"weir/stream"
)

const maxGap = 366 * day

// Sessions assigns windows that last until a gap in the readings.
type Sessions struct {
	Gap     time.Duration
	GapFrom string        // a field that gives each reading's own gap, in seconds
	Idle    time.Duration // how long a closed session is kept if there is no Gap
}

// Assign merges the reading's own session with all that it touches.
func (s Sessions) Assign(to []Window, at Placing, k *Key) []Window {
	w := s.Neighbourhood(at, k)
	if touched := k.panes.touching(w); len(touched) > 0 {
		w = Window{min(w.Start, touched[0].Start), max(w.End, touched[len(touched)-1].End)}
	}
	return append(to, w)
}

// Neighbourhood implements Unaligned. It is the reading's own session.
func (s Sessions) Neighbourhood(at Placing, _ *Key) Window {
	return Window{at.Time, at.Time.Add(s.gapAfter(at.Reading))}
}

func (s Sessions) gapAfter(r *stream.Reading) time.Duration {
	if s.GapFrom != "" {
		if seconds := r.Value(s.GapFrom).Float(); seconds > 0 {
			return time.Duration(max(math.Round(min(seconds, maxGap.Seconds())*1e3), 1)) * time.Millisecond
		}
	}
	return max(s.Gap, time.Millisecond)
}

// Traits implements Assigner.
func (s Sessions) Traits() Traits {
	return Traits{Fingerprint: fmt.Sprintf("session %d %q", s.Gap, s.GapFrom), Retention: cmp.Or(s.Gap, s.Idle), Overlap: 1, Merging: true}
}
