package snapshots

import "weir/state/wire"

// progress is how far one upstream has got, as a journal record has it.
type progress struct {
	name                                  string
	delivered, setAside, dropped, waiting uint64
}

func (p *progress) code(c *wire.Codec) {
	c.Text(&p.name)
	c.Uint(&p.delivered)
	c.Uint(&p.setAside)
	c.Uint(&p.dropped)
	c.Uint(&p.waiting)
}

// AppendProgress appends how far each upstream has got, or nothing if that is as ProgressStored last saw it.
// Kept at the end of a journal record, it spares the upstreams the results that stepping the journal makes again.
func (o *Outbox) AppendProgress(b []byte) []byte {
	o.lock.Lock()
	defer o.lock.Unlock()
	var c wire.Codec
	c.Write(b)
	for _, q := range o.queues {
		q.described = q.taken()
		if q.described != q.journaled {
			p := progress{q.name, q.delivered, q.setAside, q.dropped, q.waiting()}
			p.code(&c)
		}
	}
	return c.Bytes()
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
func (o *Outbox) RestoreProgress(stored []byte) error {
	o.lock.Lock()
	defer o.lock.Unlock()
	var c wire.Codec
	c.Read(stored)
	for c.More() {
		var p progress
		p.code(&c)
		if q := o.find(p.name); q != nil && !c.Failed() {
			// After damage the journal makes more results than it did, or fewer. Counting from
			// both ends errs towards sending one again.
			q.catchUp(p.delivered, p.setAside, p.dropped, p.waiting)
			q.journaled = q.taken()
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
