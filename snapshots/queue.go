package snapshots

import (
	"fmt"

	"weir/stream"
)

// Queue is one upstream's place in the outbox. Peek and Done belong to one goroutine at a time.
//
// An upstream's results are numbered from 0, so the count of those consumed is also its position.
type Queue struct {
	outbox *Outbox
	name   string
	ready  chan struct{}

	// Under the outbox's lock.
	block                        uint64 // nothing waits in an earlier block
	produced, visible            uint64
	delivered, setAside, dropped uint64
	oldest                       int64
	described, journaled         uint64 // taken, at the last AppendProgress and the last that was stored

	// The sender's own.
	peekFrom, peekTo uint64
	peeked           []peekedBlock
	cache            []byte // the block last read from the database
	cachedID         uint64
}

type peekedBlock struct{ id, first uint64 }

func (q *Queue) taken() uint64    { return q.delivered + q.setAside }
func (q *Queue) consumed() uint64 { return q.taken() + q.dropped }
func (q *Queue) waiting() uint64  { return q.produced - q.consumed() }

// dropTo gives up on the results before position, and returns how many were still waiting.
func (q *Queue) dropTo(position uint64) uint64 {
	n := max(min(position, q.produced), q.consumed()) - q.consumed()
	q.dropped += n
	return n
}

// Ready receives a value after results have been published.
func (q *Queue) Ready() <-chan struct{} { return q.ready }

// Peek visits up to limit of the oldest waiting results, in order, without consuming them.
// A result is valid until visit returns, and visit must not change it.
func (q *Queue) Peek(limit int, visit func(*stream.Result)) (int, error) {
	o := q.outbox
	o.lock.Lock()
	id, visible := q.block, q.visible
	q.peekFrom, q.peekTo, q.peeked = q.consumed(), q.consumed(), q.peeked[:0]
	o.lock.Unlock()

	count := 0
	for ; count < limit && q.peekTo < visible; id++ {
		var data []byte
		var exists bool
		var err error
		if id, data, exists, err = q.fetch(id); err != nil {
			if count > 0 {
				break // the next Peek meets it again
			}
			return 0, fmt.Errorf("read the outbox: %w", err)
		}
		r := newBlockReader(data)
		position, listed := r.before(q.name)
		if !exists {
			position = visible
		} else if !listed {
			continue
		}
		if position > q.peekTo {
			if count > 0 {
				break // what Done consumes must have no gap
			}
			q.skipTo(min(position, visible))
		}
		for ; count < limit && position < visible && r.next(q.name); position++ {
			if position < q.peekTo {
				continue
			}
			result := r.result()
			if result == nil {
				break
			}
			if count == 0 {
				q.standAt(id, result)
			}
			if len(q.peeked) == 0 || q.peeked[len(q.peeked)-1].id != id {
				q.peeked = append(q.peeked, peekedBlock{id, position})
			}
			visit(result)
			q.peekTo++
			count++
		}
	}
	return count, nil
}

// fetch returns the first block at or after id. The lock is not held while it reads, nor while its caller decodes.
func (q *Queue) fetch(id uint64) (found uint64, data []byte, exists bool, err error) {
	o := q.outbox
	o.lock.Lock()
	b := o.from(id)
	if b != nil {
		id, data = b.id, b.data
	}
	o.lock.Unlock()
	if b == nil || data != nil {
		q.cache = nil
		return id, data, b != nil, nil
	}
	if q.cache == nil || q.cachedID != id {
		q.cache, err = o.load(id, q.cache)
		q.cachedID = id
	}
	return id, q.cache, true, err
}

// skipTo moves an empty Peek past results that are not there: lost to the cap since it began, or else to damage.
func (q *Queue) skipTo(position uint64) {
	o := q.outbox
	o.lock.Lock()
	defer o.lock.Unlock()
	if n := q.dropTo(position); n > 0 {
		o.store.note(fmt.Sprintf("%d results that waited for upstream %q (from its result %d) are damaged or missing", n, q.name, position-n))
		o.version++
		o.trim()
	}
	q.peekFrom, q.peekTo = position, position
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
	end := q.peekFrom + uint64(delivered+setAside)
	if delivered < 0 || setAside < 0 || end > q.peekTo {
		panic("snapshots: Done with more results than Peek gave")
	}
	if end == q.peekFrom {
		return
	}
	o := q.outbox
	o.lock.Lock()
	defer o.lock.Unlock()
	// Results that the cap dropped while they were on their way did arrive after all.
	q.dropped -= min(q.consumed(), end) - q.peekFrom
	q.delivered += uint64(delivered)
	q.setAside += uint64(setAside)
	q.peekFrom = end
	for _, b := range q.peeked {
		if b.first <= end {
			q.block = max(q.block, b.id)
		}
	}
	o.version++
	o.trim()
}

// SetAside durably keeps a line that the upstream will never take, for an operator to read.
func (q *Queue) SetAside(line []byte, reason string) error {
	return q.outbox.aside.add(q.name, line, reason)
}
