package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"weir/aggregates"
	"weir/devices"
	"weir/hub"
	"weir/operator"
	"weir/series"
	"weir/stages"
	"weir/stream"
	"weir/watermark"
)

// pipeline takes readings through its stages to its operators.
type pipeline struct {
	*PipelineSpec
	graph       *common
	progress    *progress
	legacy      *pipelineLegacy
	marks       watermark.Generator
	out         output
	appointment appointment

	devices   *store
	remnants  *store   // nil without a tracker of series
	stores    []*store // the devices', those of operators whose keys gather devices, and the remnants
	operators []*binding
	audience
	recorder  series.Recorder // of carried values and changing labels
	registers map[string]*register
	edited    bool // it is being handed over, so windows that it emits are cut short

	// Memory for the element in hand, which would otherwise be allocated for each.
	reading        stream.Reading
	element        operator.Element
	credits        []aggregates.Credit
	name           stream.Labels
	message        hub.Message
	joiner         joiner
	aside          operator.Origin // for a key other than the element's
	kept, diverted []aggregates.Credit
}

func newPipeline(graph *common, spec *PipelineSpec, ttl time.Duration, progress *progress) *pipeline {
	p := &pipeline{PipelineSpec: spec, graph: graph, progress: progress, marks: watermark.Generator{Strategy: spec.Watermark, Pipeline: &progress.clock}}
	p.legacy = graph.legacy.of(spec.ID)
	p.out = output{graph: graph, pipeline: p}
	p.devices = p.newStore(progress.devicesID, ttl)
	for i, op := range spec.Operators {
		p.operators = append(p.operators, p.bind(op, progress.operators[i], ttl))
	}
	if spec.Series != nil {
		p.remnants = p.newRemnants()
	}
	return p
}

func (p *pipeline) now() operator.Now {
	return operator.Now{Now: p.graph.now, Mark: p.marks.SharedMark()}
}

// take steps a decoded reading, of which it looks only at the names in reads, unless that is nil.
func (p *pipeline) take(decoded *stream.Reading, reads []string) error {
	r := &p.reading
	fields := append(r.Fields[:0], decoded.Fields...)
	if reads != nil {
		fields = slices.DeleteFunc(fields, func(f stream.Field) bool { return !slices.Contains(reads, f.Name) })
		if len(fields) == 0 && !decoded.Gone {
			return nil // it is another pipeline's
		}
	}
	*r = *decoded
	r.Fields = fields
	if p.Carry != nil {
		return p.hold(r)
	}
	return p.refine(r)
}

// refine takes the pipeline's own copy of a reading through the stages.
func (p *pipeline) refine(r *stream.Reading) error {
	if r.Gone {
		r.Device = p.appendName(nil, r.Device)
		return p.endValues(r)
	}

	intake, isReading := &p.progress.stats.Intake, !onlyEnds(r)
	for _, stage := range p.Stages {
		if stage.Apply(r) {
			continue
		}
		p.followDropped(r, stage)
		if p.isObserved(r, stage) {
			intake.Readings++
			return cmp.Or(p.finishStep(p.observe(r)), p.endValues(r))
		}
		if isReading {
			intake.Readings++
			intake.Filtered++
		}
		return p.endValues(r)
	}
	intake.Readings++
	return p.finishStep(p.add(r))
}

// finishStep counts a refusal, and tidies up now that no key is in use.
func (p *pipeline) finishStep(err error) error {
	p.countRefusal(err)
	p.wakeForSharedMark()
	p.graph.table.Trim()
	return err
}

func (p *pipeline) countRefusal(err error) {
	if err != nil && !isTrimmed(err) {
		p.progress.stats.Refused++
	}
}

func isBeyondLimit(t stream.Time) bool { return t < -stream.Limit || t > stream.Limit }

func checkTime(t stream.Time) error {
	if isBeyondLimit(t) {
		return outOfTime(t)
	}
	return nil
}

func outOfTime(t stream.Time) error {
	return fmt.Errorf("the time %s is outside the years 1705 to 2234; check time.unit", t.UTC().Format(time.DateOnly))
}

func (p *pipeline) add(r *stream.Reading) error {
	if err := checkTime(r.Time); err != nil {
		return err
	}
	d, err := p.findDevice(r.Device)
	if err != nil {
		return err
	}
	if p.busy() || len(d.waiting) > 0 {
		p.progress.stats.Intake.Readings-- // until its step
		p.postpone(p.settleDevice(d, r.Device), r)
		return nil
	}
	return p.step(d, r)
}

