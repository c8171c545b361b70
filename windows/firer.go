package windows

import (
	"hash/fnv"
	"math"

	"weir/aggregates"
	"weir/operator"
	"weir/stream"
	"weir/triggers"
	"weir/watermark"
)

// firer adds elements to panes, and fires a pane when its trigger, its count or a late reading calls for that.
type firer struct {
	out         *publisher
	timing      watermark.Strategy
	corrections corrections
	trigger     *Trigger // may be nil
	triggerID   uint32
	batchSize   int64

	baseOf      func(*pane) stream.Time // where a pane's point stands
	afterFiring func(*Key, *pane)
	afterBatch  func(*Key, *pane)

	watch watch
}

func newFirer(spec *Spec, env operator.Env, out *publisher) *firer {
	traits := spec.Assigner.Traits()
	f := &firer{
		out: out, timing: env.Watermark,
		corrections: corrections{atOnce: env.OfFormat1 || env.Watermark.AllowedLateness != nil, supplements: env.OfFormat1},
		trigger:     spec.Trigger, batchSize: math.MaxInt64,
		baseOf: func(p *pane) stream.Time { return p.Start }, afterFiring: func(*Key, *pane) {},
	}
	f.afterBatch = f.purge
	if traits.Batch != nil {
		f.batchSize = traits.Batch.Slide
	}
	switch {
	case traits.Batch.slides():
		f.afterFiring, f.afterBatch = f.moveOn, func(_ *Key, p *pane) { p.contents.(*counted).slide() }
	case traits.Endless && traits.Batch == nil: // each firing of a running total has a point of its own
		f.afterFiring, f.baseOf = f.moveOn, func(p *pane) stream.Time { return p.newest }
	case !traits.Endless && spec.Output.AtEnd:
		f.baseOf = func(p *pane) stream.Time { return p.End }
	}
	if spec.Trigger != nil {
		f.triggerID, f.watch.conditions = TriggerID(spec.Trigger), spec.Trigger.Conditions
		if spec.Trigger.Purge {
			f.afterFiring = f.purge
		}
	}
	return f
}

// TriggerID is stored with a key, to tell when an edit has changed the trigger.
func TriggerID(t *Trigger) uint32 {
	h := fnv.New32a()
	h.Write([]byte(t.Fingerprint()))
	return h.Sum32()
}

// add puts an element in a pane, and fires it if that is called for.
func (f *firer) add(k *Key, p *pane, in *input) {
	full := p.add(k, in)
	f.noteArrival(p, in)
	triggered := f.triggers(k, p, in)
	switch {
	case p.batch >= f.batchSize:
		f.fire(k, p, stream.Final)
		p.batch = 0
		f.afterBatch(k, p)
	case p.ended && (full || f.corrections.atOnce && !p.reopened):
		f.fire(k, p, stream.Late)
	case !p.ended && (full || triggered):
		f.fire(k, p, stream.Early)
	}
	if full { // emitting early loses no reading, as refusing this one would
		f.purge(k, p)
	}
}

// noteArrival sets when silence is to preview a pane that has something new.
func (f *firer) noteArrival(p *pane, in *input) {
	soonest := in.now.Add(f.timing.Patience())
	switch {
	case !p.bounded():
		if p.newest == -stream.Forever {
			p.Start = in.until
		}
		p.previewAt = in.now.Add(f.timing.IdleTimeout)
		p.batch++
	case p.ended && !f.corrections.supplements:
		p.previewAt = min(p.previewAt, f.corrections.dueAt(p.reopened, in.now))
	case in.until >= p.newest:
		p.previewAt = soonest.Add(p.End.Sub(in.until))
	case !p.changed() || p.previewAt < soonest:
		p.previewAt = soonest
	}
	p.newest, p.stray = max(p.newest, in.until), p.stray && in.Doubtful
}

func (f *firer) triggers(k *Key, p *pane, in *input) bool {
	if f.trigger == nil {
		return false
	}
	f.watch.schema, f.watch.pane = k.schema, p
	return f.trigger.OnElement(need(&p.trigger), triggers.Element{Time: in.Time, Now: in.now, Count: in.count, Reading: in.Reading, Window: &f.watch})
}

// watch implements triggers.Window. The firer keeps one, since making one for each reading would allocate.
type watch struct {
	conditions []*aggregates.Condition
	schema     *aggregates.Schema
	pane       *pane
}

func (w *watch) Holds(i int) bool {
	return w.conditions[i].Holds(w.pane.with(w.schema, w.pane.watched(w.schema)))
}

// triggerDue is when an open pane's trigger next has work without a reading.
func (f *firer) triggerDue(p *pane) stream.Due {
	due := stream.NotDue()
	if f.trigger == nil || p.trigger == nil {
		return due
	}
	due.Running = f.trigger.NextTimeout(p.trigger)
	if tick := f.trigger.NextTick(p.trigger); tick < p.lastTick() {
		due.Event = tick + 1
	}
	return due
}

// onTime fires an open pane's timeouts.
func (f *firer) onTime(k *Key, p *pane, now stream.Running) {
	if f.triggerDue(p).Running <= now && f.trigger.OnTime(p.trigger, now) {
		f.fire(k, p, stream.Early)
	}
}

// onMark fires the ticks and the end that the key's mark has passed.
func (f *firer) onMark(k *Key, p *pane) {
	if f.triggerDue(p).Event <= k.mark && f.trigger.OnMark(p.trigger, min(k.mark, p.lastTick())) {
		f.fire(k, p, stream.Early)
	}
	if p.End > k.mark {
		return
	}
	p.ended, p.stray = true, false
	if p.final { // it was open again, after a clock went back
		f.flush(k, p)
		return
	}
	p.final = true
	f.fire(k, p, stream.Final)
}

// flush emits what is new in a pane: as a correction if it has ended, and otherwise as a preview.
func (f *firer) flush(k *Key, p *pane) {
	switch {
	case !p.changed():
	case p.ended:
		f.fire(k, p, stream.Late)
	default:
		f.emit(k, p, stream.Idle)
	}
}

// fire emits a pane, and unlike a preview also resets its trigger and may purge it.
func (f *firer) fire(k *Key, p *pane, kind stream.Pane) {
	f.emit(k, p, kind)
	if p.trigger != nil {
		p.trigger.Fired()
	}
	f.afterFiring(k, p)
}

func (f *firer) emit(k *Key, p *pane, kind stream.Pane) {
	p.previewAt = stream.Never
	firing := firing{out: f.out, key: k, name: k.name, Window: p.Window, kind: kind, base: f.baseOf(p), exact: p.exact}
	if p.reopened && f.corrections.supplements {
		firing.leastN = 1
	}
	p.emit(firing)
}

func (f *firer) moveOn(k *Key, p *pane) { f.out.moveOn(k, p.contents) }

func (f *firer) purge(k *Key, p *pane) {
	f.out.abandon(k, p.contents)
	p.purge()
	p.exact = p.exact && p.outlet(0) != nil // a ranking forgets its members, and so their points
	if !p.bounded() {
		p.batch, p.newest = 0, -stream.Forever
	}
}
