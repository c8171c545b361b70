package configs

import (
	"time"

	"weir/aggregates"
	"weir/series"
	"weir/watermark"
	"weir/windows"
)

// tracker returns nil unless the pipeline has readings, and an aggregate that depends on their neighbours.
// It also has the decoder say when values end, if the pipeline has a use for that.
func (p *part) tracker(keysAreDevices bool) *series.Tracker {
	parts := p.selection.Parts()
	if p.merges() || p.windowing.assigner == nil {
		parts = 0
	}
	hasLevels := parts&aggregates.Spread != 0
	p.refining.wanted.Ends = hasLevels && !p.ofFormat1 || len(p.Carry) > 0 || p.Dedup != nil && p.Dedup.Unchanged
	if parts&aggregates.Credited == 0 {
		return nil
	}
	rules := series.Rules{
		Selection: p.selection, Hold: time.Duration(p.Hold), CounterOf: p.counterOf, MaxKept: p.maxRows(), MaxFields: p.limits.Fields,
		StandsBeside: hasLevels, FollowsSetBacks: true, UsesHistory: true, MaxStride: series.Remembered,
	}
	if p.ofFormat1 {
		rules.StandsBeside, rules.FollowsSetBacks, rules.UsesHistory = false, false, false
		rules.Counter.Resets, rules.MaxStride = series.ResetsAlways, watermark.Implausible
	}
	if aligned, is := p.windowing.assigner.(windows.Aligned); is {
		rules.Timeline = aligned
	}
	if keysAreDevices { // other devices may close a shared window as soon as it ends
		rules.Grace = p.strategy().Patience()
	}
	return &series.Tracker{Rules: rules}
}

func (p *Pipeline) counterOf(name string) (_ series.Counter, found bool) {
	f := p.listing(name)
	if f == nil || f.Counter == nil {
		return series.Counter{}, false
	}
	resets := map[string]series.Resets{"always": series.ResetsAlways, "never": series.ResetsNever}
	return series.Counter{Wrap: f.Counter.Wrap, Resets: resets[f.Counter.Resets]}, true
}
