package windows

import (
	"weir/aggregates"
	"weir/operator"
	"weir/stream"
)

// looking is one call of Results.
type looking struct {
	*Operator
	operator.Query
	key    *Key
	visit  func(*stream.Result) bool
	result stream.Result
}

// Results implements operator.Lister. It shows every window, whether or not having or top let it through.
func (o *Operator) Results(state operator.Key, q operator.Query, visit func(*stream.Result) bool) {
	k, _ := state.(*Key)
	if k == nil {
		k = &Key{name: q.Name, schema: o.spec.Selection.FirstSchema()}
	}
	l := looking{Operator: o, Query: q, key: k, visit: visit}
	switch {
	case o.endless:
	case o.slices:
		l.atSlices()
	default:
		l.atPanes()
	}
}

// show reports whether there may be more to see.
func (l *looking) show(w Window, schema *aggregates.Schema, set *aggregates.Set) bool {
	out := l.closer.out
	at := w.Start
	if out.AtEnd {
		at = w.End
	}
	if at < l.From || at > l.To || out.blank(set) {
		return at <= l.To
	}
	r := &l.result
	*r = stream.Result{
		Key: stream.NameLabels(r.Key[:0], out.keyLabels, l.Member), Start: w.Start, End: w.End, Point: at,
		Pane: stream.Final, Fields: out.selection.AppendComputed(schema.AppendResults(r.Fields[:0], set), w.with(schema, set)),
	}
	if w.End > l.key.mark && l.key.mark != 0 {
		r.Pane = stream.Idle
	}
	return l.visit(r)
}

func (l *looking) atPanes() {
	a, k := l.closer.archive, l.key
	resident := k.panes[k.panes.endingAfter(l.From-1):]
	showResident := func(through stream.Time) (more, shown bool) {
		for ; len(resident) > 0 && resident[0].End <= through; resident = resident[1:] {
			p := resident[0]
			if !l.show(p.Window, k.schema, p.summary(k.schema, l.Member)) {
				return false, false
			}
			shown = p.End == through
		}
		return true, shown
	}
	p := l.closer.pool.newPane()
	for from := l.From; ; {
		record, found := a.peek().First(k.name, from, stream.Forever)
		if !found {
			break
		}
		from = record.Time + 1
		more, shown := showResident(record.Time)
		if !more {
			return
		}
		p.clear()
		schema := a.read(k.schema, record, p.code)
		if !shown && schema != nil && !l.show(p.Window, schema, p.summary(schema, l.Member)) {
			return
		}
	}
	showResident(stream.Forever)
}

func (l *looking) atSlices() {
	const chunk = 512 // windows
	s := l.closer.slicer
	var folded aggregates.Set
	for next, more := l.nextSliced(s.grid.closed(l.From - 1)); more; next, more = l.nextSliced(next + chunk - 1) {
		all, schema := l.slicesFor(numberRange{next, next + chunk - 1 + s.overlap - 1})
		for n, ok := all.Next(next - 1); ok && n < next+chunk; n, ok = all.Next(n) {
			folded.Reset()
			all.Fold(&folded, n, schema.Plans)
			if !l.show(s.grid.window(n), schema, &folded) {
				return
			}
		}
	}
}

// nextSliced returns a window after a number that is no later than the next to have a slice.
func (l *looking) nextSliced(after Number) (next Number, found bool) {
	s := l.closer.slicer
	if l.key.sliced != nil {
		next, found = l.key.sliced.Next(after)
	}
	if record, archived := s.archive.peek().First(l.key.name, s.grid.end(after+1), stream.Forever); archived {
		earliest := max(s.grid.closed(record.Time)-s.overlap+1, after+1)
		if !found || earliest < next {
			next, found = earliest, true
		}
	}
	return next, found
}

// slicesFor copies the slices whose last windows are among some, from the key and from history.
func (l *looking) slicesFor(lasts numberRange) (*Slices, *aggregates.Schema) {
	s, all, schema := l.closer.slicer, new(Slices), l.key.schema
	var recalled numbers
	if w := l.key.sliced; w != nil {
		recalled = w.recalled
		for i := w.reaching(lasts.first); i < len(w.list) && w.list[i].last <= lasts.last; i++ {
			all.Change(w.list[i].first, w.list[i].last).Merge(&w.list[i].set, schema.Plans)
		}
	}
	for missing := range recalled.missing(lasts) {
		for _, record := range s.archive.peek().All(l.key.name, s.grid.end(missing.first), s.grid.end(missing.last)) {
			r := slicedRecord{emittedWindow: emittedWindow{number: s.grid.closed(record.Time)}}
			if written := s.archive.read(schema, record, r.code); written != nil {
				var renumbering aggregates.Renumbering
				renumbering, schema = schema.Adopt(written)
				r.addSlicesTo(all, renumbering, schema.Plans)
			}
		}
	}
	return all, schema
}
