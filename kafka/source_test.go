//go:build full

package kafka

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/internal/testing/rig"
	"weir/source"
)

// A bench is a fake cluster, and the agent's side of a Source with its journal in memory.
type bench struct {
	t       *testing.T
	port    int
	dir     string
	cluster *kfake.Cluster

	source           *Source
	journal          [][]byte
	stored, unstored []string // as "topic payload"
	produced         []string
}

func newBench(t *testing.T) *bench {
	b := &bench{t: t, port: rig.FreePort(t), dir: t.TempDir()}
	b.startCluster()
	t.Cleanup(func() { b.source.Close(); b.cluster.Close() })
	return b
}

func (b *bench) startCluster() {
	b.cluster = kfake.MustCluster(kfake.Ports(b.port), kfake.DataDir(b.dir), kfake.SeedTopics(3, "in"))
}

func (b *bench) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) client() *kgo.Client {
	client, err := kgo.NewClient(kgo.SeedBrokers(b.cluster.ListenAddrs()...), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	b.must(err)
	b.t.Cleanup(client.Close)
	return client
}

func (b *bench) produce(count, partitions int) {
	var records []*kgo.Record
	for i := range count {
		key, value := fmt.Sprint("d", i%partitions), fmt.Sprint(len(b.produced))
		records = append(records, &kgo.Record{Topic: "in", Partition: int32(i % partitions), Key: []byte(key), Value: []byte(value)})
		b.produced = append(b.produced, "in/"+key+" "+value)
	}
	b.must(b.client().ProduceSync(b.t.Context(), records...).FirstErr())
}

// restart loses whatever was not committed, as a kill does.
func (b *bench) restart(topics ...string) {
	if b.source != nil {
		b.source.Close()
	}
	var err error
	b.source, err = NewSource(Spec{Brokers: b.cluster.ListenAddrs(), Topics: append(topics, "in")}, 10, slog.New(slog.DiscardHandler))
	b.must(err)
	b.source.fetcher.surveyEvery, b.unstored = 200*time.Millisecond, nil
	for _, progress := range b.journal {
		b.must(b.source.Restore(progress))
	}
	b.source.Start()
}

// pollUntil polls only when the source says that it is ready.
func (b *bench) pollUntil(what string, done func() bool) {
	b.t.Helper()
	for patience := time.After(time.Minute); !done(); {
		select {
		case <-b.source.Ready():
		case <-patience:
			b.t.Fatalf("waited for %s; have %d+%d of %d, and %+v", what, len(b.stored), len(b.unstored), len(b.produced), b.source.Health())
		}
		b.source.Poll(0, func(m *source.Message) { b.unstored = append(b.unstored, fmt.Sprintf("%s %s", m.Topic, m.Payload)) })
	}
}

func (b *bench) commit() {
	b.journal = append(b.journal, b.source.AppendProgress(nil, false))
	b.stored, b.unstored = append(b.stored, b.unstored...), nil
	b.source.Committed(0)
}

func (b *bench) expectEachOnce() {
	b.t.Helper()
	b.produce(3, 3) // each partition's last record, after which nothing more can come
	b.pollUntil("every record", func() bool {
		have := slices.Concat(b.stored, b.unstored)
		return len(have) >= len(b.produced) && !slices.ContainsFunc(b.produced[len(b.produced)-3:], func(last string) bool { return !slices.Contains(have, last) })
	})
	if _, waiting := b.source.CommitBy(false); !waiting {
		b.t.Error("no commit is asked for")
	}
	b.commit()
	byDevice := func(all []string) []string {
		return slices.SortedStableFunc(slices.Values(all), func(a, b string) int { return strings.Compare(a[:5], b[:5]) })
	}
	if !slices.Equal(byDevice(b.stored), byDevice(b.produced)) {
		b.t.Fatalf("stored %d messages of %d, or out of order", len(b.stored), len(b.produced))
	}
}

func TestEachRecordIsStoredOnceThroughKills(t *testing.T) {
	b, random := newBench(t), rand.New(rand.NewPCG(1, 2))
	for range 20 {
		b.produce(900, 3)
		b.restart()
		b.pollUntil("records", func() bool { return len(b.unstored) > 0 })
		b.commit()
		if random.IntN(4) == 0 { // a checkpoint
			b.journal = [][]byte{b.source.AppendProgress(nil, true)}
		}
		b.pollUntil("records to lose", func() bool { return len(b.unstored) > 0 })
	}
	b.expectEachOnce()
	if lost := b.source.Health().SessionsLost; lost > 0 {
		t.Errorf("%d losses were reported", lost)
	}
}

func TestOutageAndNewPartitions(t *testing.T) {
	b := newBench(t)
	b.produce(100, 3)
	b.restart()
	b.expectEachOnce()
	b.cluster.Close()
	b.pollUntil("the outage to show", func() bool { return !b.source.Health().Connected && b.source.Health().Error != "" })
	b.startCluster()
	_, err := (&kmsg.CreatePartitionsRequest{Topics: []kmsg.CreatePartitionsRequestTopic{{Topic: "in", Count: 5}}}).RequestWith(t.Context(), b.client())
	b.must(err)
	b.produce(100, 5)
	b.expectEachOnce()
	if h := b.source.Health(); !h.Connected || h.Error != "" {
		t.Errorf("health is %+v", h)
	}
}

func TestLossesAreReported(t *testing.T) {
	b := newBench(t)
	b.restart()
	b.expectEachOnce()
	b.source.Close()

	b.produce(10, 1)
	b.produced = slices.Delete(b.produced, 3, 8)
	_, err := (&kmsg.DeleteRecordsRequest{Topics: []kmsg.DeleteRecordsRequestTopic{{
		Topic: "in", Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: 6}},
	}}}).RequestWith(t.Context(), b.client())
	b.must(err)
	b.restart()
	b.expectEachOnce()
	if b.source.Health().SessionsLost != 1 {
		t.Errorf("after retention, health is %+v", b.source.Health())
	}

	b.source.Close()
	b.cluster.Close()
	b.dir = t.TempDir()
	b.startCluster()
	b.produce(300, 3)
	b.restart()
	b.expectEachOnce()
	if b.source.Health().SessionsLost == 0 {
		t.Errorf("in a new topic, health is %+v", b.source.Health())
	}
}

