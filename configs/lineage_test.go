package configs_test

import (
	"fmt"
	"strings"
	"testing"

	"weir/configs"
)

func TestWhichPipelineTakesOverFromWhich(t *testing.T) {
	bodies := map[string]string{
		"minute":    `topic: "s/{device}", window: {type: tumbling, size: 1m}`,
		"hour":      `topic: "s/{device}", window: {type: tumbling, size: 1h}`,
		"edited":    `topic: "s/{device}", window: {type: tumbling, size: 1m}, aggregates: [sum], filter: "v > 0"`,
		"rewritten": `topic: "s/#", window: {type: session, gap: 1m}, aggregates: [sum], filter: "v > 0"`,
		"elsewhere": `topic: "t/{device}", window: {type: tumbling, size: 1m}`,
		"v":         `topic: "s/{device}", window: {type: tumbling, size: 1m}, fields: [v]`,
		"w":         `topic: "s/{device}", window: {type: tumbling, size: 1m}, fields: [w]`,
		"m":         `topic: "s/{device}", window: {type: tumbling, size: 1m}, output: {measurement: m}`,
		"m-moved":   `topic: "t/{device}", window: {type: tumbling, size: 1m}, output: {measurement: m}`,
	}
	job := func(pipelines string) *configs.Job {
		text := "pipelines:\n"
		for p := range strings.FieldsSeq(pipelines) {
			name, body, _ := strings.Cut(p, "=")
			if from, isFed := strings.CutPrefix(body, "<"); isFed {
				text += fmt.Sprintf("- {name: %s, from: %s, window: {type: tumbling, size: 2h}}\n", name, from)
			} else {
				text += fmt.Sprintf("- {name: %s, %s}\n", name, bodies[body])
			}
		}
		cfg, err := configs.Parse("weir.yaml", []byte(text), configs.ForReplay)
		if err != nil {
			t.Fatal(err)
		}
		return new(cfg.Job("host"))
	}
	for _, tc := range []struct{ name, configs, ids string }{
		{"a rename", "a=minute; b=minute", "a"},
		{"twice, and then nothing", "a=minute; b=minute; c=minute; c=minute", "a"},
		{"with a small edit", "a=minute; b=edited", "a"},
		{"with too much of an edit", "a=minute; b=rewritten", "b"},
		{"any edit under one name", "a=minute; b=minute; b=elsewhere", "a"},
		{"a swap", "a=minute b=hour; b=minute a=hour", "a b"},
		{"a swap of other topics", "a=minute b=elsewhere; b=minute a=elsewhere", "a b"},
		{"a swap with a small edit", "a=minute b=hour; b=edited a=hour", "a b"},
		{"a chain", "a=minute b=hour; b=minute c=hour", "a b"},
		{"a copy", "a=minute; b=minute a=minute", "b a"},
		{"a copy, and the original edited", "a=minute; b=minute a=hour", "b a"},
		{"an edit to what a removed one was", "a=minute b=hour; b=minute", "b"},
		{"the old name used for other topics", "a=minute; b=minute a=elsewhere", "a a#2"},
		{"the old name used later", "a=minute; b=minute; b=minute a=hour", "a a#2"},
		{"other topics", "a=minute; b=elsewhere", "b"},
		{"other topics into the same measurement", "a=m; b=m-moved", "a"},
		{"other fields", "a=v; b=w", "b"},
		{"those above follow", "a=minute b=elsewhere x=<a y=<b; c=minute d=elsewhere q=<d p=<c", "a b y x"},
	} {
		var last *configs.Job
		for pipelines := range strings.SplitSeq(tc.configs, ";") {
			next := job(pipelines)
			if last != nil {
				next.Succeed(last)
			}
			last = next
		}
		var ids []string
		for _, p := range last.Pipelines {
			ids = append(ids, last.ID(p.Name))
		}
		if got := strings.Join(ids, " "); got != tc.ids {
			t.Errorf("%s: the IDs are %s, want %s", tc.name, got, tc.ids)
		}
	}
}
