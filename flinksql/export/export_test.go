package export

import (
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"weir/configs"
)

// These tests hold the text still. Package flinkcheck runs it on Flink.

func load(t *testing.T, text string) []configs.Pipeline {
	t.Helper()
	cfg, err := configs.Parse("weir.yaml", []byte(text), configs.ForReplay)
	if err != nil {
		t.Fatal(err)
	}
	return cfg.Pipelines
}

// script exports a pipeline that has these keys, and usual ones for those that it lacks.
func script(t *testing.T, keys string, options Options) (string, error) {
	t.Helper()
	for _, usual := range []string{`topic: "s/{device}"`, "time: {field: ts, unit: ms}", "fields: [t]", "window: {type: tumbling, size: 1m}"} {
		if key, _, _ := strings.Cut(usual, " "); !strings.Contains(keys, key) {
			keys += ", " + usual
		}
	}
	return Script(load(t, "pipelines: [{name: env, "+keys+"}]"), "env", options)
}

func TestManualShowsWhatIsPrinted(t *testing.T) {
	manual, err := os.ReadFile("../../docs/flink-sql.md")
	if err != nil {
		t.Fatal(err)
	}
	block := func(language string) string {
		return string(regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindSubmatch(manual)[1])
	}
	got, err := Script(load(t, block("yaml")), "env", Options{})
	if err != nil || !strings.HasSuffix(got, "\n\n"+block("sql")) {
		t.Errorf("%v\nthe manual's pipeline is exported as\n%s", err, got)
	}
}

func TestParts(t *testing.T) {
	for keys, want := range map[string]string{
		"fields: [\"a`; DROP TABLE b; --\"]":                                "MAX(`a``; DROP TABLE b; --`) AS `a``; DROP TABLE b; --_max`",
		`filter: "mode == \"it's\""`:                                        "WHERE `mode` = 'it''s' AND `t` IS NOT NULL",
		`filter: "mode != nil and b != nil and b > 1"`:                      "`mode` STRING,\n  `b` DOUBLE",
		`filter: "1 / 2 < t / b"`:                                           "CAST(1 AS DOUBLE) / 2 < `t` / NULLIF(`b`, 0)",
		`filter: "t - (b - -1) > - -2"`:                                     "`t` - (`b` - -1) > -(-2)",
		"fields: [{name: t, path: a.b}, a.c]":                               "`a` ROW<`b` DOUBLE, `c` DOUBLE>",
		"fields: [{name: t, valid: {min: -40}, ignore: [85]}]":              "AVG(CASE WHEN `t` >= -40 AND `t` <> 85 THEN `t` END)",
		"labels: [{name: id, path: meta.id}]":                               "`id` AS `meta`.`id`",
		"having: t_count < 2":                                               "HAVING COUNT(`t`) < 2",
		"aggregates: [variance]":                                            "VAR_SAMP(`t`) AS `t_variance`",
		"output: {rename: [{from: mean, to: avg}]}":                         "AVG(`t`) AS `t_avg`",
		"output: {rename: [{from: max, to: top}, {from: t_max, to: peak}]}": "MAX(`t`) AS `peak`",
		"time: {}":              "`rowtime` AS PROCTIME()\n)",
		"allowed_lateness: 55s": "`rowtime` - INTERVAL '1' MINUTE\n",
		"trigger: {count: 5}":   "early results are left out",
		"key: []":               "FLINK DROPS A READING",
		"window: {type: tumbling, size: 1h, offset: -15m}":     "window_end + INTERVAL '45' MINUTE AS `window_end`",
		"window: {type: tumbling, size: 1w, zone: Asia/Tokyo}": "AS TIMESTAMP(3)) - INTERVAL '4' DAY",
		"window: {type: sliding, size: 1m, slide: 7s}":         "GROUP BY `device`, HOP(`rowtime`, INTERVAL '7' SECOND, INTERVAL '1' MINUTE)",
		"window: {type: session, gap: 5m}":                     "SESSION(TABLE readings PARTITION BY (`device`), DESCRIPTOR(`rowtime`), INTERVAL '5' MINUTE)",
		"exclude: [\"x\\ry\"]":                                 `["x\ry"]`,
	} {
		if got, err := script(t, keys, Options{}); !strings.Contains(got, want) {
			t.Errorf("%s: %v\nwant %s in\n%s", keys, err, want, got)
		}
	}
}

