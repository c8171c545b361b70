package e2e

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"strconv"
	"testing"

	"weir/internal/testing/rig"
)

type umtsEvent struct {
	device string
	ms     int64
	value  float64
}

type windowKey struct {
	device string
	start  int64 // ms
}

type totals struct{ count, sum, least, most float64 }

func (t totals) plus(u totals) totals {
	if t.count == 0 {
		return u
	}
	return totals{t.count + u.count, t.sum + u.sum, min(t.least, u.least), max(t.most, u.most)}
}

func readUMTS(t *testing.T) []umtsEvent {
	file, err := os.Open(rig.Shared(t, "data", "ooo-umts.csv"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var events []umtsEvent
	for _, row := range rows[1:] {
		ms, _ := strconv.ParseInt(row[3], 10, 64)
		value, _ := strconv.ParseFloat(row[5], 64)
		events = append(events, umtsEvent{row[1], ms, value})
	}
	return events
}

// oneSecondWindows leaves out an event if its clock has reached its window's end. With no clock, none is left out.
func oneSecondWindows(events []umtsEvent, clockOf func(umtsEvent) string) map[windowKey]totals {
	windows, newest := map[windowKey]totals{}, map[string]int64{}
	for _, e := range events {
		key := windowKey{e.device, e.ms / 1000 * 1000}
		if clockOf != nil {
			clock := clockOf(e)
			if newest[clock] = max(newest[clock], e.ms); newest[clock] >= key.start+1000 {
				continue
			}
		}
		windows[key] = windows[key].plus(totals{1, e.value, e.value, e.value})
	}
	return windows
}

func TestRealOutOfOrderEvents(t *testing.T) {
	events := readUMTS(t)
	s := newSite(t)
	const common = `topic: "umts/{device}", time: {field: ts}, window: {type: tumbling, size: 1s}, aggregates: [mean, min, max, sum, count], `
	s.configure(
		common+"name: lossless, watermark: {idle_timeout: 1s}",
		common+"name: hasty, watermark: {out_of_orderness: 0s, idle_timeout: 1s}",
		common+"name: each, watermark: {out_of_orderness: 0s, idle_timeout: 1s}, allowed_lateness: 0s",
		common+"name: shared, watermark: {out_of_orderness: 0s, idle_timeout: 1s, scope: pipeline}, allowed_lateness: 0s")
	s.agent.Start()
	for _, e := range events {
		s.devices.Publish("umts/"+e.device, fmt.Sprintf(`{"ts":%d,"rtt":%v}`, e.ms, e.value))
	}
	s.devices.Flush()

	for _, tc := range []struct {
		name    string
		tooLate float64
		clockOf func(umtsEvent) string
	}{
		{"lossless", 0, nil},
		{"hasty", 0, nil},
		{"each", 9, func(e umtsEvent) string { return e.device }},
		{"shared", 1259, func(umtsEvent) string { return "" }},
	} {
		s.await(fmt.Sprintf("SELECT sum(rtt_count) AS n FROM %q", tc.name), 19200-tc.tooLate)
		if tc.tooLate > 0 {
			s.await(fmt.Sprintf("SELECT count(rtt) AS n FROM %s_late", tc.name), tc.tooLate)
		}
		got := map[windowKey]totals{}
		for _, row := range s.influx.Query(fmt.Sprintf("SELECT * FROM %q", tc.name)) {
			point := totals{row.Float("rtt_count"), row.Float("rtt_sum"), row.Float("rtt_min"), row.Float("rtt_max")}
			if math.Abs(row.Float("rtt_mean")-point.sum/point.count) > 1e-9 || row["host"] == "" {
				t.Errorf("%s: wrong mean or no host in %v", tc.name, row)
			}
			key := windowKey{row["device"], row.Int("time") / 1e9 * 1000}
			got[key] = got[key].plus(point)
		}
		want := oneSecondWindows(events, tc.clockOf)
		if len(got) != len(want) {
			t.Errorf("%s: %d windows, want %d", tc.name, len(got), len(want))
		}
		for key := range want {
			if got[key] != want[key] {
				t.Fatalf("%s: window %v is %v, want %v", tc.name, key, got[key], want[key])
			}
		}
	}
}
