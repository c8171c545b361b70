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

	"weir/configs"
	"weir/kafka"
	"weir/results"
	"weir/stream"
)

// A producer writes to Kafka, and waits for all in-sync replicas.
type producer struct {
	options []kgo.Opt
	client  *kgo.Client // nil until needed, and after any failure
}

func openKafka(u configs.Upstream) (*receiver, error) {
	options, err := kafka.Options(u.Cluster().Spec())
	if err != nil {
		return nil, err
	}
	p := &producer{options: append(options, kgo.AllowAutoTopicCreation(), kgo.UnknownTopicRetries(2), kgo.MetadataMinAge(250*time.Millisecond))}
	// The key picks the partition, so one device's results stay in order.
	address := func(b []byte, r *stream.Result) ([]byte, error) {
		topic := u.Topic
		if r.Pane == stream.TooLate {
			topic = u.LateTopic
		}
		b, from := beginPart(b)
		b, from = beginPart(endPart(append(b, topic...), from))
		key := r.Key
		switch {
		case u.Needs().Accumulators: // a hub takes a message that has been overtaken for a repeat
			key = append([]stream.Label{{Value: r.Pipeline}}, r.Tags...)
		case len(key) == 0:
			b = append(b, r.Pipeline...)
		}
		return endPart(appendKey(b, key, '/', results.Escaping{Also: "/"}), from), nil
	}
	return &receiver{Sink: p, encode: messages(u, address), readable: readableParts, probe: p.connect, close: p.close}, nil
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
	for len(batch) > 0 {
		var topic []byte
		record := new(kgo.Record)
		topic, batch = nextPart(batch)
		record.Key, batch = nextPart(batch)
		record.Value, batch = nextPart(batch)
		record.Topic = string(topic)
		records = append(records, record)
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
