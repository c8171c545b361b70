//go:build flink

package flinkcheck

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file.yaml")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func run(t *testing.T, program string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, &stderr)
	}
	return output
}

func (j job) config(t *testing.T) string {
	item := func(keys string) string { return "- " + strings.ReplaceAll(keys, "\n", "\n  ") + "\n" }
	switch {
	case j.sql != "":
		return write(t, "pipelines:\n"+item("name: job\n"+j.data.source+"fields: "+cmp.Or(j.columns, "[]")+"\nsql: |\n  "+j.sql))
	case j.below != "":
		return write(t, "pipelines:\n"+item("name: below\n"+j.data.source+j.below)+item("name: job\nfrom: below\n"+j.keys))
	}
	return write(t, "pipelines:\n"+item("name: job\n"+j.data.source+j.keys))
}

// script is what Flink runs. An export is changed in one way: it reads a file in place of Kafka.
func (j job) script(t *testing.T, weir, config string) string {
	fromFile := func(path string) string { return "'connector' = 'filesystem', 'path' = '" + path + "', 'format'" }
	if j.sql != "" {
		delay := map[bool]string{false: "'10' SECOND", true: "'1' DAY"}[j.wait]
		return "SET 'table.local-time-zone' = 'UTC';\nCREATE TABLE readings (run STRING, device STRING, " + j.data.columns +
			", WATERMARK FOR rowtime AS rowtime - INTERVAL " + delay + ") WITH (" + fromFile(j.data.messages) + " = 'json');\n" + j.sql
	}
	script, input := string(run(t, weir, append([]string{"export", "--config", config, "--flink-sql", "job"}, j.flags...)...)), j.data.messages
	if forwarder := regexp.MustCompile(`(?m)^-- +(- \{.*)$`).FindStringSubmatch(script); forwarder != nil {
		input = write(t, string(run(t, weir, "replay", "--config", write(t, "pipelines:\n"+forwarder[1]), "--output", "json", j.data.recording)))
	}
	return regexp.MustCompile(`(?s)'connector'.*?'format'`).ReplaceAllLiteralString(script, fromFile(input))
}

func TestSameRowsAsFlink(t *testing.T) {
	weir := filepath.Join(t.TempDir(), "weir")
	run(t, "go", "build", "-o", weir, "weir/cmd/weir")
	umts, ragged := umts(t), ragged(t)
	type prepared struct {
		job
		config, script string
	}
	var jobs []prepared
	java := []string{"--add-opens=java.base/java.util=ALL-UNNAMED", "--add-opens=java.base/java.lang=ALL-UNNAMED", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1",
		"-cp", filepath.Join(os.Getenv("FLINK_HOME"), "lib", "*"), filepath.Join("testdata", "RunScripts.java")}
	for _, j := range append(queries(umts, ragged), exports(umts, ragged)...) {
		if j.name = "export " + j.name; j.sql != "" {
			j.name = "sql" + strings.TrimPrefix(j.name, "export")
		}
		if !regexp.MustCompile(os.Getenv("FLINK_ONLY")).MatchString(j.name) {
			continue
		}
		config := j.config(t)
		script := write(t, j.script(t, weir, config))
		jobs, java = append(jobs, prepared{j, config, script}), append(java, script)
	}
	run(t, "java", java...)
	total := 0
	for _, j := range jobs {
		t.Run(j.name, func(t *testing.T) {
			if failure, err := os.ReadFile(j.script + ".error"); err == nil {
				script, _ := os.ReadFile(j.script)
				t.Fatalf("Flink failed: %.3000s\n%s", failure, script)
			}
			flink, err := os.ReadFile(j.script + ".rows")
			must(t, err)
			ours, labels := weirRows(t, run(t, weir, "replay", "--config", j.config, "--output", "json", j.data.recording))
			compare(t, ours, flinkRows(t, flink, labels), j.sql == "")
			t.Logf("%d rows", len(ours))
			total += len(ours)
		})
	}
	t.Logf("%d rows in %d jobs", total, len(jobs))
}

// rows holds each result's values by its key and times, as JSON.
type rows map[string]map[string]json.RawMessage

func rowID(key map[string]string, times ...time.Time) string {
	return fmt.Sprint(key, times)
}

// weirRows keeps what a database would: the last result for each point.
func weirRows(t *testing.T, output []byte) (all rows, labels []string) {
	all = rows{}
	for line := range bytes.Lines(output) {
		var r struct {
			Pipeline, Pane   string
			Key              map[string]string
			Start, End, Time time.Time
			N                int
			Superseded       bool
			Fields           map[string]json.RawMessage
		}
		must(t, json.Unmarshal(line, &r))
		switch id := rowID(r.Key, r.Start, r.End, r.Time); {
		case r.Pipeline != "job":
		case r.Superseded:
			delete(all, id)
		case r.Pane == "too_late" || r.N > 0 && all[id] != nil:
			t.Fatalf("a window has more than one point: %s", line)
		default:
			all[id], labels = r.Fields, slices.Collect(maps.Keys(r.Key))
		}
	}
	return all, labels
}

func flinkRows(t *testing.T, output []byte, labels []string) rows {
	all := rows{}
	for line := range bytes.Lines(output) {
		var columns map[string]json.RawMessage
		must(t, json.Unmarshal(line, &columns))
		key, times, values := map[string]string{}, make([]time.Time, 3), map[string]json.RawMessage{}
		for name, raw := range columns {
			var label string
			if i := slices.Index([]string{"window_start", "window_end", "rowtime"}, name); i >= 0 {
				must(t, json.Unmarshal(raw, &times[i]))
			} else if slices.Contains(labels, name) {
				must(t, json.Unmarshal(raw, &label))
				key[name] = label
			} else if string(raw) != "null" {
				values[name] = raw
			}
		}
		id := rowID(key, times...)
		if all[id] != nil {
			t.Fatalf("Flink gave two rows for %s", id)
		}
		all[id] = values
	}
	return all
}

// sameValue is exact for text, booleans and Flink's whole numbers, and to nine digits for the rest.
func sameValue(ours, flinks json.RawMessage) bool {
	var gotText, wantText string
	if json.Unmarshal(flinks, &wantText) == nil {
		return json.Unmarshal(ours, &gotText) == nil && gotText == wantText
	}
	var got, want float64
	if !bytes.ContainsAny(flinks, ".E") {
		return bytes.Equal(ours, flinks)
	}
	return json.Unmarshal(ours, &got) == nil && json.Unmarshal(flinks, &want) == nil && math.Abs(got-want) <= 1e-9*max(math.Abs(want), 1)
}

// compare allows for the order of additions, and in an export for what its comments say: counts of nothing.
func compare(t *testing.T, ours, theirs rows, exported bool) {
	if len(theirs) == 0 || len(ours) != len(theirs) {
		t.Errorf("weir gave %d rows, and Flink %d", len(ours), len(theirs))
	}
	differing := 0
	for _, id := range slices.Sorted(maps.Keys(theirs)) {
		maps.DeleteFunc(theirs[id], func(name string, v json.RawMessage) bool {
			return exported && string(v) == "0" && strings.HasSuffix(name, "_count")
		})
		same := len(ours[id]) == len(theirs[id])
		for name, want := range theirs[id] {
			got, ok := ours[id][name]
			same = same && ok && sameValue(got, want)
		}
		if !same {
			if differing++; differing <= 3 {
				t.Errorf("%s\nweir:  %s\nFlink: %s", id, ours[id], theirs[id])
			}
		}
	}
	if differing > 0 {
		t.Errorf("%d of %d rows differ", differing, len(theirs))
	}
}
