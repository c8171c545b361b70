package aggregates

import (
	"fmt"
	"testing"

	"weir/aggregates/sketch"
	"weir/state/wire"
)

// Gateways and hubs of different builds must agree on these bytes, which docs/state-format.md describes.
func TestTheSketchesBytes(t *testing.T) {
	var quantiles sketch.Quantiles
	for _, v := range []float64{1, 2, 1} {
		quantiles.Add(v)
	}
	var distinct sketch.Distinct
	distinct.Add(0)
	var got, want wire.Codec
	if quantiles.Code(&got); fmt.Sprintf("% x", got.Bytes()) != "04 80 ff 07 04 80 01 02" {
		t.Errorf("quantiles: % x", got.Bytes())
	}
	splitMixOfZero := uint64(0xe220a8397b1dcdaf)
	want.Len(1)
	want.Int(new(int64(splitMixOfZero)))
	got.Write(nil)
	if distinct.Code(&got); string(got.Bytes()) != string(want.Bytes()) {
		t.Errorf("distinct: got % x, want % x", got.Bytes(), want.Bytes())
	}
}
