package live

import (
	"fmt"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"weir/internal/testing/rig"
	"weir/status"
)

func TestEveryOutcomeIsCountedAndScraped(t *testing.T) {
	g := newGateway(t)
	g.devices.Retain("sensors/old/env", "1")
	g.start(onScreen + `limits: {keys: 2}
checkpoint: {interval: 1s, min_pause: 1s}
pipelines:
  - {name: env, topic: "sensors/{device}/env", time: {field: ts}, filter: "temperature > 0", dedup: {},
     window: {type: tumbling, size: 1s}, watermark: {out_of_orderness: 0s, idle_timeout: 1h}, allowed_lateness: 0s}
  - {name: site, from: env, key: [], window: {type: sliding, size: 1h, slide: 30m}, upstreams: []}
  - {name: doors, topic: "+/door/open", window: {type: session, gap: 1h}}`)
	now := time.Now()
	g.send("a", now)
	g.send("a", now)                    // a duplicate
	g.send("a", now.Add(5*time.Second)) // closes the first window
	g.send("a", now.Add(2*time.Second)) // too late
	g.send("b", now)
	g.send("c", now) // past the limit on keys
	g.devices.Publish("sensors/a/env", `{"temperature":-1}`)
	g.devices.Publish("sensors/broken/env", `{"temp`)
	g.awaitMessages(8)
	s := g.await("deliveries and a checkpoint", func(s *status.Snapshot) bool { return s.Upstreams[0].Results.Delivered == 2 && len(s.Disk.Recent) > 0 })

	if want := (status.Messages{Received: 8, Decoded: 6, Refused: 2}); s.Messages != want { // the retained one is not even sent
		t.Errorf("messages = %+v, want %+v", s.Messages, want)
	}
	p := s.Pipelines[0]
	if want := (status.Readings{Received: 7, Counted: 3, Filtered: 1, Duplicates: 1, TooLate: 1, Refused: 1}); p.Readings != want {
		t.Errorf("readings = %+v, want %+v", p.Readings, want)
	}
	if p.Keys != 2 || p.OpenWindows != 2 || p.Firings["final"] != 1 || p.Firings["too_late"] != 1 || s.Pipelines[1].Readings.Counted != 1 {
		t.Errorf("pipelines = %+v", s.Pipelines)
	}
	if got := []string{p.Window, s.Pipelines[1].Window, s.Pipelines[2].Window}; !slices.Equal(got, []string{"tumbling 1s", "sliding 1h by 30m", "session, gap 1h"}) {
		t.Errorf("windows = %q", got)
	}
	if r := s.Refusals[0]; r.Topic != "sensors/broken/env" || r.Payload != `{"temp` || !strings.Contains(r.Reason, "JSON") {
		t.Errorf("the last refusal = %+v", r)
	}

	_, metrics := g.get("/metrics")
	lint := exec.Command(rig.Tool(t, "promtool"), "check", "metrics")
	lint.Stdin = strings.NewReader(metrics)
	if out, err := lint.CombinedOutput(); err != nil {
		t.Errorf("promtool: %v\n%s", err, out)
	}
	prometheus := rig.Prometheus(t, fmt.Sprintf(`scrape_configs:
- {job_name: weir, scrape_interval: 1s, authorization: {credentials: %s}, static_configs: [{targets: [%q]}]}`, token, g.address))
	for _, query := range []string{
		`weir_messages_total{outcome="refused"} == 2`, `weir_readings_total{pipeline="env",outcome="too_late"} == 1`,
		`weir_results_total{outcome="delivered"} == 2`, `weir_healthy == 1`, `weir_disk_written_bytes_total > 0`,
		`weir_commit_size_bytes_sum > 0`, `weir_checkpoint_size_bytes_sum > 0`, `weir_checkpoint_pause_max_seconds > 0`,
		`abs(time() - weir_last_delivery_timestamp_seconds) < 600`, `abs(time() - weir_last_message_timestamp_seconds) < 600`,
	} {
		rig.Eventually(t, query, func() bool {
			_, body := fetch(t, prometheus.URL+"/api/v1/query?query="+url.QueryEscape(query))
			return strings.Contains(body, `"value"`)
		})
	}
}

func TestTheLedgerBalancesThroughReloadsAndARestart(t *testing.T) {
	g := newGateway(t)
	down := fmt.Sprintf("upstreams: [{name: db, type: influxdb, url: \"http://127.0.0.1:%d\", database: x}]\n", rig.FreePort(t))
	g.start(down + "pipelines: [" + env + "]")
	at, sent := time.Now(), 0
	traffic := func() {
		for range 5 {
			at, sent = at.Add(time.Second), sent+1
			g.send("a", at)
		}
		g.awaitMessages(sent)
	}
	traffic()
	for _, next := range []struct{ upstreams, upstream, pipeline, window string }{
		{onScreen, "out", strings.Replace(env, "size: 1s", "size: 2s", 1), "tumbling 2s"},
		{down, "db", strings.Replace(env, "name: env", "name: other", 1), "tumbling 1s"},
		{onScreen, "out", env + `, {name: other, from: env, key: [], window: {type: tumbling, size: 1m}}`, "tumbling 1m"},
		{down, "db", strings.Replace(env, "name: env", "name: other", 1), "tumbling 1s"},
	} {
		g.configure(next.upstreams + "pipelines: [" + next.pipeline + "]")
		g.agent.Signal(syscall.SIGHUP)
		g.await("the reload", func(s *status.Snapshot) bool {
			return s.Upstreams[0].Name == next.upstream && s.Pipelines[len(s.Pipelines)-1].Window == next.window
		})
		traffic()
	}

	g.agent.Stop()
	g.configure(down + "pipelines: [" + strings.Replace(env, "name: env", "name: other", 1) + "]")
	g.agent.Launch()
	if u := g.awaitMessages(0).Upstreams[0]; u.Results.Waiting < 4 || u.Inherited != u.Results.Waiting {
		t.Errorf("after a restart, the upstream = %+v", u)
	}
}

func TestReportsGoUpstream(t *testing.T) {
	g := newGateway(t)
	influx := rig.Influx(t)
	g.report = "1s"
	g.start(fmt.Sprintf("tags: [{name: site, value: barn}, {name: pipeline, value: north}]\nupstreams: [{name: db, type: influxdb, url: %q, database: %s}]\npipelines: [%s]",
		influx.URL, rig.Database, env))
	g.send("a", time.Now())
	g.awaitMessages(1)
	for _, query := range []string{
		`SELECT * FROM weir WHERE site = 'barn' AND messages_decoded = 1 AND healthy = 1`,
		`SELECT * FROM weir_pipeline WHERE pipeline = 'env' AND readings_counted = 1`,
		`SELECT * FROM weir_upstream WHERE upstream = 'db' AND results_delivered > 0 AND results_set_aside = 0`,
	} {
		rig.Eventually(t, query, func() bool { return len(influx.Query(query)) > 0 })
	}
}
