//go:build full

package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/kafka"
	"weir/results"
	"weir/stream"
)

// A producer writes to Kafka, and waits for all in-sync replicas.
type producer struct {
	options []kgo.Opt
	client  *kgo.Client // nil until needed, and after any failure
}

func (d Kafka) open() (*receiver, error) {
	options, err := kafka.Options(d.Cluster)
	if err != nil {
		return nil, err
	}
	p := &producer{options: append(options, kgo.AllowAutoTopicCreation(), kgo.UnknownTopicRetries(2), kgo.MetadataMinAge(250*time.Millisecond))}
	return &receiver{
		Sink: p, encode: messages(d.Format, d.appendAddress), secrets: []string{d.Cluster.Password},
		readable: readableParts, probe: p.connect, close: p.close,
	}, nil
}

// appendAddress appends the parts topic and key. The key picks the partition, so one device's results stay in order.
func (d Kafka) appendAddress(b []byte, r *stream.Result) ([]byte, error) {
	topic := d.Topic
	if r.Pane == stream.TooLate {
		topic = d.LateTopic
	}
	b = endPart(append(b, topic...), len(b))
	from, key := len(b), r.Key
	switch {
	case d.Format == Accumulators: // a hub needs all of a gateway's messages in order
		key = append([]stream.Label{{Value: r.Pipeline}}, r.Tags...)
	case len(key) == 0:
		b = append(b, r.Pipeline...)
	}
	return endPart(appendKey(b, key, '/', results.Escaping{Also: "/"}), from), nil
}

// connect pings, because a client that is merely asked to produce retries in silence.
func (p *producer) connect(ctx context.Context) (err error) {
	if p.client != nil {
		return nil
	}
	if p.client, err = kgo.NewClient(p.options...); err != nil {
		return err
	}
	return p.client.Ping(ctx)
}

func (p *producer) Write(ctx context.Context, batch []byte) error {
	err := p.connect(ctx)
	if err == nil {
		err = p.produce(ctx, bytes.Clone(batch))
	}
	if err == nil {
		return nil
	}
	p.close()
	refusal, _ := errors.AsType[*kerr.Error](err)
	switch refusal {
	case kerr.MessageTooLarge, kerr.RecordListTooLarge:
		return &Failure{Cause: TooLarge, Err: err}
	case kerr.InvalidRecord:
		return &Failure{Cause: BadData, Err: err}
	case kerr.SaslAuthenticationFailed, kerr.UnsupportedSaslMechanism, kerr.TopicAuthorizationFailed,
		kerr.ClusterAuthorizationFailed, kerr.UnknownTopicOrPartition:
		return &Failure{Cause: Misconfigured, Err: fmt.Errorf("%w; check the credentials, and that topic and late_topic exist", err)}
	}
	return err
}

func (p *producer) produce(ctx context.Context, batch []byte) error {
	var records []*kgo.Record
	for parts := partsOf(batch); parts.More(); {
		topic, key, value := parts.Blob(nil), parts.Blob(nil), parts.Blob(nil)
		records = append(records, &kgo.Record{Topic: string(topic), Key: key, Value: value})
	}
	// An idempotent producer does not give up on what it has sent until it is closed.
	done := make(chan error, 1)
	go func(client *kgo.Client) { done <- client.ProduceSync(ctx, records...).FirstErr() }(p.client)
	return outcome(ctx, done)
}

func (p *producer) close() {
	if p.client != nil {
		p.client.Close()
		p.client = nil
	}
}
