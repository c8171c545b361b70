package main

import (
	"fmt"
	"strings"
	"time"
)

// A feature is a departure from the reference job.
type feature struct {
	name    string
	changes keys
	check   check
	// shape changes the traffic, and may replace the pipelines. scale is 1 or 10.
	shape func(tr *traffic, scale int) []keys
	// ownScale says that shape makes the job ten times larger, and not the number of devices.
	ownScale bool
}

// A check says how a feature's results are verified.
type check int

const (
	exact    check = iota // every window's counts and means, against the traffic
	sumsUp                // the counts add up to the readings, once for each pipeline
	agrees                // each point of run's is one of replay's
	produces              // there are results; run stamps readings on arrival, and replay cannot
)

func formatFeature(name string, encode encoder, changes keys) feature {
	changes["format"] = name
	return feature{name: "format " + name, changes: changes, shape: func(tr *traffic, _ int) []keys {
		tr.encode = encode
		return nil
	}}
}

func features() []feature {
	const minute, global = "{type: tumbling, size: 1m}", "{type: global}"
	const change = "{field: temperature, threshold: 12}"
	value := formatFeature("value", encodeValue, keys{"time": "", "topic": `"sensors/{device}/{field}"`, "window": "{type: count, size: 10}"})
	value.check = produces
	all := []feature{
		{name: "reference"},
		{name: "5, 50 pipelines", check: sumsUp, ownScale: true, shape: func(_ *traffic, scale int) (pipelines []keys) {
			for i := range 5 * scale {
				pipelines = append(pipelines, keys{"name": fmt.Sprint("env", i)})
			}
			return pipelines
		}},
		{name: "20, 200 fields", ownScale: true, shape: func(tr *traffic, scale int) []keys {
			tr.extraFields = 20*scale - len(fieldNames)
			return nil
		}},
		{name: "topics of 100, 1000 bytes", ownScale: true, shape: func(tr *traffic, scale int) []keys {
			tr.topicTail = strings.Repeat("-abcd", 20*scale)
			return nil
		}},
		{name: "disorder of 1, 10 minutes", ownScale: true, check: sumsUp, shape: func(tr *traffic, scale int) []keys {
			tr.disorder = time.Duration(scale) * time.Minute
			return nil
		}},
		{name: "churning ids", shape: func(tr *traffic, _ int) []keys {
			tr.lifetime, tr.silentEnd = time.Second, true
			return nil
		}},
		{name: "window sliding", check: agrees, changes: keys{"window": "{type: sliding, size: 1m, slide: 10s}"}},
		{name: "window session", check: sumsUp, changes: keys{"window": "{type: session, gap: 5s}"}},
		{name: "window count", check: agrees, changes: keys{"window": "{type: count, size: 100}"}},
		{name: "window sliding count", check: agrees, changes: keys{"window": "{type: count, size: 100, slide: 50}"}},
		{name: "window global", check: agrees, changes: keys{"window": global, "trigger": "{count: 100, purge: true}"}},
		{name: "window adaptive", check: agrees, changes: keys{"window": "{type: adaptive, target: 100, min_size: 1s, max_size: 16s}"}},
		{name: "window calendar", check: produces, changes: keys{"window": "{type: tumbling, size: 1d, zone: Europe/Berlin}", "trigger": "{count: 100}"}},
		{name: "window none", check: agrees, changes: keys{"window": "{type: none}", "aggregates": "", "watermark": ""}},
		{name: "one key for all", check: sumsUp, changes: keys{"key": "[]"}},
		{name: "watermark for the pipeline", changes: keys{"watermark": "{out_of_orderness: 2s, scope: pipeline}"}},
		{name: "allowed lateness", changes: keys{"allowed_lateness": "1m"}},
		{name: "hold", check: sumsUp, changes: keys{"hold": "20s"}},
		{name: "top", check: agrees, changes: keys{"top": "{n: 10, by: temperature_mean}"}},
		{name: "cascade", check: agrees, shape: func(*traffic, int) []keys {
			return []keys{{}, {"name": "halves", "from": "env", "topic": "", "time": "", "watermark": "", "window": "{type: tumbling, size: 30s}"}}
		}},
		{name: "filter", changes: keys{"filter": `"temperature > 0 && humidity < 100"`}},
		{name: "derived field", changes: keys{"fields": `[temperature, humidity, pressure, {name: dew, expr: "temperature - (100 - humidity) / 5"}]`}},
		{name: "dedup", check: agrees, changes: keys{"dedup": "{keep: 32}"}},
		{name: "trigger count", changes: keys{"trigger": "{count: 40}"}},
		{name: "trigger count, purge", changes: keys{"trigger": "{count: 40, purge: true}"}},
		{name: "trigger every", changes: keys{"trigger": "{every: 5s}"}},
		{name: "trigger timeout", changes: keys{"trigger": "{timeout: 1s}"}},
		{name: "trigger delta", changes: keys{"trigger": "{delta: " + change + "}"}},
		{name: "trigger when", changes: keys{"trigger": `{when: "temperature_count == 50"}`}},
		{name: "trigger nested", changes: keys{"trigger": "{any: [{count: 80}, {all: [{count: 40}, {every: 5s}]}]}"}},
		{name: "evictor count", check: agrees, changes: keys{"window": minute, "evictor": "{count: 50}"}},
		{name: "evictor age", check: agrees, changes: keys{"window": minute, "evictor": "{age: 5s}"}},
		{name: "evictor delta", check: agrees, changes: keys{"window": minute, "evictor": "{delta: " + change + "}"}},
		{name: "aggregate weighted_mean", changes: keys{"aggregates": "[mean, count, weighted_mean]", "weight": "humidity"}},
		value,
		formatFeature("cbor", encodeCBOR, keys{}),
		formatFeature("csv", encodeCSV, keys{"csv": "{columns: [ts, temperature, humidity, pressure]}"}),
		formatFeature("line", encodeLine, keys{"time": ""}),
		formatFeature("senml", encodeSenML, keys{"time": ""}),
		formatFeature("sparkplug", encodeSparkplug, keys{"time": "", "topic": `"spBv1.0/#"`}),
	}
	for _, names := range []string{"sum, min, max", "first, last", "stddev, rms", "median", "p95", "distinct", "time_mean, integral", "increase, rate"} {
		all = append(all, feature{name: "aggregate " + names, changes: keys{"aggregates": "[mean, count, " + names + "]"}})
	}
	return all
}
