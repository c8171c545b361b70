package pipeline

import (
	"fmt"
	"hash/fnv"
	"slices"

	"weir/history"
	"weir/hub"
	"weir/operator"
	"weir/state"
	"weir/watermark"
)

// progress is a pipeline's state apart from its devices and keys.
type progress struct {
	id, fingerprint string
	devicesID       uint32 // the space of its devices
	devices         int64
	clock           watermark.Clock // for a shared watermark
	inbox           hub.Inbox
	samples         *history.Log // what its devices' series no longer hold
	operators       []*operatorProgress
	stats           Stats // not stored
}

// operatorProgress is an operator's state apart from its keys.
type operatorProgress struct {
	fingerprint    string
	id             uint32 // marks its keys, and is their space unless they are devices
	keysAreDevices bool
	keys           int64
	gauges         operator.Gauges
	history        history.Log
}

func (p *progress) logs() []*history.Log {
	logs := []*history.Log{p.samples}
	for _, o := range p.operators {
		logs = append(logs, &o.history)
	}
	return logs
}

// emptied is the progress of a pipeline that has forgotten every device and key.
func (p *progress) emptied() *progress {
	return &progress{id: p.id, inbox: p.inbox, stats: p.stats}
}

func (g *Graph) progresses() (all []*progress) {
	for _, p := range g.pipelines {
		all = append(all, p.progress)
	}
	return all
}

// succeed returns the progress that a pipeline starts from. It shares what it can read with its predecessor's.
func (g *Graph) succeed(before *progress, spec *PipelineSpec) *progress {
	next := &progress{id: spec.ID, fingerprint: spec.Fingerprint(), devicesID: before.devicesID, samples: before.samples}
	keepsDevices := next.fingerprint == before.fingerprint
	if !keepsDevices {
		next.devicesID, next.samples = g.newID(next.id, next.fingerprint), new(history.Log)
	}
	next.inherit(before)
	for _, op := range spec.Operators {
		fingerprint, keysAreDevices := spec.FingerprintOf(op), spec.KeysAreDevices(op)
		i := slices.IndexFunc(before.operators, func(o *operatorProgress) bool { return o.fingerprint == fingerprint })
		var o *operatorProgress
		if i >= 0 {
			o = before.operators[i]
		} else {
			o = &operatorProgress{fingerprint: fingerprint}
		}
		moves := !keepsDevices && (keysAreDevices || o.keysAreDevices)
		if i < 0 || moves {
			o.id = g.newID(next.id, fingerprint)
		}
		o.keysAreDevices = keysAreDevices
		next.operators = append(next.operators, o)
	}
	return next
}

func (p *progress) inherit(before *progress) {
	p.clock, p.inbox, p.stats = before.clock, before.inbox, before.stats
	if p.devicesID == before.devicesID {
		p.devices = before.devices
	} else { // it may have counted accumulators under a name that now takes readings
		p.stats.Intake.Readings = p.stats.Intake.Filtered + p.stats.Offered()
	}
}

// newID names a space. It comes from the fingerprint, so that if the graph's own record
// is ever lost, whatever records are found under it were at least written for such an owner.
func (g *Graph) newID(pipeline, fingerprint string) uint32 {
	g.spaces++
	return digest(fmt.Sprint(pipeline, fingerprint, g.spaces))
}

func digest(text string) uint32 {
	h := fnv.New32a()
	h.Write([]byte(text))
	return h.Sum32()
}

// handOver leaves to a pipeline's heir, which may be nil, all that it can read. The rest emits what it holds, and is forgotten.
func (p *pipeline) handOver(heir *pipeline, cause operator.Cause) {
	p.edited = cause == operator.Edited
	emptyRegisters := p.abandonRegisters(heir)
	p.noteRetiming(heir)
	if heir != nil && heir.devices.space != p.devices.space {
		heir.legacy.kin = nil
	}
	for _, s := range p.stores {
		p.handOverStore(s, heir, cause)
	}
	emptyRegisters()
	for _, b := range p.operators {
		if heir.successorOf(b) == nil {
			if closer, closes := b.Operator.(operator.Closer); closes {
				closer.Close()
			}
			b.progress.history.Clear()
		}
	}
	if heir == nil || heir.progress.samples != p.progress.samples || heir.Series == nil && heir.Carry == nil {
		p.progress.samples.Clear()
	}
	if heir != nil {
		heir.progress.inherit(p.progress) // again, since those below may have emitted into it
	}
}

func (p *pipeline) handOverStore(s *store, heir *pipeline, cause operator.Cause) {
	stays := heir != nil && slices.ContainsFunc(heir.stores, func(next *store) bool { return next.space == s.space })
	leaving := slices.DeleteFunc(slices.Clone(s.operators), func(b *binding) bool { return stays && heir.successorOf(b) != nil })
	if stays && len(leaving) == 0 {
		return
	}
	flush := p.lastCredits(cause)
	s.space.Each(func(_ string, v state.Value) bool {
		h := held{record: v.(*record)}
		if !stays {
			flush(h)
			p.bequeathMeters(h, heir)
		}
		for _, b := range leaving {
			if successor := heir.successorOf(b); successor != nil {
				b.move(h.record, successor)
			} else {
				b.retire(h.record, cause, p.now())
			}
		}
		p.graph.table.Trim()
		return true
	})
	if !stays {
		s.space.Drop()
	}
}

// successorOf returns the pipeline's operator that carries on with another's keys, or nil.
func (p *pipeline) successorOf(b *binding) *binding {
	if p == nil {
		return nil
	}
	if i := slices.IndexFunc(p.operators, func(next *binding) bool { return next.progress == b.progress }); i >= 0 {
		return p.operators[i]
	}
	return nil
}

// move copies a key to where its successor keeps them, as an edit has changed what a device is.
func (b *binding) move(r *record, successor *binding) {
	k, to := r.keys[b.index], successor.home
	if k == nil {
		return
	}
	h := to.findOrCreate([]byte(r.name), r.heard)
	to.part.Read(b.home.packKey(nil, k))
	h.keys[successor.index] = successor.Unpack(h.name, &to.part)
	to.release(h)
}
