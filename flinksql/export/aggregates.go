package export

import (
	"fmt"
	"strings"

	"weir/aggregates"
	"weir/aggregates/sketch"
)

func (e *exporter) aggregate(field, name string) term {
	a, _ := aggregates.Parse(name)
	x := e.values[field]
	all := func(of string) string { return fmt.Sprintf("ARRAY_AGG(%s) FILTER (WHERE %s)", of, present(x).text) }
	switch a.Kind {
	case aggregates.Count:
		if x.text == numberTerm(1).asDouble().text {
			x.text = "*"
		}
		return term{text: "COUNT(" + x.text + ")", level: atom}
	case aggregates.Sum, aggregates.Min, aggregates.Max:
		return doublef("%s(%s)", strings.ToUpper(name), x.text)
	case aggregates.Mean:
		return doublef("AVG(%s)", x.text)
	case aggregates.RMS:
		return doublef("SQRT(AVG(%[1]s * %[1]s))", x.within(atom))
	case aggregates.Stddev:
		e.note("STDDEV_SAMP loses digits, and may be NaN, for values that vary little and lie far from zero.")
		return doublef("STDDEV_SAMP(%s)", x.text)
	case aggregates.Median:
		e.note("The median stays exact past limits.raw_readings, where weir estimates it.")
		return doublef("PERCENTILE(%s, 0.5)", x.text)
	case aggregates.Distinct:
		e.note("A distinct count stays exact past %d, where weir estimates it.", sketch.ExactDistinct)
		return term{text: "COUNT(DISTINCT " + x.text + ")", level: atom}
	case aggregates.Percentile:
		e.refuse("aggregates", "%s is one of the values, within 1%%, and Flink's PERCENTILE lies between two; remove it, and add PERCENTILE to the query if that will do", name)
		return doublef("NULL")
	case aggregates.WeightedMean:
		weight, listed := e.values[e.Weight]
		if !listed {
			weight = e.inReading(e.Weight, false).number()
		}
		return doublef("(SUM(%[1]s * %[2]s) FILTER (WHERE %[2]s > 0) / SUM(%[2]s) FILTER (WHERE %[2]s > 0 AND %[1]s IS NOT NULL))", x.within(atom), weight.within(atom))
	case aggregates.First, aggregates.Last:
		if e.onArrival() {
			e.refuse("aggregates", "%s goes by time, which Flink does not keep for arrivals; set time, or use --forwarded", name)
		}
		e.note("FIRST_VALUE and LAST_VALUE go by arrival, so Flink keeps the window's values to find them by time.")
		values, times, end := all(x.text), all(e.instant), "MIN"
		if a.Kind == aggregates.Last {
			values, times, end = "ARRAY_REVERSE("+values+")", "ARRAY_REVERSE("+times+")", "MAX"
		}
		return doublef("(%s)[ARRAY_POSITION(%s, %s(%s) FILTER (WHERE %s))]", values, times, end, e.instant, present(x).text)
	}
	e.refuse("aggregates", "%s looks at the reading before, even across a window's edge, which no aggregate of Flink SQL can; remove it", name)
	return doublef("NULL")
}
