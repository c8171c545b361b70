package pipeline_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"weir/aggregates/sketch"
	"weir/stream"
)

func TestWhenAndHaving(t *testing.T) {
	playAll(t, []scripted{
		{"when fires while it is true", sums + "trigger: {when: v_max > 5}, " + tenSeconds, `
			a 1s v=5
			a 2s v=6 > a early 0s 11
			a 3s v=1 > a early 0s 12`},
		{"when starts again after a purge", sums + "trigger: {when: v_sum >= 2 && count > 2, purge: true}, " + tenSeconds, `
			a 1s v=1
			a 2s v=1
			a 3s v=0 > a early 0s 2
			a 4s v=1
			finish > a final 0s +1 1`},
		{"when sees what an evictor would keep", sums + "window: {type: global}, evictor: {count: 2}, trigger: {when: v_min > 5}", `
			a 1s v=1
			a 2s v=6
			a 3s v=7 > a early 3s 13`},
		{"when reads a sketch that is not emitted, and a missing field is false", sums + "trigger: {when: v_distinct == 2 || w_mean > 0}, " + tenSeconds, `
			a 1s v=1
			a 2s v=1
			a 3s v=2 > a early 0s 4`},
		{"having lets a correction out and in again", sums + "having: v_mean > 5, " + tenSeconds, `
			a 1s v=9
			b 1s v=1
			a 10s v=0 > a final 0s 9
			b 10s v=0
			a 2s v=0 > a superseded 0s 0
			a 3s v=90 > a late 0s 99`},
		{"having goes by a new name, on sliding windows", sums + "having: total > 2, output: {rename: [{from: v_sum, to: total}]}, window: {type: sliding, size: 20s, slide: 10s}", `
			a 1s v=1
			a 11s v=2
			finish > a final 0s 3`},
		{"a name means what results have under it", prompt + "aggregates: [mean], top: {n: 1, by: cycle_time_mean}, " + tenSeconds, `
			a 1s cycle=99 cycle_time=5
			b 1s cycle=1 cycle_time=50
			finish > b final 0s 1 50 1`},
		{"top ranks by what it does not emit, among those that having leaves", sums + "having: count > 1, top: {n: 1, by: v_min}, " + tenSeconds, `
			a 1s v=99
			b 1s v=1
			b 2s v=50
			c 1s v=2
			c 2s v=3
			finish > c final 0s 5 1`},
	})
}

func TestDerivedFieldsAndFiltersReachTheWindow(t *testing.T) {
	b := newBench(t, settingsOf(t, `fields: [{name: t, ignore: [85]}, {name: hot, expr: "t > 30", hidden: true}], filter: "t > 0", aggregates: [variance, count], `+
		`trigger: {when: hot_sum >= 2}, output: {rename: [{from: variance, to: s2}]}, `+tenSeconds), restarting)
	p := &b.settings.Pipelines[0]
	for _, v := range []float64{31, 85, -4, 29, 33} {
		b.add(reading(p, "a", epoch, stream.Field{Name: "t", Value: stream.Float(v)}))
	}
	want := []stream.Field{{Name: "t_s2", Value: stream.Float(4)}, {Name: "t_count", Value: stream.Integer(3)}}
	if len(b.results) != 1 || !slices.Equal(b.results[0].Fields, want) {
		t.Errorf("got %+v, want one result with %v", b.results, want)
	}
}

// Slices, sessions and cascades all merge sketches, and each must give what its readings alone would.
func TestSketchesAreThoseOfTheWindowsReadings(t *testing.T) {
	const wanted = "aggregates: [count, median, distinct, p10, p95], watermark: {out_of_orderness: 1m}, "
	for _, pipelines := range [][]string{
		{wanted + "window: {type: sliding, size: 40s, slide: 1s}"},
		{wanted + "window: {type: cumulate, size: 1m, slide: 2s}"},
		{wanted + "window: {type: session, gap: 1500ms}"},
		{"aggregates: [count], watermark: {out_of_orderness: 1m}, " + tenSeconds, "from: p, " + wanted + "window: {type: tumbling, size: 1m}"},
	} {
		b, random := newBench(t, settingsOf(t, pipelines...), evicting), rand.New(rand.NewPCG(1, 3))
		var times []int64
		var values []float64
		for i := range int64(300) {
			times, values = append(times, epoch+(i*500+random.Int64N(9000))*1e6), append(values, math.Round(random.NormFloat64()*30))
			b.add(reading(&b.settings.Pipelines[0], "a", times[i], stream.Field{Name: "v", Value: stream.Float(values[i])}))
		}
		b.graph.Finish()
		top := slices.DeleteFunc(b.results, func(r stream.Result) bool { return r.Pipeline != b.settings.Pipelines[len(pipelines)-1].Name })
		if len(top) < 2 {
			t.Fatalf("%v: %d results", pipelines, len(top))
		}
		for _, r := range top {
			var in []float64
			for i, at := range times {
				if int64(r.Start) <= at && at < int64(r.End) {
					in = append(in, values[i])
				}
			}
			slices.Sort(in)
			n := len(in)
			want := []float64{float64(n), (in[(n-1)/2] + in[n/2]) / 2, float64(len(slices.Compact(slices.Clone(in)))), in[int(0.1*float64(n-1))], in[int(0.95*float64(n-1))]}
			for i, tolerance := range []float64{0, 0, 0, sketch.QuantileError, sketch.QuantileError} {
				if math.Abs(r.Fields[i].Value.Float()-want[i]) > tolerance*math.Abs(want[i]) {
					t.Fatalf("%v: %s, want %v", pipelines, show(&r), want)
				}
			}
		}
	}
}