func TestOddRecordsAndAMissingTopic(t *testing.T) {
	b := newBench(t)
	b.must(b.client().ProduceSync(t.Context(),
		&kgo.Record{Topic: "in", Key: []byte("tombstone")},
		&kgo.Record{Topic: "in", Value: []byte("no key, and past the limit")},
	).FirstErr())
	b.restart("absent")
	b.pollUntil("a record", func() bool { return len(b.unstored) > 0 })
	if h := b.source.Health(); b.unstored[0] != "in no key, an" || b.source.message.Size != 26 || !strings.Contains(h.Error, kerr.UnknownTopicOrPartition.Message) {
		t.Errorf("got %q, and %+v", b.unstored, h)
	}
}

func TestABrokerThatLostItsLastRecordsIsNotReadAgain(t *testing.T) {
	b := newBench(t)
	stamp := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	produce := func(count int, value string) {
		records := make([]*kgo.Record, count)
		for i := range records {
			records[i] = &kgo.Record{Topic: "in", Value: []byte(value), Timestamp: stamp}
		}
		b.must(b.client().ProduceSync(t.Context(), records...).FirstErr())
	}
	produce(990, "old")
	b.restart()
	b.pollUntil("the records", func() bool { return len(b.unstored) == 990 })
	if arrival, stamped := b.source.Arrival(); !stamped || int64(arrival) != stamp.UnixNano() {
		t.Errorf("the last record arrived at %v, %v", arrival, stamped)
	}
	at := b.source.uncommitted[partition{"in", 0}]
	at.Next += 10 // as if weir had read ten more
	b.source.uncommitted[partition{"in", 0}] = at
	b.commit()
	b.source.Close()

	stamp = stamp.Add(time.Second)
	produce(4, "new")
	b.restart()
	b.pollUntil("the new records", func() bool { return len(b.unstored) >= 4 })
	if want := slices.Repeat([]string{"in new"}, 4); !slices.Equal(b.unstored, want) || b.source.Health().SessionsLost != 1 {
		t.Errorf("read %d records, and health is %+v", len(b.unstored), b.source.Health())
	}
}
