package pipeline_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/stream"
)

// database keeps points as InfluxDB does: fields merge, and the last write wins. Withdrawn points are left out.
func database(emitted []stream.Result) map[string]map[string]float64 {
	points, withdrawn := map[string]map[string]float64{}, map[string]bool{}
	for _, r := range emitted {
		id := fmt.Sprint(r.Measurement, r.Key, time.Duration(int64(r.Point)-epoch))
		if points[id] == nil {
			points[id] = map[string]float64{}
		}
		for _, f := range r.Fields {
			points[id][f.Name] = figureOf(f.Value)
			if strings.Contains(f.Name, "_time_in_") && f.Value.Float() == 0 { // a write cannot remove a state
				delete(points[id], f.Name)
			}
		}
		if point := points[id]; point["v_count"] == 1 { // one reading has no spread, so that of a held value stays
			maps.DeleteFunc(point, func(name string, v float64) bool { return v == 0 && (name == "v_stddev" || name == "v_variance") })
		}
		if r.Superseded || r.Reinstated {
			withdrawn[id] = r.Superseded
		}
	}
	maps.DeleteFunc(points, func(id string, _ map[string]float64) bool { return withdrawn[id] })
	return points
}

// figureOf stands for a value: text for its length, which tells the states apart, and a large integer for its last digits.
func figureOf(v stream.Value) float64 {
	switch v.Kind() {
	case stream.KindText:
		return float64(len(v.String()))
	case stream.KindInteger:
		return float64(v.Integer() % 100_000)
	}
	return v.Float()
}

func differences(got, want map[string]map[string]float64) (lines []string) {
	near := func(a, b float64) bool { return math.Abs(a-b) <= 1e-6*max(1, math.Abs(b)) }
	ids := slices.Concat(slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(want)))
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		if !maps.EqualFunc(got[id], want[id], near) {
			lines = append(lines, fmt.Sprintf("%s is %v, not %v", id, got[id], want[id]))
		}
	}
	return lines
}

type sent struct {
	device      string
	at, arrival time.Duration
	fields      []stream.Field
}

// randomSite returns the readings of three devices over some hours, in order of time. Some are
// late by seconds or by minutes, and each device is cut off for a while and then sends its backlog.
func randomSite(random *rand.Rand) (all []sent) {
	for _, device := range []string{"n/a", "n/b", "s/c"} {
		cutFrom, at, meter := time.Duration(random.IntN(100))*time.Minute, time.Duration(0), 5000.0
		cutUntil, newestFirst := cutFrom+time.Duration(random.IntN(150))*time.Minute, random.IntN(2) == 0
		for range 120 {
			at += time.Duration(1+random.Int64N(pick[int64](random, 20e3, 90e3, 400e3))) * time.Millisecond
			meter += float64(1 + random.IntN(9))
			s := sent{device, at, at + pick(random, 0, 0, 0, 0, 3*time.Second, 3*time.Minute, 40*time.Minute), []stream.Field{{Name: "m", Value: stream.Float(meter)}}}
			if random.IntN(4) > 0 {
				s.fields = append(s.fields, stream.Field{Name: "v", Value: stream.Float(float64(random.IntN(4000)) / 64)}, stream.Field{Name: "w", Value: stream.Float(2)})
			}
			if random.IntN(3) > 0 {
				s.fields = append(s.fields, stream.Field{Name: "state", Value: stream.Text(pick(random, "RUN", "RUN", "STOP", "FAULT"))},
					stream.Field{Name: "on", Value: stream.Boolean(random.IntN(2) == 0)}, stream.Field{Name: "n", Value: stream.Integer(1<<53 + int64(meter))})
			}
			if cutFrom < at && at < cutUntil {
				s.arrival = cutUntil + at/1e6
				if newestFirst {
					s.arrival = cutUntil + time.Minute - at/1e6
				}
			}
			all = append(all, s)
		}
	}
	slices.SortFunc(all, func(a, b sent) int { return cmp.Compare(a.at, b.at) })
	return all
}

