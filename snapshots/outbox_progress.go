package snapshots

import (
	"slices"

	"weir/state/wire"
)

// Stepping the journal makes the outbox's results again. What senders and operators
// have done with them it cannot make again, so that is journaled: as events, and then each queue's progress.

// progress is how far one queue has got, as a journal record has it.
type progress struct {
	name                                  string
	delivered, setAside, dropped, waiting uint64
}

func (q *Queue) progress() *progress {
	return &progress{q.name, q.delivered, q.setAside, q.dropped, q.waiting()}
}

// code writes or reads the progress. An empty name has no counts: it announces an event.
func (p *progress) code(c *wire.Codec) {
	c.Text(&p.name)
	if p.name != "" {
		c.Uint(&p.delivered)
		c.Uint(&p.setAside)
		c.Uint(&p.dropped)
		c.Uint(&p.waiting)
	}
}

// The kinds of event. The numbers are part of the disk format.
const (
	noteEvent     = iota // number is the key, and text the value
	refusalEvent         // text is a block of refused results, and number that of the first
	backlogEvent         // the results before the position number become a backlog of the queue named text
	holdEvent            // the same, but they are held
	dropEvent            // the results before the position number are dropped
	restoredEvent        // a restore has been dealt with
	rescueEvent          // the results before the position number are dropped, but for the events of alarms, which text is a block of
)

// An event is something done to a queue.
type event struct {
	kind   uint8
	queue  string
	number uint64
	text   string
}

func (e *event) code(c *wire.Codec) {
	wire.Byte(c, &e.kind)
	c.Text(&e.queue)
	c.Uint(&e.number)
	c.Text(&e.text)
}

// events are those that the journal does not have yet.
type events struct {
	pending   []byte
	described int  // how much of pending the last AppendProgress gave
	refusals  bool // pending may have some
	restoring bool // they come from the journal
}

// record applies an event, and keeps it for the journal.
func (o *Outbox) record(e *event) {
	if !o.events.restoring {
		var c wire.Codec
		c.Write(o.events.pending)
		if q := o.find(e.queue); q != nil && e.kind >= backlogEvent {
			q.progress().code(&c) // the event takes the queue's results from here on
		}
		new(progress).code(&c)
		e.code(&c)
		o.events.pending, o.events.refusals = c.Bytes(), o.events.refusals || e.kind == refusalEvent || e.kind == rescueEvent
	}
	o.apply(e)
}

// apply changes nothing if a checkpoint had the event already.
func (o *Outbox) apply(e *event) {
	o.version++
	q := o.find(e.queue)
	switch {
	case e.kind == restoredEvent:
		o.restored = false
		o.goneLater = append(o.goneLater, restoredKey)
	case q == nil:
	case e.kind == noteEvent:
		q.notes.put(e.number, e.text)
	case e.kind == refusalEvent:
		q.keep([]byte(e.text), e.number)
	case e.kind == backlogEvent:
		q.split(e.number, o.find(e.text), backlog)
	case e.kind == holdEvent:
		q.split(e.number, o.find(e.text), held)
	case e.kind == rescueEvent:
		q.giveUpAllBut([]byte(e.text), e.number)
	case e.kind == dropEvent:
		q.dropTo(e.number)
		o.trim()
	}
}

// AppendProgress appends what has been done with the results, or nothing if that is as ProgressStored last saw it.
// Kept at the end of a journal record, it spares the upstreams the results that stepping the journal makes again.
func (o *Outbox) AppendProgress(b []byte) []byte {
	o.lock.Lock()
	defer o.lock.Unlock()
	o.events.described = len(o.events.pending)
	var c wire.Codec
	c.Write(append(b, o.events.pending...))
	for _, q := range o.queues {
		q.described = q.taken()
		if q.described != q.journaled {
			q.progress().code(&c)
		}
	}
	return c.Bytes()
}

// ProgressStored reports that the last AppendProgress is on disk.
func (o *Outbox) ProgressStored() {
	o.lock.Lock()
	defer o.lock.Unlock()
	if o.events.described > 0 {
		rest := slices.Clone(o.events.pending[o.events.described:])
		o.events = events{pending: rest, refusals: o.events.refusals && len(rest) > 0}
	}
	for _, q := range o.queues {
		q.journaled = q.described
	}
	o.forgetEnded()
}

// Progressed says that AppendProgress has something to append.
func (o *Outbox) Progressed() bool {
	o.lock.Lock()
	defer o.lock.Unlock()
	return len(o.events.pending) > 0 || slices.ContainsFunc(o.queues, func(q *Queue) bool { return q.taken() != q.journaled })
}

// RestoreProgress takes back what AppendProgress gave, once the results before it have been added again.
func (o *Outbox) RestoreProgress(stored []byte) error {
	o.lock.Lock()
	defer o.lock.Unlock()
	o.events.restoring = true
	defer func() { o.events.restoring = false }()
	var c wire.Codec
	for c.Read(stored); c.More(); {
		var p progress
		var e event
		p.code(&c)
		if p.name == "" {
			e.code(&c)
		}
		switch q := o.find(p.name); {
		case c.Failed():
		case p.name == "":
			o.apply(&e)
		case q != nil:
			// After damage the journal makes more results than it did, or fewer. Counting from
			// both ends errs towards sending one again.
			q.catchUp(p.delivered, p.setAside, p.dropped, p.waiting)
			q.described, q.journaled = q.taken(), q.taken()
		}
	}
	o.version++
	o.trim()
	return c.Err()
}

// catchUp raises the counts to those given, but keeps at least leave results waiting.
func (q *Queue) catchUp(delivered, setAside, dropped, leave uint64) {
	raise := func(count *uint64, to uint64) {
		*count += min(max(to, *count)-*count, max(q.waiting(), leave)-leave)
	}
	raise(&q.delivered, delivered)
	raise(&q.setAside, setAside)
	raise(&q.dropped, dropped)
}
