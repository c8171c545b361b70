package mqtt

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"sync/atomic"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"
)

// farewellTime is how long a close waits for the broker to show that it has read the last acknowledgements.
const farewellTime = 2 * time.Second

// connection is one paho client, used for one network connection.
type connection struct {
	client   paho.Client
	tap      *tap // nil until the socket is open
	greeting Greeting
	pace     atomic.Int64
	accepted chan struct{}   // closed to let messages through
	ctx      context.Context // ends when no more messages are wanted or can come; its cause says why
	end      context.CancelCauseFunc
	socket   context.Context // ends with the socket
	hungUp   context.CancelFunc
}

type connectOptions struct {
	Spec
	section       string // what the keys of its settings start with
	cleanSession  bool
	window        uint16 // to ask for, in version 5
	wantsRetained bool
	sizeLimit     int
	deliver       func(context.Context, *Publish) // it must drop the message if the context has ended
}

// connect returns once the broker has accepted, in version 5 if it can. Messages wait until c.accepted is closed.
func connect(ctx context.Context, o connectOptions) (*connection, error) {
	c := &connection{}
	err := c.open(ctx, o, o.Protocol != Version311)
	// A broker that lacks version 5 says so, or just hangs up.
	mayBeOld := err != nil && c.tap != nil && (codeOf(err) == 0 || codeOf(err) == unsupportedVersion)
	if mayBeOld && o.Protocol != Version311 && o.Protocol != Version5 && ctx.Err() == nil {
		c = &connection{}
		err = c.open(ctx, o, false)
	}
	if err != nil {
		return nil, explain(err, o.section)
	}
	if c.greeting.keepAlive > 0 {
		go c.keepAlive(c.greeting.keepAlive / 2)
	}
	return c, nil
}

func (c *connection) open(ctx context.Context, o connectOptions, version5 bool) error {
	options, err := Options(o.Spec)
	if err != nil {
		return err
	}
	c.accepted = make(chan struct{})
	c.ctx, c.end = context.WithCancelCause(ctx)
	c.socket, c.hungUp = context.WithCancel(context.Background())
	flowing := false
	deliver := func(p *Publish) {
		if !flowing {
			select {
			case <-c.accepted:
				flowing = true
			case <-c.ctx.Done():
			}
		}
		o.deliver(c.ctx, p)
	}
	speech := dialect{version5: version5, connectProperties: connectProperties(o.cleanSession, o.window), wantsRetained: o.wantsRetained}
	greeted := func() bool { return false }
	options.SetCleanSession(o.cleanSession).
		SetConnectionLostHandler(func(_ paho.Client, err error) { c.end(err) }).
		SetCustomOpenConnectionFn(func(broker *url.URL, given paho.ClientOptions) (net.Conn, error) {
			conn, err := dial(c.ctx, broker, given.TLSConfig, &c.pace)
			if err != nil {
				return nil, err
			}
			c.tap = newTap(conn, speech, o.sizeLimit, deliver)
			greeted = context.AfterFunc(ctx, func() { conn.Close() }) // or paho would wait on for the greeting
			return closeNotifier{c.tap, c}, nil
		})
	c.client = paho.NewClient(options)
	token := c.client.Connect()
	token.Wait()
	greeted()
	if err = token.Error(); err != nil {
		if cause := context.Cause(c.ctx); cause != nil && !errors.Is(cause, errClosed) {
			err = cause // paho calls every failure to read a network error
		}
		c.end(err)
		return err
	}
	c.greeting = c.tap.greeting
	return nil
}

// keepAlive pings as often as the broker demands. paho's own interval was fixed before the broker spoke.
func (c *connection) keepAlive(every time.Duration) {
	for ticks := time.Tick(every); ; {
		select {
		case <-ticks:
			c.tap.ping(func() {})
		case <-c.ctx.Done():
			return
		}
	}
}

// closeNotifier frees a reader that waits for room when paho gives the connection up:
// paho reports the loss only after its reader has returned.
type closeNotifier struct {
	*tap
	of *connection
}

var errClosed = errors.New("the connection was closed, or stopped answering")

func (c closeNotifier) Read(p []byte) (int, error) {
	n, err := c.tap.Read(p)
	if _, refused := errors.AsType[*Refusal](err); refused {
		c.of.end(err)
	} else if err != nil {
		c.of.end(fmt.Errorf("the connection ended: %w", err))
	}
	return n, err
}

func (c closeNotifier) Close() error {
	c.of.end(errClosed)
	c.of.hungUp()
	return c.tap.Close()
}

func (c *connection) wait(ctx context.Context, token paho.Token) error {
	select {
	case <-token.Done():
		if token.Error() != nil && c.ctx.Err() != nil {
			return context.Cause(c.ctx) // it has the broker's reason
		}
		return token.Error()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// errNoSuback ends a connection: whatever else the broker does on it, weir cannot know that it is subscribed.
var errNoSuback = fmt.Errorf("the broker sent no SUBACK or UNSUBACK in %v; check its log, and its access rules for this user", networkTimeout)

// subscribe adds and removes filters in one write, so that a changed filter leaves neither a gap nor an overlap.
// It also returns the highest QoS that was granted.
func (c *connection) subscribe(add, remove []string) (granted byte, err error) {
	late := time.AfterFunc(networkTimeout, func() { c.end(errNoSuback) })
	defer late.Stop()
	if len(remove) > 0 {
		c.tap.gatherSubscriptions()
	}
	var tokens []paho.Token
	for _, filter := range add {
		tokens = append(tokens, c.client.Subscribe(filter, 1, nil))
	}
	if len(remove) > 0 {
		tokens = append(tokens, c.client.Unsubscribe(remove...))
	}
	for _, token := range tokens {
		if err := c.wait(c.ctx, token); err != nil {
			return 0, err
		}
	}
	reason := c.tap.takeRefusal(anySubscription)
	for i, filter := range add {
		for _, qos := range tokens[i].(*paho.SubscribeToken).Result() {
			switch qos {
			case 1, 2:
				granted = max(granted, qos)
			case 0:
				err = fmt.Errorf("the broker grants only QoS 0 for %q, so readings can be lost; raise its maximum QoS", filter)
			default:
				err = &refusedFilter{filter, reason}
			}
		}
	}
	return granted, err
}

type refusedFilter struct {
	filter string
	reason *Refusal // nil in 3.1.1
}

func (r *refusedFilter) Error() string {
	reason := ""
	if r.reason != nil {
		reason = ": " + r.reason.Error()
	}
	return fmt.Sprintf("the broker refused the subscription to %q%s; check its access rules for this user", r.filter, reason)
}

// drain ends the flow of messages, and reports whether the broker has read all that was sent to it.
// Closing a socket with messages unread resets it, and the broker may then never see the last acknowledgements.
func (c *connection) drain() bool {
	c.end(errClosed)
	c.pace.Store(0)
	answered := make(chan struct{})
	go c.tap.ping(func() { close(answered) })
	select {
	case <-answered:
		return true
	case <-c.socket.Done():
	case <-time.After(farewellTime):
	}
	return false
}

func (c *connection) close() {
	const quiesceMillis = 250
	c.end(errClosed)
	c.client.Disconnect(quiesceMillis)
}
