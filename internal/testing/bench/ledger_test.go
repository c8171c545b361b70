package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/influxdata/line-protocol/v2/lineprotocol"
)

// rightLines aggregates the traffic the plain way.
func rightLines(tr *traffic) (lines []string) {
	byWindow := map[[2]int64][]reading{}
	for i := range tr.readings() {
		r := tr.reading(i)
		key := [2]int64{int64(r.device), r.time / 10_000}
		byWindow[key] = append(byWindow[key], r)
	}
	for key, readings := range byWindow {
		var fields []string
		for f, name := range fieldNames {
			sum := 0
			for _, r := range readings {
				sum += r.values[f]
			}
			fields = append(fields, fmt.Sprintf("%s_mean=%v,%[1]s_count=%[3]di", name, float64(sum)/100/float64(len(readings)), len(readings)))
		}
		lines = append(lines, fmt.Sprintf("env,device=d%d %s %d", key[0], strings.Join(fields, ","), key[1]*1e10))
	}
	slices.Sort(lines)
	return lines
}

func TestOnlyExactResultsPass(t *testing.T) {
	tr := referenceTraffic(25 * time.Second)
	tr.devices, tr.rate, tr.start = 3, 30, 1767225600000
	right := rightLines(&tr)
	first, rest := right[0], right[1:]
	for _, tc := range []struct {
		name  string
		lines []string
		exact bool
	}{
		{"the right results", right, true},
		{"a point sent twice", append([]string{first}, right...), true},
		{"a window missing", rest, false},
		{"a window counted twice", append([]string{first[:len(first)-1] + "1"}, right...), false},
		{"a wrong mean", append([]string{strings.Replace(first, "pressure_mean=", "pressure_mean=1", 1)}, rest...), false},
		{"a wrong count", append([]string{strings.Replace(first, "humidity_count=", "humidity_count=1", 1)}, rest...), false},
		{"a device that never spoke", append([]string{strings.Replace(first, "=d0", "=d7", 1)}, right...), false},
	} {
		l := newLedger(&tr)
		if err := l.read(strings.NewReader(strings.Join(tc.lines, "\n")), lineprotocol.Nanosecond, time.Time{}); err != nil {
			t.Fatal(err)
		}
		if err := l.checkExact(); (err == nil) != tc.exact {
			t.Errorf("%s: %v", tc.name, err)
		}
	}
}

func TestRatioIsAgainstTheBestPeer(t *testing.T) {
	var r report
	r.begin("test")
	for _, value := range []float64{9, 10, 30} {
		r.add(weirName, cpuFigure, value)
	}
	r.add("slow", cpuFigure, 80)
	r.add("quick", cpuFigure, 50)
	r.add(bareName, cpuFigure, 1)
	var out strings.Builder
	r.print(&out)
	if got := strings.Join(strings.Fields(out.String()), " "); !strings.HasSuffix(got, "| 10 (9-30) | 80 | 50 | 1 | 0.2 |") {
		t.Error(got)
	}
}
