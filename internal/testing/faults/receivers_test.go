//go:build faults

package faults

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"

	paho "github.com/eclipse/paho.mqtt.golang"
	"github.com/gomodule/redigo/redis"

	"weir/internal/testing/rig"
)

// subscribe feeds a consumer through a session that outlasts the broker's restarts.
func (s *site) subscribe(broker *rig.Server) *consumer {
	c := newConsumer(s.T)
	client := paho.NewClient(paho.NewClientOptions().AddBroker(broker.URL).SetClientID("consumer").SetCleanSession(false).
		SetMaxReconnectInterval(second).SetLogger(slog.New(slog.DiscardHandler)).
		SetDefaultPublishHandler(func(_ paho.Client, m paho.Message) {
			if r := c.take(m.Payload()); m.Topic() != "weir/env/"+r.Key.Device {
				s.Errorf("%s came on %s", m.Payload(), m.Topic())
			}
		}))
	await := func(token paho.Token) {
		token.Wait()
		must(s.T, token.Error())
	}
	await(client.Connect())
	s.Cleanup(func() { client.Disconnect(100) })
	await(client.Subscribe("weir/#", 1, nil))
	return c
}

func toAnotherBroker(s *site) peer {
	broker := rig.Mosquitto(s)
	s.addUpstream(`{type: mqtt, url: %q}`, broker.URL)
	return peer{down: func() { broker.Stop() }, up: broker.Start, stored: s.subscribe(broker).stored}
}

// A second pipeline hears every topic, and would find fields in the first one's results.
func toOwnBroker(s *site) peer {
	const everything = `  - {name: everything, topic: "#", %s window: {type: tumbling, size: 1s}, aggregates: [count], upstreams: [db]}`
	s.addUpstream(`{type: mqtt, url: %q}`, s.broker.URL)
	s.pipelines = fmt.Sprintf(everything, "")
	s.refusesLoop()
	s.pipelines = fmt.Sprintf(everything, `exclude: ["weir/#"],`)
	c := s.subscribe(s.broker)
	restart := func() {
		s.stopBroker()
		s.startBroker()
	}
	return peer{down: restart, up: restart, stored: func() map[window]tally {
		if fields := fmt.Sprint(s.database.Query("SHOW FIELD KEYS FROM everything")); !strings.Contains(fields, "humidity") || strings.Contains(fields, "mean") {
			s.Fatalf("the pipeline on # found %s", fields)
		}
		return c.stored()
	}}
}

func toRedis(s *site) peer {
	server := rig.Redis(s)
	s.addUpstream(`{type: redis, url: %q}`, server.URL)
	stored := func() map[window]tally {
		conn, err := redis.DialURL(server.URL)
		must(s.T, err)
		defer conn.Close()
		keys, err := redis.Strings(conn.Do("KEYS", "weir:latest:env:*"))
		must(s.T, err)
		c := newConsumer(s.T)
		for _, key := range keys {
			text, err := redis.Bytes(conn.Do("HGET", key, "json"))
			must(s.T, err)
			c.take(text)
		}
		return c.stored()
	}
	lastWindows := func() map[window]tally {
		last, expected := map[string]int64{}, map[window]tally{}
		for w := range s.ledger {
			last[w.device] = max(last[w.device], w.start)
		}
		for device, start := range last {
			expected[window{"env", device, start}] = s.ledger[window{"env", device, start}]
		}
		return expected
	}
	return peer{down: func() { server.Kill() }, up: server.Start, stored: stored, expected: lastWindows}
}

func toWebhook(s *site) peer {
	c, address := newConsumer(s.T), fmt.Sprint("127.0.0.1:", rig.FreePort(s))
	var server *http.Server
	up := func() {
		listener, err := net.Listen("tcp", address)
		must(s.T, err)
		server = &http.Server{Handler: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if body, err := io.ReadAll(r.Body); err == nil {
				for line := range bytes.Lines(body) {
					c.take(line)
				}
			}
		})}
		go func(server *http.Server) { _ = server.Serve(listener) }(server) // until Close
	}
	down := func() { server.Close() }
	up()
	s.Cleanup(down)
	s.addUpstream(`{type: webhook, url: "http://%s/results"}`, address)
	return peer{down: down, up: up, stored: c.stored}
}

// One pipe outlives the agents, as under a supervisor. In the outage its reader stops, and it fills.
func toStdout(s *site) peer {
	reader, writer, err := os.Pipe()
	must(s.T, err)
	s.agent.Stdout = writer
	s.addUpstream(`{type: stdout}`)
	c := newConsumer(s.T)
	var stopped sync.Mutex
	go func() {
		defer reader.Close()
		for lines := bufio.NewScanner(reader); lines.Scan(); {
			stopped.Lock()
			c.take(lines.Bytes())
			stopped.Unlock()
		}
	}()
	s.Cleanup(func() { writer.Close() })
	return peer{stored: c.stored, up: stopped.Unlock, down: func() {
		stopped.Lock()
		s.sendFor(100, 2*second)
	}}
}

func toVictoriaMetrics(s *site) peer { return victoriaMetricsAt(s, rig.VictoriaMetrics(s)) }

// The query is the manual's.
func victoriaMetricsAt(s *site, server *rig.Server) peer {
	s.addUpstream(`{type: victoriametrics, url: %q}`, server.URL)
	get := func(path string) []byte {
		response, err := http.Get(server.URL + path)
		must(s.T, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		must(s.T, err)
		return body
	}
	query := func(field string) map[window]int64 {
		var answer struct {
			Data struct {
				Result []struct {
					Metric struct{ Device string }
					Values [][2]json.Number
				}
			}
		}
		must(s.T, json.Unmarshal(get("/api/v1/query_range?"+url.Values{
			"query": {"sum without (weir_part) (last_over_time(env_" + field + "[10s]))"}, "step": {"10s"}, "nocache": {"1"},
			"start": {fmt.Sprint(epochMillis/1000 - 100)}, "end": {fmt.Sprint(s.clock/1000 + 100)},
		}.Encode()), &answer))
		values := map[window]int64{}
		for _, series := range answer.Data.Result {
			for _, sample := range series.Values {
				seconds, _ := sample[0].Int64()
				value, _ := strconv.ParseFloat(sample[1].String(), 64)
				values[window{"env", series.Metric.Device, seconds * 1000}] = int64(value)
			}
		}
		return values
	}
	return peer{down: func() { server.Stop() }, up: server.Start, stored: func() map[window]tally {
		get("/internal/force_flush")
		stored, sums := map[window]tally{}, query("serial_sum")
		for w, count := range query("serial_count") {
			stored[w] = tally{count, sums[w]}
		}
		return stored
	}}
}
