package snapshots

import (
	"encoding/binary"
	"slices"

	"github.com/klauspost/compress/s2"

	"weir/snapshots/changes"
	"weir/state/wire"
	"weir/stream"
)

// Besides these, the outbox's records are its blocks and each upstream's notes.
var (
	queuesKey   = []byte{outboxPrefix, 'q'}
	restoredKey = []byte{outboxPrefix, 'r'} // an import leaves it; see Restored
)

func blockKey(class class, id uint64) []byte {
	return binary.BigEndian.AppendUint64([]byte{outboxPrefix, classLetters[class]}, id)
}

func notesKey(queue string) []byte { return append([]byte{outboxPrefix, 'n'}, queue...) }

// outboxCapture is the outbox at the moment that a checkpoint began.
type outboxCapture struct {
	version         uint64
	queues          []byte
	blocks          []block // those with unsaved results
	notes           []capturedNotes
	gone, goneLater [][]byte
}

type capturedNotes struct {
	queue   *Queue
	version uint64
	encoded []byte
}

func (o *Outbox) capture() outboxCapture {
	o.lock.Lock()
	defer o.lock.Unlock()
	if o.events.refusals { // the blocks that they came from may be the only copy on disk
		o.gone, o.goneLater = nil, append(o.goneLater, o.gone...)
	}
	c := outboxCapture{version: o.version, queues: o.encodeQueues(), gone: o.gone, goneLater: o.goneLater}
	for class := range classes {
		chain := &o.chains[class]
		for _, b := range chain.blocks {
			if b.data != nil && (b.saved < len(b.data) || b != chain.growing) {
				b.offered = true
				c.blocks = append(c.blocks, *b)
			}
		}
	}
	for _, q := range o.queues {
		if q.notes.version != q.notes.saved {
			c.notes = append(c.notes, capturedNotes{q, q.notes.version, q.notes.encode()})
		}
	}
	return c
}

// writeTo compresses the blocks, and notes their sizes for committed.
func (c outboxCapture) writeTo(list *changes.List) {
	list.Put(outboxPrefix, queuesKey[1:], c.queues)
	for _, key := range slices.Concat(c.gone, c.goneLater) {
		list.Delete(outboxPrefix, key[1:])
	}
	for _, n := range c.notes {
		list.Put(outboxPrefix, notesKey(n.queue.name)[1:], n.encoded)
	}
	var compressed []byte
	for i, b := range c.blocks {
		compressed = s2.Encode(compressed[:cap(compressed)], b.data)
		list.Put(outboxPrefix, blockKey(b.class, b.id)[1:], compressed)
		c.blocks[i].size = int64(len(compressed))
	}
}

// committed lets go of the memory that the database now stands in for.
func (o *Outbox) committed(c outboxCapture) {
	o.lock.Lock()
	defer o.lock.Unlock()
	o.savedVersion = c.version
	o.gone, o.goneLater = o.gone[len(c.gone):], o.goneLater[len(c.goneLater):]
	for _, n := range c.notes {
		n.queue.notes.saved = n.version
	}
	for _, written := range c.blocks {
		chain := &o.chains[written.class]
		b := chain.from(written.id)
		if b == nil || b.id != written.id {
			continue
		}
		o.unsaved -= int64(len(written.data) - b.saved)
		b.saved = len(written.data)
		// The growing block is written again next time, so that a trickle still makes full blocks.
		if b.saved == len(b.data) && b != chain.growing {
			o.size += written.size - b.size
			b.data, b.saved, b.size = nil, 0, written.size
		}
	}
}

// load reads a block from the database. One that is missing or damaged comes back empty.
func (o *Outbox) load(class class, id uint64, buffer []byte) (data []byte, err error) {
	err = o.store.db.Get(blockKey(class, id), func(value []byte) { data, _ = decompress(buffer, value) })
	return data, err
}

func (o *Outbox) encodeQueues() []byte {
	var c wire.Codec
	c.Uint(&o.nextID)
	c.Uint(&o.retired)
	c.Count(len(o.queues))
	for _, q := range o.queues {
		q.codePosition(&c)
	}
	for _, q := range o.queues {
		q.codeRole(&c, o.queues)
	}
	return c.Bytes()
}

