package snapshots

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"weir/stream"
)

// Results that only memory holds should not go far beyond this.
const pressedSize = 1 << 20

// block is a run of results. Only the outbox's last block grows, and only at its end.
type block struct {
	id      uint64
	data    []byte // nil once it is complete and the database has all of it
	saved   int    // how much of data the database has
	size    int64  // its share of the cap: compressed once it has left memory
	offered bool   // a checkpoint has tried to write it, so the database may have it
}

// Outbox holds one copy of each result until every upstream that it is for has taken it.
//
// Results stay in memory until a checkpoint, since the journal can make them again,
// and those delivered by then are never written. Its methods may be called from any goroutine.
type Outbox struct {
	store *Store
	aside setAsideFile

	lock    sync.Mutex
	queues  []*Queue
	blocks  []*block
	growing *block // the last block, while it takes results
	writer  blockWriter
	nextID  uint64
	gone    []uint64 // blocks to delete from the database

	max, size int64
	unsaved   int64  // bytes that only memory holds
	retired   uint64 // results dropped by or with upstreams since removed
	// Every change counts up version; a committed checkpoint brings savedVersion up to what it captured.
	version, savedVersion uint64
	unreported            uint64 // results dropped at the cap since that was last logged
	reportedAt            time.Time
}

// SetUpstreams says who receives the results added from now on. A new name starts
// with nothing waiting, and what waits for a removed name is counted as dropped.
func (o *Outbox) SetUpstreams(names []string) {
	o.lock.Lock()
	defer o.lock.Unlock()
	if slices.EqualFunc(o.queues, names, func(q *Queue, name string) bool { return q.name == name }) {
		return
	}
	o.growing = nil // its roll is out of date
	queues := make([]*Queue, len(names))
	for i, name := range names {
		queues[i] = o.find(name)
		if queues[i] == nil {
			queues[i] = o.newQueue(name)
		}
	}
	for _, q := range o.queues {
		if slices.Contains(queues, q) {
			continue
		}
		if q.waiting() > 0 {
			o.store.log.Warn("an upstream was removed, and the results that waited for it are dropped", "upstream", q.name, "results", q.waiting())
		}
		q.dropTo(q.produced)
		o.retired += q.dropped
	}
	o.queues = queues
	o.version++
	o.trim()
}

// SetMax changes the cap, from the next Publish on.
func (o *Outbox) SetMax(bytes int64) {
	o.lock.Lock()
	defer o.lock.Unlock()
	o.max = Options{OutboxMax: bytes}.withDefaults().OutboxMax
}

func (o *Outbox) find(name string) *Queue {
	if i := slices.IndexFunc(o.queues, func(q *Queue) bool { return q.name == name }); i >= 0 {
		return o.queues[i]
	}
	return nil
}

func (o *Outbox) newQueue(name string) *Queue {
	return &Queue{outbox: o, name: name, block: o.nextID, ready: make(chan struct{}, 1)}
}

// Queue is one upstream's view of the outbox. Call it after SetUpstreams: the queue
// of a name that is not set, or has since been removed, stays empty for good.
func (o *Outbox) Queue(name string) *Queue {
	o.lock.Lock()
	defer o.lock.Unlock()
	if q := o.find(name); q != nil {
		return q
	}
	return o.newQueue(name)
}

// Add copies a result in. No sender sees it before Publish.
func (o *Outbox) Add(r *stream.Result) {
	o.lock.Lock()
	defer o.lock.Unlock()
	if !slices.ContainsFunc(o.queues, func(q *Queue) bool { return addressed(r.Upstreams, q.name) }) {
		return
	}
	// Under a small cap blocks are small too, since the cap drops a whole block at a time.
	if o.growing == nil || o.growing.size >= min(blockSize, o.max/8) {
		o.growing = &block{id: o.nextID, data: o.writer.start(o.queues)}
		o.blocks = append(o.blocks, o.growing)
		o.nextID++
	}
	b := o.growing
	b.data = o.writer.append(b.data, r)
	grown := int64(len(b.data)) - b.size
	b.size, o.size, o.unsaved = b.size+grown, o.size+grown, o.unsaved+grown
	for _, q := range o.queues {
		if addressed(r.Upstreams, q.name) {
			if q.waiting() == 0 {
				q.block, q.oldest = b.id, resultTime(r)
			}
			q.produced++
		}
	}
	o.version++
}

