package configs

import (
	"cmp"
	"fmt"
	"time"

	"weir/aggregates"
	"weir/forward"
	"weir/operator"
	"weir/payload/clock"
	"weir/triggers"
	"weir/windows"
)

const defaultRawReadings = 100_000

// windowing is the parts of a pipeline's window operator that have to be compiled.
type windowing struct {
	assigner windows.Assigner // nil without a window
	trigger  *windows.Trigger
	having   *aggregates.Condition
	top      *windows.Top
}

func (w *windowing) compile(p *Pipeline, selection *aggregates.Selection) (err error) {
	if w.assigner, err = p.assigner(); err != nil {
		return err
	}
	for _, c := range p.Compute {
		if err := selection.Compute(c.Name, c.Expr, c.Type.OrFloat()); err != nil {
			return fmt.Errorf("compute %q: %w", c.Name, err)
		}
	}
	if p.Top != nil {
		w.top = &windows.Top{N: p.Top.N, By: selection.Refer(p.Top.By), Ascending: p.Top.Ascending}
	}
	if p.Having != "" {
		if w.having, err = selection.Condition(p.Having); err != nil {
			return fmt.Errorf("having: %w", err)
		}
	}
	if p.Trigger == nil {
		return nil
	}
	w.trigger = &windows.Trigger{Trigger: triggers.New(p.Trigger.spec()), Purge: p.Trigger.Purge}
	for _, source := range w.trigger.Expressions {
		condition, err := selection.Condition(source)
		if err != nil {
			return fmt.Errorf("trigger: %w", err)
		}
		w.trigger.Conditions = append(w.trigger.Conditions, condition)
	}
	return nil
}

func (p *Pipeline) assigner() (windows.Assigner, error) {
	switch w := &p.Window; w.Type {
	case Tumbling, Sliding:
		ruler, err := w.ruler()
		return windows.Sliding(ruler, w.Size.Units(), cmp.Or(w.Slide.Units(), w.Size.Units())), err
	case Cumulate:
		ruler, err := w.ruler()
		return windows.Cumulating(ruler, w.Size.Units(), w.Slide.Units()), err
	case Shifts:
		rota, err := w.rota()
		return windows.NewShifts(rota), err
	case Session:
		return windows.Sessions{Gap: time.Duration(w.Gap), GapFrom: w.GapFrom, Idle: time.Duration(p.Watermark.IdleTimeout)}, nil
	case Adaptive:
		return windows.Adaptive{Target: int64(w.Target), MinSize: time.Duration(w.MinSize), MaxSize: time.Duration(w.MaxSize)}, nil
	case Count:
		return windows.Batch{Size: int64(w.Size.Readings), Slide: int64(cmp.Or(w.Slide.Readings, w.Size.Readings))}, nil
	case Global:
		return windows.Global{}, nil
	}
	return nil, nil
}

func (w *Window) ruler() (windows.Ruler, error) {
	if w.Size.Duration != 0 {
		return windows.Nanoseconds(w.Offset), nil
	}
	zone, err := clock.LoadZone(w.Zone)
	calendar := &windows.Calendar{Zone: zone, Offset: time.Duration(w.Offset)}
	switch {
	case w.Size.Months > 0:
		calendar.Counts = windows.Months
	case w.Size.Weeks > 0:
		calendar.Counts = windows.DaysFromMonday
	}
	return calendar, err
}

func (t *Trigger) spec() triggers.Spec {
	s := triggers.Spec{Count: t.Count, Every: time.Duration(t.Every), Timeout: time.Duration(t.Timeout), Delta: (*triggers.Delta)(t.Delta), When: t.When}
	for i := range t.Any {
		s.Any = append(s.Any, t.Any[i].spec())
	}
	for i := range t.All {
		s.All = append(s.All, t.All[i].spec())
	}
	return s
}

func (e *Evictor) spec() windows.Evictor {
	switch {
	case e == nil:
		return nil
	case e.Delta != nil:
		return windows.DeltaEvictor(*e.Delta)
	case e.Age > 0:
		return windows.TimeEvictor(e.Age)
	}
	return windows.CountEvictor(e.Count)
}

// maxRows leaves a count evictor the room that it needs.
func (p *part) maxRows() int {
	limit := cmp.Or(p.limits.RawReadings, defaultRawReadings)
	if p.Evictor != nil && p.Evictor.Count > 0 {
		return max(limit, p.Evictor.Count*3/2+4)
	}
	return limit
}

func (p *part) operators() []operator.Spec {
	if p.OnlyAlarms() {
		return nil
	}
	if p.windowing.assigner != nil {
		return []operator.Spec{p.windowSpec()}
	}
	forwarding := forward.Spec{Selection: p.selection, Measurement: p.Output.Measurement, Upstreams: p.Upstreams}
	if p.passesLines() {
		return []operator.Spec{forward.Lines{Spec: forwarding}}
	}
	return []operator.Spec{forwarding}
}

func (p *part) windowSpec() *windows.Spec {
	w := p.windowing
	return &windows.Spec{
		Assigner: w.assigner, Selection: p.selection, Weight: p.Weight, Trigger: w.trigger, Having: w.having, Top: w.top,
		Evictor: p.Evictor.spec(), MaxRows: p.maxRows(), MaxKeyBytes: p.maxKeyBytes(), Fills: p.Hold > 0 || p.merges(), OnHub: p.onHub(),
		Judged: p.alarming.onResults != nil,
		Output: windows.Output{
			Measurement: p.Output.Measurement, Upstreams: p.Upstreams, AtEnd: p.Output.Timestamp == "end",
			Increments: p.needs.Increments, Partials: p.feeds || p.needs.Accumulators,
		},
	}
}

// checkOverlap refuses windows that overlap too much for each to be kept apart, where they must be.
func (cfg *Config) checkOverlap(c checker) {
	if len(c.loader.problems) > 0 {
		return
	}
	job := cfg.Job("")
	parts, _ := job.parts() // it fails only for a mistake that has been reported
	for i, p := range parts {
		n := p.Window.overlap()
		if n <= maxOverlapApart {
			continue
		}
		if why := p.windowSpec().Apart(); why != "" {
			c.at("pipelines").index(i).at("window").at("slide").fail(
				"with %s, each reading is added to each of its %d windows, and the limit is %d; lengthen the slide", why, n, maxOverlapApart)
		}
	}
}