// decodeQueues changes nothing if the record is malformed.
func (o *Outbox) decodeQueues(value []byte) {
	var (
		c               wire.Codec
		nextID, retired uint64
		queues          []*Queue
	)
	c.Read(value)
	c.Uint(&nextID)
	c.Uint(&retired)
	for range c.Count(0) {
		q := o.newQueue(Upstream{})
		q.codePosition(&c)
		q.roll, q.to = q.name, Upstream{ID: q.name, Name: q.name}
		q.lastBlock, q.newest = max(nextID, 1)-1, stream.Forever
		queues = append(queues, q)
	}
	hasRoles := c.More() // format 1 ends here
	for _, q := range queues {
		if hasRoles {
			q.codeRole(&c, queues)
		}
		c.Require(q.consumed() <= q.produced)
	}
	if !c.Failed() {
		o.nextID, o.retired, o.queues = nextID, retired, queues
		o.live = slices.DeleteFunc(slices.Clone(queues), func(q *Queue) bool { return q.role != live })
	}
}

func (q *Queue) codePosition(c *wire.Codec) {
	c.Text(&q.name)
	for _, n := range [...]*uint64{&q.block, &q.produced, &q.delivered, &q.setAside, &q.dropped} {
		c.Uint(n)
	}
	c.Int(&q.oldest)
}

// codeRole writes or reads the rest of a queue, which is one of all.
func (q *Queue) codeRole(c *wire.Codec, all []*Queue) {
	owner := uint64(slices.Index(all, q.owner))
	wire.Byte(c, &q.role)
	wire.Byte(c, &q.class)
	c.Text(&q.roll)
	for _, n := range [...]*uint64{&owner, &q.lastBlock, &q.passedOn, &q.wholeUntil} {
		c.Uint(n)
	}
	c.Int((*int64)(&q.newest))
	c.Require(q.role < roles && q.class < classes && owner < uint64(len(all)))
	if c.Reading() && !c.Failed() {
		q.owner = all[owner]
	}
	if q.owner == q {
		q.to.code(c)
		for _, n := range [...]*uint64{&q.absorbed.delivered, &q.absorbed.setAside, &q.absorbed.dropped} {
			c.Uint(n)
		}
	}
}

func openOutbox(s *Store, limit int64) (*Outbox, error) {
	o := &Outbox{store: s, max: limit}
	if err := s.db.Get(queuesKey, o.decodeQueues); err != nil {
		return nil, err
	}
	if err := s.db.Get(restoredKey, func([]byte) { o.restored = true }); err != nil {
		return nil, err
	}
	known := o.nextID
	for class := range classes {
		if err := o.findBlocks(class); err != nil {
			return nil, err
		}
		if err := o.adoptStrays(class, known); err != nil {
			return nil, err
		}
	}
	for _, q := range o.queues {
		if err := s.db.Get(notesKey(q.name), q.notes.decode); err != nil {
			return nil, err
		}
		q.described, q.journaled, q.visible = q.taken(), q.taken(), q.produced
		if q.waiting() > 0 {
			q.wake()
		}
	}
	o.trim()
	return o, nil
}

func (o *Outbox) findBlocks(class class) error {
	c, letter := &o.chains[class], classLetters[class]
	return o.store.db.Sizes([]byte{outboxPrefix, letter}, []byte{outboxPrefix, letter + 1}, func(key []byte, size int) {
		if id := key[2:]; len(id) == 8 {
			c.blocks = append(c.blocks, &block{id: binary.BigEndian.Uint64(id), class: class, size: int64(size), offered: true})
			o.size += int64(size)
		}
	})
}

// adoptStrays queues the blocks from an id on, which the record of the queues does not know of because damage
// took it or left an older one. Their rolls say whom they are for. Some may be sent twice, which is harmless.
func (o *Outbox) adoptStrays(class class, from uint64) error {
	var data []byte
	for b := o.chains[class].from(from); b != nil; b = o.chains[class].from(b.id + 1) {
		var err error
		if data, err = o.load(class, b.id, data); err != nil {
			return err
		}
		for _, entry := range newBlockReader(data).roll {
			q := o.find(entry.queue)
			if q == nil {
				q = o.newQueue(Upstream{ID: entry.queue, Name: entry.upstream})
				o.queues, o.live = append(o.queues, q), append(o.live, q)
			}
			switch class {
			case refused:
				q = q.keptQueue()
			case alarming:
				q = q.rescuedQueue()
			}
			if q.produced == 0 {
				q.block, q.delivered = b.id, entry.before
			}
			end, _ := after(data, entry.queue)
			q.produced, q.lastBlock, q.newest = max(q.produced, end), b.id, stream.Forever
		}
		o.nextID = max(o.nextID, b.id+1)
		o.version++
	}
	return nil
}