// resultTime is in nanoseconds since the Unix epoch.
func resultTime(r *stream.Result) int64 {
	if r.Shape == stream.Bounded {
		return int64(r.End)
	}
	return int64(r.Start)
}

// Publish makes what was added visible, wakes the senders, and enforces the cap.
func (o *Outbox) Publish() {
	o.lock.Lock()
	defer o.lock.Unlock()
	for _, q := range o.queues {
		if q.visible < q.produced {
			q.visible = q.produced
			select {
			case q.ready <- struct{}{}:
			default:
			}
		}
	}
	for o.size > o.max && len(o.blocks) > 1 {
		if err := o.dropOldest(); err != nil {
			o.store.log.Warn("cannot trim the outbox to its cap", "error", err)
			break
		}
	}
	if o.unreported > 0 && time.Since(o.reportedAt) >= time.Minute {
		o.store.log.Error("the outbox is full, and its oldest results are being dropped; bring the upstream back, or raise outbox.max_size",
			"dropped", o.unreported, "max_bytes", o.max)
		o.unreported, o.reportedAt = 0, time.Now()
	}
}

// dropOldest moves every queue past the first block. The next block's roll says how many results that costs.
func (o *Outbox) dropOldest() error {
	next := o.blocks[1]
	data := next.data
	if data == nil {
		var err error
		if data, err = o.load(next.id, nil); err != nil {
			return err
		}
	}
	for _, q := range o.queues {
		if q.block >= next.id {
			continue
		}
		q.block = next.id
		// If that block is damaged, the next sound one settles the count.
		r := newBlockReader(data)
		if before, ok := r.before(q.name); ok {
			o.unreported += q.dropTo(before)
			if r.next(q.name) && r.result() != nil {
				q.oldest = resultTime(r.layout)
			}
		}
	}
	o.removeFirst()
	return nil
}

// trim removes the blocks that no upstream waits for.
func (o *Outbox) trim() {
	needed := o.nextID
	for _, q := range o.queues {
		if q.waiting() > 0 {
			needed = min(needed, q.block)
		}
	}
	for len(o.blocks) > 0 && o.blocks[0].id < needed {
		o.removeFirst()
	}
}

func (o *Outbox) removeFirst() {
	b := o.blocks[0]
	o.blocks[0], o.blocks = nil, o.blocks[1:]
	o.size -= b.size
	o.unsaved -= int64(len(b.data) - b.saved)
	if b.offered {
		o.gone = append(o.gone, b.id)
	}
	if b == o.growing {
		o.growing = nil
	}
	o.version++
}

// from returns the first block at or after id, or nil.
func (o *Outbox) from(id uint64) *block {
	i, _ := slices.BinarySearchFunc(o.blocks, id, func(b *block, id uint64) int { return cmp.Compare(b.id, id) })
	if i == len(o.blocks) {
		return nil
	}
	return o.blocks[i]
}

// Pressed says that much is waiting in memory, so a checkpoint should come soon.
func (o *Outbox) Pressed() bool {
	o.lock.Lock()
	defer o.lock.Unlock()
	return o.unsaved > pressedSize
}

// Dirty says that the outbox differs from the last committed checkpoint.
func (o *Outbox) Dirty() bool {
	o.lock.Lock()
	defer o.lock.Unlock()
	return o.version != o.savedVersion
}

// OutboxStats are saved with each checkpoint, so they count from the state's creation.
type OutboxStats struct {
	Bytes, Max int64
	Dropped    uint64 // over all upstreams, removed ones included
	Upstreams  []QueueStats
}

// QueueStats count one upstream's results: Produced = Delivered + Waiting + SetAside + Dropped.
type QueueStats struct {
	Name                                            string
	Produced, Delivered, Waiting, SetAside, Dropped uint64
	// Oldest is the event time (a window's end) of the first result in line, or zero if none waits.
	Oldest time.Time
}

// Stats lists the upstreams in the order of SetUpstreams.
func (o *Outbox) Stats() OutboxStats {
	o.lock.Lock()
	defer o.lock.Unlock()
	stats := OutboxStats{Bytes: o.size, Max: o.max, Dropped: o.retired}
	for _, q := range o.queues {
		s := QueueStats{Name: q.name, Produced: q.produced, Delivered: q.delivered, Waiting: q.waiting(), SetAside: q.setAside, Dropped: q.dropped}
		if s.Waiting > 0 {
			s.Oldest = time.Unix(0, q.oldest)
		}
		stats.Dropped += q.dropped
		stats.Upstreams = append(stats.Upstreams, s)
	}
	return stats
}
