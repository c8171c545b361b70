//go:build full

package kafka

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/source"
)

const (
	fetchBytes     = 256 << 10 // from each broker; Kafka sends a larger batch whole
	surveyTimeout  = 10 * time.Second
	surveyInterval = 5 * time.Second
)

// layout gives the topic id of each partition that exists.
type layout map[partition]string

// An event is news from the fetcher: records, or else the state of the connection.
type event struct {
	records []*kgo.Record
	layout  layout // nil: not connected
	err     error
	lost    error   // records are gone that were never read
	moved   offsets // with lost: where reading goes on
}

// A fetcher reads every partition of some topics, on its own goroutine. It joins no
// consumer group, because offsets that the cluster kept could not be stored with the state.
type fetcher struct {
	options     []kgo.Opt
	topics      []string
	fetched     offsets
	surveyEvery time.Duration
	report      func(context.Context, event)
}

func (f *fetcher) run(ctx context.Context) {
	retry := backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, RandomizationFactor: 0.3, Multiplier: 2, MaxInterval: 10 * time.Second}
	for ctx.Err() == nil {
		began := time.Now()
		if err := f.consume(ctx); err != nil && ctx.Err() == nil && !errors.Is(err, errMoved) {
			f.report(ctx, event{err: err})
		}
		if time.Since(began) > retry.MaxInterval {
			retry.Reset()
		}
		select {
		case <-time.After(retry.NextBackOff()):
		case <-ctx.Done():
		}
	}
}

// consume reads until there is an error, or the partitions change.
func (f *fetcher) consume(ctx context.Context) error {
	client, err := kgo.NewClient(f.options...)
	if err != nil {
		return err
	}
	defer client.Close()
	known, missing, err := f.survey(ctx, client)
	if err != nil {
		return err
	}
	f.report(ctx, event{layout: known, err: missing})
	client.AddConsumePartitions(f.resume(ctx, known))
	for {
		if err := f.fetchAWhile(ctx, client, known); err != nil {
			return err
		}
		// The client retries in silence, so this is also how an outage is noticed.
		if now, _, err := f.survey(ctx, client); err != nil || !maps.Equal(now, known) {
			return err
		}
	}
}

// survey asks which partitions exist. A topic that is missing does not stop the others.
func (f *fetcher) survey(ctx context.Context, client *kgo.Client) (found layout, missing, err error) {
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	if err := client.Ping(ctx); err != nil {
		return nil, nil, err
	}
	request := kmsg.NewPtrMetadataRequest()
	for _, name := range f.topics {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	response, err := request.RequestWith(ctx, client)
	if err != nil {
		return nil, nil, err
	}
	found = layout{}
	for _, topic := range response.Topics {
		if topic.Topic == nil {
			continue
		}
		if err := kerr.ErrorForCode(topic.ErrorCode); err != nil {
			missing = fmt.Errorf("topic %q: %w; check that it exists, and that weir may read it", *topic.Topic, err)
		}
		var id string
		if topic.TopicID != [16]byte{} {
			id = hex.EncodeToString(topic.TopicID[:])
		}
		for _, p := range topic.Partitions {
			found[partition{*topic.Topic, p.Partition}] = id
		}
	}
	return found, missing, nil
}

func (f *fetcher) resume(ctx context.Context, known layout) map[string]map[int32]kgo.Offset {
	starts := map[string]map[int32]kgo.Offset{}
	for p, id := range known {
		start := kgo.NewOffset().AtStart()
		if at, read := f.fetched[p]; read && at.holdsIn(id) {
			start = kgo.NewOffset().At(at.Next)
		} else if read {
			delete(f.fetched, p)
			f.report(ctx, event{lost: fmt.Errorf("topic %q was made again, and is read from its start", p.Topic)})
		}
		if starts[p.Topic] == nil {
			starts[p.Topic] = map[int32]kgo.Offset{}
		}
		starts[p.Topic][p.Number] = start
	}
	return starts
}

func (f *fetcher) fetchAWhile(ctx context.Context, client *kgo.Client, known layout) (failure error) {
	awhile, cancel := context.WithTimeout(ctx, f.surveyEvery)
	defer cancel()
	for failure == nil && awhile.Err() == nil {
		var records []*kgo.Record
		faults := map[partition]error{}
		client.PollRecords(awhile, source.BatchSize).EachPartition(func(part kgo.FetchTopicPartition) {
			p := partition{part.Topic, part.Partition}
			for _, r := range part.Records {
				f.fetched[p] = f.fetched[p].past(r, known[p])
			}
			if part.Err != nil && !errors.Is(part.Err, awhile.Err()) {
				faults[p] = part.Err
			}
			records = append(records, part.Records...)
		})
		if len(records) > 0 {
			f.report(ctx, event{records: records, layout: known})
		}
		for p, fault := range faults {
			failure = errors.Join(failure, f.recover(ctx, client, p, fault))
		}
	}
	return errors.Join(failure, ctx.Err())
}
