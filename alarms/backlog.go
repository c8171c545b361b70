package alarms

import (
	"time"

	"weir/state/wire"
	"weir/stream"
)

const (
	// backlogPause is the silence, beyond the disorder, after which a backlog is judged.
	backlogPause = time.Second
	// longestBacklogWait is how long one that never pauses is left unjudged.
	longestBacklogWait = time.Minute
)

// backlog is the samples that came after newer ones. They are judged among themselves, and
// an episode is reported only once it has ended in them, so the live state never changes.
type backlog struct {
	timeline
	before        stream.Time      // a live sample stands here, so those beyond it are another backlog
	unbroken      stream.Time      // as the subject's was
	first, latest stream.Listening // when those that wait came
	raising       event            // of the episode that is open, if raised
}

func (b *backlog) due(j *judge) stream.Listening {
	if b.waiting.count == 0 {
		return never
	}
	return min(b.latest.Add(j.disorder+backlogPause), b.first.Add(longestBacklogWait))
}

func (j *judge) takeLate(k *subject, s *sample) {
	b := k.backlog
	if b != nil && s.time < b.judged && b.judged.Sub(s.time) <= j.disorder {
		return // it straggles behind its own backlog, and is not worth breaking that off for
	}
	if b == nil || s.time < b.judged || s.time > b.before {
		j.judgeBacklog(k, stream.Forever)
		b = &backlog{before: k.live.judged, unbroken: k.unbroken}
		b.reset(false)
		k.backlog = b
	}
	b.latest = j.listening.Now()
	if b.waiting.count == 0 {
		b.first = b.latest
	}
	b.add(s)
	if b.waiting.count > maxWaiting {
		j.judgeBacklog(k, b.overflow())
	}
}

// judgeBacklog judges what is before the mark, but never beyond the last sample: what came after that is not known here.
func (j *judge) judgeBacklog(k *subject, mark stream.Time) {
	b := k.backlog
	if b == nil || b.waiting.count == 0 {
		return
	}
	mark = min(mark, b.waiting.at(b.waiting.count-1).time+1)
	for c, changed := b.nextChange(j.rule, mark); changed; c, changed = b.nextChange(j.rule, mark) {
		refuted := b.raising.since > b.unbroken // live samples lay between these, and raised nothing or raised it themselves
		if c.raised {
			b.raising = j.eventOf(c)
		} else if !refuted {
			j.reportLate(&k.standing, b.raising, j.eventOf(c))
		}
	}
	if !b.raised && !b.pending && b.waiting.count == 0 {
		k.backlog = nil
	}
}

// adoptBacklog carries on with a condition that began to hold in what seemed a backlog, and was a clock put back.
func (j *judge) adoptBacklog(k *subject, began stream.Time) {
	j.judgeBacklog(k, stream.Forever)
	b := k.backlog
	k.backlog = nil
	if b == nil || k.live.raised || k.live.pending || b.raised == b.pending {
		return
	}
	k.live.pending, k.live.since, k.live.unheard, k.live.values = true, max(b.since, began), 0, b.values
}

func (b *backlog) code(c *wire.Codec, width int) {
	b.timeline.code(c, width)
	c.Time(&b.before)
	c.Time(&b.unbroken)
	c.Since((*int64)(&b.first), 0)
	c.Since((*int64)(&b.latest), int64(b.first))
	if b.raised {
		b.raising.code(c)
	}
	if b.raised && !b.pending { // adoptBacklog needs these still
		c.Time(&b.since)
		codeValues(c, resized(&b.values, width))
	}
}
