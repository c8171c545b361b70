package export

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"weir/flinksql/internal/infix"
)

// term is a piece of SQL.
type term struct {
	infix.Expr
	double bool // certainly a DOUBLE, so arithmetic on it is weir's
}

func doublef(format string, args ...any) term {
	return term{infix.New(fmt.Sprintf(format, args...), infix.Atom), true}
}

func (t term) asDouble() term {
	if t.double {
		return t
	}
	return doublef("CAST(%s AS DOUBLE)", t.Text)
}

// joined writes one operator between terms, grouped from the left.
func joined(terms []term, operator string, level infix.Level) term {
	if len(terms) == 1 {
		return terms[0]
	}
	all := term{Expr: infix.New("", level)}
	for i, t := range terms {
		if all.double = all.double || t.double; i == 0 {
			all.Text = t.Within(level)
		} else {
			all.Text += " " + operator + " " + t.Within(level+1)
		}
	}
	return all
}

func compared(left term, operator string, right term) term {
	return term{Expr: infix.New(left.Within(infix.Sum)+" "+operator+" "+right.Within(infix.Sum), infix.Compare)}
}

func present(t term) term {
	return term{Expr: infix.New(t.Within(infix.Sum)+" IS NOT NULL", infix.Compare)}
}

// only is the value where the condition holds, and otherwise NULL.
func only(value, condition term) term {
	return term{infix.New("CASE WHEN "+condition.Text+" THEN "+value.Text+" END", infix.Atom), value.double}
}

func numberTerm(v float64) term {
	text := strconv.FormatFloat(v, 'f', -1, 64)
	if len(text) > 15 { // as a DECIMAL, it might not fit
		text = strconv.FormatFloat(v, 'E', -1, 64)
	}
	if v < 0 {
		return term{Expr: infix.New(text, infix.Product)}
	}
	return term{Expr: infix.New(text, infix.Atom)}
}

func (e *exporter) quoteName(name string) string { return e.quote(name, "`") }
func (e *exporter) quoteText(text string) string { return e.quote(text, "'") }

func (e *exporter) quote(text, mark string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		e.refuse(strconv.Quote(text), "a script cannot hold a control character; remove it")
	}
	return mark + strings.ReplaceAll(text, mark, mark+mark) + mark
}

// interval uses the largest unit that fits. Flink wants to be told of a third digit.
func interval(d time.Duration) string {
	unit, name := 24*time.Hour, "DAY"
	switch {
	case d%time.Minute != 0 || d == 0:
		if d >= 100*time.Second {
			return fmt.Sprintf("INTERVAL '%d %02d:%02d:%06.3f' DAY(4) TO SECOND", d/unit, d%unit/time.Hour, d%time.Hour/time.Minute, (d % time.Minute).Seconds())
		}
		return fmt.Sprintf("INTERVAL '%g' SECOND", float64(d.Milliseconds())/1000)
	case d%time.Hour != 0:
		unit, name = time.Minute, "MINUTE"
	case d%unit != 0:
		unit, name = time.Hour, "HOUR"
	}
	count := strconv.FormatInt(int64(d/unit), 10)
	if len(count) > 2 {
		name += fmt.Sprintf("(%d)", len(count))
	}
	return "INTERVAL '" + count + "' " + name
}
