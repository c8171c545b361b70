package snapshots

import (
	"slices"
	"time"

	"weir/state/wire"
	"weir/stream"
)

// The events of alarms wait among the results, in order. When the cap drops a block, those in it are first copied
// to a queue that is sent before any other, and whose blocks are dropped only when there are no others.

// rescuedSuffix makes the name of the queue of an upstream's events that have been saved from the cap.
const rescuedSuffix = "\x00alarms"

func codeEvent(c *wire.Codec, e *stream.Event) {
	c.Flags(&e.Raised, &e.Late)
	c.Uint(&e.ID)
	c.Time(&e.Since)
	for _, text := range [...]*string{&e.Alarm, &e.Severity, &e.Reason, &e.Message} {
		c.Text(text)
	}
}

// rescue saves the events that wait in a block. It needs the lock.
func (o *Outbox) rescue(b *block) error {
	if b.class == alarming {
		return nil
	}
	data, err := o.contents(b)
	if err != nil {
		return err
	}
	for _, q := range slices.Clone(o.queues) {
		if !q.needs(b) || q.role == kept || q.role == held {
			continue
		}
		if copies, end := q.eventsIn(data); end > 0 {
			o.record(&event{kind: rescueEvent, queue: q.name, number: end, text: string(copies)})
		}
	}
	return nil
}

// eventsIn copies the queue's events that wait in a block, and returns the position after the last, or 0.
func (q *Queue) eventsIn(data []byte) (copies []byte, end uint64) {
	var writer blockWriter
	copies = writer.start(nil)
	r := newBlockReader(data)
	entry, listed := r.listed(q.roll)
	for position := entry.before; listed && position < q.produced && r.next(entry.upstream); position++ {
		if position >= q.consumed() && r.layout.Event != nil && r.result() != nil {
			own := *r.layout.Result
			own.Upstreams = []string{q.owner.name}
			copies, end = writer.append(copies, &own, ""), position+1
		}
	}
	return copies, end
}

// giveUpAllBut drops the results before a position, and passes on the events among them, of which it has copies.
func (q *Queue) giveUpAllBut(copies []byte, end uint64) {
	o := q.outbox
	if q.consumed() >= end {
		return // a checkpoint had this already
	}
	saved := q.owner.rescuedQueue()
	roll := slices.DeleteFunc(slices.Clone(o.queues), func(other *Queue) bool { return other.role != rescued })
	for r := newBlockReader(copies); r.next(q.owner.name) && r.result() != nil; {
		o.add(alarming, roll, r.layout.Result, "")
		if q.consumed() < min(end, q.produced) {
			q.passedOn++
		}
	}
	saved.visible = saved.produced
	if n := q.dropTo(end); n > 0 && !o.events.restoring {
		o.unreported, q.owner.droppedAt = o.unreported+n, time.Now()
	}
}

func (q *Queue) rescuedQueue() *Queue { return q.sideQueue(rescuedSuffix, alarming, rescued) }
