package series

import (
	"weir/stream"
)

// A device's presence is the series of its runs of readings. A run's windows follow each other with none empty between.
// Its sample has the time of its last reading, and as its value how long before that the first was.

func runStart(run *sample) stream.Time { return run.time - stream.Time(run.value.Integer()) }

func setRun(run *sample, first, last stream.Time) {
	run.time, run.value = last, stream.Integer(int64(last-first))
}

// needsPresence reports whether values stand only in the windows that their device has a reading in.
func (r *Rules) needsPresence() bool { return r.Hold == 0 && r.Timeline != nil }

// addPresence notes that the device has a reading at t. If that gives it new windows, its values now stand in them.
func (v *visit) addPresence(t stream.Time) {
	runs, c := &v.Fields.presence().level, &v.runs
	if last := runs.last(); last != nil && runStart(last) <= t {
		if t <= last.time {
			return
		}
		if v.sharesWindows(last.time, t) {
			setRun(last, runStart(last), t)
			return
		}
	}
	of := v.Fields.presence().owner(v, presenceKind)
	v.seek(c, runs, of, t-1)
	before, after := c.before(), c.after()
	if !c.known() || after != nil && runStart(after) <= t {
		return
	}
	from, to, joins := v.windowsGained(before, after, t)
	switch isCopy := c.at == 1 && runs.id != 0; {
	case joins && !isCopy:
		setRun(before, runStart(before), t)
		c.changed = true
	case from < to || after == nil:
		c.insert(&sample{time: t, value: stream.Integer(0)})
	}
	c.close()
	v.tidy(runs, of, thinNone)
	for i := range v.Fields.list {
		v.standInNewWindows(&v.Fields.list[i], from, to)
	}
}

// sharesWindows reports that a reading at t is in the very windows of an earlier one.
func (v *visit) sharesWindows(earlier, t stream.Time) bool {
	if !v.needsPresence() {
		return true
	}
	return t < v.Timeline.SliceEnd(earlier)
}

func (r *Rules) spanEnd(t stream.Time) stream.Time {
	_, end := r.Timeline.Span(t)
	return end
}

// windowsGained is the time that a reading at t adds to that of the runs around it, and whether it continues the first.
func (v *visit) windowsGained(before, after *sample, t stream.Time) (from, to stream.Time, joins bool) {
	if !v.needsPresence() {
		return t, t, false
	}
	from, to = v.Timeline.Span(t)
	if before != nil {
		end := v.spanEnd(before.time)
		from, joins = max(from, end), from <= end && t < to && before.time < end
	}
	if after != nil {
		if start, end := v.Timeline.Span(runStart(after)); start < end {
			to = min(to, start)
		}
	}
	return from, to, joins
}

// appendPresent appends the parts of a stretch that lie in the device's windows.
func (v *visit) appendPresent(to []stretch, within stretch) []stretch {
	runs, c := &v.Fields.presence().level, &v.runs
	if within.from >= within.to || len(runs.tail) == 0 {
		return to
	}
	v.seek(c, runs, v.Fields.presence().owner(v, presenceKind), within.from)
	if before := c.before(); before != nil {
		to = within.appendPart(to, within.from, v.spanEnd(before.time))
	}
	for more := c.after() != nil; more; more = c.next() {
		run := c.after()
		start, _ := v.Timeline.Span(runStart(run))
		if start >= within.to {
			break
		}
		to = within.appendPart(to, start, v.spanEnd(run.time))
	}
	return to
}
