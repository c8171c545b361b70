package sketch

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"weir/state/wire"
)

type coder interface{ Code(*wire.Codec) }

func encode(s coder) []byte {
	var c wire.Codec
	c.Write(nil)
	s.Code(&c)
	return c.Bytes()
}

func decode(s coder, b []byte) error {
	var c wire.Codec
	c.Read(b)
	s.Code(&c)
	return c.Err()
}

func TestQuantilesKeepTheirErrorAndMergeExactly(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 1))
		var whole, merged, restored Quantiles
		var parts [3]Quantiles
		values := make([]float64, 1+random.IntN(2000))
		for i := range values {
			values[i] = math.Round(random.NormFloat64()*50) * math.Pow(10, float64(random.IntN(1+int(seed%9))-4))
			whole.Add(values[i])
			parts[random.IntN(3)].Add(values[i])
		}
		for i := range parts {
			merged.Merge(&parts[i])
		}
		if err := decode(&restored, encode(&merged)); err != nil || !bytes.Equal(encode(&restored), encode(&whole)) {
			t.Fatalf("seed %d: merged and restored, the sketch is not that of all the values (%v)", seed, err)
		}
		slices.Sort(values)
		for _, q := range []float64{0.001, 0.25, 0.5, 0.95, 0.999} {
			got, want := restored.At(q), values[int(q*float64(len(values)-1))]
			if math.Abs(got-want) > QuantileError*math.Abs(want) {
				t.Fatalf("seed %d: At(%v) = %v, want %v", seed, q, got, want)
			}
		}
	}
}

func TestDistinctIsExactAndThenClose(t *testing.T) {
	for _, tc := range []struct{ values, tolerance float64 }{{0, 0}, {1, 0}, {ExactDistinct, 0}, {5000, 0.05}, {300_000, 0.05}} {
		var whole, odd, rest, restored Distinct
		for i := range int(tc.values) {
			v := float64(i) / 10
			whole.Add(v)
			whole.Add(v)
			if i%2 == 1 {
				odd.Add(v)
			}
			if i%2 == 0 || i%3 == 0 {
				rest.Add(v)
			}
		}
		odd.Merge(&rest)
		if err := decode(&restored, encode(&odd)); err != nil || !bytes.Equal(encode(&restored), encode(&whole)) {
			t.Errorf("%v values: merged and restored, the sketch is not that of all the values (%v)", tc.values, err)
		}
		if got := restored.Count(); math.Abs(got-tc.values) > tc.tolerance*tc.values {
			t.Errorf("Count() = %v, want %v", got, tc.values)
		}
	}
	var zeros Distinct
	zeros.Add(0)
	zeros.Add(math.Copysign(0, -1))
	if zeros.Count() != 1 {
		t.Error("0 and -0 counted as two values")
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte{4, 2, 2, 6, 8})
	f.Fuzz(func(t *testing.T, b []byte) {
		var q, sum Quantiles
		if decode(&q, b) == nil {
			sum.Merge(&q)
			if v := sum.At(0.5); math.IsNaN(v) || math.IsInf(v, 0) || !slices.IsSorted(sum.buckets) {
				t.Errorf("an accepted sketch has the median %v and the buckets %v", v, sum.buckets)
			}
		}
		var d Distinct
		if decode(&d, b) == nil && !slices.IsSorted(d.hashes) {
			t.Errorf("accepted the hashes %v", d.hashes)
		}
	})
}
