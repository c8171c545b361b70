package main

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/internal/testing/rig"
	"weir/internal/testing/rig/browser"
)

// demoCommand returns a check that the demo has removed its temporary state.
func demoCommand(t *testing.T, args ...string) (cmd *exec.Cmd, leftNothing func()) {
	t.Parallel()
	dir := t.TempDir()
	cmd = exec.Command(rig.Build(t, "cmd/weir-demo"), args...)
	cmd.Env = []string{"TMPDIR=" + dir} // and no PATH: it needs nothing installed
	return cmd, func() {
		t.Helper()
		if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
			t.Errorf("it left %v behind (%v)", left, err)
		}
	}
}

// windowCounts adds up each device's windows as a database would, oldest first.
func windowCounts(t *testing.T, jsonLines string) map[string][]int {
	type point struct {
		start time.Time
		n     int
	}
	points := map[string]map[point]int{}
	for line := range strings.Lines(jsonLines) {
		var r struct {
			Key    struct{ Device string }
			Alarm  string
			Start  time.Time
			N      int
			Fields struct {
				Count int `json:"temperature_count"`
			}
		}
		if !strings.HasSuffix(line, "\n") {
			break // still being written
		}
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		if r.Alarm != "" {
			continue
		}
		if points[r.Key.Device] == nil {
			points[r.Key.Device] = map[point]int{}
		}
		points[r.Key.Device][point{r.Start, r.N}] = r.Fields.Count
	}
	counts := map[string][]int{}
	for device, latest := range points {
		windows := map[int64]int{}
		for p, count := range latest {
			windows[p.start.Unix()] += count
		}
		for start := slices.Min(slices.Collect(maps.Keys(windows))); windows[start] > 0; start += 2 {
			counts[device] = append(counts[device], windows[start])
		}
	}
	return counts
}

func TestEveryReadingCountsAndThePageShowsIt(t *testing.T) {
	cmd, leftNothing := demoCommand(t, "-output", "json")
	results, err := os.Create(filepath.Join(t.TempDir(), "results"))
	if err != nil {
		t.Fatal(err)
	}
	defer results.Close()
	cmd.Stdout = results
	demo := rig.Run(t, cmd)

	whole := map[string]int{"office": 6, "barn": 6, "field": 6, "boiler": 6, "truck": 6, "shed": 3}
	rig.Eventually(t, "ten readings in every window, through the truck's outage", func() bool {
		text, _ := os.ReadFile(results.Name())
		counts := windowCounts(t, string(text))
		for device, windows := range whole {
			if len(counts[device]) < windows || !slices.Equal(counts[device][:windows], slices.Repeat([]int{10}, windows)) {
				return false
			}
		}
		return true
	})

	episode := regexp.MustCompile(`(?s)"alarm":"hot"[^\n]*"raised".*"alarm":"hot"[^\n]*"cleared"`)
	rig.Eventually(t, "the boiler's alarm to be raised and cleared", func() bool {
		text, _ := os.ReadFile(results.Name())
		return episode.Match(text)
	})

	page := browser.Open(t, regexp.MustCompile(`http://\S+`).FindString(demo.Log()), 1280)
	page.Await(`document.title === "weir: healthy"`)
	page.AwaitText("#notes", `"boiler" is a steady`)
	page.AwaitText("#alarms", "env shed: silent raised")
	page.AwaitText("#found", "6 of 6 devices")
	page.AwaitText("#refusals", "sensors/field/env")
	page.AwaitText("#disk table", "ago")
	page.Await(`document.querySelectorAll("#plot circle").length >= 3`)

	demo.Signal(os.Interrupt)
	if code := demo.Wait(); code != 0 {
		t.Errorf("exit status %d:\n%s", code, demo.Log())
	}
	leftNothing()
}

func TestItEndsByItself(t *testing.T) {
	cmd, leftNothing := demoCommand(t, "-duration", "1s")
	if demo := rig.Run(t, cmd); demo.Wait() != 0 {
		t.Errorf("it failed:\n%s", demo.Log())
	}
	leftNothing()
}

func TestItEndsWhenItsReaderDoes(t *testing.T) {
	cmd, leftNothing := demoCommand(t)
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	reader.Close()
	cmd.Stdout = writer
	rig.Run(t, cmd).Wait()
	leftNothing()
}
