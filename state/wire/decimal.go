package wire

import (
	"encoding/binary"
	"math"
)

// Sensors report decimals, so most numbers are a small integer over a power of ten, and a mean
// is that over a count. Both Float and WriteDecimal store that integer, and both are exact to the bit.

// asFraction returns the numerator that comes nearest to value over divisor, and the nudge: how many
// floats lie from that quotient to value. It fails unless the numerator's size is below limit.
func asFraction(value, divisor, limit float64) (numerator, nudge int64, ok bool) {
	// The conversion keeps a compiler from fusing the two operations, which would round differently.
	scaled := float64(value*divisor) + math.Copysign(0.5, value)
	if !(math.Abs(scaled) < limit) {
		return 0, 0, false
	}
	numerator = int64(scaled)
	return numerator, int64(math.Float64bits(value) - math.Float64bits(float64(numerator)/divisor)), true
}

// fromFraction undoes asFraction. Division gives the same bits on every platform.
func fromFraction(numerator, nudge int64, divisor float64) float64 {
	return math.Float64frombits(math.Float64bits(float64(numerator)/divisor) + uint64(nudge))
}

// Float codes a number that stands alone. Whole thousandths take an Int of twice their count;
// any other number is the Int 1 and eight bytes, little-endian.
func (c *Codec) Float(v *float64) {
	if c.reading {
		*v = c.readFloat(c.readInt())
		return
	}
	if thousandths, nudge, ok := asFraction(*v, 1000, 1e15); ok && nudge == 0 {
		c.writeInt(2 * thousandths)
		return
	}
	c.bytes = binary.LittleEndian.AppendUint64(binary.AppendVarint(c.bytes, fullFloatTag), math.Float64bits(*v))
}

// readFloat reads the rest of a Float that began with tag.
func (c *Codec) readFloat(tag int64) float64 {
	if tag != fullFloatTag {
		return fromFraction(tag/2, 0, 1000)
	}
	return math.Float64frombits(c.readWord(binary.LittleEndian))
}

func (c *Codec) readWord(order binary.ByteOrder) uint64 {
	if word := c.Take(8); !c.failed {
		return order.Uint64(word)
	}
	return 0
}

// A Form says how WriteDecimal wrote a number. The caller stores it. Forms from 0x20 to 0xfe are never chosen.
type Form byte

const (
	placesMask Form = 7      // decimal places
	nudged     Form = 1 << 3 // the numerator is followed by a nudge
	perCount   Form = 1 << 4 // the divisor includes a count
	verbatim   Form = 0xff   // eight bytes, big-endian

	// MaxNumerator bounds the integers that WriteDecimal writes: six bytes, beyond which nothing is saved.
	MaxNumerator = 1 << 41
	maxNudge     = 63 // one byte
)

var powersOfTen = [placesMask + 1]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7}

// WriteDecimal writes one number of a series, which may be a mean over count, and returns its form.
// It prefers the form that the series had last, since a run of equal forms compresses well.
func (c *Codec) WriteDecimal(v float64, last Form, count float64) Form {
	form := last
	numerator, nudge, ok := last.fit(v, count)
	if !ok || last > placesMask|nudged|perCount {
		form, numerator, nudge = chooseForm(v, count)
	}
	switch {
	case form == verbatim:
		c.bytes = binary.BigEndian.AppendUint64(c.bytes, math.Float64bits(v))
	case form&nudged != 0:
		c.bytes = binary.AppendVarint(binary.AppendVarint(c.bytes, numerator), nudge)
	default:
		c.bytes = binary.AppendVarint(c.bytes, numerator)
	}
	return form
}

// ReadDecimal takes the form that WriteDecimal returned, and the same count.
func (c *Codec) ReadDecimal(form Form, count float64) float64 {
	if form == verbatim {
		return math.Float64frombits(c.readWord(binary.BigEndian))
	}
	var numerator, nudge int64
	c.Int(&numerator)
	if form&nudged != 0 {
		c.Int(&nudge)
	}
	return fromFraction(numerator, nudge, form.divisor(count))
}

func chooseForm(value, count float64) (f Form, numerator, nudge int64) {
	for places := range placesMask + 1 {
		for _, f := range [...]Form{places, places | nudged, places | nudged | perCount} {
			if numerator, nudge, ok := f.fit(value, count); ok {
				return f, numerator, nudge
			}
		}
	}
	return verbatim, 0, 0
}

// fit expresses value in this form, if it can.
func (f Form) fit(value, count float64) (numerator, nudge int64, ok bool) {
	numerator, nudge, ok = asFraction(value, f.divisor(count), MaxNumerator)
	nudgeFits := f&nudged != 0 && -maxNudge <= nudge && nudge <= maxNudge
	return numerator, nudge, ok && (nudge == 0 || nudgeFits)
}

func (f Form) divisor(count float64) float64 {
	if f&perCount != 0 {
		return powersOfTen[f&placesMask] * count
	}
	return powersOfTen[f&placesMask]
}
