package export

import (
	"slices"
	"strconv"
	"time"

	"weir/configs"
	"weir/expression"
	"weir/flinksql/internal/infix"
	"weir/stream"
)

var columnTypes = [...]string{stream.KindFloat: "DOUBLE", stream.KindInteger: "BIGINT", stream.KindBoolean: "BOOLEAN", stream.KindText: "STRING"}

// typed is some SQL whose type is that of such a field's column.
func typed(text string, kind stream.Kind) value {
	v := value{term: term{infix.New(text, infix.Atom), kind == stream.KindFloat}}
	switch kind {
	case stream.KindBoolean:
		v.kind = truthValue
	case stream.KindText:
		v.kind = textValue
	}
	return v
}

// storedAs declares a column for a field of that type.
func (e *exporter) storedAs(path []string, kind stream.Kind) value {
	if kind != stream.KindFloat && !e.Forwarded {
		e.note("A BIGINT, BOOLEAN or STRING column must hold that type in JSON. weir also reads others, such as \"ON\", and skips what it cannot.")
	}
	return typed(e.stored(path, columnTypes[kind]), kind)
}

// translateAs translates an expression whose result has a type.
func (e *exporter) translateAs(kind stream.Kind, key, source string, resolve func(string, bool) value) value {
	tree, err := expression.Parse(source)
	t := translator{e, key, resolve}
	switch {
	case err != nil:
		return t.cannot(strconv.Quote(source))
	case kind == stream.KindText:
		return typed(t.textChoice(tree), kind)
	case kind == stream.KindBoolean:
		return truthOf(t.value(tree).truth())
	}
	number := t.value(tree).number()
	switch {
	case kind == stream.KindFloat:
		return value{term: number.asDouble()}
	case tree.Kind == expression.Name && !number.double: // an integer, which keeps all its digits
		return value{term: number}
	}
	return typed("CAST(ROUND("+number.asDouble().Text+") AS BIGINT)", kind)
}

// textChoice casts each literal, since SQL pads those of one CASE to one length.
func (t translator) textChoice(n *expression.Node) string {
	switch {
	case n.Kind == expression.Nil:
		return "CAST(NULL AS STRING)"
	case n.Kind == expression.Text:
		return "CAST(" + t.quoteText(n.Value) + " AS STRING)"
	case n.Kind == expression.Operation && n.Value == "?":
		test := t.value(n.Operands[0]).truth()
		return "CASE WHEN " + test.Text + " THEN " + t.textChoice(n.Operands[1]) + " WHEN " + negated(test).Text + " THEN " + t.textChoice(n.Operands[2]) + " END"
	case n.Kind == expression.Operation && n.Value == "??":
		return "COALESCE(" + t.textChoice(n.Operands[0]) + ", " + t.textChoice(n.Operands[1]) + ")"
	case n.Kind != expression.Name:
		return t.cannot("a part of a text").Text
	}
	v := t.resolve(n.Value, true)
	if v.kind != textValue {
		return t.cannot("the spelling of " + n.Value).Text
	}
	return v.Text
}

// computedValue translates a field of compute, or reports that there is none of that name.
func (e *exporter) computedValue(name string) (_ value, found bool) {
	i := slices.IndexFunc(e.Compute, func(c configs.Computed) bool { return c.Name == name })
	if i < 0 {
		return value{}, false
	}
	return e.translateAs(e.Compute[i].Type.OrFloat(), computeKey, e.Compute[i].Expr, e.inResult), true
}

const computeKey = "compute"

// windowSeconds is for windows whose length SQL knows exactly.
func (e *exporter) windowSeconds() term {
	w := e.Window
	switch {
	case w.Zone != "" || w.Type == configs.Session:
	case w.Type != configs.Cumulate:
		return numberTerm(e.length(w.Size).Seconds()).asDouble()
	case e.length(w.Slide)%time.Second == 0:
		return doublef("CAST(TIMESTAMPDIFF(SECOND, window_start, window_end) AS DOUBLE)")
	}
	e.refuse("window_seconds", "Flink SQL gives a window's length in whole seconds of the local clock; use a window of a fixed length, with no zone")
	return doublef("NULL")
}

// appendOutcomes appends the names whose text an expression may give as it is.
func appendOutcomes(names []string, n *expression.Node) []string {
	switch {
	case n.Kind == expression.Name:
		return append(names, n.Value)
	case n.Kind == expression.Operation && (n.Value == "?" || n.Value == "??"):
		last := len(n.Operands) - 1
		return appendOutcomes(appendOutcomes(names, n.Operands[last-1]), n.Operands[last])
	}
	return names
}
