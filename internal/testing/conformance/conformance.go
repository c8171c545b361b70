// Package conformance compares weir's results with those that Apache Flink gave for the reference cases.
package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"weir/configs"
	"weir/internal/testing/rig"
)

// Case is one folder of testdata, whose README says how Flink's results were made.
type Case struct{ Name, Config, Input, expected string }

// Cases lists the cases, each with the paths of its files.
func Cases(t rig.T) []Case {
	t.Helper()
	folder := filepath.Join(rig.Root(t), "internal", "testing", "conformance", "testdata")
	files, _ := filepath.Glob(filepath.Join(folder, "*", "weir.yaml"))
	if len(files) == 0 {
		t.Fatalf("there is no conformance case in %s", folder)
	}
	var cases []Case
	for _, file := range files {
		dir := filepath.Dir(file)
		cases = append(cases, Case{filepath.Base(dir), file, filepath.Join(dir, "input.txt"), filepath.Join(dir, "expected.jsonl")})
	}
	return cases
}

// firing is a line of expected.jsonl. Start and End are 0 for a window with no bounds.
type firing struct {
	Device               string
	Start, End           int64
	Count, Sum, Min, Max float64
	TooLate              int64 `json:"too_late"`
	V                    float64
}

type result struct {
	Key              struct{ Device string }
	Start, End, Time time.Time
	Pane             string
	Superseded       bool
	Fields           map[string]float64
}

func decodeLines[T firing | result](text []byte) ([]T, error) {
	var all []T
	for lines := json.NewDecoder(bytes.NewReader(text)); lines.More(); {
		var line T
		if err := lines.Decode(&line); err != nil {
			return nil, err
		}
		all = append(all, line)
	}
	return all, nil
}

func firings(output []byte) ([]firing, error) {
	results, err := decodeLines[result](output)
	var all []firing
	for _, r := range results {
		f := firing{Device: r.Key.Device, Count: r.Fields["v_count"], Sum: r.Fields["v_sum"], Min: r.Fields["v_min"], Max: r.Fields["v_max"]}
		switch {
		case r.Pane == "idle" || r.Superseded: // Flink has neither
			continue
		case r.Pane == "too_late":
			f.TooLate, f.V = r.Time.UnixMilli(), r.Fields["v"]
		case !r.End.IsZero():
			f.Start, f.End = r.Start.UnixMilli(), r.End.UnixMilli()
		}
		all = append(all, f)
	}
	return all, err
}

// sequence names a run of firings whose order matters.
type sequence struct {
	device string
	start  int64
}

func sequences(p *configs.Pipeline, all []firing) map[sequence][]firing {
	sliding, ticking := p.Window.Type == configs.Sliding, p.Trigger != nil && p.Trigger.Every > 0
	runs, previous := map[sequence][]firing{}, map[sequence]firing{}
	for _, f := range all {
		window := sequence{f.Device, f.Start}
		repeated := ticking && f.TooLate == 0 && previous[window] == f
		if repeated || f.TooLate != 0 && sliding && p.Window.Slide.Duration > p.Window.Size.Duration {
			continue
		}
		previous[window] = f
		if !sliding || !ticking {
			window.start = 0
		}
		runs[window] = append(runs[window], f)
	}
	return runs
}

// Compare checks output, which is results as JSON lines, and allows only the differences that the cases' README does.
func (c Case) Compare(output []byte) error {
	cfg, err := configs.Load(c.Config, configs.ForReplay)
	if err != nil {
		return err
	}
	text, err := os.ReadFile(c.expected)
	if err != nil {
		return err
	}
	expected, err := decodeLines[firing](text)
	if err != nil {
		return err
	}
	emitted, err := firings(output)
	if err != nil {
		return err
	}
	got, want := sequences(&cfg.Pipelines[0], emitted), sequences(&cfg.Pipelines[0], expected)
	for _, runs := range []map[sequence][]firing{want, got} {
		for s := range runs {
			if !slices.Equal(got[s], want[s]) {
				return fmt.Errorf("%s, device %s:\n got %v\nwant %v", c.Name, s.device, got[s], want[s])
			}
		}
	}
	return nil
}
