package pipeline

import (
	"weir/aggregates"
	"weir/operator"
	"weir/state"
	"weir/stream"
	"weir/watermark"
)

// wakesPerStep bounds the records that one store wakes in one call, so that readings and checkpoints can come
// between when a million fall due together. Any left for later lose nothing: a key catches up with the
// shared mark before it takes a reading.
const wakesPerStep = 1024

func (p *pipeline) nextDue() stream.Running {
	next := stream.Never
	for _, s := range p.stores {
		if s.sharedMark && stream.Time(s.space.NextDue(state.Event)) <= p.marks.SharedMark() {
			return 0
		}
		next = min(next, stream.Running(s.space.NextDue(state.Running)))
	}
	return next
}

func (p *pipeline) advance() {
	p.graph.agenda.noteStep(p)
	p.wakeForSharedMark()
	p.wakeAll(state.Running, int64(p.graph.now.Running))
}

func (p *pipeline) wakeForSharedMark() {
	if p.Watermark.Shared {
		p.wakeAll(state.Event, int64(p.marks.SharedMark()))
	}
}

// wakeAll steps the records whose timers on one clock are due. Devices go
// first, so that their last values stand in a key's windows before those close.
func (p *pipeline) wakeAll(clock state.Clock, reached int64) {
	for _, s := range p.stores {
		for range wakesPerStep {
			slot, value := s.space.Due(clock, reached)
			if slot == nil {
				break
			}
			if h := (held{slot, value.(*record)}); clock == state.Running && h.heldUntil() <= p.graph.now.Running {
				p.letGo(h, -stream.EndOfTime) // if it has more to do, it stays due
			} else {
				p.wake(s, h)
			}
			p.graph.table.Trim()
			if p.busy() {
				return
			}
		}
		if s.space.NextDue(clock) <= reached {
			return
		}
	}
}

func (p *pipeline) wake(s *store, h held) {
	if s == p.remnants { // its only timer is its expiry
		s.space.Delete(h.slot)
		return
	}
	now := p.now()
	expiry := h.heard.Add(s.ttl)
	if expiry <= now.Running && len(h.waiting) == 0 && h.heldUntil() == stream.Never {
		if !p.expire(s, h) {
			s.space.Delete(h.slot)
			return
		}
		expiry = now.Running.Add(s.ttl)
	}
	h.due = stream.Due{Running: expiry, Event: stream.EndOfTime}
	if until := h.heldUntil(); until != stream.Never { // it cannot expire before then
		h.due.Running = max(expiry, until)
	}
	if h.isDevice && p.Series != nil {
		timing := watermark.Silent(&h.device.Clock)
		p.creditAside(h, p.Series.OnTimer(p.credits[:0], tracked(h.device, p.nameOf(h)), &timing, now.Running, now.Mark))
	}
	for i, k := range h.keys {
		if k != nil {
			s.operators[i].OnTimer(k, now)
		}
	}
	if len(h.waiting) > 0 { // after the timers, which finish closing what the last reading began
		p.resume(h)
	}
	s.release(h)
}

// expire retires a record that has been silent for the state's TTL, and reports whether any of it is kept.
func (p *pipeline) expire(s *store, h held) (kept bool) {
	p.flushSeries(h, true)
	for _, b := range s.operators {
		kept = b.retire(h.record, operator.Expired, p.now()) || kept
	}
	if h.isDevice && !kept {
		p.progress.devices--
		if p.remnants != nil {
			p.leaveRemnant(h)
		}
	}
	return kept
}

// flushSeries credits what a device that is about to be forgotten has held back.
func (p *pipeline) flushSeries(h held, ended bool) {
	if h.isDevice && p.Series != nil {
		timing := watermark.Silent(&h.device.Clock)
		p.credits = p.Series.Flush(p.credits[:0], tracked(h.device, p.nameOf(h)), &timing, ended)
		p.credit(h, p.credits)
	}
}

// credit gives a silent device's credits to the operators that take them.
func (p *pipeline) credit(d held, credits []aggregates.Credit) {
	if len(credits) == 0 {
		return
	}
	name := p.nameOf(d)
	if p.Changing != nil {
		credits = p.divert(d, name, credits, stream.Value{})
	}
	if len(credits) > 0 {
		p.element.Origin = operator.Origin{Device: name, Key: p.keyOf(d.device, name), Timing: watermark.Silent(&d.device.Clock)}
		p.creditFrom(d, &p.element.Origin, credits)
	}
}

func (p *pipeline) creditFrom(d held, from *operator.Origin, credits []aggregates.Credit) {
	now := p.now()
	for _, b := range p.operators {
		if creditor, takes := b.Operator.(operator.Creditor); takes {
			h, k := b.open(d, from.Key, now)
			creditor.OnCredits(k, from, credits, now)
			b.close(h)
		}
	}
}
