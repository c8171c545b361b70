package snapshots

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"weir/stream"
)

// What an operator does to the outbox is durable once the next AppendProgress is.

// passOn gives all of a queue's results to an upstream, as a new queue in that role. It needs the lock.
func (q *Queue) passOn(owner *Queue, as role) uint64 {
	n, kind := q.waiting(), uint8(backlogEvent)
	if as == held {
		kind = holdEvent
	}
	if n > 0 {
		q.outbox.record(&event{kind: kind, queue: q.name, number: q.produced, text: owner.name})
	}
	return n
}

// split makes a queue of the results before a position. They stay in their blocks, so it costs nothing.
func (q *Queue) split(end uint64, owner *Queue, as role) {
	from, end := q.consumed(), min(end, q.produced)
	if from >= end || owner == nil {
		return
	}
	part := &Queue{
		outbox: q.outbox, name: q.name + "\x00" + strconv.FormatUint(end, 10), roll: q.roll, class: q.class, owner: owner, role: as,
		block: q.block, lastBlock: q.lastBlock, produced: end, visible: min(q.visible, end), passedOn: from,
		wholeUntil: min(q.wholeUntil, end), oldest: q.oldest, newest: q.newest,
	}
	if q.owner.to.lacksPartsFor(owner.to) {
		part.wholeUntil = end
	}
	owner.inheritRevisions(q.owner)
	q.passedOn += end - from
	q.outbox.queues = append(q.outbox.queues, part)
	q.outbox.splitVersion = q.outbox.version
	part.wake()
}

// named returns every queue of the upstreams, configured or removed, that have a name.
func (o *Outbox) named(upstream string) ([]*Queue, error) {
	var found []*Queue
	var names []string
	for _, q := range o.queues {
		if q.owner.to.Name == upstream {
			found = append(found, q)
		} else if q == q.owner {
			names = append(names, strconv.Quote(q.to.Name))
		}
	}
	if found == nil {
		return nil, fmt.Errorf("the outbox has no upstream %q; it has %s", upstream, strings.Join(names, ", "))
	}
	return found, nil
}

// stuck reports whether a queue's results stay where they are until someone acts.
func (q *Queue) stuck() bool { return q.role == kept || q.role == held || q.owner.role == removed }

// Move gives the results of one upstream to another, which sends them before its own, and returns how many.
// Moved to their own upstream, those that were set aside or held are sent again.
func (o *Outbox) Move(from, to string) (moved uint64, err error) {
	o.lock.Lock()
	defer o.lock.Unlock()
	queues, err := o.named(from)
	if err != nil {
		return 0, err
	}
	target := o.liveQueue(to)
	if target == nil {
		return 0, fmt.Errorf("no upstream in the running config is named %q; add it and reload, or move the results to another", to)
	}
	// A hub would take them for repeats of the later messages that it has had.
	if target.to.Writes == Merges && slices.ContainsFunc(queues, func(q *Queue) bool { return q.owner != target }) {
		return 0, fmt.Errorf("%q is a hub, which takes messages only in their order; add an upstream named %q with its address instead", to, from)
	}
	// An upstream's own queue has its latest results, so it goes last.
	for _, own := range []bool{false, true} {
		for _, q := range queues {
			if (q == q.owner) == own && (q.owner != target || q.stuck()) {
				moved += q.passOn(target, backlog)
			}
		}
	}
	return moved, nil
}

// Drop gives up on an upstream's results that are not being sent, or on all, and returns how many.
func (o *Outbox) Drop(upstream string, waitingToo bool) (dropped uint64, err error) {
	o.lock.Lock()
	defer o.lock.Unlock()
	queues, err := o.named(upstream)
	for _, q := range queues {
		if q.waiting() > 0 && (waitingToo || q.stuck()) {
			dropped += q.waiting()
			o.record(&event{kind: dropEvent, queue: q.name, number: q.produced})
		}
	}
	return dropped, err
}

// A Listed result is one that Show visits.
type Listed struct {
	*stream.Result
	State  string // waiting, set_aside or held
	Reason string // why it was set aside
}

// Show visits an upstream's results, those set aside or held first, until visit returns false.
func (o *Outbox) Show(upstream string, visit func(Listed) bool) error {
	type listing struct {
		queue *Queue
		span  span
		state string
	}
	var stuck, waiting []listing
	o.lock.Lock()
	queues, err := o.named(upstream)
	for _, q := range queues {
		switch q.role {
		case kept:
			stuck = append(stuck, listing{q, q.rest(), "set_aside"})
		case held:
			stuck = append(stuck, listing{q, q.rest(), "held"})
		default:
			waiting = append(waiting, listing{q, q.rest(), "waiting"})
		}
	}
	o.lock.Unlock()
	more := true
	for _, l := range append(stuck, waiting...) {
		if err != nil || !more {
			break
		}
		err = l.queue.walk(l.span, new(blockCache), func(_ place, r layout) bool {
			more = visit(Listed{r.Result, l.state, r.reason})
			return more
		})
	}
	return err
}

// Restored says that the state came from a savepoint that the gateway may have run on from, and that EndRestore has not been called.
func (o *Outbox) Restored() bool {
	o.lock.Lock()
	defer o.lock.Unlock()
	return o.restored
}

// HoldAll keeps back every result there is, as the upstreams may have had later ones, and returns how many.
// A hub's are still sent: it knows which it has had.
func (o *Outbox) HoldAll() (n uint64) {
	o.lock.Lock()
	defer o.lock.Unlock()
	for _, q := range slices.Clone(o.queues) {
		if q.role != held && q.owner.to.Writes != Merges {
			n += q.passOn(q.owner, held)
		}
	}
	return n
}

// EndRestore says that the restore has been dealt with.
func (o *Outbox) EndRestore() {
	o.lock.Lock()
	defer o.lock.Unlock()
	o.record(&event{kind: restoredEvent})
}