// step takes a reading through its device's stages to the operators.
func (p *pipeline) step(d held, r *stream.Reading) error {
	if verdict := p.applyDeviceStages(d.device, r); verdict != stages.Keep {
		d = p.settleDevice(d, r.Device)
		d.heard = p.graph.now.Running
		if verdict != stages.Filtered {
			p.noteRepeat(d)
		}
		if verdict == stages.Repeated {
			p.resumeValues(d, r)
		}
		p.devices.release(d)
		return nil
	}
	if passed := p.graph.hooks.Passed; passed != nil {
		passed(p.PipelineSpec, r)
	}
	err := p.admit(d, r)
	if err == nil || isTrimmed(err) {
		p.deliver(p.settleDevice(d, r.Device), r)
	} else if d.slot != nil && len(p.DeviceStages) > 0 { // they may have changed it
		p.devices.release(d)
	}
	return err
}

// isTrimmed reports an error after which the rest of the reading still counts.
func isTrimmed(err error) bool {
	_, trimmed := errors.AsType[operator.Trimmed](err)
	return trimmed
}

// findDevice returns a device's record. That of a new one has no slot until settleDevice.
func (p *pipeline) findDevice(name stream.Labels) (held, error) {
	d, err := p.devices.find(name)
	if err != nil || d.record != nil {
		return d, err
	}
	if p.MaxDevices > 0 && p.progress.devices >= int64(p.MaxDevices) {
		return d, fmt.Errorf("%w: pipeline %q has %d; raise limits.keys, or shorten state_ttl", operator.ErrTooManyKeys, p.Name, p.progress.devices)
	}
	if err := p.checkRoom(name); err != nil {
		return d, err
	}
	return held{record: p.devices.newRecord(p.graph.now.Running)}, nil
}

func (p *pipeline) settleDevice(d held, name stream.Labels) held {
	if d.slot == nil {
		d = p.devices.insert(string(name), d.record)
	}
	if !d.isDevice {
		d.isDevice = true
		p.progress.devices++
		if p.remnants != nil && !p.reclaimRemnant(d, name) {
			p.inheritMeters(d)
		}
	}
	return d
}

// applyDeviceStages gives a reading that goes on its key.
func (p *pipeline) applyDeviceStages(d *devices.Device, r *stream.Reading) stages.Verdict {
	for _, stage := range p.DeviceStages {
		switch verdict := stage.Apply(d, r); verdict {
		case stages.Filtered:
			p.progress.stats.Intake.Filtered++
			return verdict
		case stages.Duplicate, stages.Repeated:
			d.Tally.Duplicates++
			p.progress.stats.Duplicates++
			return verdict
		}
	}
	p.KeyBy.Apply(d, r)
	return stages.Keep
}

func (p *pipeline) admit(d held, r *stream.Reading) (trimmed error) {
	for _, b := range p.readers {
		k, err := b.peek(d, r.Key)
		if err == nil {
			err = b.Admit(k, r)
		}
		switch {
		case err == nil:
		case !isTrimmed(err):
			return err
		case trimmed == nil:
			trimmed = err
		}
	}
	return trimmed
}

// deliver moves the device's clock, and gives the reading to each operator.
func (p *pipeline) deliver(d held, r *stream.Reading) {
	now, device, e := p.now(), d.device, &p.element
	e.Credits = e.Credits[:0]
	if p.isRetimed(d) {
		e.Credits = p.retime(e.Credits, d, r)
	}
	device.Tally.Count(&device.Clock, devices.Arrival{Time: r.Time, Mark: p.marks.Mark(&device.Clock), Wall: now.Wall, Pause: now.Running.Sub(d.heard), Historical: r.Historical})
	d.heard = now.Running
	e.Device, e.Key, e.Reading = r.Device, r.Key, r
	if r.Historical {
		e.Timing = p.timingAside(&device.Clock, r)
	} else {
		e.Timing = p.marks.Observe(&device.Clock, r, now.Running)
	}
	if p.Changing != nil {
		p.followLabels(d, r, &e.Timing)
	}
	if p.Series != nil {
		e.Credits = p.Series.Track(e.Credits, tracked(device, r.Device), r, &e.Timing)
		d.due.Lower(p.Series.Due(&device.Series, e.Lag))
	}
	if p.Changing != nil {
		e.Credits = p.divert(d, r.Device, e.Credits, stream.Text(device.Context.Current))
		p.markLeft(d, e)
	}
	tooLate := false
	for _, b := range p.readers {
		h, k := b.open(d, r.Key, now)
		h.heard = now.Running
		tooLate = b.OnReading(k, e, now) == operator.TooLate || tooLate
		b.close(h)
	}
	if tooLate {
		device.Tally.TooLate++
		p.progress.stats.TooLate++
	} else {
		p.progress.stats.Counted++
	}
	p.devices.release(d)
}

// keyOf works out the key of a device that has sent nothing just now.
func (p *pipeline) keyOf(d *devices.Device, name stream.Labels) stream.Labels {
	if p.Changing != nil && d.Context != nil {
		return p.Changing.KeyOf(name, d.Context.Current)
	}
	p.reading.Device, p.reading.Fields = name, p.reading.Fields[:0]
	p.KeyBy.Apply(d, &p.reading)
	return p.reading.Key
}
