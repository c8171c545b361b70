// Package aggregates has the accumulators behind a window's results: they add, merge and encode.
//
// Products are wrapped in float64() throughout, which keeps arm64 from fusing them with the
// following addition, so that every architecture gives the same bits.
package aggregates

import (
	"strconv"
	"strings"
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
	Percentile
)

// Parts says what a Cell keeps beyond its count, sum, minimum and maximum.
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
)

var kinds = [...]struct {
	name  string
	parts Parts
}{
	{"count", 0}, {"sum", 0}, {"mean", 0}, {"min", 0}, {"max", 0}, {"first", Ends}, {"last", Ends},
	{"stddev", Moments}, {"variance", Moments}, {"rms", Moments}, {"weighted_mean", Weighted}, {"median", Values}, {"distinct", Distincts},
	{"time_mean", Level}, {"integral", Level}, {"increase", Counter}, {"rate", Counter}, {"p", Quantiles},
}

// Aggregate is a Kind, with the quantile that a Percentile asks for.
type Aggregate struct {
	Kind     Kind
	Quantile float64
}

// Parse reads a name such as mean or p99.9.
func Parse(name string) (Aggregate, bool) {
	for kind := range Percentile {
		if kinds[kind].name == name {
			return Aggregate{Kind: kind}, true
		}
	}
	digits, found := strings.CutPrefix(name, "p")
	percent, err := strconv.ParseFloat(digits, 64)
	return Aggregate{Percentile, percent / 100}, found && err == nil && percent > 0 && percent < 100
}

// Names lists every aggregate but the percentiles.
func Names() (names []string) {
	for _, kind := range kinds[:Percentile] {
		names = append(names, kind.name)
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
func (a Aggregate) Parts() Parts { return kinds[a.Kind].parts }

// Counts reports whether the value is a number of things.
func (a Aggregate) Counts() bool { return a.Kind == Count || a.Kind == Distinct }

// Additive reports whether adding the values of two windows gives that of both.
func (a Aggregate) Additive() bool {
	return a.Kind == Count || a.Kind == Sum || a.Kind == Integral || a.Kind == Increase
}
