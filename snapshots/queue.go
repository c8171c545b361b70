package snapshots

import (
	"cmp"
	"fmt"
	"time"

	"weir/stream"
)

// A role says what becomes of a queue's results. The numbers are part of the disk format.
type role uint8

const (
	live    role = iota // an upstream's own queue
	removed             // the same, after an edit has removed the upstream
	kept                // what the owner has refused
	backlog             // what the owner is to send before its own: moved to it, or to be tried again
	held                // what a restored savepoint had for the owner
	rescued             // the owner's events of alarms that the cap has spared, which it sends first
	roles
)

// tally counts the results that have left a queue.
type tally struct{ delivered, setAside, dropped uint64 }

// Queue is a run of results, and a place in it. Each upstream has its own, which may own others in other roles.
// Peek, Refuse, Done and Sample belong to one goroutine at a time.
//
// The results are numbered from 0, so the count of those consumed is also the position.
type Queue struct {
	outbox *Outbox
	name   string // never changes. That of an upstream's own queue is its Upstream.ID
	roll   string // the name under which blocks list its results
	class  class
	owner  *Queue // itself, for an upstream's own
	ready  chan struct{}

	// Under the outbox's lock.
	role              role
	block, lastBlock  uint64 // nothing waits outside these
	produced, visible uint64
	tally
	passedOn             uint64 // results that another queue has taken over, or that this one never had
	wholeUntil           uint64 // results before this position were made for another kind of upstream
	oldest               int64
	newest               stream.Time // no waiting result has a later point
	described, journaled uint64      // taken, at the last AppendProgress and the last that was stored

	// Likewise, and only in an upstream's own queue.
	to        Upstream
	absorbed  tally // of the queues that it owned, and that have ended
	notes     notebook
	droppedAt time.Time

	// The sender's own.
	reading   *Queue // the one that the last Peek took from
	peek      peek
	cache     blockCache
	revisions *lastRevisions
	samples   uint64
}

// peek is what the last Peek gave.
type peek struct {
	from, to uint64 // from rises with each Done
	passedOn uint64 // if the queue's has changed, these results are now another's
	blocks   []peekedBlock
	revised  []revision
}

type peekedBlock struct{ id, first uint64 }

func (q *Queue) taken() uint64    { return q.delivered + q.setAside }
func (q *Queue) consumed() uint64 { return q.taken() + q.dropped + q.passedOn }
func (q *Queue) waiting() uint64  { return q.produced - q.consumed() }

func (q *Queue) needs(b *block) bool {
	return q.block <= b.id && b.id <= q.lastBlock && q.class == b.class && q.waiting() > 0
}

// address is what a result's Upstreams must list, for it to join the queue.
func (q *Queue) address() string {
	if q.role == kept || q.role == rescued {
		return q.roll
	}
	return q.to.Name
}

// parts yields an upstream's own queue and those that it owns.
func (q *Queue) parts(yield func(*Queue) bool) {
	for _, part := range q.outbox.queues {
		if part.owner == q && !yield(part) {
			return
		}
	}
}

// first returns the oldest of an upstream's queues that has this role and some results, or nil.
func (q *Queue) first(role role) *Queue {
	for part := range q.parts {
		if part.role == role && part.waiting() > 0 {
			return part
		}
	}
	return nil
}

// dropTo gives up on the results before position, and returns how many were still waiting.
func (q *Queue) dropTo(position uint64) uint64 {
	n := max(min(position, q.produced), q.consumed()) - q.consumed()
	q.dropped += n
	return n
}

func (q *Queue) wake() {
	select {
	case q.owner.ready <- struct{}{}:
	default:
	}
}

// Ready receives a value after results have been published.
func (q *Queue) Ready() <-chan struct{} { return q.ready }

// LastDrop is when this process last dropped any of the upstream's results, to the cap or to damage.
func (q *Queue) LastDrop() time.Time {
	q.outbox.lock.Lock()
	defer q.outbox.lock.Unlock()
	return q.droppedAt
}

