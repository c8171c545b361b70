package export

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"testing"

	"weir/configs"
)

// changesNoRow is the keys that an export may pass over, each with the reason.
var changesNoRow = map[string]string{
	"name": "the script is asked for by it", "sql": "it is compiled into other keys", "preset": "it is expanded into other keys",
	"upstreams": "the sink is the user's", "output.measurement": "the sink is the user's", "output.timestamp": "a row has both bounds",
	"output.zero_counts": "SQL has them anyway, and the script says so", "skip": "a column that is asked for by name is never skipped",
	"decimal": "the script says that each number must be one", "csv": "format is refused", "rebirth": "format is refused",
	"nulls": "only refused aggregates read it", "fields.nulls": "only refused aggregates read it", "fields.counter": "only refused aggregates read it",
	"labels.first": "split is refused", "labels.last": "split is refused",
	"window.target": "its window is refused", "window.min_size": "its window is refused", "window.max_size": "its window is refused",
	"window.shifts": "its window is refused", "window.closed": "its window is refused",
}

// keysOf lists the keys of a part of the config, and those inside the sections that are translated key by key.
func keysOf(t reflect.Type, prefix string) (keys []string) {
	for _, f := range reflect.VisibleFields(t) {
		key, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		inside := f.Type
		if kind := inside.Kind(); kind == reflect.Slice || kind == reflect.Pointer {
			inside = inside.Elem()
		}
		switch {
		case key == "" || key == "-":
		case prefix == "" && slices.Contains([]string{"fields", "labels", "time", "window", "watermark", "compute", "top", "output"}, key):
			keys = append(keys, keysOf(inside, key+".")...)
		default:
			keys = append(keys, prefix+key)
		}
	}
	return keys
}

// sample is a pipeline's keys with one of them set, and without it. An empty without is the usual pipeline.
type sample struct{ with, without string }

const (
	sliding = "window: {type: sliding, size: 1d, slide: 1h"
	ranked  = "top: {n: 1, by: t_max"
)

var samples = map[string]sample{
	"topic": {with: `topic: "x/{device}"`}, "topic_label": {with: "topic_label: t2"}, "exclude": {with: "exclude: [s/a]"}, "key": {with: "key: []"},
	"format": {with: "format: cbor"}, "types": {with: "types: keep"}, "records": {with: "records: log"}, "values": {with: "values: v"},
	"quality": {with: "quality: {path: q, below: 1}"}, "samples": {with: "samples: {rate: 1}"}, "item_names": {with: "item_names: [n]"},
	"origin": {with: "origin: {of: device, path: o}"}, "repeats": {with: "repeats: {within: 1s}"}, "also": {with: `also: [{topic: "b/{device}"}], topic: "s/{device}"`},
	"time.field": {with: "time: {field: at, unit: ms}"}, "time.unit": {with: "time: {field: ts, unit: s}"}, "time.nanos": {with: "time: {field: ts, unit: ms, nanos: n}"},
	"time.layout": {`time: {field: ts, layout: "%Y-%m-%d %H:%M"}`, "time: {field: ts}"}, "time.zone": {with: "time: {field: ts, unit: ms, zone: UTC}"},
	"labels.name": {with: "labels: [a]"}, "labels.path": {"labels: [{name: a, path: b}]", "labels: [a]"},
	"labels.split": {"labels: [{name: a, split: x}]", "labels: [a]"}, "labels.optional": {"labels: [{name: a, optional: true}]", "labels: [a]"},
	"fields.name": {with: `fields: ["t*"]`}, "fields.type": {with: "fields: [{name: t, type: integer}]"}, "fields.path": {with: "fields: [{name: t, path: u}]"},
	"fields.expr": {with: "fields: [{name: t, expr: u + 1}]"}, "fields.valid": {with: "fields: [{name: t, valid: {min: 0}}]"},
	"fields.ignore": {with: "fields: [{name: t, ignore: [0]}]"}, "fields.aggregates": {with: "fields: [{name: t, aggregates: [sum]}]"},
	"fields.hidden": {"fields: [t, {name: u, hidden: true}]", "fields: [t, u]"},
	"filter":        {with: "filter: t > 0"}, "dedup": {with: "dedup: {}"}, "allowed_lateness": {with: "allowed_lateness: 1m"}, "hold": {with: "hold: 1m"},
	"trigger": {with: "trigger: {count: 2}"}, "evictor": {with: "evictor: {count: 2}"}, "aggregates": {with: "aggregates: [sum]"}, "having": {with: "having: count > 1"},
	"weight":      {"aggregates: [weighted_mean], weight: a", "aggregates: [weighted_mean], weight: b"},
	"window.type": {with: "window: {type: global}, trigger: {count: 1}"}, "window.size": {with: "window: {type: tumbling, size: 1h}"},
	"window.slide": {"window: {type: sliding, size: 1d, slide: 2h}", sliding + "}"}, "window.offset": {sliding + ", offset: 1m}", sliding + "}"},
	"window.zone": {"window: {type: tumbling, size: 1d, zone: Asia/Tokyo}", "window: {type: tumbling, size: 1d}"},
	"window.gap":  {"window: {type: session, gap: 1m}", "window: {type: session, gap: 2m}"}, "window.gap_from": {with: "window: {type: session, gap_from: g}"},
	"watermark.out_of_orderness": {with: "watermark: {out_of_orderness: 1m}"}, "watermark.scope": {with: "watermark: {scope: pipeline}"},
	"watermark.idle_timeout": {with: "watermark: {idle_timeout: 1m}"},
	"compute.name":           {with: "compute: [{name: a, expr: t_max}]"}, "compute.expr": {"compute: [{name: a, expr: t_max}]", "compute: [{name: a, expr: t_min}]"},
	"compute.type": {"compute: [{name: a, expr: t_max, type: integer}]", "compute: [{name: a, expr: t_max}]"},
	"top.n":        {"top: {n: 2, by: t_max}", ranked + "}"}, "top.by": {"top: {n: 1, by: t_min}", ranked + "}"}, "top.ascending": {ranked + ", ascending: true}", ranked + "}"},
	"output.field_name": {with: `output: {field_name: "{aggregate}_{field}"}`}, "output.counts": {with: "output: {counts: float}"},
	"output.rename": {with: "output: {rename: [{from: max, to: top}]}"},
}

