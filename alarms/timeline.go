package alarms

import (
	"time"

	"weir/state/wire"
	"weir/stream"
)

// maxWaiting bounds the samples that wait for stragglers. Past it, the earliest are judged.
const maxWaiting = 16384

// timeline judges samples in order of time. It is the on-delay and off-delay of an industrial alarm.
type timeline struct {
	judged stream.Time // a sample before this is too late for it
	// dissent is the time of the first waiting sample that is for a change, or stream.EndOfTime. It is not stored.
	dissent stream.Time
	raised  bool
	pending bool // the condition that would change the alarm holds, and has not yet held for long enough
	waiting queue

	since   stream.Time    // when it began to
	unheard time.Duration  // how much of the time since then does not count
	values  []stream.Value // of the latest sample that met it
}

// change is an alarm's raising or clearing. Its values are valid until the timeline is next used.
type change struct {
	raised      bool
	since, time stream.Time
	values      []stream.Value
}

func (t *timeline) reset(raised bool) {
	t.waiting.count = 0
	*t = timeline{waiting: t.waiting, values: t.values, raised: raised, judged: -stream.Forever, dissent: stream.EndOfTime}
}

func (t *timeline) add(s *sample) {
	t.waiting.insert(s)
	if s.verdict.forChange(t.raised) {
		t.dissent = min(t.dissent, s.time)
	}
}

// addLive is add, but keeps one sample in place of a run that all agree with the alarm as it stands. All that those
// can do is end a straggler's wait, and where no such wait could be over by then, the last of them does for all.
func (t *timeline) addLive(s *sample, rule *Rule) {
	isSteady := !t.pending && t.dissent == stream.EndOfTime && s.verdict.againstChange(t.raised)
	if isSteady && t.waiting.count > 0 {
		last := t.waiting.at(t.waiting.count - 1)
		switch {
		case max(s.time, last.time).Sub(t.judged) >= rule.delay(t.raised):
		case s.time >= last.time:
			t.waiting.count = 0
		case last.verdict.againstChange(t.raised):
			return
		}
	}
	t.add(s)
}

// overflow is the mark that keeps the waiting samples within their bound.
func (t *timeline) overflow() stream.Time {
	if t.waiting.count <= maxWaiting {
		return -stream.Forever
	}
	return t.waiting.at(0).time + 1
}

// due is the earliest time at which the alarm can change without another sample, or stream.EndOfTime.
func (t *timeline) due(rule *Rule) stream.Time {
	if t.pending {
		return t.since.Add(rule.delay(t.raised) + t.unheard)
	}
	return t.dissent.Add(rule.delay(t.raised))
}

// nextChange judges what is before the mark, and stops at each change.
func (t *timeline) nextChange(rule *Rule, mark stream.Time) (change, bool) {
	for t.waiting.count > 0 && t.waiting.at(0).time < mark {
		if t.pending && t.fallsDueBefore(t.waiting.at(0), rule) {
			return t.flip(rule), true
		}
		t.apply(t.waiting.pop())
	}
	if t.pending && t.due(rule) < mark {
		return t.flip(rule), true
	}
	return change{}, false
}

// fallsDueBefore lets a sample of the very moment go first if it agrees, so that the event has its values.
func (t *timeline) fallsDueBefore(s *entry, rule *Rule) bool {
	due := t.due(rule)
	return due < s.time || due == s.time && !s.verdict.forChange(t.raised)
}

func (t *timeline) apply(s *entry) {
	t.judged = max(t.judged, s.time)
	switch {
	case s.verdict.forChange(t.raised):
		if !t.pending {
			t.pending, t.since, t.unheard = true, s.time, 0
		}
		t.values = t.waiting.appendValues(t.values[:0], s)
		t.findDissent()
	case s.verdict.againstChange(t.raised):
		t.pending = false
	}
}

func (t *timeline) flip(rule *Rule) change {
	c := change{raised: !t.raised, since: t.since, time: t.since.Add(rule.delay(t.raised)), values: t.values}
	t.raised, t.pending = c.raised, false
	t.findDissent()
	return c
}

func (t *timeline) findDissent() {
	t.dissent = stream.EndOfTime
	for i := range t.waiting.count {
		if s := t.waiting.at(i); s.verdict.forChange(t.raised) {
			t.dissent = s.time
			return
		}
	}
}

// shift restates every time on a clock that has been stepped by that much.
func (t *timeline) shift(step time.Duration) {
	for i := range t.waiting.count {
		s := t.waiting.at(i)
		s.time = s.time.Add(step)
	}
	t.since, t.judged = t.since.Add(step), max(t.judged.Add(step), -stream.Forever)
	t.findDissent()
}

// postpone moves the sample that was put at one time to a later one, if it is the last to wait.
func (t *timeline) postpone(from, to stream.Time) {
	if n := t.waiting.count; n > 0 && t.waiting.at(n-1).time == from {
		t.waiting.at(n - 1).time = to
		t.findDissent()
	}
}

func (t *timeline) forgetValues(keep int) {
	clear(t.values[min(keep, len(t.values)):])
	for i := range t.waiting.count {
		if e := t.waiting.at(i); !e.isNumber {
			clear(t.waiting.slotOf(e)[keep:])
		}
	}
}

func (t *timeline) code(c *wire.Codec, width int) {
	c.Flags(&t.raised, &t.pending)
	c.Time(&t.judged)
	t.waiting.code(c, width)
	if t.pending {
		c.Time(&t.since)
		wire.Small(c, &t.unheard)
		codeValues(c, resized(&t.values, width))
	}
	if c.Reading() {
		t.findDissent()
	}
}
