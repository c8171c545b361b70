package snapshots

import (
	"slices"

	"weir/state/wire"
)

// Writes says what an upstream makes of a point's revisions. The numbers are part of the disk format.
type Writes uint8

// The ways to write.
const (
	Messages   Writes = iota + 1 // its reader keeps the highest revision
	Overwrites                   // the last to arrive stands
	Parts                        // each brings only its new readings, and queries add them up
	Merges                       // it is a hub, which merges each once
)

// Upstream is what the outbox knows of a receiver. It holds no secret.
type Upstream struct {
	// ID names the upstream's queue. It outlives any edit that the results follow, and is never given to another.
	ID        string   `json:"id"`
	Name      string   `json:"name"`
	Kind      string   `json:"kind"`    // its type; empty if format 1 stored it
	Address   string   `json:"address"` // equal for two that write to the same place
	Pipelines []string `json:"pipelines"`
	Writes    Writes   `json:"writes"`
}

func (u *Upstream) code(c *wire.Codec) {
	for _, text := range [...]*string{&u.Name, &u.Kind, &u.Address} {
		c.Text(text)
	}
	for i := range wire.Counted(c, &u.Pipelines) {
		c.Text(&u.Pipelines[i])
	}
	wire.Byte(c, &u.Writes)
}

// lacksPartsFor reports whether results that were made for u must reach next whole: it has none of their earlier parts.
func (u *Upstream) lacksPartsFor(next Upstream) bool {
	otherKind := u.Kind != "" && next.Kind != "" && u.Kind != next.Kind
	otherWay := u.Writes != 0 && u.Writes != Parts
	return next.Writes == Parts && (otherKind || otherWay)
}

// A QueueEdit is what an edit of the config does to one queue.
type QueueEdit struct {
	From    *Upstream // nil for a new queue, which starts empty
	To      *Upstream // nil if the upstream is removed, and its results are kept. Its ID is From's, or empty
	Results uint64    // those waiting, set aside or held
}

// successions say when one upstream replaces another, the surest first.
var successions = []struct {
	holds func(old, next *Upstream) bool
	later bool // it also holds for one that an earlier edit removed
}{
	{func(old, next *Upstream) bool { return old.Name == next.Name && samePlace(old, next) }, true},
	{samePlace, true},
	{func(old, next *Upstream) bool { return old.Name == next.Name }, true},
	{func(old, next *Upstream) bool { return old.Kind == next.Kind && shareAPipeline(old, next) }, false},
	{shareAPipeline, false},
}

func samePlace(a, b *Upstream) bool { return a.Address != "" && a.Address == b.Address }

func shareAPipeline(a, b *Upstream) bool {
	return slices.ContainsFunc(a.Pipelines, func(name string) bool { return slices.Contains(b.Pipelines, name) })
}

// PlanEdit says what becomes of the queues if wanted are the upstreams, and changes nothing.
// It has an edit for each of wanted, in order, and then one for each upstream that would be removed.
func (o *Outbox) PlanEdit(wanted []Upstream) []QueueEdit {
	o.lock.Lock()
	defer o.lock.Unlock()
	edits := make([]QueueEdit, len(wanted))
	for i, u := range wanted {
		u.ID = ""
		edits[i].To = &u
	}
	unmatched := slices.DeleteFunc(slices.Clone(o.queues), func(q *Queue) bool { return q.owner != q || q.role == removed && q.results() == 0 })
	for _, rule := range successions {
		follows := func(q *Queue, e QueueEdit) bool {
			return e.From == nil && (q.role == live || rule.later) && rule.holds(&q.to, e.To)
		}
		for i := range edits {
			// Results follow only where there is no choice, on either side.
			q, found := only(unmatched, func(q *Queue) bool { return follows(q, edits[i]) })
			if !found {
				continue
			}
			if _, unrivalled := only(edits, func(e QueueEdit) bool { return follows(q, e) }); unrivalled {
				edits[i].From, edits[i].To.ID, edits[i].Results = new(q.to), q.name, q.results()
				unmatched = slices.DeleteFunc(unmatched, func(other *Queue) bool { return other == q })
			}
		}
	}
	for _, q := range unmatched {
		if q.role == live {
			edits = append(edits, QueueEdit{From: new(q.to), Results: q.results()})
		}
	}
	return edits
}

// only returns the element that fits, if exactly one does.
func only[T any](list []T, fits func(T) bool) (found T, one bool) {
	i := slices.IndexFunc(list, fits)
	if i < 0 || slices.ContainsFunc(list[i+1:], fits) {
		return found, false
	}
	return list[i], true
}

// results counts all that an upstream has in the outbox.
func (q *Queue) results() (n uint64) {
	for part := range q.parts {
		n += part.waiting()
	}
	return n
}

// SetUpstreams is Assign for upstreams of which only the names are known.
func (o *Outbox) SetUpstreams(names []string) {
	upstreams := make([]Upstream, len(names))
	for i, name := range names {
		upstreams[i] = o.Queue(name).Upstream()
	}
	o.Assign(upstreams)
}

// Upstream says whom the queue is for.
func (q *Queue) Upstream() Upstream {
	q.outbox.lock.Lock()
	defer q.outbox.lock.Unlock()
	return q.to
}

// Assign says who receives the results added from now on. A new ID starts with
// nothing waiting. The results of one that is left out are kept, and not sent.
func (o *Outbox) Assign(upstreams []Upstream) {
	o.lock.Lock()
	defer o.lock.Unlock()
	if !slices.EqualFunc(o.live, upstreams, func(q *Queue, u Upstream) bool { return q.name == u.ID && q.to.Name == u.Name }) {
		o.chains[ordinary].growing = nil // its roll is out of date
		o.version++
	}
	for _, q := range o.live {
		q.role = removed
	}
	o.live = nil
	for _, u := range upstreams {
		q := o.find(u.ID)
		if q == nil {
			q = o.newQueue(u)
			o.queues = append(o.queues, q)
		}
		if q.to.lacksPartsFor(u) {
			for part := range q.parts {
				part.wholeUntil = part.produced
			}
		}
		q.role, q.to = live, u
		o.live = append(o.live, q)
	}
}

// forgetEnded drops the queues that have no results and will get none, once the journal knows as much.
func (o *Outbox) forgetEnded() {
	if len(o.queues) == len(o.live) || len(o.events.pending) > 0 {
		return
	}
	busy := func(q *Queue) bool { return q.waiting() > 0 || q.taken() != q.journaled }
	var ended []*Queue
	for _, q := range o.queues {
		ownerEnded := q.owner.role == removed && !slices.ContainsFunc(slices.Collect(q.owner.parts), busy)
		if ownerEnded || (q.role == backlog || q.role == held) && !busy(q) {
			ended = append(ended, q)
		}
	}
	for _, q := range ended {
		switch sum := &q.owner.absorbed; {
		case q == q.owner:
			o.retired += q.stats().Dropped
			o.gone = append(o.gone, notesKey(q.name))
		case !slices.Contains(ended, q.owner):
			*sum = tally{sum.delivered + q.delivered, sum.setAside + q.setAside, sum.dropped + q.dropped}
		}
		o.version++
	}
	o.queues = slices.DeleteFunc(o.queues, func(q *Queue) bool { return slices.Contains(ended, q) })
}
