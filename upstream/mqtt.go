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

	"weir/configs"
	"weir/mqtt"
	"weir/results"
	"weir/stream"
)

// unacknowledged is how many messages are sent ahead: no more than any common broker allows.
const unacknowledged = 20

// A publisher sends at QoS 1 on a clean session: the outbox, not paho, remembers what is unsent.
type publisher struct {
	options *paho.ClientOptions
	retain  bool
	client  paho.Client // nil until needed, and after any failure
}

func openMQTT(u configs.Upstream) (*receiver, error) {
	if u.ClientID == "" {
		u.ClientID = "weirout" + rand.Text()[:16]
	}
	options, err := mqtt.Options(configs.MQTT{URL: u.URL, ClientID: u.ClientID, Username: u.Username, Password: u.Password, TLS: u.TLS}.Spec())
	if err != nil {
		return nil, err
	}
	p := &publisher{options: options.SetCleanSession(true), retain: u.Retain}
	template := topicTemplate(strings.Split(u.Topic, "/"))
	return &receiver{Sink: p, encode: messages(u, template.append), readable: readableParts, probe: p.connect, close: p.close}, nil
}

func (p *publisher) connect(ctx context.Context) error {
	if p.client != nil && p.client.IsConnectionOpen() {
		return nil
	}
	p.close()
	p.client = paho.NewClient(p.options)
	err := await(ctx, p.client.Connect())
	if errors.Is(err, packets.ErrorRefusedBadUsernameOrPassword) || errors.Is(err, packets.ErrorRefusedNotAuthorised) || errors.Is(err, packets.ErrorRefusedIDRejected) {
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
	for len(batch) > 0 || len(sent) > 0 {
		if len(batch) == 0 || len(sent) == unacknowledged {
			if err := await(ctx, sent[0]); err != nil {
				return err
			}
			sent = sent[1:]
			continue
		}
		var topic, body []byte
		topic, batch = nextPart(batch)
		body, batch = nextPart(batch)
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
	b, from := beginPart(b)
	for i, level := range t {
		if level == configs.WholeKey && len(r.Key) == 0 {
			break
		}
		if i > 0 {
			b = append(b, '/')
		}
		if level == configs.WholeKey {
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
