package mqtt

import (
	"bytes"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// A Transport is the network side of a Session. Its methods act on the connection
// that Poll last announced, and do nothing if that one is gone.
type Transport interface {
	Start()
	Ready() <-chan struct{}
	Poll(Events)
	Acknowledge(ids []uint16)
	// Subscribe is answered by Events.Subscribed, unless the connection is lost first.
	Subscribe(add, remove []string)
	// Publish sends at QoS 0, as source.Publisher does.
	Publish(topic string, payload []byte)
	// Pace sets how long reading may pause to gather a batch.
	Pace(time.Duration)
	Close()
}

// Events are what happens on a Transport, in order.
type Events interface {
	Connected(sessionPresent bool)
	Received(*Publish)
	Subscribed(err error)
	Lost(err error)
}

// maxUnsent bounds the messages that wait for a stalled connection.
const maxUnsent = 64

// link is the Transport to a real broker.
type link struct {
	options connectOptions
	inbox   *inbox
	current *connection // the agent's goroutine alone touches it
	acks    []byte
	unsent  atomic.Int32 // messages that Publish has yet to write
	stop    context.CancelFunc
	running sync.WaitGroup
}

// NewTransport returns a link to the broker that c names. It keeps only the start of a payload past sizeLimit.
func NewTransport(c Spec, sizeLimit int) Transport {
	in := newInbox()
	return &link{inbox: in, stop: func() {}, options: connectOptions{Spec: c, section: "mqtt.", wantsRetained: true, sizeLimit: sizeLimit, deliver: in.put}}
}

func (l *link) Start() {
	var ctx context.Context
	ctx, l.stop = context.WithCancel(context.Background())
	l.running.Go(func() { l.keepConnected(ctx) })
}

func (l *link) keepConnected(ctx context.Context) {
	// The broker's queue fills while weir is away, so the pause stays short.
	retry := backoff.ExponentialBackOff{InitialInterval: 50 * time.Millisecond, RandomizationFactor: 0.3, Multiplier: 1.6, MaxInterval: 3 * time.Second}
	for l.inbox.waitForRoom(ctx) == nil {
		c, err := connect(ctx, l.options)
		if err == nil {
			began := time.Now()
			l.inbox.notify(func(to Events) { l.current = c; to.Connected(c.greeting.SessionPresent) })
			close(c.accepted)
			<-c.ctx.Done()
			err = context.Cause(c.ctx)
			c.drain()
			c.close()
			if time.Since(began) > retry.MaxInterval {
				retry.Reset()
			}
		}
		l.inbox.notify(func(to Events) { l.current = nil; to.Lost(err) })
		select {
		case <-time.After(retry.NextBackOff()):
		case <-ctx.Done():
		}
	}
}

func (l *link) Ready() <-chan struct{} { return l.inbox.ready }

func (l *link) Poll(to Events) { l.inbox.drain(to) }

func (l *link) Acknowledge(ids []uint16) {
	if l.current != nil {
		l.acks = l.current.tap.acknowledge(l.acks, ids, nil)
	}
}

func (l *link) Subscribe(add, remove []string) {
	c := l.current
	if c == nil {
		return
	}
	l.running.Go(func() {
		_, err := c.subscribe(add, remove)
		l.inbox.notify(func(to Events) {
			if l.current == c && c.ctx.Err() == nil {
				to.Subscribed(err)
			}
		})
	})
}

func (l *link) Publish(topic string, payload []byte) {
	c := l.current
	if c == nil || l.unsent.Load() >= maxUnsent {
		return
	}
	l.unsent.Add(1)
	payload = bytes.Clone(payload)
	l.running.Go(func() {
		defer l.unsent.Add(-1)
		_ = c.wait(c.ctx, c.client.Publish(topic, 0, false, payload)) // a failure ends the connection, which is reported
	})
}

func (l *link) Pace(pause time.Duration) {
	if l.current != nil {
		l.current.pace.Store(int64(pause))
	}
}

func (l *link) Close() {
	l.stop()
	l.running.Wait()
}
