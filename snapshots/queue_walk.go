package snapshots

// A span is a queue's results from one position up to another. None is in a block before the one given.
type span struct{ block, from, to uint64 }

// A place is where a result is.
type place struct{ block, position uint64 }

// blockCache is the block that a reader last had from the database.
type blockCache struct {
	id   uint64
	data []byte
}

// rest is the published results that wait. It needs the lock.
func (q *Queue) rest() span { return span{q.block, q.consumed(), q.visible} }

// walk visits those of a span's results that are still there and sound, until visit returns false.
// The lock is not held while it reads or decodes.
func (q *Queue) walk(s span, cache *blockCache, visit func(place, layout) bool) error {
	for id, next := s.block, s.from; next < s.to; id++ {
		var data []byte
		var exists bool
		var err error
		if id, data, exists, err = q.fetch(id, cache); err != nil || !exists {
			return err
		}
		r := newBlockReader(data)
		entry, listed := r.listed(q.roll)
		if !listed {
			continue
		}
		for position := entry.before; position < s.to && r.next(entry.upstream); position++ {
			if position < next {
				continue
			}
			if r.result() == nil {
				break
			}
			if !visit(place{id, position}, r.layout) {
				return nil
			}
			next = position + 1
		}
	}
	return nil
}

// fetch returns the queue's first block at or after id.
func (q *Queue) fetch(id uint64, cache *blockCache) (found uint64, data []byte, exists bool, err error) {
	o := q.outbox
	o.lock.Lock()
	b := o.chains[q.class].from(id)
	exists = b != nil && b.id <= q.lastBlock
	if exists {
		id, data = b.id, b.data
	}
	o.lock.Unlock()
	if !exists || data != nil {
		cache.data = nil
		return id, data, exists, nil
	}
	if cache.data == nil || cache.id != id {
		cache.data, err = o.load(q.class, id, cache.data)
		cache.id = id
	}
	return id, cache.data, true, err
}