func TestRefusesWhatWouldChangeAResult(t *testing.T) {
	for keys, want := range map[string]string{
		"fields: []":                                        "--fields",
		"window: {type: count, size: 5}":                    "window.type: Flink SQL has no count window",
		"window: {type: session, gap_from: g}":              "window.gap_from",
		"window: {type: tumbling, size: 1mo}":               "months",
		"window: {type: session, gap: 1500us}":              "whole milliseconds",
		"trigger: {count: 5, purge: true}":                  "trigger.purge",
		"evictor: {count: 5}":                               "evictor",
		"hold: 5m":                                          "hold",
		"aggregates: [increase]":                            "increase looks at the reading before",
		"aggregates: [p95]":                                 "p95",
		"having: t_rate > 1":                                "rate looks",
		"aggregates: [last], time: {}":                      "last goes by time",
		"top: {n: 1, by: t_max}, time: {}":                  "ranks no windows",
		"dedup: {}":                                         "dedup: ",
		"records: log":                                      "--forwarded",
		"format: accumulators, time: {}":                    "only weir can merge",
		"fields: [a.0]":                                     "no index",
		"fields: [a, a.b]":                                  "two columns of the table",
		"fields: [rowtime]":                                 "needs this name",
		"fields: [\"a\\nb\"]":                               "control character",
		"output: {rename: [{from: t_max, to: window_end}]}": "two columns of the result",
		`filter: "bitand(t, 4)"`:                            "filter: Flink SQL has no exact match for bitand",
		`filter: "t % 0.1 > 0"`:                             "fixed whole number",
		`filter: "device matches '[[:alpha:]]'"`:            "Java reads differently",
		`filter: "` + strings.Repeat("sqrt(", 40) + "t" + strings.Repeat(")", 40) + `"`: "this long",
	} {
		if got, err := script(t, keys, Options{}); got != "" || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngives %v, want %s", keys, err, want)
		}
	}
}

func TestForwarderDecodesAsThePipelineDoes(t *testing.T) {
	sources := []string{`topic: "a/{id}", samples: {interval: 2ms}, filter: 'mode == "$${x}" && t < 3', dedup: {sequence: n}`}
	for _, preset := range configs.Presets() {
		sources = append(sources, "preset: "+preset.Name+`, topic: "a/{device}/b"`)
	}
	for _, source := range sources {
		pipelines := load(t, "pipelines: [{name: env, window: {type: tumbling, size: 1m}, fields: [{name: t, valid: {max: 9}}], "+source+"}]")
		got, err := Script(pipelines, "env", Options{Forwarded: true})
		if err != nil {
			t.Fatalf("%s: %v", source, err)
		}
		want, forwarder := pipelines[0], load(t, "pipelines:\n"+regexp.MustCompile(`- \{.*`).FindString(got))[0]
		want.Preset, want.Key = "", want.KeyLabels()
		if !reflect.DeepEqual(forwarder.Source, want.Source) || !reflect.DeepEqual(forwarder.Fields, want.Fields) ||
			!reflect.DeepEqual(forwarder.Dedup, want.Dedup) || forwarder.Filter != want.Filter {
			t.Errorf("%s\ngives %+v\nwant  %+v", source, forwarder, want)
		}
	}
}

func TestIntervalsStateTheirDigits(t *testing.T) {
	for d, want := range map[time.Duration]string{
		0: "'0' SECOND", time.Millisecond: "'0.001' SECOND", 1140 * time.Millisecond: "'1.14' SECOND", 99 * time.Second: "'99' SECOND",
		100 * time.Second: "'0 00:01:40.000' DAY(4) TO SECOND", 100 * time.Minute: "'100' MINUTE(3)", 36 * time.Hour: "'36' HOUR", 1100 * day: "'1100' DAY(4)",
	} {
		if got := interval(d); got != "INTERVAL "+want {
			t.Errorf("%v gives %s, want %s", d, got, want)
		}
	}
}
