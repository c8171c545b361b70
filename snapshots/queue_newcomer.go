package snapshots

import (
	"weir/stream"
)

// An upstream that adds up parts gets a window whole if it has had none of it. The agent marks the revisions that follow
// one from before the upstream's time as Unfamiliar. But that one may still have been waiting, and have come here whole.
// So the queue notes the points that it has inherited.

// LeavesPartsFor reports whether next can go on from the parts of a window that u has had.
func (u *Upstream) LeavesPartsFor(next *Upstream) bool {
	return u.Writes == next.Writes && (next.Writes == Merges || u.Kind == next.Kind)
}

// inheritedKey is apart from the pointKey under which an upstream that overwrites notes a revision.
func inheritedKey(series uint64, point stream.Time) uint64 { return pointKey(^series, point) }

// withdrawnKey is for the start of a series' last inherited session to have been withdrawn.
func withdrawnKey(series uint64) uint64 { return inheritedKey(series, stream.EndOfTime) }

// noteInherited remembers that the upstream is sent a window whole. The note holds until the next change of type.
func (q *Queue) noteInherited(r *stream.Result) {
	q.outbox.lock.Lock()
	defer q.outbox.lock.Unlock()
	if !q.notes.full() {
		q.raiseNote(inheritedKey(seriesKey(r), r.Point), int64(q.wholeUntil))
	}
}

// followWithdrawal remembers that an inherited session is moving to another point, as its readings stay where they were sent.
func (q *Queue) followWithdrawal(r *stream.Result) {
	q.outbox.lock.Lock()
	defer q.outbox.lock.Unlock()
	if series := seriesKey(r); q.inherited(series, r.Point) && !q.notes.full() {
		q.noteNumber(withdrawnKey(series), int64(r.Start))
	}
}

// mayHaveInherited reports whether the upstream has had an earlier revision whole. With too many to note, it may have.
func (q *Queue) mayHaveInherited(r *stream.Result) bool {
	q.outbox.lock.Lock()
	defer q.outbox.lock.Unlock()
	series := seriesKey(r)
	start, moved := q.notes.number(withdrawnKey(series))
	grewFromOne := moved && !r.Reinstated && r.Start <= stream.Time(start) && stream.Time(start) < r.End
	return q.notes.full() || grewFromOne || q.inherited(series, r.Point)
}

// inherited needs the lock.
func (q *Queue) inherited(series uint64, point stream.Time) bool {
	until, noted := q.notes.number(inheritedKey(series, point))
	return noted && until == int64(q.wholeUntil)
}