func randomJob(random *rand.Rand) []string {
	window := pick(random, "tumbling, size: 5m", "tumbling, size: 5m", "tumbling, size: 1d, zone: Asia/Tokyo, offset: 11h", "sliding, size: 15m, slide: 1m",
		"sliding, size: 10m, slide: 3m", "sliding, size: 2m, slide: 5m", "cumulate, size: 20m, slide: 5m", "session, gap: 2m", "none",
		`shifts, zone: Asia/Kolkata, shifts: [{name: a, start: "06:00", end: "06:45"}, {name: b, start: "07:10", end: "05:40"}]`)
	job := fmt.Sprintf("window: {type: %s}, watermark: {scope: %s}%s", window, pick(random, "device", "device", "pipeline"), pick(random, "", "", ", key: [site]", ", key: []"))
	if window == "none" {
		return []string{job + ", types: keep"}
	}
	aligned := !strings.HasPrefix(window, "session")
	ofLevel, ofMeter := "count, sum, mean, min, max, first, last, stddev, variance, rms, weighted_mean, median, p90, distinct", "count, increase, rate, difference"
	ofState := "count, first, last, distinct, transitions"
	if aligned {
		ofLevel, ofState = ofLevel+", time_mean, integral", ofState+", time_in"
		job += pick(random, "", "", ", hold: 7m")
	}
	job += ", weight: w, fields: [{name: v, aggregates: [" + ofLevel + "]}, {name: m, aggregates: [" + ofMeter + "]}, " +
		"{name: state, type: text, aggregates: [" + ofState + "]}, {name: on, type: boolean, aggregates: [" + ofState + "]}, " +
		"{name: n, type: integer, aggregates: [sum, min, max, last, increase, difference]}]"
	if !strings.HasPrefix(window, "cumulate") {
		job += pick(random, "", "", ", output: {timestamp: end}")
	}
	switch choice := random.IntN(6); {
	case choice == 0:
		job += `, having: "v_mean > 30"`
	case choice == 1 && aligned:
		job += ", top: {n: 1, by: v_sum}"
	case choice == 2:
		job += ", trigger: {count: 2}"
	case choice == 3:
		job += `, compute: [{name: load, expr: "v_sum / window_seconds"}]`
	case window == "tumbling, size: 5m":
		return []string{job, "from: p, aggregates: [count, sum, p50], fields: [v, m, {name: state, aggregates: [time_in, transitions]}, {name: n, aggregates: [sum, increase]}], " +
			pick(random, "", "key: [], ") + pick(random, "", `having: "v_sum > 200", `) +
			pick(random, "window: {type: tumbling, size: 15m}", "window: {type: sliding, size: 20m, slide: 10m}")}
	}
	return []string{job}
}

func playSite(t *testing.T, pipelines []string, storage storage, readings []sent, arrival func(sent) time.Duration) *bench {
	b := newBench(t, settingsOf(t, pipelines...), storage)
	for _, s := range slices.SortedStableFunc(slices.Values(readings), func(a, b sent) int { return cmp.Compare(arrival(a), arrival(b)) }) {
		b.wait(arrival(s) - b.now)
		b.add(reading(&b.settings.Pipelines[0], s.device, epoch+int64(s.at), s.fields...))
	}
	b.wait(48 * time.Hour)
	return b
}

func TestTheDatabaseEndsAsIfTheReadingsHadComeSorted(t *testing.T) {
	for seed := range seeds(90) {
		random := rand.New(rand.NewPCG(seed, 5))
		pipelines, readings := randomJob(random), randomSite(random)
		sorted := playSite(t, pipelines, inMemory, readings, func(s sent) time.Duration { return s.at })
		storage := pick(random, inMemory, inMemory, restarting, evicting)
		b := playSite(t, pipelines, storage, readings, func(s sent) time.Duration { return s.arrival })
		want := database(sorted.results)
		if wrong := differences(database(b.results), want); len(wrong) > 0 || len(want) == 0 && !strings.Contains(pipelines[0], "having") {
			t.Errorf("seed %d, %v, %v: %d of %d points differ: %s", seed, storage, pipelines, len(wrong), len(want), wrong[:min(len(wrong), 2)])
		}
		if first := pipelines[0]; !strings.Contains(first, "having") && !strings.Contains(first, "top") && !strings.Contains(first, "none") && !strings.Contains(first, "shifts") {
			checkHistory(t, b, seed)
		}
	}
}

// checkHistory holds what the status page plots against what was sent, asking for a few windows at a time.
func checkHistory(t *testing.T, b *bench, seed uint64) {
	device := string(reading(&b.settings.Pipelines[0], "n/a", 0).Device)
	detail, _ := b.graph.Device(0, device)
	var shown []stream.Result
	for from, before := -stream.Limit, -1; len(shown) > before; {
		before = len(shown)
		b.graph.History(0, device, from, stream.Limit, func(r *stream.Result) bool {
			shown = append(shown, stream.Result{Measurement: "p", Key: slices.Clone(r.Key), Point: r.Point, Fields: slices.Clone(r.Fields)})
			from = r.Point + 1
			return len(shown) < before+50
		})
	}
	own := slices.DeleteFunc(slices.Clone(b.results), func(r stream.Result) bool { return r.Pipeline != "p" || !slices.Equal(r.Key, detail.Key) })
	if wrong := differences(database(shown), database(own)); len(wrong) > 0 {
		t.Errorf("seed %d: in history, %d of %d points differ: %s", seed, len(wrong), len(shown), wrong[0])
	}
}
