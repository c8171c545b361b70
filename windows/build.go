package windows

import (
	"cmp"

	"weir/forward"
	"weir/operator"
	"weir/points"
	"weir/stream"
	"weir/watermark"
)

// Build implements operator.Spec. It makes every choice between kinds of window, so that a reading meets none.
func (s *Spec) Build(env operator.Env) operator.Operator {
	traits := s.Assigner.Traits()
	grid, _ := s.Assigner.(*Grid)
	timeline, _ := s.Assigner.(Aligned)
	slices := grid != nil && traits.Overlap > 1 && s.Apart() == ""

	out := s.newPublisher(env, traits)
	store := &paneStore{
		firer: newFirer(s, env.Watermark, out), pool: pool{newContents: newContents(s)}, gauges: env.Gauges,
		retention: retention{length: traits.Retention, waitsForPaused: traits.Overlap == 1, keepsLatest: !slices},
	}
	if lateness := env.Watermark.AllowedLateness; lateness != nil {
		store.retention.length, store.retention.keepsLatest = *lateness, false
	}
	if s.Archives {
		store.archive = archive{env.Archive, env.TTL}
	}

	panes := &inPanes{paneStore: store, assigner: s.Assigner, find: store.open}
	if traits.Merging {
		panes.find = store.merge
	}
	c := &closer{paneStore: store, marks: oneClock{}, timeline: timeline, longest: traits.Longest, maxUnwatched: 512}
	if grid != nil {
		c.slicer = newSlicer(panes, grid)
		c.maxUnwatched += 2 * int(min(traits.Overlap, 1<<20))
	}
	if env.Gathers && !env.Watermark.Shared {
		rules := watermark.GroupRules{IdleTimeout: env.Watermark.IdleTimeout, PauseMemory: store.retention.length + env.Watermark.Patience(), TTL: env.TTL}
		c.marks = &slowestDevice{rules: rules, skipped: c.skipped}
	}

	o := &Operator{spec: s, closer: c, placement: panes, slices: slices, endless: traits.Endless}
	switch {
	case slices:
		o.placement = c.slicer
	case timeline != nil:
		o.placement = inAlignedPanes{panes, timeline}
	}
	o.tooLate = forward.Writer{
		Spec:   forward.Spec{Selection: s.Selection, Measurement: s.Output.Measurement + "_late", Upstreams: s.Output.Upstreams},
		Labels: env.DeviceLabels, Pane: stream.TooLate, Placer: &out.Placer, Out: env.Out,
	}
	return o
}

func (s *Spec) newPublisher(env operator.Env, traits Traits) *publisher {
	spacing := cmp.Or(traits.Spacing+traits.Spacing/4, watermark.Leap)
	return &publisher{
		Output: s.Output, Placer: points.Placer{Registry: env.Points, Measurement: s.Output.Measurement, Spacing: spacing},
		emitter: env.Out, selection: s.Selection, keyLabels: env.KeyLabels, having: s.Having,
		merging: traits.Merging, needsReadings: traits.Overlap > 1 && !s.Fills,
	}
}
