package pipeline

import (
	"time"

	"weir/operator"
	"weir/stream"
)

// binding is an operator in a pipeline, with the place where its keys are kept.
type binding struct {
	operator.Operator
	id       uint32 // marks its keys in their records
	progress *operatorProgress
	home     *store
	index    int               // among its home's operators
	whole    bool              // it has one key, with no name
	observer operator.Observer // nil if it has results
}

func (p *pipeline) bind(spec operator.Spec, progress *operatorProgress, ttl time.Duration) *binding {
	b := &binding{id: progress.id, progress: progress, home: p.devices, whole: spec.Scope() == operator.Whole}
	b.observer, _ = spec.(operator.Observer)
	if !progress.keysAreDevices {
		b.home = p.newStore(progress.id, ttl)
	}
	b.index, b.home.operators = len(b.home.operators), append(b.home.operators, b)
	b.Operator = spec.Build(operator.Env{
		Pipeline: p.Name, KeyLabels: p.KeyLabels, DeviceLabels: p.DeviceLabels, Gathers: !progress.keysAreDevices,
		Watermark: p.Watermark, TTL: ttl, Out: &p.out, Points: &p.graph.points, Gauges: &progress.gauges,
		Tags: p.Tags, OfFormat1: p.OfFormat1, History: &progress.history, Damaged: func() { p.graph.damaged++ },
		Listening: &p.graph.listening, Register: p.openRegister,
	})
	p.seat(b)
	return b
}

func (b *binding) nameOf(key stream.Labels) []byte {
	if b.whole {
		return nil
	}
	return key
}

// peek returns the operator's state for a device's key, or nil if there is none.
func (b *binding) peek(device held, key stream.Labels) (k operator.Key, err error) {
	h := device
	if !b.home.ofDevices {
		h, err = b.home.find(b.nameOf(key))
	}
	if h.record != nil {
		k = h.keys[b.index]
	}
	return k, err
}

// open returns the operator's state for a device's key, and makes it if need be. Call close afterwards.
func (b *binding) open(device held, key stream.Labels, now operator.Now) (held, operator.Key) {
	h := device
	if !b.home.ofDevices {
		h = b.home.findOrCreate(b.nameOf(key), now.Running)
	}
	if h.keys[b.index] == nil {
		h.keys[b.index] = b.NewKey(h.name, now)
		b.progress.keys++
	}
	return h, h.keys[b.index]
}

func (b *binding) close(h held) {
	if !b.home.ofDevices {
		b.home.release(h)
	}
}

// retire reports whether the operator still keeps the key.
func (b *binding) retire(r *record, cause operator.Cause, now operator.Now) (kept bool) {
	k := r.keys[b.index]
	if k == nil || b.Retire(k, cause, now) {
		return k != nil
	}
	r.keys[b.index] = nil
	b.progress.keys--
	return false
}

// findOrCreate ignores a failure to read, after which the table is abandoned anyway.
func (s *store) findOrCreate(name []byte, now stream.Running) held {
	h, _ := s.find(name)
	if h.record == nil {
		h = s.insert(string(name), s.newRecord(now))
	}
	return h
}
