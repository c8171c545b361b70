package configs_test

import (
	"strings"
	"testing"

	"weir/configs"
)

func TestWhatTheEngineCannotDoIsRefusedAtLoad(t *testing.T) {
	const minute, raw = "window: {type: tumbling, size: 1m}", `topic: "s/{device}", `
	for _, tc := range []struct{ first, second, want string }{
		{"window: {type: tumbling, size: 2000d}", "", "longest"},
		{minute + ", allowed_lateness: 2000d", "", "longest"},
		{"window: {type: sliding, size: 30d, slide: 1s}", "", "lengthen the slide"},
		{"window: {type: sliding, size: 1d, slide: 1s}, trigger: {count: 5}", "", "limit is 3600"},
		{"window: {type: sliding, size: 3mo, slide: 1d, zone: UTC}", "", "both size and slide"},
		{"window: {type: count, size: 5, slide: 1}, trigger: {count: 5}", "", "global window"},
		{"window: {type: session, gap: 1m}, aggregates: [integral]", "", "use a tumbling window"},
		{"window: {type: session, gap: 1m}, hold: 5m", "", "never filled"},
		{minute + ", evictor: {count: 3}, aggregates: [increase]", "", "cannot take back"},
		{minute + ", evictor: {delta: {field: v, threshold: 0}}", "", "keep none"},
		{"window: {type: tumbling, size: 1s}, hold: 30d", "", "shorten hold"},
		{minute + ", top: {n: 1, by: v_mean}, evictor: {count: 3}", "", "fire together"},
		{minute + ", dedup: {keep: 1000000}", "", "lower it"},
		{minute + ", trigger: {any: [" + strings.Repeat("{count: 1}, ", 65) + "]}", "", "65 conditions"},
		{"format: accumulators, window: {type: session, gap: 1m}", "", "tumbling, sliding or cumulate"},
		{"window: {type: cumulate, size: 1h, slide: 7m}", "", "whole multiple"},
		{"window: {type: cumulate, size: 1h}", "", "length of time is needed"},
		{"window: {type: cumulate, size: 1h, slide: 1m}, output: {timestamp: start}", "", "share a start"},
		{"window: {type: cumulate, size: 1h, slide: 1m}", "window: {type: tumbling, size: 1h}", "counted twice"},
		{minute + ", output: {rename: [{from: min, to: max}]}", "", "already"},
		{minute + ", fields: [v], output: {rename: [{from: v_min, to: v_max}]}", "", "already"},
		{"fields: [{name: cycle, aggregates: [time_mean]}, cycle_time], " + minute, "", `both be named "cycle_time_mean"`},
		{minute + ", fields: [v], top: {n: 1, by: v_min}, output: {rename: [{from: v_max, to: rank}]}", "", "already"},
		{minute + `, fields: [v], aggregates: [max], output: {measurement: m}`,
			minute + `, aggregates: [min], output: {measurement: m, field_name: "{field}_max"}`, "overwrite each other"},
		{minute + ", compute: [{name: a, expr: b}, {name: b, expr: v_max}]", "", "move it above"},
		{minute + ", fields: [v], compute: [{name: a, expr: w_max}]", "", `no aggregate "w_max"`},
		{minute + ", fields: [v], compute: [{name: v_max, expr: count}]", "", "already"},
		{"window: {type: none}, compute: [{name: a, expr: count}]", "", "give a field an expr"},
		{`window: {type: shifts, shifts: [{name: a, start: "06:00", end: "14:00"}]}`, "", "name its zone"},
		{`window: {type: shifts, zone: UTC, shifts: [{name: a, start: "6 am", end: "14:00"}]}`, "", "not a time of day"},
		{`window: {type: shifts, zone: UTC, shifts: [{name: a, start: "22:00", end: "06:00", days: [sun]}, {name: b, start: "05:00", end: "09:00", days: [mon]}]}`,
			"", `overlaps "a" on mon at 05:00`},
		{`window: {type: shifts, zone: UTC, closed: ["25.12.2027"], shifts: [{name: a, start: "06:00", end: "14:00"}]}`, "", "not a date"},
		{"window: {type: tumbling, size: 1h}", `window: {type: shifts, zone: UTC, shifts: [{name: a, start: "06:30", end: "14:00"}]}`, "straddle"},
		{minute + ", fields: [{name: v, hidden: true}]", "", "every field is hidden"},
		{minute + ", fields: [v, {name: w, hidden: true}], output: {rename: [{from: w_mean, to: x}]}", "", "no result has"},
		{"format: accumulators, allowed_lateness: 1s, " + minute, "", "sees no readings"},
		{"window: {type: sliding, size: 1m, slide: 1s}", "window: {type: tumbling, size: 1h}", "counted twice"},
		{minute + ", top: {n: 1, by: v_mean}", "window: {type: tumbling, size: 1h}", "leave some"},
		{minute, "window: {type: tumbling, size: 90s}", "straddle"},
		{"window: {type: tumbling, size: 2d, zone: UTC}", "window: {type: sliding, size: 4d, slide: 1d, zone: UTC}", "straddle"},
		{minute + ", fields: [power]", "fields: [powr], " + minute, `did you mean "power"`},
		{minute, "aggregates: [weighted_mean], weight: flow, " + minute, "same weight"},
		{minute, "watermark: {scope: pipeline}, " + minute, "remove scope"},
	} {
		text := "pipelines:\n  - {name: a, " + raw + tc.first + "}\n"
		if tc.second != "" {
			text += "  - {name: b, from: a, " + tc.second + "}\n"
		}
		if _, err := configs.Parse("weir.yaml", []byte(text), configs.ForReplay); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%sgot %v, want an error with %q", text, err, tc.want)
		}
	}
}

func TestSlicesAreJudgedByWhatTheUpstreamsNeed(t *testing.T) {
	const day = `pipelines: [{name: a, topic: "s/{device}", window: {type: sliding, size: 24h, slide: 1s}}]` + "\n"
	_, err := configs.Parse("weir.yaml", []byte(day+`upstreams: [{type: victoriametrics, url: "http://127.0.0.1:8428"}]`), configs.ForRun)
	if err == nil || !strings.Contains(err.Error(), "cannot overwrite a point, each reading is added to each of its 86400 windows") {
		t.Errorf("to VictoriaMetrics: got %v", err)
	}
	if _, err := configs.Parse("weir.yaml", []byte(day+`upstreams: [{type: influxdb, url: "http://127.0.0.1:8086", database: d}]`), configs.ForRun); err != nil {
		t.Errorf("to InfluxDB: got %v", err)
	}
}

func TestPipelinesWhoseFieldsAreRenamedApartMayShareAMeasurement(t *testing.T) {
	const common = `topic: "s/{device}", window: {type: tumbling, size: 1m}, fields: [v], aggregates: [max], output: {measurement: m`
	text := "pipelines: [{name: a, " + common + "}}, {name: b, " + common + ", rename: [{from: v_max, to: peak}]}}]"
	if _, err := configs.Parse("weir.yaml", []byte(text), configs.ForReplay); err != nil {
		t.Error(err)
	}
}
