package snapshots

import (
	"slices"
	"sync"
	"time"

	"weir/stream"
)

// Results that only memory holds should not go far beyond this.
const pressedSize = 1 << 20

// Outbox holds one copy of each result until every upstream that it is for has taken it.
//
// Results stay in memory until a checkpoint, since the journal can make them again,
// and those delivered by then are never written. Its methods may be called from any goroutine.
type Outbox struct {
	store *Store

	lock   sync.Mutex
	queues []*Queue // of every role, the oldest first
	live   []*Queue // the configured upstreams' own, in the config's order
	chains [classes]chain
	nextID uint64
	gone   [][]byte // the keys to delete from the database
	events events
	// A full disk has gone deleted ahead of a checkpoint, and the stored queues caught up to match. That cannot account
	// for a queue that was split off since, so until a checkpoint has the split, blocks go only with a whole one.
	goneLater    [][]byte
	splitVersion uint64

	max, size int64
	unsaved   int64  // bytes that only memory holds
	retired   uint64 // results dropped by or with upstreams since removed
	restored  bool   // see Restored
	// Every change counts up version; a committed checkpoint brings savedVersion up to what it captured.
	version, savedVersion uint64
	unreported            uint64 // results dropped at the cap since that was last logged
	reportedAt            time.Time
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

func (o *Outbox) liveQueue(upstream string) *Queue {
	if i := slices.IndexFunc(o.live, func(q *Queue) bool { return q.to.Name == upstream }); i >= 0 {
		return o.live[i]
	}
	return nil
}

// newQueue returns an upstream's own queue, which the outbox does not list yet.
func (o *Outbox) newQueue(to Upstream) *Queue {
	q := &Queue{outbox: o, name: to.ID, roll: to.ID, to: to, block: o.nextID, ready: make(chan struct{}, 1)}
	q.owner = q
	return q
}

// Queue is a configured upstream's view of the outbox. That of any other name stays empty for good.
func (o *Outbox) Queue(upstream string) *Queue {
	o.lock.Lock()
	defer o.lock.Unlock()
	if q := o.liveQueue(upstream); q != nil {
		return q
	}
	return o.newQueue(Upstream{ID: upstream, Name: upstream})
}

// Configured reports whether an upstream of that name is being sent results.
func (o *Outbox) Configured(upstream string) bool {
	o.lock.Lock()
	defer o.lock.Unlock()
	return o.liveQueue(upstream) != nil
}

// Add copies a result in. No sender sees it before Publish.
func (o *Outbox) Add(r *stream.Result) {
	o.lock.Lock()
	defer o.lock.Unlock()
	o.add(ordinary, o.live, r, "")
}

// add appends a result to a chain, for those on the roll that it is addressed to.
func (o *Outbox) add(class class, roll []*Queue, r *stream.Result, reason string) {
	if !slices.ContainsFunc(roll, func(q *Queue) bool { return addressed(r.Upstreams, q.address()) }) {
		return
	}
	c := &o.chains[class]
	// Under a small cap blocks are small too, since the cap drops a whole block at a time.
	if c.growing == nil || c.growing.size >= min(blockSize, o.max/8) {
		c.growing = &block{id: o.nextID, class: class, data: c.writer.start(roll)}
		c.blocks = append(c.blocks, c.growing)
		o.nextID++
	}
	b := c.growing
	if len(b.data) > blockSize/16 { // it is no trickle, and append would get there through many sizes
		b.data = slices.Grow(b.data, max(blockSize+blockSize/64-len(b.data), 0))
	}
	b.data = c.writer.append(b.data, r, reason)
	grown := int64(len(b.data)) - b.size
	b.size, o.size, o.unsaved = b.size+grown, o.size+grown, o.unsaved+grown
	for _, q := range roll {
		if !addressed(r.Upstreams, q.address()) {
			continue
		}
		if q.waiting() == 0 {
			q.block, q.oldest, q.newest = b.id, resultTime(r), r.Point
		}
		q.lastBlock, q.newest = b.id, max(q.newest, r.Point)
		q.produced++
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
			q.wake()
		}
	}
	o.enforceCap()
}

// Pressed says that much is waiting in memory, or results have changed queues, so a checkpoint should come soon.
func (o *Outbox) Pressed() bool {
	o.lock.Lock()
	defer o.lock.Unlock()
	return o.unsaved > pressedSize || o.splitVersion > o.savedVersion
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
	Dropped    uint64       // over all upstreams, removed ones included
	Upstreams  []QueueStats // in the config's order
	Removed    []QueueStats // upstreams that an edit removed, for as long as they have results
}

// QueueStats count one upstream's results: Produced = Delivered + Waiting + SetAside + Dropped.
// A result counts anew when it is moved here, or leaves those kept or held, so that no count ever falls but for a move away.
type QueueStats struct {
	Name                                            string
	Produced, Delivered, Waiting, SetAside, Dropped uint64
	Kept                                            uint64 // set aside, and still there
	Held                                            uint64 // from a restored savepoint, and not sent unless the operator says so
	// Oldest is the event time (a window's end) of the first result in line, or zero if none waits.
	Oldest time.Time
}

// Stats describes every upstream.
func (o *Outbox) Stats() OutboxStats {
	o.lock.Lock()
	defer o.lock.Unlock()
	stats := OutboxStats{Bytes: o.size, Max: o.max, Dropped: o.retired}
	for _, q := range o.live {
		s := q.stats()
		stats.Upstreams, stats.Dropped = append(stats.Upstreams, s), stats.Dropped+s.Dropped
	}
	for _, q := range o.queues {
		if q.role != removed {
			continue
		}
		s := q.stats()
		stats.Dropped += s.Dropped
		if s.Waiting+s.Kept+s.Held > 0 {
			stats.Removed = append(stats.Removed, s)
		}
	}
	return stats
}

// stats adds up an upstream's own queue and the others that it owns.
func (q *Queue) stats() QueueStats {
	s := QueueStats{Name: q.to.Name, Delivered: q.absorbed.delivered, SetAside: q.absorbed.setAside, Dropped: q.absorbed.dropped}
	for part := range q.parts {
		s.Delivered, s.SetAside, s.Dropped = s.Delivered+part.delivered, s.SetAside+part.setAside, s.Dropped+part.dropped
		switch {
		case part.role == kept:
			s.Kept += part.waiting()
		case part.role == held:
			s.Held += part.waiting()
		case part.waiting() > 0:
			s.Waiting += part.waiting()
			if oldest := time.Unix(0, part.oldest); s.Oldest.IsZero() || oldest.Before(s.Oldest) {
				s.Oldest = oldest
			}
		}
	}
	s.Produced = s.Delivered + s.Waiting + s.SetAside + s.Dropped
	return s
}
