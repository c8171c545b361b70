//go:build full

package kafka

import (
	"context"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/source"
	"weir/stream"
)

// commitAfter is how many records are worth a sync. Kafka waits for no acknowledgement, so it can be many.
const commitAfter = 10 * source.BatchSize

// Source is the source.Source for Kafka. Its progress is each partition's offset.
//
// A record reaches the pipelines under the topic "<topic>/<key>", or "<topic>" if it has no key.
// A partition that has not been read before is read from its start.
type Source struct {
	fetcher   fetcher
	sizeLimit int
	log       *slog.Logger
	health    source.Health

	events  chan event
	ready   chan struct{}
	stop    context.CancelFunc
	running sync.WaitGroup

	polled, uncommitted offsets
	pending             int           // records polled since the last commit
	committed           time.Duration // when that was
	message             source.Message
	stamp               time.Time // of the record in message
}

// NewSource returns a source that hands over no more than sizeLimit bytes of a record's value.
func NewSource(k Spec, sizeLimit int, log *slog.Logger) (*Source, error) {
	options, err := Options(k)
	if err != nil {
		return nil, err
	}
	s := &Source{
		sizeLimit: sizeLimit, log: log, stop: func() {},
		events: make(chan event, 1), ready: make(chan struct{}, 1), polled: offsets{}, uncommitted: offsets{},
	}
	s.fetcher = fetcher{topics: k.Topics, surveyEvery: surveyInterval, report: s.enqueue, options: append(options,
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.FetchMaxBytes(fetchBytes), kgo.FetchMaxPartitionBytes(fetchBytes), kgo.MetadataMinAge(time.Second),
	)}
	return s, nil
}

// Restore implements source.Source.
func (s *Source) Restore(progress []byte) error { return s.polled.restore(progress) }

// Start implements source.Source.
func (s *Source) Start() {
	var ctx context.Context
	ctx, s.stop = context.WithCancel(context.Background())
	s.fetcher.fetched = maps.Clone(s.polled)
	s.running.Go(func() { s.fetcher.run(ctx) })
}

func (s *Source) enqueue(ctx context.Context, e event) {
	select {
	case s.events <- e:
	case <-ctx.Done():
	}
	select {
	case s.ready <- struct{}{}:
	default:
	}
}

// Subscribe does nothing: the config names the Kafka topics.
func (s *Source) Subscribe([]string) {}

// Ready implements source.Source.
func (s *Source) Ready() <-chan struct{} { return s.ready }

// Poll implements source.Source.
func (s *Source) Poll(now time.Duration, deliver func(*source.Message)) {
	var e event
	select {
	case e = <-s.events:
	default:
		return
	}
	switch {
	case e.records != nil:
		s.deliver(e, deliver)
	case e.lost != nil:
		maps.Copy(s.polled, e.moved)
		maps.Copy(s.uncommitted, e.moved)
		s.pending += len(e.moved)
		s.health.SessionsLost++
		s.log.Warn("Kafka no longer has the place where weir stopped reading", "error", e.lost)
	default:
		s.noteConnection(now, e)
	}
}

func (s *Source) deliver(e event, deliver func(*source.Message)) {
	m := &s.message
	for _, r := range e.records {
		if r.Value != nil { // a tombstone is no reading
			m.Topic = append(m.Topic[:0], r.Topic...)
			if len(r.Key) > 0 {
				m.Topic = append(append(m.Topic, '/'), r.Key...)
			}
			m.Payload, m.Size = r.Value[:min(len(r.Value), s.sizeLimit)], len(r.Value)
			s.stamp = r.Timestamp
			deliver(m)
		}
		p := partition{r.Topic, r.Partition}
		at := s.polled[p].past(r, e.layout[p])
		s.polled[p], s.uncommitted[p] = at, at
	}
	m.Payload = nil
	s.pending += len(e.records)
}

// Arrival is the timestamp of the record that Poll is handing over, unless it has none that can be right.
func (s *Source) Arrival() (stream.Time, bool) {
	milliseconds := s.stamp.UnixMilli()
	return stream.Time(s.stamp.UnixNano()), 0 < milliseconds && milliseconds < int64(stream.Limit)/1e6
}

func (s *Source) noteConnection(now time.Duration, e event) {
	connected := e.layout != nil
	if connected && !s.health.Connected {
		s.health.Connections++
		s.log.Info("connected to Kafka", "partitions", len(e.layout))
	}
	s.health.Connected = connected
	if e.err == nil {
		s.health.Error = ""
		return
	}
	if s.health.Error == "" {
		s.health.FailingSince = now
		s.log.Error("cannot read from Kafka; retrying", "error", e.err)
	}
	s.health.Error = e.err.Error()
}

// CommitBy implements source.Source.
func (s *Source) CommitBy(bool) (time.Duration, bool) {
	if s.pending >= commitAfter {
		return 0, true
	}
	return s.committed + source.SyncEvery, s.pending > 0
}

// AppendProgress implements source.Source.
func (s *Source) AppendProgress(b []byte, whole bool) []byte {
	if whole {
		return s.polled.appendTo(b)
	}
	return s.uncommitted.appendTo(b)
}

// Committed implements source.Source.
func (s *Source) Committed(now time.Duration) {
	clear(s.uncommitted)
	s.pending, s.committed = 0, now
}

// Health implements source.Source.
func (s *Source) Health() source.Health { return s.health }

// Close implements source.Source.
func (s *Source) Close() {
	s.stop()
	s.running.Wait()
}
