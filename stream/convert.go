package stream

import "math"

// MaxExactFloat is where floats begin to skip integers.
const MaxExactFloat = 1 << 53

// MaxText bounds the text of a field that is aggregated or derived, in bytes. Windows and devices keep some of each.
const MaxText = 1 << 10

// ParseKind reads the name of a type that a field can have.
func ParseKind(name string) (Kind, bool) {
	for kind := KindFloat; kind <= KindText; kind++ {
		if kind.String() == name {
			return kind, true
		}
	}
	return KindNull, false
}

// Plain returns the value without its spelling.
func (v Value) Plain() Value {
	if v.kind != KindText {
		v.text = ""
	}
	return v
}

// As returns a value of that type which says the same, or null if there is none. An integer's float may be rounded.
// Text is no number, and no number is text. KindNull asks for no type.
func (v Value) As(kind Kind) Value {
	switch {
	case kind == v.kind || kind == KindNull:
		return v.Plain()
	case !v.IsNumber() || kind == KindText:
		return Value{}
	}
	number := v.Float()
	isWhole := number == math.Trunc(number) && math.Abs(number) < MaxExactFloat
	switch {
	case kind == KindFloat:
		return Float(number)
	case kind == KindInteger && isWhole:
		return Integer(int64(number))
	case kind == KindBoolean && (number == 0 || number == 1):
		return Boolean(number == 1)
	}
	return Value{}
}

// Rounded is As for the outcome of arithmetic: an integer is the nearest, and a boolean is true unless the number is 0.
func (v Value) Rounded(kind Kind) Value {
	switch {
	case v.kind == KindFloat && kind == KindInteger:
		return Float(math.Round(v.Float())).As(kind)
	case v.IsNumber() && kind == KindBoolean:
		return Boolean(v.Float() != 0)
	}
	return v.As(kind)
}

// Bits tells a number from every other. Up to MaxExactFloat an integer has those of its float.
func (v Value) Bits() uint64 {
	number := v.Float()
	if v.kind == KindInteger && math.Abs(number) >= MaxExactFloat {
		return v.bits
	}
	return math.Float64bits(number)
}
