package pipeline_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"weir/stream"
)

const rota = `window: {type: shifts, zone: Europe/Berlin, closed: ["2026-10-27"], shifts: [
	{name: early, start: "06:00", end: "14:00", days: [mon, tue, wed, thu, fri]}, {name: night, start: "22:00", end: "06:00"}]}`

// A machine that runs all the time, and makes a part every ten minutes, through the nights on which the clocks change.
func TestShiftsAddUpToTheTimeThatPassed(t *testing.T) {
	zone, err := time.LoadLocation("Europe/Berlin")
	must(t, err)
	for from, want := range map[string]string{
		"2026-03-28 06:00": "Sat 06:00 off 16h, Sat 22:00 night 7h, Sun 06:00 off 16h, Sun 22:00 night 8h, Mon 06:00 early 8h, Mon 14:00 off 8h",
		"2026-10-24 22:00": "Sat 22:00 night 9h, Sun 06:00 off 16h, Sun 22:00 night 8h, Mon 06:00 early 8h, Mon 14:00 off 8h, " +
			"Mon 22:00 night 8h, Tue 06:00 off 18h, Wed 00:00 off 6h, Wed 06:00 early 8h",
	} {
		start, err := time.ParseInLocation("2006-01-02 15:04", from, zone)
		must(t, err)
		b := newBench(t, settingsOf(t, strings.ReplaceAll(rota, "\n\t", "")+`, aggregates: [count, integral], compute: [{name: hours, expr: "window_seconds / 3600"}, `+
			`{name: running, expr: "v_integral / window_seconds"}, {name: per_hour, expr: "count / hours"}]`), restarting)
		for at := start; len(b.results) < strings.Count(want, ",")+1; at = at.Add(10 * time.Minute) {
			b.add(reading(&b.settings.Pipelines[0], "a", at.UnixNano(), stream.Field{Name: "v", Value: stream.Float(1)}))
		}
		var got []string
		for _, r := range b.results {
			fields := stream.Reading{Fields: r.Fields}
			got = append(got, fmt.Sprintf("%s %s %vh", r.Start.UTC().In(zone).Format("Mon 15:04"), r.Key[len(r.Key)-1].Value, fields.Value("hours")))
			if math.Abs(fields.Value("running").Float()-1) > 1e-9 || fields.Value("per_hour").Float() != 6 {
				t.Errorf("%s has %v", got[len(got)-1], r.Fields)
			}
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("from %s:\n got %s\nwant %s", from, strings.Join(got, ", "), want)
		}
	}
}

func TestComputedFields(t *testing.T) {
	const share = `compute: [{name: share, expr: "v_sum / w_sum"}], `
	playAll(t, []scripted{
		{"one is corrected with its window, and left out where it has no value", sums + "fields: [v, {name: w, hidden: true}], " + share + tenSeconds, `
			a 1s v=1 w=4
			a 11s v=1 > a final 0s 1 0.25
			a 1m v=1 > a final 10s 1
			a 2s v=3 w=4
			wait 1s > a late 0s 4 0.5`},
		{"having and top can name one", sums + share + "having: share < 1, top: {n: 1, by: share}, " + tenSeconds, `
			a 1s v=9 w=1
			b 1s v=1 w=2
			c 1s v=2 w=8
			finish > b final 0s 1 2 0.5 1`},
		{"shifts can be merged from minutes", sums + "window: {type: tumbling, size: 1m}\nfrom: p, aggregates: [sum], " + share +
			`window: {type: shifts, zone: UTC, shifts: [{name: first, start: "00:00", end: "00:30"}]}`, `
			a 1s v=1 w=1
			a 29m v=1 w=3 > a final 0s 1 1
			finish > a final 29m0s 1 3, pp first final 0s 2 4 0.5`},
	})
}
