package configs

import (
	"reflect"
	"strings"
	"testing"
)

const sqlMinute = "FROM TUMBLE(TABLE readings, DESCRIPTOR(ts), INTERVAL '1' MINUTE)"

func parseSQLPipelines(items string) (*Config, error) {
	return Parse("weir.yaml", []byte("pipelines:\n"+items), ForReplay)
}

func TestSQLGivesTheSamePipelineAsKeys(t *testing.T) {
	t.Setenv("LIMIT", "40")
	for query, keys := range map[string]string{
		`  time: {unit: ms}
  output: {measurement: air}
  sql: |
    SELECT device, AVG(t) AS warmth, MAX(t) ` + sqlMinute + `
    WHERE site <> '$${x}' GROUP BY window_start, window_end, device HAVING MAX(t) > ${LIMIT}`: `  time: {field: ts, unit: ms}
  key: [device]
  filter: site != "$${x}"
  window: {type: tumbling, size: 1m}
  fields: [{name: t, aggregates: [mean, max]}]
  having: t_max > 40
  output: {measurement: air, rename: [{from: t_mean, to: warmth}]}`,

		`  preset: tasmota
  fields: [{name: t, path: probe.t, valid: {max: 125}}]
  sql: SELECT MIN(t) FROM readings GROUP BY HOP(rowtime, INTERVAL '1' DAY, INTERVAL '7' DAY)`: `  preset: tasmota
  key: []
  fields: [{name: t, path: probe.t, valid: {max: 125}, aggregates: [min]}]
  window: {type: sliding, size: 7d, slide: 1d}`,
	} {
		const head = "- name: env\n  topic: \"{site}/{device}\"\n"
		got, err := parseSQLPipelines(head + query)
		if err != nil {
			t.Fatal(err)
		}
		want, err := parseSQLPipelines(head + keys)
		if err != nil {
			t.Fatal(err)
		}
		if got.Pipelines[0].SQL = ""; !reflect.DeepEqual(got.Pipelines, want.Pipelines) {
			t.Errorf("%s\ngives %+v\nwant  %+v", query, got.Pipelines, want.Pipelines)
		}
	}
}

func TestSQLMistakesAreReportedOnce(t *testing.T) {
	const head, byWindow = "- name: env\n  topic: \"s/{device}\"\n", " GROUP BY window_start, window_end"
	const query = "  sql: SELECT AVG(t) " + sqlMinute + byWindow + "\n"
	for text, want := range map[string]string{
		"  sql: |\n    SELECT AVG(t),\n      device\n    " + sqlMinute + byWindow: `weir.yaml:4: pipelines[0].sql: line 2, column 3 of the query, at "device": this column is neither`,
		query + "  window: {type: global}":                                        "weir.yaml:5: pipelines[0].window: the query in sql decides this",
		query + "  output: {rename: [{from: a, to: b}]}":                          "weir.yaml:5: pipelines[0].output.rename: the query in sql decides this",
		query + "  fields: [{name: t, aggregates: [max]}]":                        "weir.yaml:5: pipelines[0].fields[0].aggregates: the query in sql decides this",
		query + "  time: {field: when}":                                           `takes its time from "when"; write rowtime`,
		query + "  fields: 3":                                                     "weir.yaml:5: pipelines[0].fields: a list is needed",
		"  sql: [a]":                                                              "pipelines[0].sql: one value is needed",
		"  sql: SELECT AVG(t) AS _t " + sqlMinute + byWindow:                      "weir.yaml:4: pipelines[0].output.rename[0].to: InfluxDB reserves",
		query + "- name: hour\n  from: env\n  sql: SELECT AVG(t * 2) x FROM readings GROUP BY TUMBLE(rowtime, INTERVAL '1' HOUR)": "column 14 of the query, at \"*\": this pipeline merges",
	} {
		if _, err := parseSQLPipelines(head + text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s\ngives %v\nwant  %s", text, err, want)
		}
	}
}
