package alarms

import (
	"time"
	"unsafe"

	"weir/operator"
	"weir/state/wire"
	"weir/stream"
	"weir/watermark"
)

// silenceAlarm is the operator of OnSilence. Its events are on the gateway's clock.
type silenceAlarm struct {
	*reporter
	limit     time.Duration
	listening operator.ListeningClock
	spares    spares[speaker]
	// recorded is how far a recording without arrival times has got. Only a replay has one, so it is not stored.
	recorded stream.Time
}

// speaker is one device under a silence alarm. It implements operator.Key.
type speaker struct {
	alarm *silenceAlarm
	standing
	raised  bool
	heard   stream.Listening
	heardAt stream.Time // the same moment by the gateway's clock; 0 if it is not known
}

// NewKey implements operator.Operator.
func (a *silenceAlarm) NewKey(name string, now operator.Now) operator.Key {
	k := a.spares.take()
	*k = speaker{alarm: a, heard: a.listening.Now(), heardAt: now.Wall}
	k.raised = a.resume(&k.standing, name)
	return k
}

// Unpack implements operator.Operator.
func (a *silenceAlarm) Unpack(name string, c *wire.Codec) operator.Key {
	k := a.spares.take()
	k.alarm, k.name = a, name
	k.Pack(c)
	return k
}

// Recycle implements operator.Operator.
func (a *silenceAlarm) Recycle(k operator.Key) { a.spares.keep(k.(*speaker)) }

// Admit implements operator.Operator.
func (*silenceAlarm) Admit(operator.Key, *stream.Reading) error { return nil }

// OnRepeat implements operator.Expecter.
func (a *silenceAlarm) OnRepeat(k operator.Key, now operator.Now) {
	if now.Wall != 0 {
		a.hear(k.(*speaker), now.Wall)
	}
}

// OnReading implements operator.Operator.
func (a *silenceAlarm) OnReading(key operator.Key, e *operator.Element, now operator.Now) operator.Outcome {
	k, at := key.(*speaker), now.Wall
	if at == 0 {
		at = a.followRecording(k, e.Reading.Time)
	}
	a.hear(k, at)
	return operator.Counted
}

func (a *silenceAlarm) hear(k *speaker, at stream.Time) {
	if k.raised {
		k.raised = false
		a.report(&k.standing, event{since: at, time: at})
	}
	k.heard, k.heardAt = a.listening.Now(), at
}

// followRecording finds silences between the readings' own times, where a recording says nothing of when they arrived.
func (a *silenceAlarm) followRecording(k *speaker, t stream.Time) stream.Time {
	if k.heardAt != 0 && (t < k.heardAt || t.Sub(k.heardAt) > watermark.Implausible) {
		return k.heardAt
	}
	a.raiseIfSilentAt(k, t)
	a.recorded = max(a.recorded, t)
	return t
}

func (a *silenceAlarm) raiseIfSilentAt(k *speaker, t stream.Time) {
	if k.heardAt != 0 && !k.raised && t.Sub(k.heardAt) > a.limit {
		a.raise(k, k.heardAt)
	}
}

func (a *silenceAlarm) raise(k *speaker, since stream.Time) {
	k.raised = true
	a.report(&k.standing, event{raised: true, since: since, time: since.Add(a.limit)})
}

// OnTimer implements operator.Operator.
func (a *silenceAlarm) OnTimer(key operator.Key, now operator.Now) {
	k := key.(*speaker)
	silence := a.listening.Now().Sub(k.heard)
	if k.raised || silence < a.limit {
		return
	}
	// The gateway's clock may have been put right since. Only an outage explains more time on it than has passed.
	extra := now.Wall.Sub(k.heardAt) - silence
	wasPutRight := extra < -time.Second || extra > watermark.Implausible
	if wasPutRight {
		k.heardAt = now.Wall.Add(-silence)
	}
	a.raise(k, k.heardAt)
}

// Retire implements operator.Operator. A device that has expired is silent, so it is raised or about to be.
func (a *silenceAlarm) Retire(key operator.Key, cause operator.Cause, now operator.Now) (keep bool) {
	switch k := key.(*speaker); cause {
	case operator.Edited, operator.Relisted:
		a.withdraw(&k.standing, cause, now.Wall)
	case operator.Finished:
		a.raiseIfSilentAt(k, a.recorded)
	}
	return cause == operator.Expired
}

// Due implements operator.Key. It is rounded down to a quarter of the limit, so that few readings move the timer.
func (k *speaker) Due() stream.Due {
	a := k.alarm
	if k.raised {
		return stream.NotDue()
	}
	deadline := k.heard.Add(a.limit)
	if rounded := deadline - deadline%stream.Listening(a.limit/4+1); rounded > a.listening.Now() {
		deadline = rounded
	}
	return dueAt(a.listening, deadline)
}

// Size implements operator.Key.
func (k *speaker) Size() int { return int(unsafe.Sizeof(*k)) }

// Pack implements operator.Key, and also reads.
func (k *speaker) Pack(c *wire.Codec) {
	hasReported := k.hasReported()
	c.Flags(&k.raised, &hasReported)
	c.Since((*int64)(&k.heard), 0)
	c.Time(&k.heardAt)
	k.code(c, hasReported)
}
