package pipeline

import (
	"slices"

	"weir/aggregates"
	"weir/devices"
	"weir/operator"
	"weir/series"
	"weir/stages"
	"weir/stream"
	"weir/watermark"
)

// Where the key has a label that changes, such as an order, one device has several keys, each for a time. Its series
// are still the device's own, and each credit goes to the key of its moment: a rise to that of the reading that
// showed it, and time to that of the latest reading before.

// maxLeft bounds the keys that follow a device's watermark after it has gone from them. Silence closes any others.
const maxLeft = 256

// ChangingSpec is for a pipeline whose key has labels that change.
type ChangingSpec struct {
	*stages.KeyByChanging
	Timeline series.Timeline // nil where the windows' bounds depend on the readings
}

// labelSteps returns the steps of a device's changing labels. They start again after an edit of which those are.
func (p *pipeline) labelSteps(context *devices.Context) *series.Steps {
	if context.Labels.Name != p.Changing.Names() {
		context.Labels, context.Current, context.Left = series.Steps{Name: p.Changing.Names()}, "", nil
	}
	return &context.Labels
}

// followLabels notes the key that a device has from a reading on, and moves there any later time that another was given.
func (p *pipeline) followLabels(d held, r *stream.Reading, timing *watermark.Timing) {
	context := contextOf(d.device)
	steps := p.labelSteps(context)
	if labels := p.Changing.LabelsOf(r); string(labels) != context.Current {
		p.leave(context, string(labels), max(r.Time, timing.Newest))
	}
	if p.Series == nil || r.Time < timing.LateBefore {
		return
	}
	is := stream.Text(context.Current)
	change, changed := p.recorder.Note(steps, r.Device, r.Time, is, p.Watermark.OutOfOrderness)
	if !changed {
		return
	}
	p.credits = p.Series.Standing(p.credits[:0], tracked(d.device, r.Device), timing, change.From, change.To)
	p.creditKey(d, is, p.credits)
	for i := range p.credits {
		c := &p.credits[i]
		c.Was, c.Is = c.Is, c.Was
	}
	p.creditKey(d, change.Was, p.credits)
}

// followDropped is followLabels for a reading that a stage has dropped, if that was only for having no field.
func (p *pipeline) followDropped(r *stream.Reading, droppedBy stages.Stage) {
	if _, lacksFields := droppedBy.(stages.Require); !lacksFields || p.Changing == nil || p.Carry == nil {
		return
	}
	if d, _ := p.devices.find(r.Device); d.record != nil && d.isDevice {
		timing := p.timingAside(&d.device.Clock, r)
		p.followLabels(d, r, &timing)
		p.devices.release(d)
	}
}

func (p *pipeline) leave(context *devices.Context, next string, at stream.Time) {
	context.Left = slices.DeleteFunc(context.Left, func(l devices.Left) bool { return l.Labels == next })
	if timeline := p.Changing.Timeline; timeline != nil && context.Current != "" && !p.Watermark.Shared {
		_, until := timeline.Span(at)
		context.Left = append(context.Left, devices.Left{Labels: context.Current, Until: until})
		context.Left, context.LeftDue = context.Left[max(len(context.Left)-maxLeft, 0):], -stream.Forever
	}
	context.Current = next
}

// divert gives the keys of other moments their credits, and returns those of the key that own names.
func (p *pipeline) divert(d held, name stream.Labels, credits []aggregates.Credit, own stream.Value) []aggregates.Credit {
	steps := p.labelSteps(contextOf(d.device))
	p.kept, p.diverted = p.kept[:0], p.diverted[:0]
	var to stream.Value // where those diverted so far go
	for i := range credits {
		for labels, piece := range p.recorder.Split(steps, name, &credits[i]) {
			if labels == own {
				p.kept = append(p.kept, piece)
				continue
			}
			if labels != to {
				p.creditKey(d, to, p.diverted)
				to, p.diverted = labels, p.diverted[:0]
			}
			p.diverted = append(p.diverted, piece)
		}
	}
	p.creditKey(d, to, p.diverted)
	return append(credits[:0], p.kept...)
}

// creditKey gives credits to the key that a device has under those changing labels.
func (p *pipeline) creditKey(d held, labels stream.Value, credits []aggregates.Credit) {
	if len(credits) > 0 {
		name := p.nameOf(d)
		text, _ := labels.Text()
		p.aside = operator.Origin{Device: name, Key: p.Changing.KeyOf(name, text), Timing: watermark.Silent(&d.device.Clock)}
		p.creditFrom(d, &p.aside, credits)
	}
}

// markLeft passes a device's watermark to the keys that it has gone from, whenever that may close a window.
func (p *pipeline) markLeft(d held, e *operator.Element) {
	context := d.device.Context
	if len(context.Left) == 0 || e.Mark < context.LeftDue || e.Mark == -stream.Forever || p.Changing.Timeline == nil {
		return
	}
	for _, left := range context.Left {
		p.aside = operator.Origin{Device: e.Device, Key: p.Changing.KeyOf(e.Device, left.Labels), Timing: e.Timing}
		for _, b := range p.operators {
			merger, takesMarks := b.Operator.(operator.Merger)
			if k, _ := b.peek(d, p.aside.Key); takesMarks && k != nil {
				h, k := b.open(d, p.aside.Key, p.now())
				merger.OnPartial(k, &p.aside, nil, p.now())
				b.close(h)
			}
		}
	}
	context.Left = slices.DeleteFunc(context.Left, func(l devices.Left) bool { return l.Until <= e.Mark })
	context.LeftDue = p.Changing.Timeline.NextEnd(e.Mark)
}
