package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/internal/testing/rig"
)

// manualsQueries returns those under "Querying" in the manual, with Grafana's variable filled in.
func manualsQueries(t *testing.T, from, to time.Time) []string {
	page, err := os.ReadFile(filepath.Join(rig.Root(t), "docs", "windows.md"))
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "## Querying")
	filter := fmt.Sprintf("time >= %dms AND time < %dms", from.UnixMilli(), to.UnixMilli())
	return regexp.MustCompile(`(?m)^SELECT .*$`).FindAllString(strings.ReplaceAll(section, "$timeFilter", filter), -1)
}

// A room is at 20 and its meter rises by 1 each 20 s, through local midnight. For one minute the room
// is at 20, 20 and 80, and the 80 comes hours late. For another it is at 50, but for a late reading of 20.
func TestPanelsShowTheTruthAfterStragglersAndAKill(t *testing.T) {
	t.Parallel()
	const source, midnight = `topic: "s/{device}", time: {field: ts}, window: {type: tumbling, size: 1m}, `, -3600
	s := newSite(t)
	s.configure("name: env, "+source+"fields: [{name: t, aggregates: [mean, count]}, {name: kwh, aggregates: [increase]}]",
		"name: warm, "+source+`fields: [t], aggregates: [mean, count], having: "t_mean > 25 && t_min > 30 || t_max > 70"`)
	s.agent.Start()
	s.agent.AwaitSubscription()
	send := func(second int, t float64) {
		s.publish("s/room", midnight+second, fmt.Sprintf(`"t":%v,"kwh":%d`, t, 5000+second/20))
	}
	for second := -180; second <= 240; second += 20 {
		switch {
		case second == -80 || second == 20:
		case second/60 == 0 && second >= 0:
			send(second, 50)
		default:
			send(second, 20)
		}
	}
	s.await("SELECT sum(t_count) AS n FROM env", 16)
	s.agent.Kill()
	s.agent.Start()
	send(-80, 80)
	send(20, 20)
	send(260, 20)
	s.await("SELECT sum(t_count) AS n FROM env", 21)

	start := time.UnixMilli(epochMillis).Add(midnight * time.Second)
	queries := manualsQueries(t, start.Add(-3*time.Minute), start.Add(4*time.Minute))
	for i, want := range []struct {
		column string
		values []float64
	}{
		{"mean", []float64{20, 40, 20, 40, 20, 20, 20}},
		{"last", []float64{20}},
		{"sum", []float64{8, 12}},
		{"t_mean", []float64{40}},
	} {
		var got []float64
		rig.Eventually(t, queries[i], func() bool {
			got = nil
			for _, row := range s.influx.Query(queries[i]) {
				got = append(got, row.Float(want.column))
			}
			return slices.Equal(got, want.values)
		})
	}
}

// standing replays one of the recordings in testdata, and returns the windows whose last result is not a withdrawal.
func standing(t *testing.T, name string) map[string]map[string]float64 {
	dir := filepath.Join("testdata", "faults", name)
	out, _ := weir(t, 0, "", "replay", "-c", filepath.Join(dir, "weir.yaml"), "-o", "json", filepath.Join(dir, "in.txt"))
	windows := map[string]map[string]float64{}
	for line := range strings.Lines(out) {
		var r struct {
			Start      string
			Superseded bool
			Fields     map[string]float64
		}
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatal(err)
		}
		windows[r.Start] = r.Fields
		if r.Superseded {
			delete(windows, r.Start)
		}
	}
	return windows
}

func TestHavingJudgesWholeWindows(t *testing.T) {
	t.Parallel()
	if got := standing(t, "having-judges-a-straggler"); len(got) > 0 {
		t.Errorf("one reading of 9 among those of 4 gave %v", got)
	}
	// Twenty minutes at 9 hold six whole windows of a quarter of an hour.
	got := standing(t, "having-misses-a-backlog")
	for start, fields := range got {
		if fields["t_min"] != 9 || fields["t_count"] != 15 {
			t.Errorf("%s has %v", start, fields)
		}
	}
	if len(got) != 6 {
		t.Errorf("%d windows, not 6: %v", len(got), got)
	}
}
