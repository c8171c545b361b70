package aggregates

import (
	"math"
	"math/rand/v2"
	"testing"

	"weir/state/wire"
	"weir/stream"
)

const everything = Moments | Ends | Weighted | Values | Quantiles | Distincts

func valueOf(t *testing.T, s *Set, name string) (float64, bool) {
	a, ok := Parse(name)
	if !ok {
		t.Fatalf("%q is no aggregate", name)
	}
	v := s.Value(0, a)
	return v.Float(), v.IsNumber()
}

// setOf adds each value to one of two sets, and merges them through their encoding.
func setOf(t *testing.T, maxValues int, readings ...Row) *Set {
	plans := []Plan{{everything, maxValues}}
	var halves [2]Set
	var merged Set
	for i := range readings {
		halves[i%2].Add(&readings[i], plans)
	}
	for i := range halves {
		var c wire.Codec
		var read Set
		halves[i].Code(&c, 1)
		c.Read(c.Bytes())
		if read.Code(&c, 1); c.Err() != nil {
			t.Fatal(c.Err())
		}
		merged.Merge(&read, plans)
	}
	return &merged
}

func at(time stream.Time, v, weight float64) Row {
	return Row{time, weight, []Column{{0, stream.Float(v)}}}
}

func TestEachAggregate(t *testing.T) {
	s := setOf(t, 100, at(3, 2, 1), at(1, 4, 1), at(9, 4, 0), at(5, 10, 2))
	for name, want := range map[string]float64{"count": 4, "sum": 20, "mean": 5, "min": 2, "max": 10, "first": 4, "last": 4,
		"stddev": math.Sqrt(12), "rms": math.Sqrt(34), "weighted_mean": 6.5, "median": 4, "distinct": 3} {
		if got, ok := valueOf(t, s, name); !ok || math.Abs(got-want) > 1e-12 {
			t.Errorf("%s = %v, %v; want %v", name, got, ok, want)
		}
	}
}

func TestStddevIsStableFarFromZero(t *testing.T) {
	if got, _ := valueOf(t, setOf(t, 100, at(0, 1e12+1, 0), at(0, 1e12+2, 0), at(0, 1e12+3, 0)), "stddev"); math.Abs(got-1) > 1e-9 {
		t.Errorf("got %v, want 1", got)
	}
}

func TestWhatHasNoValueIsLeftOut(t *testing.T) {
	for name, s := range map[string]*Set{
		"stddev":        setOf(t, 100, at(0, 1, 1)),
		"weighted_mean": setOf(t, 100, at(0, 1, math.NaN())),
		"sum":           setOf(t, 100, at(0, math.MaxFloat64, 1), at(0, math.MaxFloat64, 1)),
	} {
		if got, ok := valueOf(t, s, name); ok {
			t.Errorf("%s = %v", name, got)
		}
	}
}

func TestPercentilesAndAMedianPastItsCapAreWithinOnePercent(t *testing.T) {
	var readings []Row
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(10_001) {
		readings = append(readings, at(0, float64(i), 0))
	}
	s := setOf(t, 100, readings...)
	for name, want := range map[string]float64{"median": 5000, "p95": 9500, "p99.9": 9990} {
		if got, _ := valueOf(t, s, name); math.Abs(got-want) > want/100 {
			t.Errorf("%s = %v, want %v", name, got, want)
		}
	}
	if kept := len(s.Cells[0].accumulator(Values).(*values).list); kept > 100 {
		t.Errorf("%d values are kept", kept)
	}
}

func TestAMedianAskedAfterEachValue(t *testing.T) {
	var c Cell
	for i, tc := range [][2]float64{{5, 5}, {1, 3}, {9, 5}, {2, 3.5}, {0, 2}, {2, 2}} {
		c.Add(Observation{Value: stream.Float(tc[0])}, Plan{Parts: Values, MaxValues: 100})
		if got := c.Value(Aggregate{Kind: Median}).Float(); got != tc[1] {
			t.Errorf("after %d values: got %v, want %v", i+1, got, tc[1])
		}
	}
}
