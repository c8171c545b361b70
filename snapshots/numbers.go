package snapshots

import (
	"encoding/binary"
	"math"

	"weir/stream"
)

// Sensors report decimals, so most values are a small integer over a power of ten, and a mean
// is that over a count. A form says how one value is written, always to the exact bit.
type form byte

const (
	placesMask form = 7      // decimal places
	nudged     form = 1 << 3 // followed by the distance, in floats, from the quotient to the value
	perCount   form = 1 << 4 // the divisor includes the nearest count
	verbatim   form = 0xff   // eight bytes

	maxNumerator = 1 << 41 // six bytes, beyond which nothing is saved
	maxNudge     = 63      // one byte
)

var powersOfTen = [placesMask + 1]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7}

func (f form) divisor(count float64) float64 {
	if f&perCount != 0 {
		return powersOfTen[f&placesMask] * count
	}
	return powersOfTen[f&placesMask]
}

// fit expresses value in this form, if it can. Division is exact to the bit on every platform.
func (f form) fit(value, count float64) (numerator, nudge int64, ok bool) {
	divisor := f.divisor(count)
	scaled := math.Round(value * divisor)
	if !(math.Abs(scaled) < maxNumerator) {
		return 0, 0, false
	}
	numerator = int64(scaled)
	nudge = int64(math.Float64bits(value) - math.Float64bits(float64(numerator)/divisor))
	return numerator, nudge, nudge == 0 || f&nudged != 0 && -maxNudge <= nudge && nudge <= maxNudge
}

// chooseForm prefers the form that this field had last, since a run of equal forms compresses to nothing.
func chooseForm(last form, value, count float64) (f form, numerator, nudge int64) {
	if last != verbatim {
		if numerator, nudge, ok := last.fit(value, count); ok {
			return last, numerator, nudge
		}
	}
	for places := range placesMask + 1 {
		for _, f := range [...]form{places, places | nudged, places | nudged | perCount} {
			if numerator, nudge, ok := f.fit(value, count); ok {
				return f, numerator, nudge
			}
		}
	}
	return verbatim, 0, 0
}

// Fields are written last to first, because a count follows the mean that it divides.
func nextCount(count float64, f *stream.Field) float64 {
	if v := f.Value.Float(); f.Value.Kind() == stream.KindInteger && v >= 1 && v < maxNumerator {
		return v
	}
	return count
}

// appendValues writes the fields' values, and replaces each of forms with the one it used.
func appendValues(b []byte, fields []stream.Field, forms []byte) []byte {
	count := 1.0
	for i := len(fields) - 1; i >= 0; i-- {
		f, numerator, nudge := chooseForm(form(forms[i]), fields[i].Value.Float(), count)
		switch forms[i] = byte(f); {
		case f == verbatim:
			b = binary.BigEndian.AppendUint64(b, math.Float64bits(fields[i].Value.Float()))
		case f&nudged != 0:
			b = binary.AppendVarint(binary.AppendVarint(b, numerator), nudge)
		default:
			b = binary.AppendVarint(b, numerator)
		}
		count = nextCount(count, &fields[i])
	}
	return b
}

func readValues(c *cursor, fields []stream.Field, forms []byte) {
	count := 1.0
	for i := len(fields) - 1; i >= 0; i-- {
		var bits uint64
		if f := form(forms[i]); f == verbatim {
			bits = binary.BigEndian.Uint64(c.take(8))
		} else if bits = math.Float64bits(float64(c.varint()) / f.divisor(count)); f&nudged != 0 {
			bits += uint64(c.varint())
		}
		fields[i].Value = numberOf(math.Float64frombits(bits), fields[i].Value.Kind() == stream.KindInteger)
		count = nextCount(count, &fields[i])
	}
}

func numberOf(v float64, integer bool) stream.Value {
	if integer {
		return stream.Integer(int64(v))
	}
	return stream.Float(v)
}
