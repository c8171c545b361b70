package upgrade

import (
	"fmt"
	"slices"
	"strings"
)

// job is one pipeline, and what the model knows of it.
type job struct {
	name  string
	keys  string // its config, as the inside of a YAML flow mapping
	input input  // the zero value is ordinary

	// With size set, the model puts each reading in its windows of that many seconds, one for each slide.
	size, slide int64
	once        bool // the bounds are not modelled, but each reading is in one point
	oneKey      bool
	dedup       bool
	meter       bool
	// With supplements set, a window may have several points, and only their totals are promised.
	supplements bool
}

// input is where a job's readings come from.
type input struct {
	keys  string
	kinds []string // of the devices that it hears
}

const stamped = ", time: {field: ts}, fields: [v], watermark: {out_of_orderness: 2s, idle_timeout: 5s}"

var (
	ordinary = input{`topic: "s/+/{device}"` + stamped, []string{"steady", "quiet"}}
	steady   = input{`topic: "s/steady/{device}"` + stamped, []string{"steady"}}
	strays   = input{`topic: "x/stray/{device}"` + stamped, []string{"stray"}}
	meters   = input{strings.Replace(ordinary.keys, "[v]", "[v, {name: kwh, aggregates: [increase, rate]}]", 1), ordinary.kinds}
	// Its v is no real counter, so it adds up alike before and after the upgrade only if every fall is a reset.
	noisy    = input{strings.Replace(steady.keys, "[v]", "[{name: v, counter: {resets: always}}]", 1), steady.kinds}
	oneClock = input{strings.Replace(ordinary.keys, "5s}", "5s, scope: pipeline}", 1), ordinary.kinds}
)

const (
	tumbling   = "window: {type: tumbling, size: 20s}"
	statistics = "aggregates: [count, sum, mean, min, max, first, last, stddev, rms, p95]"
)

var gatewayJobs = []job{
	{name: "tumbling", keys: tumbling, size: 20},
	{name: "sliced", keys: "window: {type: sliding, size: 20s, slide: 5s}", size: 20, slide: 5},
	{name: "sliding", keys: "window: {type: sliding, size: 20s, slide: 10s}, trigger: {count: 7}", size: 20, slide: 10},
	{name: "cumulate", keys: "window: {type: cumulate, size: 20s, slide: 5s}"},
	{name: "calendar", keys: "window: {type: tumbling, size: 1d, zone: Europe/Berlin}", once: true},
	{name: "session", keys: "window: {type: session, gap: 4s}", once: true},
	{name: "own_gap", keys: "window: {type: session, gap_from: w}", once: true},
	{name: "batches", keys: "window: {type: count, size: 8}", once: true},
	{name: "last_n", keys: "window: {type: count, size: 9, slide: 3}"},
	{name: "running", keys: "window: {type: global}, trigger: {count: 10}"},
	{name: "adaptive", keys: "window: {type: adaptive, target: 8, min_size: 2s, max_size: 32s}", once: true},
	{name: "raw", keys: "window: {type: none}", input: steady},

	{name: "purged", keys: tumbling + ", trigger: {count: 4, purge: true}", size: 20},
	{name: "every", keys: tumbling + ", trigger: {every: 6s}", size: 20},
	{name: "timeout", keys: "window: {type: global}, trigger: {count: 50, timeout: 8s, purge: true}", once: true},
	{name: "nested", size: 20, keys: tumbling +
		`, trigger: {purge: true, any: [{when: "v_sum > 80"}, {all: [{count: 5}, {delta: {field: v, threshold: 9}}]}]}`},
	{name: "evict_count", keys: tumbling + ", evictor: {count: 9}"},
	{name: "evict_age", keys: "window: {type: sliding, size: 20s, slide: 10s}, evictor: {age: 8s}"},
	{name: "evict_delta", keys: tumbling + ", trigger: {count: 6}, evictor: {delta: {field: v, threshold: 9}}"},

	{name: "lateness", keys: tumbling + ", allowed_lateness: 30s", input: strays},
	{name: "supplements", keys: tumbling, input: strays, size: 20, supplements: true},
	{name: "sliced_supplements", keys: "window: {type: sliding, size: 20s, slide: 10s}", input: strays, size: 20, slide: 10, supplements: true},
	{name: "gathered", keys: tumbling + ", key: []", size: 20, oneKey: true, supplements: true},
	{name: "gathered_meters", keys: tumbling + ", key: [], aggregates: [count, sum, integral, increase]", input: noisy, size: 20, oneKey: true},
	{name: "one_clock", keys: tumbling, input: oneClock, size: 20, supplements: true},
	{name: "as_flink", keys: tumbling + ", allowed_lateness: 0s", input: oneClock},

	{name: "having", keys: tumbling + `, having: "count > 8"`},
	{name: "top", keys: tumbling + ", top: {n: 2, by: v_sum}", input: steady},
	{name: "dedup_time", keys: tumbling + ", dedup: {}", size: 20, dedup: true},
	{name: "dedup_sequence", keys: tumbling + ", dedup: {sequence: n}", size: 20, dedup: true},
	{name: "statistics", keys: tumbling + ", weight: w, " + strings.Replace(statistics, "]", ", weighted_mean, median, distinct]", 1), size: 20},
	{name: "meters", keys: tumbling + ", dedup: {}, aggregates: [count, sum, time_mean, integral]", input: meters, size: 20, dedup: true, meter: true},
	{name: "held", keys: "window: {type: tumbling, size: 10s}, hold: 45s, aggregates: [count, sum, time_mean]", size: 10},

	{name: "minute", keys: "window: {type: tumbling, size: 1m}, " + statistics, input: input{"from: statistics", ordinary.kinds}, size: 60},
	{name: "site_hour", keys: "window: {type: tumbling, size: 1h}, key: []", input: input{"from: minute", ordinary.kinds}, size: 3600, oneKey: true, supplements: true},
	{name: "sparkplug", keys: tumbling, input: input{"preset: sparkplug-b", []string{"sparkplug"}}, size: 20},

	{name: "increments", keys: tumbling + ", trigger: {count: 4}, upstreams: [parts]", size: 20},
	{name: "sliding_increments", keys: "window: {type: sliding, size: 20s, slide: 10s}, upstreams: [parts]", size: 20, slide: 10},
	{name: "relay", keys: tumbling + ", trigger: {count: 8}, upstreams: [db, hub]", size: 20},
}

