package configs_test

import (
	"encoding/json"
	"reflect"
	"strconv"
	"testing"
	"time"

	"weir/configs"
	"weir/internal/testing/conformance"
)

const minimal = `
pipelines:
  - name: env
    topic: "sensors/{device}/env"
    window: {type: tumbling, size: 1m}
`

func parse(t *testing.T, name, text string, purpose configs.Purpose) *configs.Config {
	t.Helper()
	cfg, err := configs.Parse(name, []byte(text), purpose)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func TestConformanceConfigsLoadAndSurviveStorage(t *testing.T) {
	for _, c := range conformance.Cases(t) {
		path := c.Config
		cfg, err := configs.Load(path, configs.ForReplay)
		if err != nil {
			t.Fatal(err)
		}
		stored, _ := json.Marshal(cfg.Pipelines)
		var restored []configs.Pipeline
		if err := json.Unmarshal(stored, &restored); err != nil {
			t.Fatal(err)
		}
		equal(t, path, restored, cfg.Pipelines)
	}
}

func TestDefaults(t *testing.T) {
	const second = configs.Duration(time.Second)
	t.Setenv("STATE_DIRECTORY", "")
	cfg := parse(t, "weir.yaml", minimal, configs.ForRun)
	equal(t, "state_dir", cfg.StateDir, "/var/lib/weir")
	equal(t, "state_ttl", cfg.StateTTL, 7*86400*second)
	equal(t, "memory_limit", cfg.MemoryLimit, 64<<20)
	equal(t, "mqtt", cfg.MQTT, configs.MQTT{URL: "tcp://127.0.0.1:1883", KeepAlive: 30 * second})
	equal(t, "status", cfg.Status, configs.Status{Listen: "127.0.0.1:9476"})
	equal(t, "checkpoint", cfg.Checkpoint, configs.Checkpoint{Interval: 900 * second, MinPause: second})
	equal(t, "outbox", cfg.Outbox.MaxSize, 256<<20)
	stateSize := map[int]configs.Size{32: 64 << 20, 64: 256 << 20}[strconv.IntSize]
	equal(t, "limits", cfg.Limits, configs.Limits{MessageSize: 1 << 20, Nesting: 32, Fields: 2000, Keys: 2_000_000, StateSize: stateSize, RawReadings: 100_000})
	equal(t, "upstream", cfg.Upstreams[0].Type, "stdout")
	p := cfg.Pipelines[0]
	equal(t, "watermark", p.Watermark, configs.Watermark{OutOfOrderness: 5 * second, Scope: "device", IdleTimeout: 30 * second})
	equal(t, "aggregates", p.Aggregates, []string{"mean", "min", "max", "count"})
	equal(t, "output", p.Output, configs.Output{Measurement: "env", FieldName: "{field}_{aggregate}", Timestamp: "start", Counts: "integer"})
	equal(t, "allowed_lateness", p.AllowedLateness, nil)

	t.Setenv("STATE_DIRECTORY", "/var/lib/a:/var/lib/b")
	equal(t, "systemd's state_dir", parse(t, "weir.yaml", minimal, configs.ForRun).StateDir, "/var/lib/a")
}

func TestTheThreeSyntaxesAgree(t *testing.T) {
	t.Setenv("SITE", "north, \"7\": {x}")
	want := parse(t, "weir.yaml", `
state_dir: /var/lib/weir
mqtt: {url: "tcp://127.0.0.1:1883"}
status: {listen: "127.0.0.1:9476"}
tags: [{name: site, value: "${SITE}"}]
upstreams:
  - {name: db, type: influxdb, url: "http://influx:8086", database: sensors}
pipelines:
  - name: env
    topic: "sensors/{device}/env"
    time: {field: ts}
    fields: [Temp, {name: rh, valid: {min: 0.5}}]
    window: {type: tumbling, size: 1m}
    watermark: {out_of_orderness: 5s, idle_timeout: 30s}
    trigger: {count: 1000, purge: true}
    aggregates: [mean, min, max, count]
  - {name: hour, from: env, window: {type: tumbling, size: 1h}}
`, configs.ForRun)
	equal(t, "tags", want.Tags, []configs.Tag{{Name: "site", Value: "north, \"7\": {x}"}})
	equal(t, "inherited key", want.Pipelines[1].Key, []string{"device"})
	equal(t, "TOML", parse(t, "weir.toml", `
state_dir = "/var/lib/weir"
tags = [{name = "site", value = "${SITE}"}]
[[upstreams]]
name = "db"
type = "influxdb"
url = "http://influx:8086"
database = "sensors"
[[pipelines]]
name = "env"
topic = "sensors/{device}/env"
time.field = "ts"
fields = ["Temp", {name = "rh", valid.min = 0.5}]
window = {type = "tumbling", size = "1m"}
[pipelines.trigger]
count = 1_000
purge = true
[[pipelines]]
name = "hour"
from = "env"
[pipelines.window]
type = "tumbling"
size = "1h"
`, configs.ForRun), want)
	equal(t, "JSON", parse(t, "weir.json", "\ufeff"+`{"$schema": "weir.schema.json", "state_dir": "\/var\/lib\/weir",
"tags": [{"name": "site", "value": "${SITE}"}],
"upstreams": [{"name": "db", "type": "influxdb", "url": "http://influx:8086", "database": "sensors"}],
"pipelines": [{"name": "env", "topic": "sensors/{device}/env", "time": {"field": "ts"},
  "fields": ["Temp", {"name": "rh", "valid": {"min": 0.5}}], "hold": null,
  "window": {"type": "tumbling", "size": "1m"}, "trigger": {"count": 1000, "purge": true}},
  {"name": "hour", "from": "env", "window": {"type": "tumbling", "size": "1h"}}]}`, configs.ForRun), want)
}
