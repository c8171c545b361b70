package export

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// term is a piece of SQL.
type term struct {
	text   string
	level  level
	double bool // certainly a DOUBLE, so arithmetic on it is weir's
}

// level is how tightly a term's outermost operator binds.
type level uint8

const (
	orLevel level = iota
	andLevel
	notLevel
	compareLevel
	sumLevel
	productLevel
	atom
)

func (t term) within(least level) string {
	if t.level < least {
		return "(" + t.text + ")"
	}
	return t.text
}

func doublef(format string, args ...any) term { return term{fmt.Sprintf(format, args...), atom, true} }

func (t term) asDouble() term {
	if t.double {
		return t
	}
	return doublef("CAST(%s AS DOUBLE)", t.text)
}

// joined writes one operator between terms, grouped from the left.
func joined(terms []term, operator string, level level) term {
	if len(terms) == 1 {
		return terms[0]
	}
	all := term{level: level}
	for i, t := range terms {
		if all.double = all.double || t.double; i == 0 {
			all.text = t.within(level)
		} else {
			all.text += " " + operator + " " + t.within(level+1)
		}
	}
	return all
}

func compared(left term, operator string, right term) term {
	return term{text: left.within(sumLevel) + " " + operator + " " + right.within(sumLevel), level: compareLevel}
}

func present(t term) term {
	return term{text: t.within(sumLevel) + " IS NOT NULL", level: compareLevel}
}

// only is the value where the condition holds, and otherwise NULL.
func only(value, condition term) term {
	return term{"CASE WHEN " + condition.text + " THEN " + value.text + " END", atom, value.double}
}

func numberTerm(v float64) term {
	text := strconv.FormatFloat(v, 'f', -1, 64)
	if len(text) > 15 { // as a DECIMAL, it might not fit
		text = strconv.FormatFloat(v, 'E', -1, 64)
	}
	if v < 0 {
		return term{text: text, level: productLevel}
	}
	return term{text: text, level: atom}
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
