package snapshots

import "encoding/binary"

// AppendProgress appends how far each upstream has got, or nothing if that is as ProgressStored last saw it.
// Kept at the end of a journal record, it spares the upstreams the results that stepping the journal makes again.
func (o *Outbox) AppendProgress(b []byte) []byte {
	o.lock.Lock()
	defer o.lock.Unlock()
	for _, q := range o.queues {
		if q.described = q.taken(); q.described == q.journaled {
			continue
		}
		b = appendSized(b, q.name)
		for _, n := range [...]uint64{q.delivered, q.setAside, q.dropped, q.waiting()} {
			b = binary.AppendUvarint(b, n)
		}
	}
	return b
}

// ProgressStored reports that the last AppendProgress is on disk.
func (o *Outbox) ProgressStored() {
	o.lock.Lock()
	defer o.lock.Unlock()
	for _, q := range o.queues {
		q.journaled = q.described
	}
}

// Progressed says that AppendProgress has something to append.
func (o *Outbox) Progressed() bool {
	o.lock.Lock()
	defer o.lock.Unlock()
	for _, q := range o.queues {
		if q.taken() != q.journaled {
			return true
		}
	}
	return false
}

// RestoreProgress takes back what AppendProgress gave, once the results before it have been added again.
func (o *Outbox) RestoreProgress(progress []byte) error {
	o.lock.Lock()
	defer o.lock.Unlock()
	c := cursor{rest: progress}
	for len(c.rest) > 0 {
		name, delivered, setAside, dropped, waiting := c.text(), c.uvarint(), c.uvarint(), c.uvarint(), c.uvarint()
		if q := o.find(name); c.err == nil && q != nil {
			// After damage the journal makes more results than it did, or fewer. Counting from
			// both ends errs towards sending one again.
			q.catchUp(delivered, setAside, dropped, waiting)
			q.journaled = q.taken()
		}
	}
	o.version++
	o.trim()
	return c.err
}

// catchUp raises the counts to those given, as far as it can while leave results still wait.
func (q *Queue) catchUp(delivered, setAside, dropped, leave uint64) {
	raise := func(count *uint64, to uint64) {
		*count += min(max(to, *count)-*count, max(q.waiting(), leave)-leave)
	}
	raise(&q.delivered, delivered)
	raise(&q.setAside, setAside)
	raise(&q.dropped, dropped)
}
