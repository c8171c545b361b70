package snapshots

import (
	"weir/state/wire"
	"weir/stream"
)

// A field's value in a block is a decimal if it is a float or a small integer. Any other is a wire Value, under this form.
const typedForm wire.Form = 0xfe

// writeValues writes the fields' values, and replaces each of forms with the one that it used.
// They go last to first, because a count follows the mean that it divides.
func writeValues(c *wire.Codec, fields []stream.Field, forms []byte) {
	count := 1.0
	for i := len(fields) - 1; i >= 0; i-- {
		value, form := fields[i].Value, wire.Form(forms[i])
		switch kind := value.Kind(); {
		case kind == stream.KindFloat:
			form = c.WriteDecimal(value.Float(), form, count)
		case kind == stream.KindInteger && isSmall(value.Integer()):
			form = c.WriteDecimal(value.Float(), form, count)
			count = nearestCount(count, value.Integer())
		default:
			typed := withoutSpelling(value)
			c.Value(&typed)
			form = typedForm
		}
		forms[i] = byte(form)
	}
}

// readValues fills in fields. A decimal is an integer where the field holds one already, as its layout decided.
func readValues(c *wire.Codec, fields []stream.Field, forms []byte) {
	count := 1.0
	for i := len(fields) - 1; i >= 0; i-- {
		value, form := &fields[i].Value, wire.Form(forms[i])
		switch {
		case form == typedForm:
			c.Value(value)
			*value = withoutSpelling(*value)
		case value.Kind() == stream.KindInteger:
			integer := int64(c.ReadDecimal(form, count))
			*value, count = stream.Integer(integer), nearestCount(count, integer)
		default:
			*value = stream.Float(c.ReadDecimal(form, count))
		}
	}
}

func isSmall(n int64) bool { return -wire.MaxNumerator < n && n < wire.MaxNumerator }

// nearestCount returns n if it could be a count, and otherwise the count so far.
func nearestCount(count float64, n int64) float64 {
	if n >= 1 && isSmall(n) {
		return float64(n)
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
