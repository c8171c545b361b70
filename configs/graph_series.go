package configs

import (
	"time"

	"weir/aggregates"
	"weir/series"
	"weir/windows"
)

// tracker returns nil unless the pipeline has readings, and an aggregate that depends on their neighbours.
func (p *part) tracker(keysAreDevices bool) *series.Tracker {
	if p.merges() || p.windowing.assigner == nil || p.selection.Parts()&aggregates.Credited == 0 {
		return nil
	}
	t := &series.Tracker{Selection: p.selection, Hold: time.Duration(p.Hold), MaxKept: p.maxRows()}
	if aligned, is := p.windowing.assigner.(windows.Aligned); is {
		t.Timeline = aligned
	}
	if keysAreDevices { // other devices may close a shared window as soon as it ends
		t.Grace = p.strategy().Patience()
	}
	return t
}
