// Package series follows each field of each device through time, for the aggregates that depend on
// a reading's neighbours: time weighting and counters.
//
// Each reading credits the windows with the difference that it makes, so that the totals come out
// the same in any order of arrival. The package knows nothing of windows but their bounds.
package series

import (
	"slices"
	"time"

	"weir/aggregates"
	"weir/history"
	"weir/state/wire"
	"weir/stream"
	"weir/watermark"
)

// Timeline is windows whose bounds follow from the time alone.
type Timeline interface {
	// Span is from the start of the first window that holds t to the end of the last.
	Span(t stream.Time) (from, to stream.Time)
	// LastEnd is the latest end of a window at or before t, and NextEnd the earliest after it.
	LastEnd(t stream.Time) stream.Time
	NextEnd(t stream.Time) stream.Time
}

// Fields is one device's series.
type Fields struct{ list []field }

type field struct {
	name string
	Series
}

func (f *Fields) named(name string) *field {
	i := slices.IndexFunc(f.list, func(f field) bool { return f.name == name })
	if i < 0 {
		i, f.list = len(f.list), append(f.list, field{name: name})
	}
	return &f.list[i]
}

// Restore adds a series as it stood in older state.
func (f *Fields) Restore(name string, s Series) { f.named(name).Series = s }

// Size is about how many bytes the series hold.
func (f *Fields) Size() (size int) {
	for i := range f.list {
		size += 16 + f.list[i].Size()
	}
	return size
}

// Code writes or reads the series.
func (f *Fields) Code(c *wire.Codec) {
	for i := range wire.List(c, &f.list) {
		c.String(&f.list[i].name)
		f.list[i].Code(c)
	}
}

// Tracker is one pipeline's rules. Its methods append to the credits that they are given.
type Tracker struct {
	Selection *aggregates.Selection
	Timeline  Timeline // nil where bounds depend on the readings; only counters go with those
	Hold      time.Duration
	History   *history.Log // the pipeline sets it
	MaxKept   int          // samples for each field
	// Grace is how long after a window's end, by a silent device's clock, its values are taken to have stood until then.
	Grace time.Duration
}

type credits = []aggregates.Credit

// Track takes a reading, and lets the last values stand in the windows that its mark closes.
func (t *Tracker) Track(out credits, fields *Fields, r *stream.Reading, timing watermark.Timing) credits {
	if !t.tooLate(r.Time, timing) {
		for _, f := range r.Fields {
			if f.Value.IsNumber() && t.partsOf(f.Name) != 0 {
				out = t.take(out, fields.named(f.Name), sample{Time: r.Time, Value: f.Value.Float()}, timing)
			}
		}
	}
	return t.extend(out, fields, timing.Mark)
}

func (t *Tracker) partsOf(name string) aggregates.Parts {
	return t.Selection.Field(name).Plan.Parts & aggregates.Credited
}

func (t *Tracker) tooLate(at stream.Time, timing watermark.Timing) bool {
	if at >= timing.LateBefore || t.Timeline == nil {
		return at < timing.LateBefore
	}
	_, end := t.Timeline.Span(at)
	return end <= timing.LateBefore
}

// take holds back a sample that leaps ahead until the next bears it out. Out of its place,
// a meter's reading would look like a reset, and count the whole meter again.
func (t *Tracker) take(out credits, f *field, s sample, timing watermark.Timing) credits {
	if f.Doubtful != nil && f.Doubtful.Time.Sub(s.Time) <= watermark.Leap {
		out = t.insert(out, f, *f.Doubtful, timing)
	}
	last, started := f.Last()
	if started && timing.Step == watermark.Doubtful && s.Time.Sub(last.Time) > watermark.Leap {
		f.Doubtful = new(s)
		return out
	}
	f.Doubtful = nil
	return t.insert(out, f, s, timing)
}

func (t *Tracker) insert(out credits, f *field, s sample, timing watermark.Timing) credits {
	parts := t.partsOf(f.name)
	last, started := f.Last()
	around, known := f.Around(s.Time)
	far := started && s.Time.Sub(last.Time).Abs() > watermark.Implausible
	setBack := timing.Rewound && parts&aggregates.Counter != 0 && showsClockSetBack(s, last, around)
	switch {
	case (far || setBack) && timing.Step == watermark.Doubtful:
		return out
	case far && s.Time < last.Time || setBack:
		f.Restart()
		around, started = Neighbours{}, false
		if parts&aggregates.Counter != 0 {
			out = append(out, rise(f.name, sample{Time: s.Time, Value: last.Value}, s))
		}
	case !known:
		return out
	}
	if !started {
		f.Credited = s.Time
	}
	if parts&aggregates.Counter != 0 {
		out = creditMeter(out, f.name, s, around)
	}
	if parts&aggregates.Level != 0 {
		out = t.creditLevel(out, f, s, around)
	}
	f.Insert(s, timing.Mark, t.MaxKept)
	f.Credited = max(f.Credited, s.Time)
	return out
}

// OnTimer supposes that a silent device's clock has run on. mark is the pipeline's, if that is shared.
func (t *Tracker) OnTimer(out credits, fields *Fields, lag stream.Lag, now stream.Running, mark stream.Time) credits {
	return t.extend(out, fields, max(mark, lag.Add(t.Grace).Shows(now)))
}

// Due is when OnTimer next has work.
func (t *Tracker) Due(fields *Fields, lag stream.Lag) stream.Due {
	due := stream.NotDue()
	for i := range fields.list {
		if f := &fields.list[i]; t.unfinished(f) {
			end := t.Timeline.NextEnd(f.Credited)
			due.Lower(stream.Due{Running: lag.Add(t.Grace).When(end), Event: end})
		}
	}
	return due
}

// Flush takes in the doubtful samples that no other will follow. If the device
// has ended, its last values also stand to the end of their windows.
func (t *Tracker) Flush(out credits, fields *Fields, timing watermark.Timing, ended bool) credits {
	for i := range fields.list {
		if f := &fields.list[i]; f.Doubtful != nil {
			out = t.insert(out, f, *f.Doubtful, timing)
			f.Doubtful = nil
		}
	}
	if ended {
		out = t.extend(out, fields, stream.Forever)
	}
	return out
}
