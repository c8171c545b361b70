package series

import (
	"weir/aggregates"
	"weir/stream"
)

// stretch is a time through which a value stands.
type stretch struct {
	from, to stream.Time
	value    stream.Value
}

// appendPart appends what the stretch has between two times, beyond the end of the list.
func (s stretch) appendPart(list []stretch, from, to stream.Time) []stretch {
	s.from, s.to = max(s.from, from), min(s.to, to)
	if n := len(list); n > 0 {
		s.from = max(s.from, list[n-1].to)
		if s.from < s.to && s.from == list[n-1].to && s.value == list[n-1].value {
			list[n-1].to = s.to
			return list
		}
	}
	if s.from >= s.to {
		return list
	}
	return append(list, s)
}

// stands appends the stretches between two times in which s stands. next is the sample that ends it, or nil.
func (v *visit) stands(list []stretch, s, next *sample, from, to stream.Time) []stretch {
	if s == nil || s.isNull() {
		return list
	}
	whole := stretch{max(from, s.time), to, s.value}
	switch {
	case v.Hold > 0:
		return whole.appendPart(list, from, s.time.Add(v.Hold))
	case v.Timeline == nil:
		return whole.appendPart(list, from, to)
	}
	ownEnd := v.spanEnd(s.time)
	list = whole.appendPart(list, from, ownEnd)
	list = v.appendPresent(list, stretch{max(whole.from, ownEnd), to, s.value})
	if next != nil && !next.isNull() {
		start, _ := v.Timeline.Span(next.time)
		list = whole.appendPart(list, start, to)
	}
	return list
}

// standsThroughout is a quick test that s stands all the way up to t, as is usual.
func (v *visit) standsThroughout(s *sample, t stream.Time) bool {
	switch run := v.Fields.lastRun(); {
	case s.isNull():
		return false
	case v.Hold > 0:
		return t <= s.time.Add(v.Hold)
	case run != nil:
		return v.Timeline == nil || runStart(run) <= s.time && t <= run.time
	}
	return false
}

// addToLevel credits the difference between the steps that stood around s without it, and those that do with it.
func (v *visit) addToLevel(f *field, s sample) {
	c := &v.values
	v.seek(c, &f.level, f.owner(v, levelKind), s.time)
	if !c.known() {
		return
	}
	if len(f.level.tail) == 0 {
		f.credited = s.time
	}
	before, after, until := c.before(), c.after(), f.credited
	if after != nil {
		until = after.time
	}
	if before != nil && until <= s.time && v.standsThroughout(before, s.time) {
		v.creditLevel(f, until, s.time, stream.Value{}, before.value)
	} else {
		from := min(until, s.time)
		if v.needsPresence() { // s brings its windows with it
			start, _ := v.Timeline.Span(s.time)
			from = min(from, start)
		}
		v.was = v.stands(v.was[:0], before, after, from, until)
		v.is = v.stands(v.stands(v.is[:0], before, &s, from, s.time), &s, after, from, until)
		v.creditDifference(f, v.was, v.is)
	}
	c.insert(&s)
	c.close()
	f.credited = max(f.credited, s.time)
	v.tidy(&f.level, f.owner(v, levelKind), thinAny)
}

func (v *visit) creditLevel(f *field, from, to stream.Time, was, is stream.Value) {
	if from >= to || was == is {
		return
	}
	if f.rules.parts&aggregates.Level != 0 {
		credit := v.credit(f, aggregates.Level, from, to)
		credit.Was, credit.Is = was, is
	}
	areStates := max(was.Kind(), is.Kind()) > stream.KindFloat
	if f.rules.parts&aggregates.States != 0 && areStates {
		credit := v.credit(f, aggregates.States, from, to)
		credit.Was, credit.Is = was, is
	}
}

// creditDifference credits the times at which two lists of stretches differ.
func (v *visit) creditDifference(f *field, was, is []stretch) {
	for at := -stream.EndOfTime; len(was)+len(is) > 0; {
		old, oldEnd := valueAt(was, at)
		now, nowEnd := valueAt(is, at)
		end := min(oldEnd, nowEnd)
		v.creditLevel(f, at, end, old, now)
		at, was, is = end, endingAfter(was, end), endingAfter(is, end)
	}
}

// valueAt gives the value at t, and when that next changes. No stretch of the list has ended by t.
func valueAt(list []stretch, t stream.Time) (value stream.Value, until stream.Time) {
	switch {
	case len(list) == 0:
		return stream.Value{}, stream.EndOfTime
	case t < list[0].from:
		return stream.Value{}, list[0].from
	}
	return list[0].value, list[0].to
}

func endingAfter(list []stretch, t stream.Time) []stretch {
	if len(list) > 0 && list[0].to <= t {
		return list[1:]
	}
	return list
}

// standInNewWindows credits a field's values in a time that the device has only now got a reading in.
func (v *visit) standInNewWindows(f *field, from, to stream.Time) {
	to = min(to, f.credited)
	if from >= to || len(f.level.tail) == 0 {
		return
	}
	c := &v.values
	v.seek(c, &f.level, f.owner(v, levelKind), from)
	for {
		before, after, end := c.before(), c.after(), to
		if after != nil {
			end = min(end, after.time)
		}
		if after != nil && !after.isNull() { // a value has always stood in its own windows, and in those of the next
			start, _ := v.Timeline.Span(after.time)
			end = min(end, start)
		}
		if before != nil && c.known() {
			v.creditLevel(f, max(from, before.time, v.spanEnd(before.time)), end, stream.Value{}, before.value)
		}
		if after == nil || after.time >= to {
			return
		}
		c.next()
	}
}

// standUntil lets a field's last value stand up to a time.
func (v *visit) standUntil(f *field, to stream.Time) {
	last := f.level.last()
	if last == nil || to <= f.credited {
		return
	}
	if v.standsThroughout(last, to) {
		v.creditLevel(f, f.credited, to, stream.Value{}, last.value)
	} else {
		v.is = v.stands(v.is[:0], last, nil, f.credited, to)
		v.creditDifference(f, nil, v.is)
	}
	f.credited = to
}

// reach is when a field's last value stops standing if nothing more comes, and whether that is still to be credited.
func (r *Rules) reach(fields *Fields, f *field) (end stream.Time, unfinished bool) {
	last := f.level.last()
	if last == nil || last.isNull() || r.Timeline == nil {
		return 0, false
	}
	switch run := fields.lastRun(); {
	case r.Hold > 0:
		end = last.time.Add(r.Hold)
	case run != nil:
		end = r.spanEnd(max(last.time, run.time))
	default:
		end = r.spanEnd(last.time)
	}
	return end, f.credited < end
}

// extend lets the last values stand to the end of the windows that mark closes.
func (v *visit) extend(mark stream.Time) {
	for i := range v.Fields.list {
		f := &v.Fields.list[i]
		if mark <= f.credited {
			continue
		}
		if end, unfinished := v.reach(v.Fields, f); unfinished {
			v.standUntil(f, min(v.Timeline.LastEnd(mark), end))
		}
	}
}
