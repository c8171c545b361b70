package windows

import (
	"weir/aggregates"
	"weir/history"
	"weir/state/wire"
)

// slicedRecord is what history has under the end of one sliced window: its point, and the slices that no later window needs.
type slicedRecord struct {
	emittedWindow
	slices []slice
}

func (r *slicedRecord) code(c *wire.Codec, fields int) {
	r.emittedWindow.code(c)
	for i := range wire.List(c, &r.slices) {
		s := &r.slices[i]
		s.last = r.number
		codeStep(c, &s.first, s.last)
		c.Require(s.first <= s.last)
		s.set.Code(c, fields)
	}
}

// knows reports that history has all the slices of some windows that their key does not.
func (s *slicer) knows(windows numberRange) bool {
	first := s.grid.window(windows.first)
	return s.archive.knows(first, s.grid.end(windows.last+s.overlap-1)) && !s.out.Foreign(first.Start, s.grid.end(windows.last))
}

// release moves the windows up to a number, and the slices that only they need, from a key to history.
func (s *slicer) release(k *Key, through Number) {
	w := k.sliced
	slices, emitted := w.list[:w.reaching(through+1)], 0
	for len(slices) > 0 || emitted < len(w.emitted) && w.emitted[emitted].number <= through {
		r := slicedRecord{emittedWindow: emittedWindow{number: through}}
		if len(slices) > 0 {
			r.number = slices[0].last
		}
		if emitted < len(w.emitted) && w.emitted[emitted].number <= r.number {
			r.emittedWindow = w.emitted[emitted]
			emitted++
		}
		own := 0
		for own < len(slices) && slices[own].last == r.number {
			own++
		}
		r.slices, slices = slices[:own], slices[own:]
		if own > 0 || r.Revision > 0 {
			r.code(s.archive.begin(k), len(k.schema.Names))
			s.archive.put(k, s.grid.end(r.number))
		}
		s.out.Abandon(&k.ledger, &r.Point)
	}
	w.emitted = dropFirst(w.emitted, emitted)
	w.Drop(through)
	w.recalled.dropThrough(through)
}

// recall brings back from history all that some windows need.
func (s *slicer) recall(k *Key, w *slicedWindows, windows numberRange) {
	if s.grid.end(windows.first) > k.archived {
		return
	}
	needed := numberRange{windows.first, windows.last + s.overlap - 1}
	for missing := range w.recalled.missing(needed) {
		for _, record := range s.records(k.name, missing) {
			s.recallRecord(k, w, record)
		}
	}
	w.recalled.add(needed)
}

func (s *slicer) records(key string, windows numberRange) []history.Record {
	return s.archive.log().All(key, s.grid.end(windows.first), s.grid.end(windows.last))
}

func (s *slicer) recallRecord(k *Key, w *slicedWindows, record history.Record) {
	r := slicedRecord{emittedWindow: emittedWindow{number: s.grid.closed(record.Time)}}
	renumbering, sound := s.archive.recall(k, record, r.code)
	if !sound {
		return
	}
	r.addSlicesTo(&w.Slices, renumbering, k.schema.Plans)
	if !s.knows(numberRange{r.number, r.number}) { // its next result may have less than its last
		s.out.Abandon(&k.ledger, &r.Point)
	}
	*w.emittedAs(r.number) = r.emittedWindow
}

func (r *slicedRecord) addSlicesTo(all *Slices, renumbering aggregates.Renumbering, plans []aggregates.Plan) {
	for i := range r.slices {
		from := &r.slices[i]
		renumbering.Set(&from.set)
		all.Change(from.first, from.last).Merge(&from.set, plans)
	}
}
