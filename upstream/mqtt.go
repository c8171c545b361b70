package upstream

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	paho "github.com/eclipse/paho.mqtt.golang"
	"github.com/eclipse/paho.mqtt.golang/packets"

	"weir/mqtt"
	"weir/results"
	"weir/stream"
)

// MQTT is a broker that is sent a message for each result.
type MQTT struct {
	Broker mqtt.Spec // with no ClientID, each sender makes one up
	Topic  string    // a template, such as weir/{pipeline}/{key...}
	Format Format
	Retain bool
}

// WholeKey, as the last level of a topic, stands for a level for each label of the key.
const WholeKey = "{key...}"

// unacknowledged is how many messages are sent ahead: no more than any common broker allows.
const unacknowledged = 20

// A publisher sends at QoS 1 on a clean session: the outbox, not paho, remembers what is unsent.
type publisher struct {
	options *paho.ClientOptions
	retain  bool
	client  paho.Client // nil until needed, and after any failure
}

func (d MQTT) open() (*receiver, error) {
	if d.Broker.ClientID == "" {
		d.Broker.ClientID = "weirout" + rand.Text()[:16]
	}
	options, err := mqtt.Options(d.Broker)
	if err != nil {
		return nil, err
	}
	p := &publisher{options: options.SetCleanSession(true), retain: d.Retain}
	template := topicTemplate(strings.Split(d.Topic, "/"))
	return &receiver{
		Sink: p, encode: messages(d.Format, template.append), secrets: []string{d.Broker.Password},
		readable: readableParts, probe: p.connect, close: p.close,
	}, nil
}

func (p *publisher) connect(ctx context.Context) error {
	if p.client != nil && p.client.IsConnectionOpen() {
		return nil
	}
	p.close()
	p.client = paho.NewClient(p.options)
	err := await(ctx, p.client.Connect())
	loginRefused := errors.Is(err, packets.ErrorRefusedBadUsernameOrPassword) || errors.Is(err, packets.ErrorRefusedNotAuthorised)
	if loginRefused || errors.Is(err, packets.ErrorRefusedIDRejected) {
		return &Failure{Cause: Misconfigured, Err: fmt.Errorf("the broker refused the connection: %w; check username, password and client_id", err)}
	}
	return err
}

func (p *publisher) Write(ctx context.Context, batch []byte) error {
	err := p.connect(ctx)
	if err == nil {
		// Publish can block, and keeps the payload, so it gets its own goroutine and its own copy.
		done := make(chan error, 1)
		go func(client paho.Client, batch []byte) { done <- p.publish(ctx, client, batch) }(p.client, bytes.Clone(batch))
		err = outcome(ctx, done)
	}
	if err != nil {
		p.close()
	}
	return err
}

func (p *publisher) publish(ctx context.Context, client paho.Client, batch []byte) error {
	var sent []paho.Token
	parts := partsOf(batch)
	for parts.More() || len(sent) > 0 {
		if !parts.More() || len(sent) == unacknowledged {
			if err := await(ctx, sent[0]); err != nil {
				return err
			}
			sent = sent[1:]
			continue
		}
		topic, body := parts.Blob(nil), parts.Blob(nil)
		sent = append(sent, client.Publish(string(topic), 1, p.retain, body))
	}
	return nil
}

func await(ctx context.Context, token paho.Token) error {
	select {
	case <-token.Done():
		return token.Error()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *publisher) close() {
	if p.client != nil {
		p.client.Disconnect(100)
		p.client = nil
	}
}

// A topicTemplate is the levels of a topic such as weir/{pipeline}/{key...}.
type topicTemplate []string

// append appends r's topic as a part. No name can add a level, a wildcard or a leading $.
func (t topicTemplate) append(b []byte, r *stream.Result) ([]byte, error) {
	escaping := results.Escaping{Controls: true, Also: "/+#$"}
	from := len(b)
	for i, level := range t {
		if level == WholeKey && len(r.Key) == 0 {
			break
		}
		if i > 0 {
			b = append(b, '/')
		}
		if level == WholeKey {
			b = appendKey(b, r.Key, '/', escaping)
		} else if name, is := strings.CutPrefix(level, "{"); is {
			b = escaping.Append(b, placeholder(name[:len(name)-1], r))
		} else {
			b = append(b, level...)
		}
	}
	if size := len(b) - from; size == 0 || size > math.MaxUint16 {
		return b, fmt.Errorf("its topic would have %d bytes, and MQTT takes 1 to 65535", size)
	}
	return endPart(b, from), nil
}

func placeholder(name string, r *stream.Result) string {
	named := func(l stream.Label) bool { return l.Name == name }
	if i := slices.IndexFunc(r.Key, named); i >= 0 {
		return r.Key[i].Value
	}
	if i := slices.IndexFunc(r.Tags, named); i >= 0 {
		return r.Tags[i].Value
	}
	switch name {
	case "pipeline":
		return r.Pipeline
	case "pane":
		return r.Pane.String()
	}
	return ""
}
