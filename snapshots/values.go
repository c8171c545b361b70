package snapshots

import (
	"slices"

	"weir/state/wire"
	"weir/stream"
)

// A field's value in a block is a wire Decimal where that is exact, and otherwise a wire Value, under this form.
const typedForm wire.Form = 0xfe

// writeValues writes the fields' values, and replaces each of forms with the one that it used.
// They go last to first, because a count follows the mean that it divides.
func writeValues(c *wire.Codec, fields []stream.Field, forms []byte) {
	count := 1.0
	for i := range slices.Backward(fields) {
		value := fields[i].Value
		if isDecimal(value) {
			number := value.Float()
			forms[i] = byte(c.Decimal(&number, wire.Form(forms[i]), count))
		} else {
			forms[i], value = byte(typedForm), withoutSpelling(value)
			c.Value(&value)
		}
		count = nearestCount(count, value)
	}
}

// readValues fills in fields. A Decimal is an integer where the field holds one already, as its layout decided.
func readValues(c *wire.Codec, fields []stream.Field, forms []byte) {
	count := 1.0
	for i := range slices.Backward(fields) {
		value := &fields[i].Value
		if form := wire.Form(forms[i]); form == typedForm {
			c.Value(value)
			*value = withoutSpelling(*value)
		} else {
			var number float64
			c.Decimal(&number, form, count)
			if value.Kind() == stream.KindInteger {
				*value = stream.Integer(int64(number))
			} else {
				*value = stream.Float(number)
			}
		}
		count = nearestCount(count, *value)
	}
}

func isDecimal(v stream.Value) bool {
	if v.Kind() == stream.KindInteger {
		return -wire.MaxNumerator < v.Integer() && v.Integer() < wire.MaxNumerator
	}
	return v.Kind() == stream.KindFloat
}

// nearestCount returns v if it could be a count, and otherwise the count so far.
func nearestCount(count float64, v stream.Value) float64 {
	if v.Kind() == stream.KindInteger && isDecimal(v) && v.Integer() >= 1 {
		return v.Float()
	}
	return count
}

// withoutSpelling drops what no upstream is sent.
func withoutSpelling(v stream.Value) stream.Value {
	if v.Kind() == stream.KindText {
		return v
	}
	return v.Spelled("")
}
