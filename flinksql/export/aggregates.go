package export

import (
	"fmt"
	"strings"

	"weir/aggregates"
	"weir/aggregates/sketch"
	"weir/flinksql/internal/infix"
	"weir/stream"
)

func (e *exporter) aggregate(field, name string) value {
	a, _ := aggregates.Parse(name)
	x, kind := e.values[field], a.TypeFor(e.kindOf(field))
	switch a.Kind {
	case aggregates.Count:
		if x.Text == numberTerm(1).asDouble().Text {
			x.Text = "*"
		}
		return typed("COUNT("+x.Text+")", stream.KindInteger)
	case aggregates.Distinct:
		e.note("A distinct count stays exact past %d, where weir estimates it.", sketch.ExactDistinct)
		return typed("COUNT(DISTINCT "+x.Text+")", stream.KindInteger)
	case aggregates.Sum, aggregates.Min, aggregates.Max:
		if x.kind == truthValue && a.Kind == aggregates.Sum {
			x.Text = "CAST(" + x.Text + " AS BIGINT)"
		}
		return typed(strings.ToUpper(name)+"("+x.Text+")", kind)
	case aggregates.First, aggregates.Last:
		return typed(e.byTime(x.term, a, name), kind)
	}
	return value{term: e.statistic(x.number().asDouble(), a, name)}
}

// statistic is an aggregate that is a float, whatever its field is.
func (e *exporter) statistic(x term, a aggregates.Aggregate, name string) term {
	switch a.Kind {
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
	case aggregates.CircularMean:
		e.refuse("aggregates", "Flink SQL has no %s; remove it, and take ATAN2 of the sums of SIN and COS in the query", name)
		return doublef("NULL")
	case aggregates.Percentile:
		e.refuse("aggregates", "%s is one of the values, within 1%%, and Flink's PERCENTILE lies between two; remove it, and add PERCENTILE to the query if that will do", name)
		return doublef("NULL")
	case aggregates.WeightedMean:
		weight := e.inReading(e.Weight, false).number()
		return doublef("(SUM(%[1]s * %[2]s) FILTER (WHERE %[2]s > 0) / SUM(%[2]s) FILTER (WHERE %[2]s > 0 AND %[1]s IS NOT NULL))", x.Within(infix.Atom), weight.Within(infix.Atom))
	}
	e.refuse("aggregates", "%s looks at the reading before, even across a window's edge, which no aggregate of Flink SQL can; remove it", name)
	return doublef("NULL")
}

// byTime is the first or the last value.
func (e *exporter) byTime(x term, a aggregates.Aggregate, name string) string {
	all := func(of string) string { return fmt.Sprintf("ARRAY_AGG(%s) FILTER (WHERE %s)", of, present(x).Text) }
	if e.onArrival() {
		e.refuse("aggregates", "%s goes by time, which Flink does not keep for arrivals; set time, or use --forwarded", name)
	}
	e.note("FIRST_VALUE and LAST_VALUE go by arrival, so Flink keeps the window's values to find them by time.")
	values, times, end := all(x.Text), all(e.instant), "MIN"
	if a.Kind == aggregates.Last {
		values, times, end = "ARRAY_REVERSE("+values+")", "ARRAY_REVERSE("+times+")", "MAX"
	}
	return fmt.Sprintf("(%s)[ARRAY_POSITION(%s, %s(%s) FILTER (WHERE %s))]", values, times, end, e.instant, present(x).Text)
}
