package mqtt

import (
	"bytes"
	"context"
	"errors"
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
	// Acknowledge with confirm is answered by Events.Confirmed, unless the connection is lost first.
	Acknowledge(ids []uint16, confirm bool)
	// Subscribe is answered by Events.Subscribed, unless the connection is lost first.
	Subscribe(add, remove []string)
	// Publish sends at QoS 0, as source.Publisher does.
	Publish(topic string, payload []byte)
	// Ping is answered by Events.Answered, unless the connection is lost first.
	Ping()
	// Pace sets how long reading may pause to gather a batch.
	Pace(time.Duration)
	// SetWindow sets the window that connections ask for, with 0 for none, and replaces the present one.
	SetWindow(uint16)
	// Close reports whether the broker confirmed that it had read every acknowledgement.
	Close() (confirmed bool)
}

// Events are what happens on a Transport, in order.
type Events interface {
	Connected(Greeting)
	Received(*Publish)
	// Confirmed reports that the broker has read the acknowledgements up to that of id.
	Confirmed(id uint16)
	Answered()
	// Subscribed has the highest QoS that was granted.
	Subscribed(qos byte, err error)
	// Lost has no error if SetWindow ended the connection.
	Lost(err error)
}

// After a takeover of its client id weir stays away for a while, as each change of hands can count a batch twice.
const (
	firstTakeoverPause   = 2 * time.Second
	longestTakeoverPause = 30 * time.Second
)

var errNewWindow = errors.New("the connection is being replaced")

// maxUnsent bounds the messages that wait for a stalled connection.
const maxUnsent = 64

// link is the Transport to a real broker.
type link struct {
	options connectOptions
	inbox   *inbox
	current *connection // the agent's goroutine alone touches it
	acks    []byte
	unsent  atomic.Int32 // messages that Publish has yet to write
	window  atomic.Uint32
	drained *connection // the latest whose broker answered as it was closed
	stop    context.CancelFunc
	running sync.WaitGroup
}

// NewTransport returns a link to the broker that c names. It keeps only the start of a payload past sizeLimit.
func NewTransport(c Spec, sizeLimit int) Transport {
	in := newInbox()
	return &link{inbox: in, stop: func() {}, options: connectOptions{Spec: c, section: "mqtt.", sizeLimit: sizeLimit, deliver: in.put}}
}

func (l *link) Start() {
	var ctx context.Context
	ctx, l.stop = context.WithCancel(context.Background())
	l.running.Go(func() { l.keepConnected(ctx) })
}

func (l *link) keepConnected(ctx context.Context) {
	// The broker's queue fills while weir is away, so the pause stays short.
	retry := backoff.ExponentialBackOff{InitialInterval: 50 * time.Millisecond, RandomizationFactor: 0.3, Multiplier: 1.6, MaxInterval: 3 * time.Second}
	rivalry := backoff.ExponentialBackOff{InitialInterval: firstTakeoverPause, RandomizationFactor: 0.3, Multiplier: 2, MaxInterval: longestTakeoverPause}
	for l.inbox.waitForRoom(ctx) == nil {
		lasted, err := l.serve(ctx)
		if lasted > retry.MaxInterval {
			retry.Reset()
		}
		if lasted > rivalReturns {
			rivalry.Reset()
		}
		var pause time.Duration
		switch {
		case errors.Is(err, errNewWindow):
			err = nil
		case codeOf(err) == takenOver:
			pause = rivalry.NextBackOff()
		default:
			pause = retry.NextBackOff()
		}
		l.inbox.notify(func(to Events) { l.current = nil; to.Lost(err) })
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// serve makes one connection, and returns how long it lasted and why it ended.
func (l *link) serve(ctx context.Context) (time.Duration, error) {
	options := l.options
	options.window = uint16(l.window.Load())
	c, err := connect(ctx, options)
	if err != nil {
		return 0, err
	}
	began := time.Now()
	l.inbox.notify(func(to Events) { l.current = c; to.Connected(c.greeting) })
	close(c.accepted)
	<-c.ctx.Done()
	if c.drain() {
		l.drained = c
	}
	c.close()
	return time.Since(began), context.Cause(c.ctx)
}

func (l *link) Ready() <-chan struct{} { return l.inbox.ready }

func (l *link) Poll(to Events) { l.inbox.drain(to) }

func (l *link) Acknowledge(ids []uint16, confirm bool) {
	c := l.current
	if c == nil {
		return
	}
	var confirmed func()
	if confirm {
		last := ids[len(ids)-1]
		confirmed = func() { l.notifyOn(c, func(to Events) { to.Confirmed(last) }) }
	}
	l.acks = c.tap.acknowledge(l.acks, ids, confirmed)
}

// notifyOn passes a notice on, unless its connection has ended by then.
func (l *link) notifyOn(c *connection, notice func(Events)) {
	l.inbox.notify(func(to Events) {
		if l.current == c && c.ctx.Err() == nil {
			notice(to)
		}
	})
}

func (l *link) Subscribe(add, remove []string) {
	c := l.current
	if c == nil {
		return
	}
	l.running.Go(func() {
		qos, err := c.subscribe(add, remove)
		l.notifyOn(c, func(to Events) { to.Subscribed(qos, err) })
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

func (l *link) Ping() {
	if c := l.current; c != nil {
		c.tap.ping(func() { l.notifyOn(c, Events.Answered) })
	}
}

func (l *link) Pace(pause time.Duration) {
	if l.current != nil {
		l.current.pace.Store(int64(pause))
	}
}

func (l *link) SetWindow(window uint16) {
	l.window.Store(uint32(window))
	if l.current != nil {
		l.current.end(errNewWindow)
	}
}

func (l *link) Close() (confirmed bool) {
	wasOpen := l.current != nil && l.current.ctx.Err() == nil
	l.stop()
	l.running.Wait()
	confirmed, l.current = wasOpen && l.drained == l.current, nil
	return confirmed
}