var fromGateways = input{`topic: "fleet/relay", format: accumulators, watermark: {idle_timeout: 5s}`, ordinary.kinds}

var hubJobs = []job{
	{name: "fleet", keys: "window: {type: tumbling, size: 40s}, key: [], " + statistics, input: fromGateways, size: 40, oneKey: true},
	{name: "twins", keys: "window: {type: tumbling, size: 1m}, key: [device], " + statistics, input: fromGateways, size: 60},
	{name: "fleet_sliding", keys: "window: {type: sliding, size: 40s, slide: 20s}, key: []", input: fromGateways, size: 40, slide: 20, oneKey: true},
}

func gatewayConfig(site string) string {
	return fmt.Sprintf(`state_ttl: %v
tags: [{name: site, value: %s}]
upstreams:
  - {name: db, type: influxdb, url: "http://127.0.0.1:1", database: sensors}
  - {name: parts, type: victoriametrics, url: "http://127.0.0.1:1"}
  - {name: hub, type: mqtt, url: "tcp://127.0.0.1:1", topic: "fleet/{pipeline}", format: accumulators}
`, stateTTL, site) + pipelines(gatewayJobs)
}

func hubConfig() string {
	return `upstreams: [{name: db, type: influxdb, url: "http://127.0.0.1:1", database: fleet}]` + "\n" + pipelines(hubJobs)
}

func pipelines(jobs []job) string {
	text := "pipelines:\n"
	for _, j := range jobs {
		keys := []string{"name: " + j.name, j.source().keys, j.keys}
		if !strings.Contains(j.keys, "aggregates:") && !strings.Contains(j.keys, "type: none") {
			keys = append(keys, "aggregates: [count, sum, max]")
		}
		if !strings.Contains(j.keys, "upstreams:") {
			keys = append(keys, "upstreams: [db]")
		}
		text += "  - {" + strings.Join(keys, ", ") + "}\n"
	}
	return text
}

func (j job) source() input {
	if j.input.keys == "" {
		return ordinary
	}
	return j.input
}

func (j job) hears(m message) bool {
	dropped := j.dedup && m.repeat
	return slices.Contains(j.source().kinds, m.kind) && !dropped
}
