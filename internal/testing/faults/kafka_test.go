//go:build faults

package faults

import (
	"context"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/internal/testing/rig"
)

// A cluster is franz-go's fake of Kafka, which keeps its records through a restart.
type cluster struct {
	*kfake.Cluster
	options []kfake.Opt
	address string
}

func (s *site) newCluster() *cluster {
	port := rig.FreePort(s)
	c := &cluster{address: fmt.Sprint("127.0.0.1:", port),
		options: []kfake.Opt{kfake.Ports(port), kfake.DataDir(s.TempDir()), kfake.SeedTopics(3, "sensors", "weir")}}
	c.start()
	s.Cleanup(c.stop)
	s.agent.Binary = rig.Weir(s, "full")
	return c
}

func (c *cluster) start() { c.Cluster = kfake.MustCluster(c.options...) }
func (c *cluster) stop()  { c.Close() }

func toKafka(s *site) peer {
	c := s.newCluster()
	s.addUpstream(`{type: kafka, brokers: [%q]}`, c.address)
	return peer{down: c.stop, up: c.start, stored: func() map[window]tally {
		client, err := kgo.NewClient(kgo.SeedBrokers(c.address), kgo.ConsumeTopics("weir"))
		must(s.T, err)
		defer client.Close()
		results := newConsumer(s.T)
		for more := true; more; {
			ctx, cancel := context.WithTimeout(s.Context(), 3*second)
			records := client.PollFetches(ctx).Records()
			cancel()
			for _, record := range records {
				if r := results.take(record.Value); string(record.Key) != r.Key.Device {
					s.Fatalf("%s has the key %s", record.Value, record.Key)
				}
			}
			more = len(records) > 0
		}
		return results.stored()
	}}
}

// Nothing can be sent while the source is down, so its outages are short, and InfluxDB is the judge.
func fromKafka(s *site) peer {
	c := s.newCluster()
	s.source = fmt.Sprintf("kafka: {brokers: [%q], topics: [sensors]}", c.address)
	others := s.upstreams
	s.addUpstream(`{type: kafka, brokers: [%q], topic: sensors}`, c.address)
	s.refusesLoop()
	s.upstreams = others

	connect := func() {
		client, err := kgo.NewClient(kgo.SeedBrokers(c.address), kgo.DefaultProduceTopic("sensors"))
		must(s.T, err)
		s.Cleanup(client.Close)
		s.sensors = producer{s, client}
	}
	connect()
	outage := func() {
		s.sendFor(20, 0)
		s.sensors.Flush()
		c.stop()
		s.kill()
		s.start()
		c.start()
		connect()
		s.sendFor(20, 2*second)
		s.sensors.Flush()
		c.stop() // under a running agent
		c.start()
		connect()
	}
	return peer{down: outage, up: outage, stored: s.inInflux}
}

type producer struct {
	site   *site
	client *kgo.Client
}

func (p producer) Publish(topic, payload string) {
	record := kgo.KeyStringRecord(strings.TrimPrefix(topic, "sensors/"), payload)
	p.client.Produce(context.Background(), record, func(_ *kgo.Record, err error) {
		if err != nil {
			p.site.Error(err)
		}
	})
}

func (p producer) Flush() { must(p.site.T, p.client.Flush(p.site.Context())) }