// Peek visits up to limit of the oldest waiting results, in order, without consuming them.
// A result is valid until visit returns, and visit must not change it.
// One that a later revision has made worse than useless comes without its fields.
func (q *Queue) Peek(limit int, visit func(*stream.Result)) (count int, err error) {
	for {
		q.outbox.lock.Lock()
		q.reading = cmp.Or(q.first(rescued), q.first(backlog))
		if q.reading == nil || q.reading.visible <= q.reading.consumed() {
			q.reading = q
		}
		if q.role == removed {
			limit = 0
		}
		q.outbox.lock.Unlock()
		count, err = q.reading.peekOwn(limit, visit)
		backlogLost := count == 0 && err == nil && limit > 0 && q.reading != q
		if !backlogLost {
			return count, err
		}
	}
}

func (q *Queue) peekOwn(limit int, visit func(*stream.Result)) (count int, err error) {
	rest, screen, err := q.beginPeek()
	if err != nil || limit == 0 {
		return 0, err
	}
	p := &q.peek
	err = q.walk(rest, &q.cache, func(at place, r layout) bool {
		if at.position > p.to {
			if count > 0 {
				return false // what Done consumes must have no gap
			}
			q.skipTo(at.position)
		}
		if count == 0 {
			q.standAt(at.block, r.Result)
		}
		if len(p.blocks) == 0 || p.blocks[len(p.blocks)-1].id != at.block {
			p.blocks = append(p.blocks, peekedBlock{at.block, at.position})
		}
		if r.Revision > 0 && screen.writes == Overwrites {
			p.revised = append(p.revised, revisionOf(at.position, r.Result))
		}
		visit(screen.apply(at.position, r.Result))
		p.to++
		count++
		return count < limit
	})
	switch {
	case count > 0:
		return count, nil // the next Peek meets any error again
	case err != nil:
		return 0, fmt.Errorf("read the outbox: %w", err)
	case p.to < rest.to:
		q.skipTo(rest.to)
	}
	return 0, nil
}

func (q *Queue) beginPeek() (span, *screen, error) {
	q.outbox.lock.Lock()
	rest := q.rest()
	q.peek = peek{from: rest.from, to: rest.from, passedOn: q.passedOn, blocks: q.peek.blocks[:0], revised: q.peek.revised[:0]}
	q.outbox.lock.Unlock()
	screen, err := q.newScreen()
	return rest, screen, err
}

// skipTo moves an empty Peek past results that are not there: lost to the cap since it began, or else to damage.
func (q *Queue) skipTo(position uint64) {
	o := q.outbox
	o.lock.Lock()
	defer o.lock.Unlock()
	if n := q.dropTo(position); n > 0 {
		o.store.note(fmt.Sprintf("%d results that waited for upstream %q (from its result %d) are damaged or missing", n, q.owner.to.Name, position-n))
		q.owner.droppedAt = time.Now()
		o.version++
		o.trim()
	}
	q.peek.from, q.peek.to = position, position
}

// standAt notes the first result in line.
func (q *Queue) standAt(id uint64, r *stream.Result) {
	o := q.outbox
	o.lock.Lock()
	defer o.lock.Unlock()
	if id >= q.block {
		q.block, q.oldest = id, resultTime(r)
		o.trim()
	}
}

// Done consumes the first delivered+setAside results of the last Peek that no earlier Done has.
func (q *Queue) Done(delivered, setAside int) {
	if delivered == 0 && setAside == 0 {
		return
	}
	q.reading.consume(delivered, setAside)
}

func (q *Queue) consume(delivered, setAside int) {
	p := &q.peek
	from, end := p.from, p.from+uint64(delivered+setAside)
	if delivered < 0 || setAside < 0 || end > p.to {
		panic("snapshots: Done with more results than Peek gave")
	}
	p.from = end
	o := q.outbox
	o.lock.Lock()
	defer o.lock.Unlock()
	if p.passedOn != q.passedOn {
		return
	}
	for ; len(p.revised) > 0 && p.revised[0].position < end; p.revised = p.revised[1:] {
		q.owner.noteRevision(p.revised[0], q)
	}
	// Results that the cap dropped while they were on their way did arrive after all.
	q.dropped -= min(q.consumed(), end) - from
	q.delivered += uint64(delivered)
	q.setAside += uint64(setAside)
	for _, b := range p.blocks {
		if b.first <= end {
			q.block = max(q.block, b.id)
		}
	}
	o.version++
	o.trim()
}
