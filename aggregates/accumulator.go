package aggregates

import (
	"iter"
	"math/bits"

	"weir/state/wire"
	"weir/stream"
)

// An Accumulator keeps one thing about a field, beyond the count, sum, minimum and maximum that every Cell has.
// It also implements either adder or creditor.
type Accumulator interface {
	// Merge takes in what another cell has. It is called only if that cell has one of the part's sources.
	Merge(from *Cell, plan Plan)
	Reset()
	Size() int // about how many bytes of memory it holds
	Code(c *wire.Codec)
}

// An adder sums up values, each on its own.
type adder interface {
	Add(o Observation, plan Plan)
}

// A creditor sums up what happens between one value and the next, which package series works out.
type creditor interface {
	Credit(c Credit)
}

// Observation is one value of one field.
type Observation struct {
	Time   stream.Time
	Value  stream.Value
	Weight float64
}

// Credit is a change to what is booked for a field between two times. Either value may be null, for nothing.
//
// For a part that is Spread, Is stood from From to To, in place of Was, and each window gets its share of that.
// For any other, the reading at To showed a change of Is since From, not of Was, and its windows get all of it.
type Credit struct {
	Field    string
	Part     Parts
	From, To stream.Time
	Was, Is  stream.Value
}

// amount is Is less Was.
func (c *Credit) amount() Amount { return AmountOf(c.Is).Minus(AmountOf(c.Was)) }

// span is the nanoseconds that the credit newly covers, or takes back.
func (c *Credit) span() (nanoseconds int64) {
	if c.Is.Kind() != stream.KindNull {
		nanoseconds += int64(c.To - c.From)
	}
	if c.Was.Kind() != stream.KindNull {
		nanoseconds -= int64(c.To - c.From)
	}
	return nanoseconds
}

func orZero(v stream.Value) float64 {
	if !v.IsNumber() {
		return 0
	}
	return v.Float()
}

// Parts is a set of accumulators.
type Parts uint16

// The bits are part of the disk format.
const (
	Moments Parts = 1 << iota
	Ends
	Weighted
	Values
	Quantiles
	Distincts
	Level   // the field as a step function of time
	Counter // the field as a meter
	Change  // the field as something that moves both ways
	Typed   // what floats cannot hold; no plan has it
	States  // the time at each value
	Transitions
	Directions

	// Credited is the parts that are creditors.
	Credited = Level | Counter | Change | States | Transitions
	// Spread is those of them whose credits are spread over time.
	Spread = Level | States
	// OfText is the parts that have a use for text.
	OfText = Level | Distincts | States | Transitions
)

// partDefinitions is in the order of the bits.
var partDefinitions = [...]struct {
	create  func() Accumulator
	sources Parts // what it can merge from
}{
	{func() Accumulator { return new(moments) }, Moments},
	{func() Accumulator { return new(ends) }, Ends},
	{func() Accumulator { return new(weighted) }, Weighted},
	{func() Accumulator { return new(values) }, Values | Quantiles},
	{func() Accumulator { return new(quantiles) }, Quantiles},
	{func() Accumulator { return new(distincts) }, Distincts},
	{func() Accumulator { return new(level) }, Level},
	{func() Accumulator { return new(counter) }, Counter},
	{func() Accumulator { return new(change) }, Change},
	{func() Accumulator { return new(typed) }, Typed},
	{func() Accumulator { return new(states) }, States},
	{func() Accumulator { return new(transitions) }, Transitions},
	{func() Accumulator { return new(directions) }, Directions},
}

// all gives the parts one by one, lowest first.
func (p Parts) all() iter.Seq[Parts] {
	return func(yield func(Parts) bool) {
		for rest := p; rest != 0 && yield(rest&-rest); {
			rest &= rest - 1
		}
	}
}

func (p Parts) number() int { return bits.TrailingZeros16(uint16(p)) }

// Plan is what to keep for a field.
type Plan struct {
	Parts     Parts
	MaxValues int // past this many, the median comes from a sketch
}

// Sample is a value at a time.
type Sample struct {
	Time  stream.Time
	Value float64
}

// Code writes or reads the sample.
func (s *Sample) Code(c *wire.Codec) {
	c.Time(&s.Time)
	c.Float(&s.Value)
}

func seconds(nanoseconds int64) float64 { return float64(nanoseconds) / 1e9 }
