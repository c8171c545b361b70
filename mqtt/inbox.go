package mqtt

import (
	"context"
	"sync"
)

// The reader waits once this much is queued. TCP then holds the broker back.
const (
	inboxBytes  = 48 << 10
	inboxEvents = 512
)

// inbox passes a link's events to the agent's goroutine, in order, in two buffers that swap.
type inbox struct {
	mu            sync.Mutex
	filling, read events
	ready, room   chan struct{}
}

type events struct {
	list  []event
	bytes []byte
}

// event is a message, or, with notice set, a change in the connection.
type event struct {
	notice                func(Events)
	topicLen, payloadLen  int32
	size                  int32
	id                    uint16
	duplicate, isRetained bool
	unnumbered            bool
}

func newInbox() *inbox {
	return &inbox{ready: make(chan struct{}, 1), room: make(chan struct{}, 1)}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (in *inbox) notify(notice func(Events)) {
	in.mu.Lock()
	in.filling.list = append(in.filling.list, event{notice: notice})
	in.mu.Unlock()
	signal(in.ready)
}

// put copies p in, unless its connection, ctx, has ended.
func (in *inbox) put(ctx context.Context, p *Publish) {
	in.mu.Lock()
	if ctx.Err() == nil { // under the lock, so that no message follows its connection's Lost
		in.filling.list = append(in.filling.list, event{
			topicLen: int32(len(p.Topic)), payloadLen: int32(len(p.Payload)), size: int32(p.Size),
			id: p.ID, duplicate: p.Dup, isRetained: p.Retained, unnumbered: p.Unnumbered,
		})
		in.filling.bytes = append(append(in.filling.bytes, p.Topic...), p.Payload...)
	}
	first, full := len(in.filling.list) == 1, in.full()
	in.mu.Unlock()
	if first {
		signal(in.ready)
	}
	if full {
		_ = in.waitForRoom(ctx) // if ctx ends, the next message is dropped
	}
}

func (in *inbox) full() bool {
	return len(in.filling.bytes) >= inboxBytes || len(in.filling.list) >= inboxEvents
}

func (in *inbox) waitForRoom(ctx context.Context) error {
	for {
		in.mu.Lock()
		full := in.full()
		in.mu.Unlock()
		if !full {
			return ctx.Err()
		}
		select {
		case <-in.room:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (in *inbox) drain(to Events) {
	in.mu.Lock()
	p := &Publish{MidRead: in.full()}
	in.filling, in.read = in.read, in.filling
	in.mu.Unlock()
	signal(in.room)

	rest := in.read.bytes
	for _, e := range in.read.list {
		if e.notice != nil {
			e.notice(to)
			continue
		}
		p.Topic, rest = rest[:e.topicLen], rest[e.topicLen:]
		p.Payload, rest = rest[:e.payloadLen], rest[e.payloadLen:]
		p.Size, p.ID, p.Dup, p.Retained, p.Unnumbered = int(e.size), e.id, e.duplicate, e.isRetained, e.unnumbered
		to.Received(p)
	}
	in.read = events{list: in.read.list[:0], bytes: in.read.bytes[:0]}
}
