package mqtt

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"sync/atomic"

	paho "github.com/eclipse/paho.mqtt.golang"
	"github.com/eclipse/paho.mqtt.golang/packets"
)

// connection is one paho client, used for one network connection.
type connection struct {
	client         paho.Client
	tap            *tap
	sessionPresent bool
	pace           atomic.Int64
	accepted       chan struct{}   // closed to let messages through
	ctx            context.Context // ends with the connection; its cause says why
	end            context.CancelCauseFunc
}

type connectOptions struct {
	Spec
	cleanSession bool
	sizeLimit    int
	deliver      func(context.Context, *Publish) error
}

// connect returns once the broker has accepted. Messages wait until c.accepted is closed.
func connect(ctx context.Context, o connectOptions) (*connection, error) {
	options, err := Options(o.Spec)
	if err != nil {
		return nil, err
	}
	c := &connection{accepted: make(chan struct{})}
	c.ctx, c.end = context.WithCancelCause(ctx)
	flowing := false
	deliver := func(p *Publish) error {
		if !flowing {
			select {
			case <-c.accepted:
				flowing = true
			case <-c.ctx.Done():
			}
		}
		return o.deliver(c.ctx, p)
	}
	options.SetCleanSession(o.cleanSession).
		SetConnectionLostHandler(func(_ paho.Client, err error) { c.end(err) }).
		SetCustomOpenConnectionFn(func(broker *url.URL, given paho.ClientOptions) (net.Conn, error) {
			conn, err := dial(c.ctx, broker, given.TLSConfig, &c.pace)
			if err != nil {
				return nil, err
			}
			c.tap = newTap(conn, o.sizeLimit, deliver)
			return closeNotifier{c.tap, c.end}, nil
		})
	c.client = paho.NewClient(options)
	token := c.client.Connect()
	select {
	case <-token.Done():
		err = token.Error()
	case <-ctx.Done():
		err = ctx.Err()
		go func() { token.Wait(); c.close() }()
	}
	if err != nil {
		c.end(err)
		return nil, explain(err)
	}
	c.sessionPresent = token.(*paho.ConnectToken).SessionPresent()
	return c, nil
}

// closeNotifier frees a reader that waits for room when paho gives the connection up:
// paho reports the loss only after its reader has returned.
type closeNotifier struct {
	*tap
	end context.CancelCauseFunc
}

var errClosed = errors.New("the connection was closed, or stopped answering")

func (c closeNotifier) Read(p []byte) (int, error) {
	n, err := c.tap.Read(p)
	if err != nil {
		c.end(fmt.Errorf("the connection ended: %w", err))
	}
	return n, err
}

func (c closeNotifier) Close() error {
	c.end(errClosed)
	return c.tap.Close()
}

func explain(err error) error {
	if errors.Is(err, packets.ErrorRefusedNotAuthorised) || errors.Is(err, packets.ErrorRefusedBadUsernameOrPassword) {
		return fmt.Errorf("%w; check mqtt.username and mqtt.password", err)
	}
	return err
}

func (c *connection) wait(token paho.Token) error {
	select {
	case <-token.Done():
		return token.Error()
	case <-c.ctx.Done():
		return context.Cause(c.ctx)
	}
}

// subscribe adds before it removes, so that a changed filter leaves no gap.
func (c *connection) subscribe(add, remove []string) error {
	var refusals error
	for _, filter := range add {
		token := c.client.Subscribe(filter, 1, nil)
		if err := c.wait(token); err != nil {
			return err
		}
		switch token.(*paho.SubscribeToken).Result()[filter] {
		case 1:
		case 0:
			refusals = fmt.Errorf("the broker grants only QoS 0 for %q, so readings can be lost; raise its max_qos", filter)
		default:
			refusals = fmt.Errorf("the broker refused the subscription to %q; check its access rules for this user", filter)
		}
	}
	if refusals != nil || len(remove) == 0 {
		return refusals
	}
	return c.wait(c.client.Unsubscribe(remove...))
}

func (c *connection) close() {
	const quiesceMillis = 250
	c.client.Disconnect(quiesceMillis)
	c.end(errClosed)
}
