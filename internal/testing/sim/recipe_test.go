package sim

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"weir/configs"
	"weir/internal/testing/site"
)

// The recipe has a lookup, a label that changes, and carry.
func TestALinesOEESurvivesKills(t *testing.T) {
	dir, crashes := t.TempDir(), 0
	pipelines, _, err := site.Recipe("../../../docs/recipes/oee.md", dir)
	if err != nil {
		t.Fatal(err)
	}
	// The simulated broker matches a filter by its start, so the device goes last in each topic.
	levels := regexp.MustCompile(`plant/([^/]+)/(\w+)`)
	deviceLast := func(text string) string { return levels.ReplaceAllString(text, "$2/$1") }
	for seed := *first; seed < *first+max(*seeds/1000, 2); seed++ {
		text := "upstreams: [{name: db, type: stdout}]\n" + deviceLast(pipelines) + "    tags: [{name: area, value: packing}]\n"
		config, err := configs.Parse(filepath.Join(dir, "weir.yaml"), []byte(text), configs.ForRun)
		if err != nil {
			t.Fatal(err)
		}
		config.Checkpoint.Interval = configs.Duration(10 * time.Second)
		if seed%2 == 0 {
			config.MemoryLimit = 2 << 10 // devices keep leaving memory
		}
		line, w := site.Line(seed), newWorld(seed, []*configs.Config{config}, sabotage{})
		var feed []message
		for _, m := range line.Messages {
			feed = append(feed, message{topic: deviceLast(m.Topic), payload: m.Payload})
		}
		if err := w.live(feed, true); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		totals := map[site.Total]float64{}
		for p, fields := range w.database.points {
			row := fmt.Sprint(p.context.hall, "/", p.device, "/", p.context.shift, "/", p.context.order, "/", time.Duration(p.time-site.Midnight.UnixNano()))
			for name, value := range fields {
				totals[site.Total{Device: row, Field: strings.TrimSuffix(name, "_increase")}] += value
			}
		}
		if err := line.Check(totals); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
		crashes += w.crashes
	}
	t.Logf("%d kills and power cuts", crashes)
	if crashes == 0 {
		t.Error("nothing was killed")
	}
}
