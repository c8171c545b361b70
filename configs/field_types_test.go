package configs_test

import (
	"strings"
	"testing"

	"weir/configs"
)

func TestWhatATypeOrAGlobRulesOutIsRefused(t *testing.T) {
	const minute, text = "window: {type: tumbling, size: 1m}, ", "fields: [{name: s, type: text}], "
	for pipelines, want := range map[string]string{
		minute + "fields: [{name: s, type: string}]":                                         `did you mean "text"`,
		minute + "types: all":                                                                "types",
		minute + "fields: [{name: s, type: text, aggregates: [mean]}]":                       "text has no mean; use count, first, last, distinct, time_in, transitions",
		minute + text + "aggregates: [max]":                                                  "none of the pipeline's aggregates",
		minute + "fields: [{name: s, type: text, valid: {min: 0}}]":                          "for numbers",
		minute + "aggregates: [time_in]":                                                     "time_in is for states",
		minute + "fields: [s], aggregates: [last, time_in]":                                  "time_in is for states",
		minute + "fields: [s], having: s_time_in_RUN > 0":                                    "s is of type float",
		minute + text + "having: s_time_in > 0":                                              "name a state",
		minute + text + "having: s_mean > 0":                                                 "s is of type text",
		minute + text + "top: {n: 1, by: s_last}":                                            "ranked by a number",
		minute + text + "aggregates: [time_in], compute: [{name: s_time_in_A, expr: count}]": "already",
		minute + `fields: [{name: s, type: text, expr: "a + 1"}]`:                            "text is needed",
		"window: {type: session, gap: 1m}, " + text + "aggregates: [time_in]":                "use a tumbling window",
		minute + text + "aggregates: [transitions], evictor: {count: 2}":                     "cannot take back",
		minute + "fields: [v]\nfrom: p, " + minute + "aggregates: [time_in], fields: [v]":    "time_in is for states",
		minute + "fields: [v]\nfrom: p, " + minute + "fields: [{name: v, type: integer}]":    "pipeline that reads it",
		minute + `fields: [{name: "t*", path: a}]`:                                           "stands for many",
		minute + `fields: ["t*"], having: h_max > 1`:                                         "no aggregate",
		minute + `fields: ["t*"], output: {field_name: "{aggregate}"}`:                       "several fields",
		minute + `output: {measurement: "{site}"}`:                                           `no label "site"`,
		minute + `output: {measurement: "{_measurement}"}`:                                   "types: keep",

		minute + `fields: ["t*"], output: {measurement: m}` + "\n" + `topic: "b/{device}", ` + minute + "fields: [t1], output: {measurement: m}": "overwrite each other",
	} {
		first, second, cascades := strings.Cut(pipelines, "\n")
		config := `pipelines: [{name: p, topic: "a/{device}", ` + first + "}"
		if cascades {
			config += ", {name: q, " + second + "}"
		}
		if _, err := configs.Parse("weir.yaml", []byte(config+"]"), configs.ForReplay); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngives %v, want %s", pipelines, err, want)
		}
	}
}

func TestATopicMayNameTheShift(t *testing.T) {
	parse(t, "weir.yaml", `upstreams: [{type: mqtt, url: "tcp://hub:1883", topic: "out/{device}/{shift}"}]
pipelines: [{name: p, topic: "a/{device}", window: {type: shifts, zone: UTC, shifts: [{name: a, start: "06:00", end: "14:00"}]}}]`, configs.ForRun)
}
