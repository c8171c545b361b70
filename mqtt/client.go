package mqtt

import (
	"cmp"
	"context"
	"fmt"

	paho "github.com/eclipse/paho.mqtt.golang"
	"google.golang.org/protobuf/encoding/protowire"
)

// sentAhead is the most messages that a Client has unacknowledged: no more than any common broker allows.
const sentAhead = 20

// A Client publishes at QoS 1, on one connection and a clean session. It is for one goroutine.
// In version 5 the broker says when it refuses a message; in 3.1.1 it may acknowledge it and drop it.
type Client struct{ *connection }

// Outgoing is a message to publish.
type Outgoing struct {
	Topic   string
	Payload []byte
	Retain  bool
}

// Connect returns a client of the broker that c names. ctx bounds only the connecting.
// If the broker refuses, the error wraps a *Refusal.
func Connect(ctx context.Context, c Spec) (*Client, error) {
	lasting, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, abandon)()
	conn, err := connect(lasting, connectOptions{Spec: c, cleanSession: true, deliver: func(context.Context, *Publish) {}})
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	close(conn.accepted)
	return &Client{conn}, nil
}

// Open reports whether the connection still stands.
func (c *Client) Open() bool { return c.ctx.Err() == nil }

// Close disconnects.
func (c *Client) Close() { c.close() }

// Publish sends the messages in order, and returns nil once the broker has taken them all. If the broker
// refuses one or disconnects, the error wraps a *Refusal. After any error the client must be closed,
// and the payloads must not be changed, as paho may still hold them.
func (c *Client) Publish(ctx context.Context, messages []Outgoing) error {
	done := make(chan error, 1)
	go func() { done <- c.publish(messages) }() // paho's Publish can block
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *Client) publish(messages []Outgoing) error {
	for _, m := range messages {
		if limit := c.greeting.maxPacket; limit > 0 && m.packetSize() > limit {
			return m.refused(&Refusal{Code: packetTooLarge, Text: fmt.Sprintf("at most %d bytes", limit)})
		}
	}
	window := min(cmp.Or(c.greeting.Window, sentAhead), sentAhead)
	tokens := make([]*paho.PublishToken, 0, len(messages))
	for i := range messages {
		for _, m := range messages[len(tokens):min(i+window, len(messages))] {
			tokens = append(tokens, c.client.Publish(m.Topic, 1, m.Retain, m.Payload).(*paho.PublishToken))
		}
		if err := c.wait(c.ctx, tokens[i]); err != nil {
			return err
		}
		if r := c.tap.takeRefusal(tokens[i].MessageID()); r != nil {
			return messages[i].refused(r)
		}
	}
	return nil
}

// packetSize is that of the message's PUBLISH in version 5.
func (m Outgoing) packetSize() int {
	body := topicLenBytes + len(m.Topic) + packetIDBytes + 1 + len(m.Payload)
	return 1 + protowire.SizeVarint(uint64(body)) + body
}

func (m Outgoing) refused(r *Refusal) error {
	return fmt.Errorf("the broker refused a message on %.200q: %w", m.Topic, r)
}
