package stages_test

import (
	"fmt"
	"slices"
	"testing"

	"weir/configs"
	"weir/pipeline"
	"weir/source"
	"weir/stream"
)

func TestRules(t *testing.T) {
	for _, tc := range []struct{ name, keys, message, want string }{
		{"no rules", ``, `{"t":1,"u":2}`, "[{t 1} {u 2}]"},
		{"an ignored value leaves the others", `fields: [{name: t, ignore: [85]}, u]`, `{"t":85,"u":2}`, "[{u 2}]"},
		{"nothing left", `fields: [{name: t, valid: {max: 60}}]`, `{"t":61}`, "filtered"},
		{"the range includes its ends", `fields: [{name: t, valid: {min: 1, max: 1}}]`, `{"t":1}`, "[{t 1}]"},
		{"converted in place", `fields: [{name: t, expr: "t / 10"}]`, `{"t":215}`, "[{t 21.5}]"},
		{"derived from derived", `fields: [{name: p, expr: "v * i"}, {name: kw, expr: "p / 1000"}]`, `{"v":200,"i":5}`, "[{v 200} {i 5} {p 1000} {kw 1}]"},
		{"never derived from an invalid value", `fields: [{name: f, expr: "t * 2"}, {name: t, ignore: [85]}]`, `{"t":85}`, "filtered"},
		{"a derived value has a range too", `fields: [{name: f, expr: "t * 2", valid: {max: 3}}]`, `{"t":2}`, "filtered"},
		{"the filter sees derived fields", `fields: [{name: f, expr: "t * 2"}], filter: "f > 3"`, `{"t":2}`, "[{t 2} {f 4}]"},
		{"derived from nothing", `fields: [{name: f, expr: "t ?? 0"}]`, `{"u":2}`, "[{f 0}]"},
		{"derived from a label alone", `fields: [{name: f, expr: "floor * 2"}]`, `{"u":2}`, "[{f 6}]"},
		{"text", `fields: [t], filter: 'mode == "auto"'`, `{"t":1,"mode":"auto"}`, "[{t 1}]"},
		{"other text", `fields: [t], filter: 'mode == "auto"'`, `{"t":1,"mode":"off"}`, "filtered"},
		{"a missing field does not pass", `filter: "battery > 1"`, `{"t":1}`, "filtered"},
		{"a label as text", `filter: 'device startsWith "pump"'`, `{"t":1}`, "[{t 1}]"},
		{"a label as a number", `filter: "floor > 2"`, `{"t":1}`, "[{t 1}]"},
		{"the weight is read", `fields: [t], weight: w, aggregates: [weighted_mean]`, `{"t":1,"w":2,"u":3}`, "[{t 1} {w 2}]"},
	} {
		text := `pipelines: [{name: p, topic: "{floor}/{device}", window: {type: tumbling, size: 1m}, ` + tc.keys + `}]`
		cfg, err := configs.Parse("weir.yaml", []byte(text), configs.ForReplay)
		if err != nil {
			t.Fatalf("%s: %v", tc.name, err)
		}
		job := cfg.Job("")
		spec, err := job.Graph("")
		if err != nil {
			t.Fatal(err)
		}
		graph, err := pipeline.Open(spec, nil, func(*stream.Result) {})
		if err != nil {
			t.Fatal(err)
		}
		got := "filtered"
		graph.Hooks.Passed = func(_ *pipeline.PipelineSpec, r *stream.Reading) {
			got = fmt.Sprint(slices.DeleteFunc(slices.Clone(r.Fields), func(f stream.Field) bool { return !f.Value.IsNumber() }))
		}
		graph.Handle(&source.Message{Topic: []byte("3/pump-1"), Payload: []byte(tc.message), Size: len(tc.message)})
		if read := graph.Stats()[0].Intake.Readings; read != 1 {
			t.Errorf("%s: %d readings", tc.name, read)
		}
		if got != tc.want {
			t.Errorf("%s: got %s, want %s", tc.name, got, tc.want)
		}
	}
}
