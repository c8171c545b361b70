package rig

import (
	"crypto/rand"
	"log/slog"

	paho "github.com/eclipse/paho.mqtt.golang"
)

// inFlight is how many messages a Client sends ahead of the broker's acknowledgements.
const inFlight = 500

// A Client publishes at QoS 1, in order, from one goroutine.
type Client struct {
	t       T
	client  paho.Client
	pending []paho.Token
}

// Publisher connects to a broker with a clean session. It does not reconnect.
func Publisher(t T, url string) *Client {
	t.Helper()
	options := paho.NewClientOptions().AddBroker(url).SetClientID("rig-" + rand.Text()[:16]).
		SetProtocolVersion(4).SetAutoReconnect(false).SetLogger(slog.New(slog.DiscardHandler))
	c := &Client{t: t, client: paho.NewClient(options)}
	c.await(c.client.Connect())
	t.Cleanup(func() { c.client.Disconnect(100) })
	return c
}

// Publish sends a message without waiting for its acknowledgement.
func (c *Client) Publish(topic, payload string) {
	c.t.Helper()
	if len(c.pending) == inFlight {
		c.await(c.pending[0])
		c.pending = c.pending[1:]
	}
	c.pending = append(c.pending, c.client.Publish(topic, 1, false, payload))
}

// Retain publishes a retained message, and waits until the broker has it.
func (c *Client) Retain(topic, payload string) {
	c.t.Helper()
	c.await(c.client.Publish(topic, 1, true, payload))
}

// Flush waits until the broker has acknowledged everything published.
func (c *Client) Flush() {
	c.t.Helper()
	for _, token := range c.pending {
		c.await(token)
	}
	c.pending = nil
}

// Subscribe calls visit, on another goroutine, for each message that matches filter.
func (c *Client) Subscribe(filter string, visit func(topic, payload string)) {
	c.t.Helper()
	c.await(c.client.Subscribe(filter, 1, func(_ paho.Client, m paho.Message) { visit(m.Topic(), string(m.Payload())) }))
}

func (c *Client) await(token paho.Token) {
	c.t.Helper()
	select {
	case <-token.Done():
	default:
		if !token.WaitTimeout(patience) {
			c.t.Fatalf("the broker did not answer in %v", patience)
		}
	}
	must(c.t, token.Error())
}
