package series

import (
	"slices"

	"weir/aggregates"
	"weir/stream"
)

// stretch is a time through which a value stands.
type stretch struct {
	from, to stream.Time
	value    float64
}

// reach is when a value stops standing, if no other comes: after hold, or else with its own windows.
func (t *Tracker) reach(s sample) stream.Time {
	switch {
	case t.Hold > 0:
		return s.Time.Add(t.Hold)
	case t.Timeline == nil:
		return stream.EndOfTime
	}
	_, end := t.Timeline.Span(s.Time)
	return end
}

// stands gives the time from s up to until. Without hold, a value also stands in the windows of the reading that ends it.
func (t *Tracker) stands(s sample, until stream.Time, ended bool) [2]stretch {
	stretches := [2]stretch{{s.Time, min(until, t.reach(s)), s.Value}}
	if ended && t.Hold == 0 && t.Timeline != nil {
		start, _ := t.Timeline.Span(until)
		stretches[1] = stretch{max(start, stretches[0].to, s.Time), until, s.Value}
	}
	return stretches
}

func valueAt(stretches []stretch, t stream.Time) stream.Value {
	for _, s := range stretches {
		if s.from <= t && t < s.to {
			return stream.Float(s.value)
		}
	}
	return stream.Value{}
}

func stood(out credits, f *field, from, to stream.Time, was, is stream.Value) credits {
	if from >= to || was == is {
		return out
	}
	return append(out, aggregates.Credit{Field: f.name, Part: aggregates.Level, From: from, To: to, Was: was, Is: is})
}

// creditLevel credits the difference between the steps that stood around s without it, and those that do with it.
func (t *Tracker) creditLevel(out credits, f *field, s sample, n Neighbours) credits {
	until := f.Credited
	if n.HasAfter {
		until = n.After.Time
	}
	if n.HasBefore && t.reach(n.Before) >= max(until, s.Time) { // no value runs out, as is usual
		before := stream.Float(n.Before.Value)
		out = stood(out, f, until, s.Time, stream.Value{}, before)
		return stood(out, f, s.Time, until, before, stream.Float(s.Value))
	}
	var stretches [6]stretch
	was, is := stretches[:2], stretches[2:]
	*(*[2]stretch)(is) = t.stands(s, until, n.HasAfter)
	if n.HasBefore {
		*(*[2]stretch)(was), *(*[2]stretch)(is[2:]) = t.stands(n.Before, until, n.HasAfter), t.stands(n.Before, s.Time, true)
	}
	edges := make([]stream.Time, 0, 2*len(stretches))
	for _, s := range stretches {
		if s.from < s.to {
			edges = append(edges, s.from, s.to)
		}
	}
	slices.Sort(edges)
	for i := 1; i < len(edges); i++ {
		out = stood(out, f, edges[i-1], edges[i], valueAt(was, edges[i-1]), valueAt(is, edges[i-1]))
	}
	return out
}

// unfinished reports whether a field's last value has time still to be credited.
func (t *Tracker) unfinished(f *field) bool {
	last, started := f.Last()
	return started && t.Timeline != nil && f.Credited < t.reach(last) && t.partsOf(f.name)&aggregates.Level != 0
}

// extend lets the last values stand to the end of the windows that mark closes.
func (t *Tracker) extend(out credits, fields *Fields, mark stream.Time) credits {
	for i := range fields.list {
		f := &fields.list[i]
		if mark <= f.Credited || !t.unfinished(f) {
			continue
		}
		last, _ := f.Last()
		to := min(t.Timeline.LastEnd(mark), t.reach(last))
		out = stood(out, f, f.Credited, to, stream.Value{}, stream.Float(last.Value))
		f.Credited = max(f.Credited, to)
	}
	return out
}
