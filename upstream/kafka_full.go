//go:build full

package upstream

import (
	"bytes"
	"cmp"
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
	topic   string      // the one for all but too-late readings
	client  *kgo.Client // nil until needed, and after any failure
}

func (d Kafka) open() (*receiver, error) {
	options, err := kafka.Options(d.Cluster)
	if err != nil {
		return nil, err
	}
	p := &producer{topic: d.Topic, options: append(options, kgo.AllowAutoTopicCreation(), kgo.UnknownTopicRetries(2), kgo.MetadataMinAge(250*time.Millisecond))}
	return &receiver{
		Sink: p, encode: messages(d.Format, d.appendAddress), secrets: []string{d.Cluster.Password},
		probe: p.connect, close: p.close,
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
	if err := p.connect(ctx); err != nil {
		p.close()
		return explainKafka(err)
	}
	var records []*kgo.Record
	for parts := partsOf(bytes.Clone(batch)); parts.More(); {
		topic, key, value := parts.Blob(nil), parts.Blob(nil), parts.Blob(nil)
		records = append(records, &kgo.Record{Topic: string(topic), Key: key, Value: value})
	}
	// An idempotent producer does not give up on what it has sent until it is closed.
	done := make(chan error, 1)
	go func(client *kgo.Client) { done <- p.judge(records, client.ProduceSync(ctx, records...)) }(p.client)
	err := outcome(ctx, done)
	if err != nil {
		p.close()
	}
	return err
}

// judge returns nil if every record was stored.
func (p *producer) judge(records []*kgo.Record, outcomes kgo.ProduceResults) error {
	if outcomes.FirstErr() == nil {
		return nil
	}
	errs := map[*kgo.Record]error{}
	for _, o := range outcomes {
		errs[o.Record] = o.Err
	}
	verdicts := make([]Verdict, len(records))
	var refusal, failure *Failure
	for i, r := range records {
		switch err := errs[r]; {
		case err == nil:
			verdicts[i].Stored = true
		case r.Topic != p.topic && (errors.Is(err, kerr.UnknownTopicOrPartition) || errors.Is(err, kerr.TopicAuthorizationFailed)):
			if refusal == nil {
				refusal = &Failure{Cause: BadData, Err: fmt.Errorf("topic %q: %w; create it and let weir write to it, or change late_topic", r.Topic, err)}
			}
			verdicts[i].Refusal = refusal
		case failure == nil:
			failure = explainKafka(err)
		}
	}
	f := *cmp.Or(failure, refusal)
	f.Verdicts = func(int) []Verdict { return verdicts }
	return &f
}

func explainKafka(err error) *Failure {
	refusal, _ := errors.AsType[*kerr.Error](err)
	switch refusal {
	case kerr.MessageTooLarge, kerr.RecordListTooLarge:
		return &Failure{Cause: TooLarge, Err: fmt.Errorf("%w; have the pipeline emit fewer fields, or raise the topic's max.message.bytes", err)}
	case kerr.InvalidRecord:
		return &Failure{Cause: BadData, Err: err}
	case kerr.SaslAuthenticationFailed, kerr.UnsupportedSaslMechanism, kerr.TopicAuthorizationFailed,
		kerr.ClusterAuthorizationFailed, kerr.UnknownTopicOrPartition:
		return &Failure{Cause: Misconfigured, Err: fmt.Errorf("%w; check the credentials, and that topic and late_topic exist", err)}
	}
	return &Failure{Err: err}
}

func (p *producer) close() {
	if p.client != nil {
		p.client.Close()
		p.client = nil
	}
}

// outcome waits for work that may not heed ctx itself.
func outcome(ctx context.Context, done <-chan error) error {
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
