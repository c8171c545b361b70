package snapshots

import (
	"encoding/binary"

	"github.com/klauspost/compress/s2"

	"weir/snapshots/changes"
	"weir/state/wire"
)

// The outbox's records are its blocks, by id, and then its queues.
var (
	blocksKey = []byte{outboxPrefix, 'b'}
	queuesKey = []byte{outboxPrefix, 'q'}
)

func blockKey(id uint64) []byte {
	return binary.BigEndian.AppendUint64([]byte{outboxPrefix, blocksKey[1]}, id)
}

// outboxCapture is the outbox at the moment that a checkpoint began.
type outboxCapture struct {
	version uint64
	queues  []byte
	blocks  []block // those with unsaved results
	gone    []uint64
}

func (o *Outbox) capture() outboxCapture {
	o.lock.Lock()
	defer o.lock.Unlock()
	c := outboxCapture{version: o.version, queues: o.encodeQueues(), gone: o.gone}
	for _, b := range o.blocks {
		if b.data != nil && (b.saved < len(b.data) || b != o.growing) {
			b.offered = true
			c.blocks = append(c.blocks, *b)
		}
	}
	return c
}

// writeTo compresses the blocks, and notes their sizes for committed.
func (c outboxCapture) writeTo(list *changes.List) {
	list.Put(outboxPrefix, queuesKey[1:], c.queues)
	for _, id := range c.gone {
		list.Delete(outboxPrefix, blockKey(id)[1:])
	}
	var compressed []byte
	for i, b := range c.blocks {
		compressed = s2.Encode(compressed[:cap(compressed)], b.data)
		list.Put(outboxPrefix, blockKey(b.id)[1:], compressed)
		c.blocks[i].size = int64(len(compressed))
	}
}

// committed lets go of the memory that the database now stands in for.
func (o *Outbox) committed(c outboxCapture) {
	o.lock.Lock()
	defer o.lock.Unlock()
	o.savedVersion = c.version
	o.gone = o.gone[len(c.gone):]
	for _, written := range c.blocks {
		b := o.from(written.id)
		if b == nil || b.id != written.id {
			continue
		}
		o.unsaved -= int64(len(written.data) - b.saved)
		b.saved = len(written.data)
		// The growing block is written again next time, so that a trickle still makes full blocks.
		if b.saved == len(b.data) && b != o.growing {
			o.size += written.size - b.size
			b.data, b.saved, b.size = nil, 0, written.size
		}
	}
}

// load reads a block from the database. One that is missing or damaged comes back empty.
func (o *Outbox) load(id uint64, buffer []byte) (data []byte, err error) {
	err = o.store.db.Get(blockKey(id), func(value []byte) { data, _ = decompress(buffer, value) })
	return data, err
}

func (o *Outbox) encodeQueues() []byte {
	var c wire.Codec
	c.Uint(&o.nextID)
	c.Uint(&o.retired)
	c.Count(len(o.queues))
	for _, q := range o.queues {
		q.code(&c)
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
		q := o.newQueue("")
		q.code(&c)
		queues = append(queues, q)
	}
	if !c.Failed() {
		o.nextID, o.retired, o.queues = nextID, retired, queues
	}
}

func (q *Queue) code(c *wire.Codec) {
	c.Text(&q.name)
	for _, n := range [...]*uint64{&q.block, &q.produced, &q.delivered, &q.setAside, &q.dropped} {
		c.Uint(n)
	}
	c.Int(&q.oldest)
	c.Require(q.consumed() <= q.produced)
}

func openOutbox(s *Store, limit int64) (*Outbox, error) {
	o := &Outbox{store: s, max: limit, aside: setAsideFile{disk: s.disk}}
	if err := s.db.Get(queuesKey, o.decodeQueues); err != nil {
		return nil, err
	}
	err := s.db.Sizes(blocksKey, queuesKey, func(key []byte, size int) {
		if len(key) == len(blocksKey)+8 {
			o.blocks = append(o.blocks, &block{id: binary.BigEndian.Uint64(key[len(blocksKey):]), size: int64(size), offered: true})
			o.size += int64(size)
		}
	})
	if err != nil {
		return nil, err
	}
	if err := o.adoptStrays(); err != nil {
		return nil, err
	}
	for _, q := range o.queues {
		q.journaled = q.taken()
		q.visible = q.produced
		if q.waiting() > 0 {
			q.ready <- struct{}{}
		}
	}
	o.trim()
	return o, nil
}

// adoptStrays queues the blocks that the record of the queues does not know of, because damage took it
// or left an older one. Their rolls say whom they are for. Some may be sent twice, which is harmless.
func (o *Outbox) adoptStrays() error {
	var data []byte
	for b := o.from(o.nextID); b != nil; b = o.from(o.nextID) {
		var err error
		if data, err = o.load(b.id, data); err != nil {
			return err
		}
		for _, entry := range newBlockReader(data).roll {
			q := o.find(entry.name)
			if q == nil {
				q = o.newQueue(entry.name)
				q.delivered = entry.before
				o.queues = append(o.queues, q)
			}
			q.produced = max(q.produced, entry.before)
			for r, n := newBlockReader(data), entry.before; r.next(q.name); n++ {
				q.produced = max(q.produced, n+1)
			}
		}
		o.nextID = b.id + 1
		o.version++
	}
	return nil
}
