package status

import (
	"slices"
	"time"
)

// A Queue follows one upstream's results through a run. The outbox counts them from the state's
// creation, and knows only their event times, which a backlog or a wrong clock makes useless as ages.
type Queue struct {
	start Results
	marks []mark // oldest first
}

// mark says that the results from number first on were produced at this time or soon after.
type mark struct {
	first uint64
	at    time.Duration
}

// NewQueue takes the outbox's counts when the run, or the upstream, starts.
func NewQueue(start Results, now time.Duration) *Queue {
	return &Queue{start: start, marks: []mark{{0, now}}}
}

// Mark is called before results are added, at most about once a second.
func (q *Queue) Mark(counts Results, now time.Duration) {
	if counts.Waiting == 0 {
		q.marks = q.marks[:0]
	} else {
		q.forgetSent(counts)
		// Marks thin out as an outage goes on: a few hundred cover a month.
		if now-q.marks[len(q.marks)-1].at < (now-q.marks[0].at)/32 {
			return
		}
	}
	q.marks = append(q.marks, mark{counts.Produced, now})
}

func (q *Queue) forgetSent(counts Results) {
	sent := 0
	for sent+1 < len(q.marks) && q.marks[sent+1].first <= counts.Produced-counts.Waiting {
		sent++
	}
	q.marks = slices.Delete(q.marks, 0, sent)
}

// Describe sets an upstream's results in this run, and how long the oldest has waited.
func (q *Queue) Describe(u *Upstream, counts Results, now time.Duration) {
	r := Results{
		Delivered: counts.Delivered - q.start.Delivered,
		SetAside:  counts.SetAside - q.start.SetAside,
		Dropped:   counts.Dropped - min(counts.Dropped, q.start.Dropped),
		Waiting:   counts.Waiting,
	}
	left := r.Delivered + r.SetAside + r.Dropped
	r.Produced = counts.Produced - q.start.Produced + q.start.Waiting
	u.Results, u.Inherited = r, q.start.Waiting-min(left, q.start.Waiting)
	if counts.Waiting > 0 {
		q.forgetSent(counts)
		u.OldestAge = In(now - q.marks[0].at)
	}
}
