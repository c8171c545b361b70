// Package stream is the vocabulary that all of weir's stages share: values, readings, results and times.
// It depends on no other part of weir.
package stream

import (
	"math"
	"strconv"
)

// Kind is the type of a Value.
type Kind uint8

// The numbers are part of the disk format.
const (
	KindNull Kind = iota // the device said that it has no value, which is not the same as saying nothing
	KindFloat
	KindInteger
	KindBoolean
	KindText
)

func (k Kind) String() string { return [...]string{"null", "float", "integer", "boolean", "text"}[k] }

// Value is a float, a 64-bit integer, a boolean, text or null. The zero value is null.
// Values can be kept, and compared with ==.
type Value struct {
	text string
	bits uint64
	kind Kind
}

// Float returns a floating-point value.
func Float(v float64) Value { return Value{kind: KindFloat, bits: math.Float64bits(v)} }

// Integer returns a value that is exact in all 64 bits.
func Integer(v int64) Value { return Value{kind: KindInteger, bits: uint64(v)} }

// Boolean returns true or false.
func Boolean(v bool) Value {
	if v {
		return Value{kind: KindBoolean, bits: 1}
	}
	return Value{kind: KindBoolean}
}

// Text returns text that is not a number.
func Text(text string) Value { return Value{kind: KindText, text: text} }

// Spelled returns v with the text that it was read from, such as "21.50" or "ON",
// so that an expression can use it as a number or compare it as text.
func (v Value) Spelled(text string) Value {
	v.text = text
	return v
}

// Kind returns the value's type.
func (v Value) Kind() Kind { return v.kind }

// IsNumber reports whether arithmetic can use the value. A boolean is 1 or 0.
func (v Value) IsNumber() bool { return v.kind != KindNull && v.kind != KindText }

// Float returns the value as a number, or NaN for text and null.
func (v Value) Float() float64 {
	switch v.kind {
	case KindFloat:
		return math.Float64frombits(v.bits)
	case KindInteger, KindBoolean:
		return float64(int64(v.bits))
	}
	return math.NaN()
}

// Integer returns an integer exactly, a boolean as 1 or 0, and a float without its fraction. Anything else is 0.
func (v Value) Integer() int64 {
	if v.kind == KindFloat {
		return int64(v.Float())
	}
	return int64(v.bits)
}

// Text returns the value's text or spelling, if it has one.
func (v Value) Text() (string, bool) { return v.text, v.kind == KindText || v.text != "" }

// String gives the value as a person would write it.
func (v Value) String() string {
	switch v.kind {
	case KindFloat:
		return strconv.FormatFloat(v.Float(), 'g', -1, 64)
	case KindInteger:
		return strconv.FormatInt(v.Integer(), 10)
	case KindBoolean:
		return strconv.FormatBool(v.bits != 0)
	case KindText:
		return v.text
	}
	return "null"
}

// Field is a named value. A float in one is finite.
type Field struct {
	Name  string
	Value Value
}
