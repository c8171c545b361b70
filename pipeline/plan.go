package pipeline

import "slices"

// A Fate is what an edit does to one kind of a pipeline's state.
type Fate uint8

// The fates.
const (
	HasNone Fate = iota
	Kept
	Ended // open windows are emitted as they stand; the rest is forgotten
)

func fate(has, kept bool) Fate {
	switch {
	case !has:
		return HasNone
	case kept:
		return Kept
	}
	return Ended
}

// A Change is what an edit does to one pipeline.
type Change struct {
	Was, Is              *PipelineSpec // nil for one that is added, or removed
	Devices, OpenWindows int64

	Windows, History, Meters Fate
	AlarmsKept, AlarmsEnded  int
}

// Plan says what Reconfigure would do, and changes nothing. It has each of spec's pipelines, and then those that would be removed.
func (g *Graph) Plan(spec Spec) (changes []Change) {
	for i := range spec.Pipelines {
		next := &spec.Pipelines[i]
		if old := withID(g.pipelines, next.ID); old != nil {
			changes = append(changes, old.plan(next))
		} else {
			changes = append(changes, Change{Is: next})
		}
	}
	for _, old := range g.pipelines {
		if !slices.ContainsFunc(spec.Pipelines, func(next PipelineSpec) bool { return next.ID == old.ID }) {
			changes = append(changes, old.plan(nil))
		}
	}
	return changes
}

// plan has succeed decide, on a copy of the progress. next is nil if the pipeline is removed.
func (p *pipeline) plan(next *PipelineSpec) Change {
	before, after := *p.progress, new(progress)
	before.operators = nil
	for _, o := range p.progress.operators {
		before.operators = append(before.operators, new(*o))
	}
	keepsMeters := false
	if next != nil {
		after = (&Graph{common: new(common)}).succeed(&before, next)
		keepsMeters = after.samples == before.samples && next.Series != nil || p.passesMetersTo(next)
	}
	c := Change{Was: p.PipelineSpec, Is: next, Devices: before.devices, Meters: fate(p.HasMeters, keepsMeters && next.HasMeters)}
	for i, o := range before.operators {
		isKept := slices.Contains(after.operators, o)
		switch {
		case p.operators[i].observer == nil:
			c.OpenWindows = max(o.gauges.OpenWindows, 0)
			c.Windows, c.History = fate(c.OpenWindows > 0, isKept), fate(o.history.Bytes() > 0, isKept)
		case isKept:
			c.AlarmsKept++
		default:
			c.AlarmsEnded++
		}
	}
	return c
}
