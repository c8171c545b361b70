// Package aggregates has the accumulators behind a window's results: they add, merge and encode.
//
// A Cell sums up one field, and a Set all the fields of some readings, numbered by a Schema. A Selection
// says what a pipeline keeps and emits for each field. An aggregate is a row in the table below, and, unless
// an accumulator already has what it needs, one Accumulator.
//
// Products are wrapped in float64() throughout, which keeps arm64 from fusing them with the
// following addition, so that every architecture gives the same bits.
package aggregates

import (
	"math"
	"strconv"
	"strings"

	"weir/stream"
)

// Kind is one way to sum up a field.
type Kind uint8

// The aggregates.
const (
	Count Kind = iota
	Sum
	Mean
	Min
	Max
	First
	Last
	Stddev
	Variance
	RMS
	WeightedMean
	Median
	Distinct
	TimeMean
	Integral
	Increase
	Rate
	Difference
	CircularMean
	TimeIn
	TransitionCount
	Percentile
)

// definition is all that there is to know of a Kind.
type definition struct {
	name     string
	part     Parts // the accumulator that it reads, if any
	counts   bool  // it is a number of things
	additive bool  // the values of two windows add up to that of both
	ofText   bool  // it applies to text too
	ownType  bool  // the value has the field's type, where others are floats
	// exact, if there is one, takes the place of result for a field that is not of floats.
	exact func(*typed) stream.Value
	// result is null where there is none. It is called only if the cell has the part.
	result func(c *Cell, a Aggregate) stream.Value
	// held is the result of a window with no readings, through which a value stood. If nil, result serves.
	held func(stood float64) float64
}

var definitions = [...]definition{
	Count:           {name: "count", counts: true, additive: true, ofText: true, result: (*Cell).countOf},
	Sum:             {name: "sum", additive: true, ownType: true, exact: (*typed).sum, result: (*Cell).sumOf},
	Mean:            {name: "mean", result: (*Cell).meanOf, held: itself},
	Min:             {name: "min", ownType: true, exact: (*typed).least, result: (*Cell).minOf, held: itself},
	Max:             {name: "max", ownType: true, exact: (*typed).greatest, result: (*Cell).maxOf, held: itself},
	First:           {name: "first", part: Ends, ofText: true, ownType: true, exact: (*typed).firstValue, result: from(Ends, (*ends).firstValue), held: itself},
	Last:            {name: "last", part: Ends, ofText: true, ownType: true, exact: (*typed).lastValue, result: from(Ends, (*ends).lastValue), held: itself},
	Stddev:          {name: "stddev", part: Moments, result: from(Moments, (*moments).stddev), held: zero},
	Variance:        {name: "variance", part: Moments, result: from(Moments, (*moments).variance), held: zero},
	RMS:             {name: "rms", part: Moments, result: from(Moments, (*moments).rms), held: math.Abs},
	WeightedMean:    {name: "weighted_mean", part: Weighted, result: from(Weighted, (*weighted).mean), held: itself},
	Median:          {name: "median", part: Values, result: from(Values, (*values).median), held: itself},
	Distinct:        {name: "distinct", part: Distincts, counts: true, ofText: true, result: from(Distincts, (*distincts).count), held: zero},
	TimeMean:        {name: "time_mean", part: Level, result: from(Level, (*level).mean)},
	Integral:        {name: "integral", part: Level, additive: true, result: from(Level, (*level).integral)},
	Increase:        {name: "increase", part: Counter, additive: true, ownType: true, result: from(Counter, (*counter).increase)},
	Rate:            {name: "rate", part: Counter, result: from(Counter, (*counter).rate)},
	Difference:      {name: "difference", part: Change, additive: true, ownType: true, result: from(Change, (*change).difference)},
	CircularMean:    {name: "circular_mean", part: Directions, result: from(Directions, (*directions).mean), held: bearing},
	TimeIn:          {name: "time_in", part: States, additive: true, ofText: true, result: timeIn},
	TransitionCount: {name: "transitions", part: Transitions, counts: true, additive: true, ofText: true, result: from(Transitions, (*transitions).total)},
	Percentile:      {name: "p", part: Quantiles, result: percentile, held: itself},
}

func itself(stood float64) float64 { return stood }
func zero(float64) float64         { return 0 }

// from makes a definition's result of an accumulator's method.
func from[A Accumulator](part Parts, result func(A) stream.Value) func(*Cell, Aggregate) stream.Value {
	return func(c *Cell, _ Aggregate) stream.Value { return result(c.accumulator(part).(A)) }
}

// finite returns a number as a result, which is null unless it is finite.
func finite(v float64) stream.Value {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return stream.Value{}
	}
	return stream.Float(v)
}

// Aggregate is a Kind, with the quantile that a Percentile asks for, or the state that TimeIn does.
type Aggregate struct {
	Kind     Kind
	Quantile float64
	State    string
	// Holds gives a window with no readings the value that stood through it.
	Holds bool
}

// statePrefix and a state make the name of its time.
const statePrefix = "time_in_"

// Parse reads a name such as mean, p99.9 or time_in_RUN.
func Parse(name string) (Aggregate, bool) {
	for kind := range Percentile {
		if definitions[kind].name == name {
			return Aggregate{Kind: kind}, true
		}
	}
	if state, found := strings.CutPrefix(name, statePrefix); found {
		return Aggregate{Kind: TimeIn, State: state}, true
	}
	digits, found := strings.CutPrefix(name, "p")
	percent, err := strconv.ParseFloat(digits, 64)
	return Aggregate{Kind: Percentile, Quantile: percent / 100}, found && err == nil && percent > 0 && percent < 100
}

// Names lists every aggregate but the percentiles.
func Names() (names []string) {
	for _, d := range definitions[:Percentile] {
		names = append(names, d.name)
	}
	return names
}

// Split cuts a name such as power_time_mean into each field and aggregate that it can mean.
func Split(name string, visit func(field, aggregate string, a Aggregate)) {
	for i := range len(name) {
		if name[i] != '_' {
			continue
		}
		if a, ok := Parse(name[i+1:]); ok {
			visit(name[:i], name[i+1:], a)
		}
	}
}

// Parts is what the aggregate needs.
func (a Aggregate) Parts() Parts { return definitions[a.Kind].part }

// Counts reports whether the value is a number of things.
func (a Aggregate) Counts() bool { return definitions[a.Kind].counts }

// Additive reports whether adding the values of two windows gives that of both.
func (a Aggregate) Additive() bool { return definitions[a.Kind].additive }

// AppliesTo reports whether a field of that type has the aggregate. Of a type that is not known yet, it may.
func (a Aggregate) AppliesTo(field stream.Kind) bool {
	if field == stream.KindText {
		return definitions[a.Kind].ofText
	}
	return a.Kind != TimeIn || field != stream.KindFloat
}

// TypeFor gives the value's type for a field's. Counts are the pipeline's to choose.
func (a Aggregate) TypeFor(field stream.Kind) stream.Kind {
	switch d := &definitions[a.Kind]; {
	case !d.ownType:
		return stream.KindFloat
	case d.additive && field == stream.KindBoolean:
		return stream.KindInteger
	}
	return field
}
