package export

import (
	"fmt"
	"strings"

	"weir/aggregates"
	"weir/aggregates/sketch"
	"weir/flinksql/internal/infix"
)

func (e *exporter) aggregate(field, name string) term {
	a, _ := aggregates.Parse(name)
	x := e.values[field]
	all := func(of string) string { return fmt.Sprintf("ARRAY_AGG(%s) FILTER (WHERE %s)", of, present(x).Text) }
	switch a.Kind {
	case aggregates.Count:
		if x.Text == numberTerm(1).asDouble().Text {
			x.Text = "*"
		}
		return term{Expr: infix.New("COUNT("+x.Text+")", infix.Atom)}
	case aggregates.Sum, aggregates.Min, aggregates.Max:
		return doublef("%s(%s)", strings.ToUpper(name), x.Text)
	case aggregates.Mean:
		return doublef("AVG(%s)", x.Text)
	case aggregates.RMS:
		return doublef("SQRT(AVG(%[1]s * %[1]s))", x.Within(infix.Atom))
	case aggregates.Stddev:
		e.note("STDDEV_SAMP loses digits, and may be NaN, for values that vary little and lie far from zero.")
		return doublef("STDDEV_SAMP(%s)", x.Text)
	case aggregates.Variance:
		e.note("VAR_SAMP loses digits, and may be negative, for values that vary little and lie far from zero.")
		return doublef("VAR_SAMP(%s)", x.Text)
	case aggregates.Median:
		e.note("The median stays exact past limits.raw_readings, where weir estimates it.")
		return doublef("PERCENTILE(%s, 0.5)", x.Text)
	case aggregates.Distinct:
		e.note("A distinct count stays exact past %d, where weir estimates it.", sketch.ExactDistinct)
		return term{Expr: infix.New("COUNT(DISTINCT "+x.Text+")", infix.Atom)}
	case aggregates.Percentile:
		e.refuse("aggregates", "%s is one of the values, within 1%%, and Flink's PERCENTILE lies between two; remove it, and add PERCENTILE to the query if that will do", name)
		return doublef("NULL")
	case aggregates.WeightedMean:
		weight, listed := e.values[e.Weight]
		if !listed {
			weight = e.inReading(e.Weight, false).number()
		}
		return doublef("(SUM(%[1]s * %[2]s) FILTER (WHERE %[2]s > 0) / SUM(%[2]s) FILTER (WHERE %[2]s > 0 AND %[1]s IS NOT NULL))", x.Within(infix.Atom), weight.Within(infix.Atom))
	case aggregates.First, aggregates.Last:
		if e.onArrival() {
			e.refuse("aggregates", "%s goes by time, which Flink does not keep for arrivals; set time, or use --forwarded", name)
		}
		e.note("FIRST_VALUE and LAST_VALUE go by arrival, so Flink keeps the window's values to find them by time.")
		values, times, end := all(x.Text), all(e.instant), "MIN"
		if a.Kind == aggregates.Last {
			values, times, end = "ARRAY_REVERSE("+values+")", "ARRAY_REVERSE("+times+")", "MAX"
		}
		return doublef("(%s)[ARRAY_POSITION(%s, %s(%s) FILTER (WHERE %s))]", values, times, end, e.instant, present(x).Text)
	}
	e.refuse("aggregates", "%s looks at the reading before, even across a window's edge, which no aggregate of Flink SQL can; remove it", name)
	return doublef("NULL")
}
