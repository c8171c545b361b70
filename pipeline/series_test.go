package pipeline_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"weir/stream"
)

// totals adds up, for each window, a field over the last result at each of its points.
func totals(emitted []stream.Result, pipeline, field string) map[int64]float64 {
	points, sums := map[string]stream.Result{}, map[int64]float64{}
	for _, r := range emitted {
		if r.Pipeline == pipeline {
			points[fmt.Sprint(r.Key, r.Point)] = r
		}
	}
	for _, r := range points {
		for _, f := range r.Fields {
			if f.Name == field {
				sums[int64(r.Start)] += f.Value.Float()
			}
		}
	}
	return sums
}

type sample struct {
	Time  int64
	Value float64
}

// inOrder works out a window's integral and increase from a device's sorted samples.
func inOrder(samples []sample, start, end, hold int64) (integral, increase float64) {
	holdsOne := slices.ContainsFunc(samples, func(s sample) bool { return start <= s.Time && s.Time < end })
	for i, s := range samples {
		until := end
		if i+1 < len(samples) {
			until = min(until, samples[i+1].Time)
		}
		if hold > 0 {
			until = min(until, s.Time+hold)
		}
		if from := max(start, s.Time); from < until && (hold > 0 || holdsOne) {
			integral += s.Value * float64(until-from) / 1e9
		}
		if i > 0 && start <= s.Time && s.Time < end {
			if increase += s.Value; s.Value >= samples[i-1].Value {
				increase -= samples[i-1].Value
			}
		}
	}
	return integral, increase
}

func TestIntegralAndIncreaseHoldUnderDisorder(t *testing.T) {
	for seed := range seeds(60) {
		random := rand.New(rand.NewPCG(seed, 3))
		hold, slide, backlog := pick(random, 0, 4, 25), pick[int64](random, 10, 10, 5, 2), random.IntN(2) == 0
		text := fmt.Sprintf("window: {type: sliding, size: 10s, slide: %ds}, aggregates: [integral, increase, count], fields: [{name: v, counter: {resets: always}}]", slide)
		if hold > 0 {
			text += fmt.Sprintf(", hold: %ds", hold)
		} else if slide != 10 {
			text += ", watermark: {out_of_orderness: 30m}" // without hold, a supplement to overlapping windows is only roughly weighted
		}
		pipelines := []string{text + pick(random, "", ", key: []")}
		if slide == 10 {
			pipelines[0] += pick(random, "", ", trigger: {count: 3, purge: true}")
			pipelines = append(pipelines, "from: p, window: {type: tumbling, size: 1m}, aggregates: [integral, increase]")
		}
		type arrival struct {
			device string
			sample
			at int64
		}
		var arrivals []arrival
		samples := map[string][]sample{}
		for _, device := range []string{"a", "b"} {
			s := sample{Time: epoch}
			for i := range 200 {
				s.Time += 1e8 * pick[int64](random, 1, 10, 10, 20, 25, 50, pick[int64](random, 10, 400))
				if s.Value += float64(random.IntN(9)); random.IntN(30) == 0 {
					s.Value = float64(random.IntN(3))
				}
				at := s.Time + random.Int64N(pick[int64](random, 1, 4e9, 25e9))
				if backlog && i >= 40 && i < 110 {
					at = s.Time + 1000e9
				}
				samples[device], arrivals = append(samples[device], s), append(arrivals, arrival{device, s, at})
			}
		}
		slices.SortStableFunc(arrivals, func(a, b arrival) int { return cmp.Compare(a.at, b.at) })
		play := func(storage storage) *bench {
			b := newBench(t, settingsOf(t, pipelines...), storage)
			for _, a := range arrivals {
				b.wait(time.Duration(a.at-epoch) - b.now)
				b.add(reading(&b.settings.Pipelines[0], a.device, a.Time, stream.Field{Name: "v", Value: stream.Float(a.Value)}))
			}
			b.wait(time.Hour)
			return b
		}
		b := play(inMemory)
		if seed%10 == 0 && !reflect.DeepEqual(b.results, play(restarting).results) {
			t.Errorf("seed %d, %v: restarts changed the results", seed, pipelines)
		}
		for i, field := range []string{"v_integral", "v_increase"} {
			got, above := totals(b.results, "p", field), totals(b.results, "pp", field)
			for start := epoch - 10e9; start < epoch+2000e9; start += slide * 1e9 {
				var want [2]float64
				for _, series := range samples {
					integral, increase := inOrder(series, start, start+10e9, int64(hold)*1e9)
					want[0], want[1] = want[0]+integral, want[1]+increase
				}
				if gathers := len(b.settings.Pipelines[0].KeyLabels()) == 0; gathers && hold == 0 && slide != 10 && i == 0 {
					continue // one device's reading brings out time that another lent to the window
				}
				if math.Abs(got[start]-want[i]) > 1e-6 {
					t.Fatalf("seed %d, %v: %s at %v is %v, not %v", seed, pipelines, field, time.Duration(start-epoch), got[start], want[i])
				}
				above[start-start%60e9] -= want[i]
			}
			for start, rest := range above {
				if slide == 10 && math.Abs(rest) > 1e-6 {
					t.Fatalf("seed %d: the minute's %s at %v is off by %v", seed, field, time.Duration(start-epoch), rest)
				}
			}
		}
	}
}
