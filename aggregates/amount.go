package aggregates

import (
	"math"

	"weir/state/wire"
	"weir/stream"
)

// Amount is a meter's value, or a move of it. An integer's is exact in all 64 bits.
// It is the sum of its two parts, of which a field uses one.
type Amount struct {
	float float64
	whole int64
}

// AmountOf returns 0 for null and text.
func AmountOf(v stream.Value) Amount {
	if v.Kind() == stream.KindFloat {
		return Amount{float: v.Float()}
	}
	return Amount{whole: v.Integer()}
}

// Plus returns a + b.
func (a Amount) Plus(b Amount) Amount { return Amount{a.float + b.float, a.whole + b.whole} }

// Minus returns a - b.
func (a Amount) Minus(b Amount) Amount { return Amount{a.float - b.float, a.whole - b.whole} }

// Until returns what a lacks of a limit. The limit of an integer may be 2^63, and the outcome still fits.
func (a Amount) Until(limit float64) Amount {
	if a.whole != 0 && limit == math.Trunc(limit) && 0 <= limit && limit <= 1<<63 {
		return Amount{-a.float, int64(uint64(limit)) - a.whole}
	}
	return Amount{float: limit}.Minus(a)
}

// Negated returns -a.
func (a Amount) Negated() Amount { return Amount{}.Minus(a) }

// Below reports whether a < b.
func (a Amount) Below(b Amount) bool {
	if a.float == b.float {
		return a.whole < b.whole
	}
	return a.Float() < b.Float()
}

// IsZero reports whether a is 0.
func (a Amount) IsZero() bool { return a == Amount{} }

// Float may round an integer.
func (a Amount) Float() float64 { return a.float + float64(a.whole) }

// Value is an integer if a is made of integers, and is not 0.
func (a Amount) Value() stream.Value {
	if a.float == 0 && a.whole != 0 {
		return stream.Integer(a.whole)
	}
	return stream.Float(a.Float())
}

// result is null unless it is finite.
func (a Amount) result() stream.Value {
	if a.float == 0 {
		return a.Value()
	}
	return finite(a.Float())
}

// Code writes or reads the amount. A float takes the bytes that it would alone.
func (a *Amount) Code(c *wire.Codec) {
	v := a.Value()
	c.Value(&v)
	if c.Reading() {
		*a = AmountOf(v)
	}
}
