package snapshots

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"weir/hub"
	"weir/stream"
)

// keptSuffix makes the name of the queue of what an upstream has refused.
const keptSuffix = "\x00kept"

// mostUnsaved is how many bytes may wait for the disk before no more results are set aside.
const mostUnsaved = 16 * pressedSize

var errDiskBehind = errors.New("the disk has not taken those before it")

// Refuse keeps copies of some results of the last Peek, each with the upstream's reason. They are
// counted from the first that no Done has consumed. Done must follow, to take them out of the line.
func (q *Queue) Refuse(reasons map[int]string) error {
	source := q.reading
	p := &source.peek
	indexes := slices.Sorted(maps.Keys(reasons))
	among := span{from: p.from + uint64(indexes[0]), to: p.from + uint64(indexes[len(indexes)-1]) + 1}
	for _, b := range p.blocks {
		if b.first <= among.from {
			among.block = b.id
		}
	}
	screen, err := source.newScreen()
	if err != nil {
		return err
	}
	var writer blockWriter
	copies := writer.start(nil)
	err = source.walk(among, &source.cache, func(at place, r layout) bool {
		if reason, isRefused := reasons[int(at.position-p.from)]; isRefused {
			own := *screen.apply(at.position, r.Result)
			own.Upstreams = []string{q.name}
			own.Accumulators = outOfTurn(own.Accumulators)
			copies = writer.append(copies, &own, cmp.Or(reason, "refused"))
		}
		return true
	})
	if err != nil {
		return err
	}
	o := q.outbox
	o.lock.Lock()
	defer o.lock.Unlock()
	if o.unsaved > mostUnsaved || len(o.events.pending) > mostUnsaved {
		return errDiskBehind
	}
	if p.passedOn == source.passedOn && slices.Contains(o.queues, q) {
		o.record(&event{kind: refusalEvent, queue: q.name, number: q.keptQueue().produced, text: string(copies)})
	}
	return nil
}

// outOfTurn gives a message for a hub an origin of its own. A hub takes
// any message for a repeat if a later one of the same origin has come first.
func outOfTurn(accumulators []byte) []byte {
	var m hub.Message
	if len(accumulators) == 0 || m.Decode(accumulators) != nil {
		return accumulators
	}
	suffix := "@" + strconv.FormatInt(m.Sequence, 10)
	m.Origin = strings.TrimSuffix(m.Origin, suffix) + suffix
	return m.Append(nil)
}

func (q *Queue) keptQueue() *Queue { return q.sideQueue(keptSuffix, refused, kept) }

// sideQueue returns the queue that holds some of q's results apart, and makes it if need be.
func (q *Queue) sideQueue(suffix string, c class, r role) *Queue {
	o := q.outbox
	side := o.find(q.name + suffix)
	if side == nil {
		side = &Queue{outbox: o, name: q.name + suffix, roll: q.name, class: c, owner: q, role: r}
		o.queues = append(o.queues, side)
		o.chains[c].growing = nil // its roll is out of date
	}
	return side
}

// keep adds a block of refused results, numbered from first. It skips any that a checkpoint had already.
func (q *Queue) keep(copies []byte, first uint64) {
	o, k := q.outbox, q.keptQueue()
	roll := slices.DeleteFunc(slices.Clone(o.queues), func(other *Queue) bool { return other.role != kept })
	had := k.produced
	for r, n := newBlockReader(copies), first; r.next(q.name) && r.result() != nil; n++ {
		if n >= had {
			o.add(refused, roll, r.layout.Result, r.layout.reason)
			q.noteRefusal(r.layout.Result)
		}
	}
	k.visible = k.produced
}

// Sample visits one of the results that are set aside, another each time, to see if the upstream takes it now.
// It visits none while earlier ones are being sent again. It reports whether any are set aside.
func (q *Queue) Sample(visit func(*stream.Result)) (some bool, err error) {
	o := q.outbox
	o.lock.Lock()
	k := q.first(kept)
	if k == nil || q.first(backlog) != nil {
		o.lock.Unlock()
		return k != nil, nil
	}
	// The newest comes first, and then a stride that soon has been near every part of the queue.
	const stride = 2654435761 // a prime
	rest := k.rest()
	rest.from = rest.to - 1 - q.samples*stride%k.waiting()
	q.samples++
	o.lock.Unlock()
	screen, err := k.newScreen()
	if err == nil {
		rest.block, err = k.blockOf(rest)
	}
	if err != nil {
		return true, err
	}
	return true, k.walk(rest, new(blockCache), func(at place, r layout) bool {
		visit(screen.apply(at.position, r.Result))
		return false
	})
}

// blockOf finds by bisection a block that is close before a span's first result, or has it.
func (q *Queue) blockOf(s span) (uint64, error) {
	q.outbox.lock.Lock()
	low, high := s.block, q.lastBlock
	q.outbox.lock.Unlock()
	var cache blockCache
	for low < high {
		middle := high - (high-low)/2
		id, data, exists, err := q.fetch(middle, &cache)
		if err != nil {
			return 0, err
		}
		if entry, listed := newBlockReader(data).listed(q.roll); exists && listed && entry.before <= s.from {
			low = id
		} else {
			high = middle - 1
		}
	}
	return low, nil
}

// Retry puts all that is set aside back in line, ahead of the rest.
func (q *Queue) Retry() {
	q.outbox.lock.Lock()
	defer q.outbox.lock.Unlock()
	if k := q.first(kept); k != nil {
		k.passOn(q, backlog)
	}
}
