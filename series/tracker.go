// Package series follows each field of each device through time, for the aggregates that depend on
// a reading's neighbours: time weighting, states, counters and differences.
//
// Each reading credits the windows with the difference that it makes, so that the totals come out
// the same in any order of arrival. The package knows nothing of windows but their bounds.
//
// A field is a level, whose values each stand until the next (level.go), or a meter, whose moves go to the windows of
// the readings that showed them (meter.go, counter.go), or both. Each is a series of samples, of which the device's
// record has the latest and history the rest (cursor.go, store.go).
package series

import (
	"time"

	"weir/aggregates"
	"weir/history"
	"weir/stream"
	"weir/watermark"
)

// Remembered is how long a silent meter's last value is kept.
const Remembered = 400 * 24 * time.Hour

// Timeline is windows whose bounds follow from the time alone.
type Timeline interface {
	// Span is from the start of the first window that holds t to the end of the last.
	Span(t stream.Time) (from, to stream.Time)
	// SliceEnd is the first instant after t that belongs to other windows.
	SliceEnd(t stream.Time) stream.Time
	// LastEnd is the latest end of a window at or before t, and NextEnd the earliest after it.
	LastEnd(t stream.Time) stream.Time
	NextEnd(t stream.Time) stream.Time
}

// Rules is one pipeline's settings.
type Rules struct {
	Selection *aggregates.Selection
	Timeline  Timeline // nil where bounds depend on the readings
	Hold      time.Duration
	// Grace is how long after a window's end, by a silent device's clock, its values are taken to have stood until then.
	Grace time.Duration

	Counter   Counter                                      // for the fields that have none of their own
	CounterOf func(field string) (own Counter, found bool) // may be nil

	StandsBeside    bool          // a value also stands in windows where its device sent only other fields
	FollowsSetBacks bool          // a counter is taken in the order of arrival while its clock goes over times again
	UsesHistory     bool          // otherwise only a few samples of each series are kept
	MaxStride       time.Duration // the furthest ahead that a time which the device's clock doubts is ever taken
	MaxKept         int           // samples in memory for each series
	MaxFields       int           // that a null may add to; 0 is no limit
}

// Tracker applies Rules. Its methods append to the credits that they are given. It is for one goroutine.
type Tracker struct {
	Rules
	History *history.Log // the pipeline sets it

	known  map[string]*fieldRules
	recent []*fieldRules // by place in a reading, as most readings have the fields of the one before

	// Memory for the reading in hand, which would otherwise be allocated for each.
	store        store
	values, runs cursor
	was, is      []stretch
}

type fieldRules struct {
	name    string
	kind    stream.Kind // null where its values tell
	parts   aggregates.Parts
	counter Counter
}

func (t *Tracker) rulesOf(name string) *fieldRules {
	const maxKnown = 4096
	if rules := t.known[name]; rules != nil {
		return rules
	}
	if t.known == nil || len(t.known) >= maxKnown {
		t.known = map[string]*fieldRules{}
	}
	f := t.Selection.Field(name)
	rules := &fieldRules{name, f.Type, f.Plan.Parts & aggregates.Credited, t.Counter}
	if t.CounterOf != nil {
		if own, found := t.CounterOf(name); found {
			rules.counter = own
		}
	}
	t.known[name] = rules
	return rules
}

func (t *Tracker) rulesAt(place int, name string) *fieldRules {
	for place >= len(t.recent) {
		t.recent = append(t.recent, nil)
	}
	if t.recent[place] == nil || t.recent[place].name != name {
		t.recent[place] = t.rulesOf(name)
	}
	return t.recent[place]
}

// Device is the one that a call is about.
type Device struct {
	Name      stream.Labels
	Fields    *Fields
	Incidents *Incidents
}

type credits = []aggregates.Credit

func (t *Tracker) visit(out credits, d Device, timing *watermark.Timing) visit {
	t.store.maxTail, t.store.log = t.MaxKept, nil
	if t.UsesHistory {
		t.store.log = t.History
	}
	d.Fields.adopt(t)
	return visit{Tracker: t, Device: d, timing: timing, out: out}
}

// Track takes a reading, and lets the last values stand in the windows that its mark closes.
func (t *Tracker) Track(out credits, d Device, r *stream.Reading, timing *watermark.Timing) credits {
	v := t.visit(out, d, timing)
	v.stampedOnArrival = r.OnArrival && timing.Doubtful() && !timing.InOrder
	if !t.tooLate(r.Time, timing) {
		v.takeReading(r)
	}
	v.extend(timing.Mark)
	return v.out
}

// End takes the nulls of a reading that is in no window, or its device's death.
func (t *Tracker) End(out credits, d Device, r *stream.Reading, timing *watermark.Timing) credits {
	v := t.visit(out, d, timing)
	if t.tooLate(r.Time, timing) {
		return out
	}
	for i := range d.Fields.list {
		if f := &d.Fields.list[i]; r.Gone && len(f.level.tail) > 0 {
			v.take(f, sample{time: r.Time})
		}
	}
	v.takeFields(r)
	return v.out
}

// Resume lets values that had ended stand again from a time. They are no reading, and move no meter.
func (t *Tracker) Resume(out credits, d Device, values []stream.Field, at stream.Time, timing *watermark.Timing) credits {
	v := t.visit(out, d, timing)
	for i, given := range values {
		place := d.Fields.find(given.Name, i)
		if place < 0 {
			continue
		}
		f := &d.Fields.list[place]
		value, hasEnded := given.Value.As(f.rules.kind), len(f.level.tail) > 0 && f.level.last().isNull()
		if hasEnded && value.Kind() != stream.KindNull {
			v.addToLevel(f, sample{time: max(at, f.level.last().time), value: value})
		}
	}
	return v.out
}

func (r *Rules) tooLate(at stream.Time, timing *watermark.Timing) bool {
	if at >= timing.LateBefore || r.Timeline == nil {
		return at < timing.LateBefore
	}
	return r.spanEnd(at) <= timing.LateBefore
}

// OnTimer supposes that a silent device's clock has run on. mark is the pipeline's, if that is shared.
func (t *Tracker) OnTimer(out credits, d Device, timing *watermark.Timing, now stream.Running, mark stream.Time) credits {
	v := t.visit(out, d, timing)
	v.extend(max(mark, timing.Lag.Add(t.Grace).Shows(now)))
	return v.out
}

// Due is when OnTimer next has work.
func (t *Tracker) Due(fields *Fields, lag stream.Lag) stream.Due {
	if t.Timeline == nil {
		return stream.NotDue()
	}
	earliest := stream.EndOfTime
	for i := range fields.list {
		if f := &fields.list[i]; f.credited < earliest {
			if _, unfinished := t.reach(fields, f); unfinished {
				earliest = f.credited
			}
		}
	}
	if earliest == stream.EndOfTime {
		return stream.NotDue()
	}
	end := t.Timeline.NextEnd(earliest)
	return stream.Due{Running: lag.Add(t.Grace).When(end), Event: end}
}

// Flush takes in the doubtful samples that no other will follow. If the device
// has ended, its last values also stand to the end of their windows.
func (t *Tracker) Flush(out credits, d Device, timing *watermark.Timing, ended bool) credits {
	v := t.visit(out, d, timing)
	v.believe(d.Fields.presence())
	for i := range d.Fields.list {
		v.believe(&d.Fields.list[i])
	}
	if ended {
		v.extend(stream.Forever)
	}
	return v.out
}
