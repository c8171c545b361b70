package snapshots

import (
	"encoding/binary"
	"hash/fnv"

	"weir/state/wire"
	"weir/stream"
)

// A point's revisions are right for the upstream that they were made for, in the order that they were made.
// This file keeps them right when they are sent late, or to another kind of upstream.

// A revision is a result that replaces an earlier one.
type revision struct {
	position uint64
	series   uint64
	point    stream.Time
	number   uint32
}

func revisionOf(position uint64, r *stream.Result) revision {
	return revision{position, seriesKey(r), r.Point, r.Revision}
}

// seriesKey is part of the disk format, as pointKey is.
func seriesKey(r *stream.Result) uint64 {
	text := wire.AppendBlob(wire.AppendBlob(make([]byte, 0, 256), r.Pipeline), r.Measurement)
	for _, labels := range [...][]stream.Label{r.Key, r.Tags} {
		for _, l := range labels {
			text = wire.AppendBlob(text, l.Value)
		}
	}
	h := fnv.New64a()
	h.Write(text)
	return h.Sum64()
}

func pointKey(series uint64, point stream.Time) uint64 {
	h := fnv.New64a()
	h.Write(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(make([]byte, 0, 16), series), uint64(point)))
	return h.Sum64()
}

// noteRefusal remembers the latest point of a series that is set aside. It needs the lock, as noteRevision does.
func (q *Queue) noteRefusal(r *stream.Result) {
	if q.to.Writes == Overwrites {
		q.raiseNote(seriesKey(r), int64(r.Point))
	}
}

// noteRevision remembers a revision that has gone, if an earlier one may yet follow it from another queue.
func (q *Queue) noteRevision(r revision, from *Queue) {
	latestRefused, anyRefused := q.notes.number(r.series)
	for _, other := range q.outbox.queues {
		inTurn := other == from || other.role == live && other != q
		mayFollow := !inTurn && other.waiting() > 0 && r.point <= other.newest
		if other.class == refused && other.roll == q.roll {
			mayFollow = mayFollow && anyRefused && int64(r.point) <= latestRefused
		}
		if mayFollow {
			q.raiseNote(pointKey(r.series, r.point), int64(r.number))
			return
		}
	}
}

// inheritRevisions takes over what another upstream has noted, as its results come here. The two may be one server.
func (q *Queue) inheritRevisions(from *Queue) {
	if q == from || q.to.Writes != Overwrites || from.to.Writes != Overwrites {
		return
	}
	for key, value := range from.notes.byKey {
		theirs, isNumber := from.notes.number(key)
		if ours, known := q.notes.number(key); isNumber && (!known || ours < theirs) {
			q.notes.put(key, value)
		}
	}
}

// lastRevisions has the highest revision of each revised point, among a queue's results before a position.
type lastRevisions struct {
	until   uint64
	byPoint map[uint64]uint32
}

// A screen stands between a queue's results and its sender.
type screen struct {
	owner    *Queue
	writes   Writes
	hasNotes bool
	whole    *lastRevisions // set while results that were made for another kind of upstream wait
	shown    stream.Result
}

func (q *Queue) newScreen() (*screen, error) {
	q.outbox.lock.Lock()
	writes, inherited := q.owner.to.Writes, q.rest()
	inherited.to = q.wholeUntil
	s := &screen{owner: q.owner, writes: writes, hasNotes: len(q.owner.notes.byKey) > 0}
	q.outbox.lock.Unlock()
	if writes != Parts || inherited.from >= inherited.to {
		q.revisions = nil
		return s, nil
	}
	if q.revisions == nil || q.revisions.until != inherited.to {
		last := &lastRevisions{until: inherited.to, byPoint: map[uint64]uint32{}}
		err := q.walk(inherited, new(blockCache), func(_ place, r layout) bool {
			if r.Revision > 0 {
				key := pointKey(seriesKey(r.Result), r.Point)
				last.byPoint[key] = max(last.byPoint[key], r.Revision)
			}
			return true
		})
		if err != nil {
			return nil, err
		}
		q.revisions = last
	}
	s.whole = q.revisions
	return s, nil
}

// apply returns r as it should be sent.
func (s *screen) apply(position uint64, r *stream.Result) *stream.Result {
	switch {
	case s.whole != nil && position < s.whole.until:
		return s.inherit(r)
	case s.writes == Parts && r.Superseded && s.hasNotes:
		s.owner.followWithdrawal(r)
	case s.writes == Parts && r.Unfamiliar:
		return s.introduce(r)
	case s.writes == Overwrites && s.hasNotes: // it may have had later revisions than these
		s.owner.outbox.lock.Lock()
		highest, _ := s.owner.notes.number(pointKey(seriesKey(r), r.Point))
		s.owner.outbox.lock.Unlock()
		return s.unlessBefore(uint32(highest), r)
	}
	return r
}

// inherit gives an upstream that adds up parts only the last of the revisions that were made for another, and as a first.
func (s *screen) inherit(r *stream.Result) *stream.Result {
	shown := s.unlessBefore(s.whole.byPoint[pointKey(seriesKey(r), r.Point)], r)
	shown.Revision, shown.Increment, shown.Unfamiliar = 0, nil, false
	if len(shown.Fields) > 0 && !shown.Superseded {
		s.owner.noteInherited(r)
		s.hasNotes = true
	}
	return shown
}

// introduce makes a revision's part the whole window, unless the upstream has inherited the rest.
func (s *screen) introduce(r *stream.Result) *stream.Result {
	s.shown = *r
	s.shown.Unfamiliar = false // a copy that is set aside stays as it is now
	if !s.owner.mayHaveInherited(r) {
		s.shown.Increment = r.Fields
	}
	return &s.shown
}

// unlessBefore returns a copy of r, which says nothing if r is older than a revision.
func (s *screen) unlessBefore(revision uint32, r *stream.Result) *stream.Result {
	s.shown = *r
	if r.Revision < revision {
		s.shown.Fields, s.shown.Superseded, s.shown.Reinstated = nil, false, false
	}
	return &s.shown
}
