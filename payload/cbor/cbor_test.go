package cbor_test

import (
	"encoding/hex"
	"math"
	"testing"

	"weir/payload/cbor"
	"weir/stream"
)

func TestValuesKeepTheirTypes(t *testing.T) {
	for text, want := range map[string]stream.Value{
		"1b7fffffffffffffff": stream.Integer(math.MaxInt64),
		"3b7fffffffffffffff": stream.Integer(math.MinInt64),
		"1b8000000000000000": stream.Float(1 << 63),
		"f93e00":             stream.Float(1.5),
		"c48221196ab3":       stream.Float(273.15),
		"f5":                 stream.Boolean(true),
		"f6":                 {},
	} {
		data, _ := hex.DecodeString(text)
		doc, err := new(cbor.Parser).Parse(data, 1)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		if got := doc.Root().Value; got != want {
			t.Errorf("%s: got the %v %v, want the %v %v", text, got.Kind(), got, want.Kind(), want)
		}
	}
}