// A key that the exporter has never heard of is refused. So is any that is in a section which it refuses.
func TestEachKeyIsTranslatedOrRefused(t *testing.T) {
	for _, key := range keysOf(reflect.TypeFor[configs.Pipeline](), "") {
		s, sampled := samples[key]
		switch {
		case changesNoRow[key] != "" || key == "from": // which flinkcheck covers, as it takes two pipelines
		case sampled:
			without, _ := script(t, cmp.Or(s.without, "upstreams: []"), Options{})
			if with, err := script(t, s.with, Options{}); without == "" || err == nil && with == without {
				t.Errorf("%s neither changes the script nor is refused: %s", key, s.with)
			}
		case !strings.Contains(key, ".") && !slices.Contains(strings.Fields(knownKeys), key):
			checkRefusedAsUnknown(t, key)
		case strings.HasPrefix(key, "labels.") && !slices.Contains(strings.Fields(knownLabelKeys), key[len("labels."):]):
			checkRefusedAsUnknown(t, key)
		default:
			t.Errorf("%s is not known to be translated or refused; see to that, and add a sample", key)
		}
	}
}

func checkRefusedAsUnknown(t *testing.T, key string) {
	pipelines := load(t, `pipelines: [{name: env, topic: "s/{device}", fields: [t], labels: [a], window: {type: tumbling, size: 1m}}]`)
	section := reflect.ValueOf(&pipelines[0]).Elem()
	if inner, ofLabel := strings.CutPrefix(key, "labels."); ofLabel {
		section, key = reflect.ValueOf(&pipelines[0].Labels[0]).Elem(), inner
	}
	for _, f := range reflect.VisibleFields(section.Type()) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != key {
			continue
		}
		switch v := section.FieldByIndex(f.Index); v.Kind() {
		case reflect.Slice:
			v.Set(reflect.MakeSlice(f.Type, 1, 1))
		case reflect.Pointer:
			v.Set(reflect.New(f.Type.Elem()))
		}
	}
	if _, err := Script(pipelines, "env", Options{}); err == nil || !strings.Contains(err.Error(), key+": ") {
		t.Errorf("%s is not refused by name: %v", key, err)
	}
}

func TestTypesAndComputedFields(t *testing.T) {
	const text = "fields: [{name: s, type: text}], "
	for keys, want := range map[string]string{
		`compute: [{name: a, expr: "t_sum / window_seconds"}, {name: b, expr: a * 2}]`: "SUM(`t`) / NULLIF(CAST(60 AS DOUBLE), 0) * 2 AS `b`",
		"fields: [{name: n, type: integer}]":                                           "AVG(CAST(`n` AS DOUBLE)) AS `n_mean`,\n  MIN(`n`)",
		text + `filter: "s == 'a'"`:                                                    "`s` STRING",
		text + "aggregates: [time_in]":                                                 "aggregates: time_in ",
		text + "aggregates: [transitions]":                                             "aggregates: transitions ",
		text + "having: s_time_in_A > 0":                                               "aggregates: time_in_A ",
		"aggregates: [circular_mean]":                                                  "no circular_mean",
		`fields: ["t*"]`:                                                               "is a glob",
		`window: {type: shifts, zone: UTC, shifts: [{name: a, start: "06:00", end: "14:00"}]}`: "no shifts window",
		"window: {type: session, gap: 1m}, having: window_seconds > 1":                         "window_seconds: ",
	} {
		got, err := script(t, keys, Options{})
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s\nwant %s in\n%s", keys, want, got)
		}
	}
}
