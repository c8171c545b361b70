package windows

import (
	"cmp"
	"math"
	"time"

	"weir/forward"
	"weir/operator"
	"weir/points"
	"weir/points/timestamps"
	"weir/stream"
	"weir/watermark"
)

// Build implements operator.Spec. It makes every choice between kinds of window, so that a reading meets none.
func (s *Spec) Build(env operator.Env) operator.Operator {
	traits := s.Assigner.Traits()
	grid, _ := s.Assigner.(*Grid)
	timeline, _ := s.Assigner.(Aligned)
	slices := s.Slices()
	unaligned, _ := s.Assigner.(Unaligned)

	out := s.newPublisher(env, traits)
	store := &paneStore{
		firer: newFirer(s, env, out), pool: pool{newPane: paneMaker(s)}, gauges: env.Gauges,
		retention: retention{length: traits.Retention, waitsForPaused: traits.Overlap == 1, keepsLatest: !slices},
		archive:   &archive{history: env.History, placer: out.Placer, selection: s.Selection, damaged: env.Damaged, form: s.Form(env.Watermark), unsure: env.OfFormat1},
		judges:    s.judges() && !env.OfFormat1,
	}
	if lateness := env.Watermark.AllowedLateness; lateness != nil {
		store.retention.length, store.retention.keepsLatest = *lateness, false
	}

	store.isExact = s.exactness(store.archive)

	panes := &inPanes{paneStore: store, assigner: s.Assigner, find: store.open}
	if traits.Merging {
		panes.find = store.merge
	}
	c := &closer{paneStore: store, marks: oneClock{}, timeline: timeline, longest: traits.Longest, maxUnwatched: 512, maxBytes: cmp.Or(s.MaxKeyBytes, math.MaxInt)}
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
	case grid != nil && traits.Overlap == 1:
		o.placement = &inTumblingPanes{inAlignedPanes{panes, timeline}, grid}
	case timeline != nil:
		o.placement = inAlignedPanes{panes, timeline}
	case unaligned != nil:
		o.placement = inUnalignedPanes{panes, unaligned}
	}
	late := out.Beside(s.Output.Measurement + "_late")
	o.tooLate = forward.Writer{
		Selection: s.Selection, Upstreams: s.Output.Upstreams, Labels: env.DeviceLabels, Pane: stream.TooLate, Out: env.Out,
		Book: timestamps.Book{Placer: late, History: env.History, Disorder: env.Watermark.OutOfOrderness, Rough: env.OfFormat1},
	}
	return o
}

// Form says what the operator keeps in history.
func (s *Spec) Form(timing watermark.Strategy) Form {
	_, unaligned := s.Assigner.(Unaligned)
	switch {
	case s.Slices():
		return SlicedWindows
	case unaligned && timing.AllowedLateness != nil: // Flink does not merge with a session that is gone
		return PanesToLookAt
	}
	return Panes
}

// exactness returns how to tell that a window which history does not have has had no point.
func (s *Spec) exactness(a *archive) func(Window) bool {
	traits := s.Assigner.Traits()
	_, unaligned := s.Assigner.(Unaligned)
	switch {
	case traits.Endless || a.form != Panes || traits.Merging && s.Evictor != nil:
		return func(Window) bool { return false }
	case unaligned: // one with the same start may have had any end
		return func(w Window) bool { return a.knows(w, stream.Forever) }
	}
	return func(w Window) bool { return a.knows(w, w.End) }
}

// spacing is how close two points must be for a ledger to note them as one stretch.
func (s *Spec) spacing() time.Duration {
	between := s.Assigner.Traits().Spacing
	return cmp.Or(between+between/4, watermark.Leap)
}

func (s *Spec) newPublisher(env operator.Env, traits Traits) *publisher {
	p := &publisher{
		Output: s.Output, Placer: env.Points.Placer(points.Series{Measurement: s.Output.Measurement, Tags: env.Tags}, s.spacing()),
		emitter: env.Out, selection: s.Selection, keyLabels: env.KeyLabels, having: s.Having,
		reinstates: !traits.Endless && !env.OfFormat1, merging: traits.Merging, needsReadings: traits.Overlap > 1 && !s.Fills,
	}
	p.labeller, _ = s.Assigner.(Labeller)
	p.place = p.placeByWindow
	if traits.Endless {
		book := &timestamps.Book{Placer: p.Placer, History: env.History, Disorder: env.Watermark.OutOfOrderness, Rough: env.OfFormat1}
		p.place = func(f firing, point *points.Point) { book.Place(f.key.owner(0), point, f.base) }
	}
	return p
}
