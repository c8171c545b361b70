//go:build full

package upstream

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/internal/testing/rig"
	"weir/results"
	"weir/stream"
)

func TestKafka(t *testing.T) {
	port, dir := rig.FreePort(t), t.TempDir()
	var cluster *kfake.Cluster
	start := func() {
		cluster = kfake.MustCluster(kfake.Ports(port), kfake.DataDir(dir), kfake.SeedTopics(4, "weir", "weir_late"))
	}
	start()
	defer func() { cluster.Close() }()
	r := routeTo(t, "type: kafka, brokers: ['127.0.0.1:%d']", port)

	var all []*stream.Result
	want := map[string][]string{}
	for i := range 300 {
		next, topic := minute(fmt.Sprint("d", i%10), i, 1), "weir"
		if i%7 == 0 {
			next.Pane, topic = stream.TooLate, "weir_late"
		}
		all = append(all, next)
		stream := topic + " " + next.Key[0].Value
		want[stream] = append(want[stream], string(results.AppendJSON(nil, next)))
	}
	huge := minute("d0", 0, 1)
	for range 80000 {
		huge.Fields = append(huge.Fields, stream.Field{Name: rand.Text()})
	}
	r.send(append(all[:100:100], huge)...)
	if len(r.aside) != 1 {
		t.Errorf("%d results were set aside, want the oversize one", len(r.aside))
	}
	r.send(all[100])
	r.outage(
		func() { cluster.Close(); r.timeout = 200 * time.Millisecond },
		func() { start(); r.timeout = time.Minute },
		all[101:]...)

	consumer, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.ConsumeTopics("weir", "weir_late"), kgo.FetchMaxWait(100*time.Millisecond))
	if err != nil {
		t.Fatal(err)
	}
	defer consumer.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	got, partitions := map[string][]string{}, map[string]int32{}
	for count := 0; count < len(all) && ctx.Err() == nil; {
		for _, record := range consumer.PollFetches(ctx).Records() {
			count++
			stream := record.Topic + " " + string(record.Key)
			if earlier, seen := partitions[stream]; seen && earlier != record.Partition {
				t.Errorf("%s is on two partitions", stream)
			}
			got[stream], partitions[stream] = append(got[stream], string(record.Value)), record.Partition
		}
	}
	for stream := range want {
		if !slices.Equal(got[stream], want[stream]) {
			t.Errorf("%s has %d records, want %d in order", stream, len(got[stream]), len(want[stream]))
		}
	}

	missing := routeTo(t, "type: kafka, brokers: ['127.0.0.1:%d'], topic: missing", port)
	if missing.put(all[1]); missing.fails("late_topic exist") < slowestRetry {
		t.Error("a missing topic is retried quickly")
	}
}

func TestAGatewaysAccumulatorsShareAPartition(t *testing.T) {
	r := routeTo(t, "type: kafka, brokers: ['127.0.0.1:%d'], format: accumulators", rig.FreePort(t))
	for _, device := range []string{"d1", "d2"} {
		next := minute(device, 0, 1)
		next.Tags, next.Accumulators = []stream.Label{{Name: "host", Value: "gw1"}}, []byte("sums")
		if record, err := r.to.encode(nil, next); err != nil || string(record) != "\x04weir\x07env/gw1\x04sums" {
			t.Errorf("topic, key and value are %q, %v", record, err)
		}
	}
}

func TestKafkaLogin(t *testing.T) {
	cluster := kfake.MustCluster(kfake.NumBrokers(1), kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-256", "u", "hunter2"), kfake.SeedTopics(1, "weir"))
	defer cluster.Close()
	const keys = "type: kafka, brokers: ['%s'], mechanism: scram-sha-256, username: u, password: %s, timeout: %s"
	routeTo(t, keys, cluster.ListenAddrs()[0], "hunter2", "1m").send(minute("d1", 0, 1))
	if err := Probe(t.Context(), configured(t, keys, cluster.ListenAddrs()[0], "wrong", "1s")); err == nil {
		t.Error("the probe passed with a wrong password")
	}
}

func TestAMissingLateTopicHoldsUpAndRepeatsNothing(t *testing.T) {
	cluster := kfake.MustCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "weir"))
	defer cluster.Close()
	o := outletIn(t, t.TempDir(), "type: kafka, brokers: ['%s']", cluster.ListenAddrs()[0])
	late := minute("d1", 0, 1)
	late.Pane = stream.TooLate
	o.send(minute("d1", 1, 1), late, minute("d1", 2, 1))
	o.expect(2, 1)
	if stored := cluster.PartitionInfo("weir", 0).HighWatermark; stored != 2 || !strings.Contains(o.Health().Loss, "late_topic") {
		t.Errorf("%d records, and health is %+v", stored, o.Health())
	}
}
