package export

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"weir/expression"
	"weir/flinksql/internal/infix"
	"weir/stream"
)

// maxTerm bounds what an expression grows to, as each use of a derived field repeats its expression.
const maxTerm = 64 << 10

// value is a term with its SQL type. In weir, a test is the number 1 or 0.
type value struct {
	term
	kind valueKind
}

type valueKind uint8

const (
	numberValue valueKind = iota
	truthValue
	textValue
)

func (v value) number() term {
	switch v.kind {
	case truthValue:
		return doublef("CAST(CAST(%s AS INT) AS DOUBLE)", v.Text)
	case textValue:
		return doublef("TRY_CAST(%s AS DOUBLE)", v.Text)
	}
	return v.term
}

func (v value) truth() term {
	if v.kind == truthValue {
		return v.term
	}
	return compared(v.number(), "<>", numberTerm(0))
}

func truthOf(t term) value { return value{term{Expr: t.Expr}, truthValue} }

func negated(t term) value {
	return truthOf(term{Expr: infix.New("NOT "+t.Within(infix.Atom), infix.Not)})
}

// translator turns one of weir's expressions into SQL.
type translator struct {
	*exporter
	key     string
	resolve func(name string, asText bool) value
}

func (e *exporter) translate(key, source string, resolve func(string, bool) value) value {
	tree, err := expression.Parse(source)
	t := translator{e, key, resolve}
	if err != nil {
		return t.cannot(strconv.Quote(source))
	}
	return t.value(tree)
}

func (t translator) cannot(what string) value {
	fix := useForwarded
	if t.key == "having" || t.key == computeKey {
		fix = "write it another way"
	}
	t.refuse(t.key, "Flink SQL has no exact match for %s; %s", what, fix)
	return value{term: doublef("NULL")}
}

func (t translator) value(n *expression.Node) (v value) {
	switch n.Kind {
	case expression.Name:
		v = t.resolve(n.Value, false)
	case expression.Number:
		v.term = numberTerm(n.Number)
		if _, err := strconv.ParseInt(n.Value, 10, 64); err == nil && n.Number >= stream.MaxExactFloat {
			v.Text = n.Value // as an integer is compared with it exactly
		}
	case expression.Operation:
		v = t.operation(n)
	case expression.Call:
		v = t.call(n.Value, t.numbers(n.Operands...))
	default:
		v.term = doublef("CAST(NULL AS DOUBLE)")
	}
	if len(v.Text) > maxTerm {
		return t.cannot("an expression this long")
	}
	return v
}

func (t translator) operation(n *expression.Node) value {
	switch {
	case n.Value == "?":
		condition, branches := t.value(n.Operands[0]).truth(), t.numbers(n.Operands[1:]...)
		return value{term: doublef("CASE WHEN %s THEN %s ELSE %s END", condition.Text, branches[0].Text, branches[1].Text)}
	case n.Value == "not":
		return negated(t.value(n.Operands[0]).truth())
	case len(n.Operands) == 1:
		x := t.value(n.Operands[0]).number()
		return value{term: term{infix.New("-"+x.Within(infix.Atom), infix.Product), x.double}}
	}
	return t.binary(n.Value, n.Operands[0], n.Operands[1])
}

// numbers translates operands, at least one of which is a DOUBLE, so that the result is too.
func (t translator) numbers(nodes ...*expression.Node) []term {
	terms := make([]term, len(nodes))
	for i, node := range nodes {
		terms[i] = t.value(node).number()
	}
	if !slices.ContainsFunc(terms, func(x term) bool { return x.double }) {
		terms[0] = terms[0].asDouble()
	}
	return terms
}

func (t translator) binary(operator string, left, right *expression.Node) value {
	switch operator {
	case "and":
		return truthOf(joined([]term{t.value(left).truth(), t.value(right).truth()}, "AND", infix.And))
	case "or":
		return truthOf(joined([]term{t.value(left).truth(), t.value(right).truth()}, "OR", infix.Or))
	case "==":
		return truthOf(t.equals(left, right))
	case "!=":
		return negated(t.equals(left, right))
	case "in":
		return truthOf(t.among(left, right))
	case "contains", "startsWith", "endsWith", "matches":
		return t.search(operator, t.operand(left), t.operand(right))
	case "<", "<=", ">", ">=":
		return truthOf(compared(t.value(left).number(), operator, t.value(right).number()))
	}
	x := t.numbers(left, right)
	divisor, err := strconv.ParseFloat(x[1].Text, 64)
	fixed := err == nil && divisor != 0
	switch operator {
	case "+", "-":
		return value{term: joined(x, operator, infix.Sum)}
	case "/":
		if !fixed {
			x[1] = term{infix.New("NULLIF("+x[1].Text+", 0)", infix.Atom), x[1].double}
		}
		fallthrough
	case "*":
		return value{term: joined(x, operator, infix.Product)}
	case "%": // Flink's is for exact numbers only, and this form rounds unless the divisor is whole
		if fixed && divisor == math.Trunc(divisor) {
			return value{term: doublef("(%[1]s - %[2]s * TRUNCATE(%[1]s / %[2]s))", x[0].Within(infix.Atom), x[1].Within(infix.Atom))}
		}
	case "**":
		return t.call("pow", x)
	case "??":
		return value{term: doublef("COALESCE(%s, %s)", x[0].Text, x[1].Text)}
	}
	return t.cannot(operator + " by anything but a fixed whole number")
}

// operand translates a side of a test that can tell texts apart.
func (t translator) operand(n *expression.Node) value {
	switch n.Kind {
	case expression.Name:
		return t.resolve(n.Value, true)
	case expression.Text:
		return value{term{Expr: infix.New(t.quoteText(n.Value), infix.Atom)}, textValue}
	}
	return t.value(n)
}

func (t translator) equals(left, right *expression.Node) term {
	if left.Kind == expression.Nil {
		left, right = right, left
	}
	a := t.operand(left)
	if right.Kind == expression.Nil {
		return term{Expr: infix.New(a.Within(infix.Sum)+" IS NULL", infix.Compare)}
	}
	b := t.operand(right)
	if a.kind == b.kind {
		return compared(a.term, "=", b.term)
	}
	return compared(a.number(), "=", b.number())
}

func (t translator) among(x, set *expression.Node) term {
	if set.Kind != expression.List {
		return joined([]term{t.binary(">=", x, set.Operands[0]).term, t.binary("<=", x, set.Operands[1]).term}, "AND", infix.And)
	}
	if len(set.Operands) == 0 {
		return term{Expr: infix.New("FALSE", infix.Atom)}
	}
	var tests []term
	for _, item := range set.Operands {
		tests = append(tests, t.equals(x, item))
	}
	return joined(tests, "OR", infix.Or)
}

func (t translator) search(operator string, subject, wanted value) value {
	function := strings.ToUpper(operator)
	switch {
	case subject.kind != textValue:
		return t.cannot(operator + " on a number")
	case operator == "contains":
		return truthOf(term{Expr: infix.New("POSITION("+wanted.Text+" IN "+subject.Text+") > 0", infix.Compare)})
	case operator == "matches":
		for _, part := range []string{"[:", "(?P", "(?U", "&&", `\p`, `\P`, `\v`, `\C`} {
			if strings.Contains(wanted.Text, part) {
				return t.cannot(part + " in a regular expression, which Java reads differently")
			}
		}
		function = "REGEXP"
	}
	return truthOf(term{Expr: infix.New(function+"("+subject.Text+", "+wanted.Text+")", infix.Atom)})
}

func (t translator) call(name string, arguments []term) value {
	function, bounded := map[string]string{
		"abs": "ABS", "floor": "FLOOR", "ceil": "CEIL", "round": "ROUND", "int": "TRUNCATE", "min": "LEAST", "max": "GREATEST",
		"sin": "SIN", "cos": "COS", "tan": "TAN", "atan": "ATAN", "atan2": "ATAN2",
	}[name]
	if !bounded {
		if function = map[string]string{"sqrt": "SQRT", "exp": "EXP", "log": "LN", "log10": "LOG10", "pow": "POWER"}[name]; function == "" {
			return t.cannot(name)
		}
	}
	texts := make([]string, len(arguments))
	for i, argument := range arguments {
		texts[i] = argument.Text
	}
	result := doublef("%s(%s)", function, strings.Join(texts, ", "))
	if !bounded { // weir has no value where Flink has NaN or an infinity
		result = only(result, compared(doublef("ABS(%s)", result.Text), "<=", numberTerm(math.MaxFloat64)))
	}
	return value{term: result}
}

// findTexts notes the names that must be STRING columns: those compared with text,
// and those that are only asked whether they are there, and so may hold anything.
func (e *exporter) findTexts() {
	var numbers, tested []string
	var visit func(n *expression.Node)
	visit = func(n *expression.Node) {
		if n.Kind == expression.Name {
			numbers = append(numbers, n.Value)
		}
		sides, into := n.Operands, &numbers
		if n.Kind == expression.Operation && n.Value == "in" && sides[1].Kind == expression.List {
			sides = append([]*expression.Node{sides[0]}, sides[1].Operands...)
		}
		for _, side := range sides {
			isLabel := side.Kind == expression.Name && slices.Contains(e.source.DeviceLabels(), side.Value)
			switch isEquality := n.Value == "==" || n.Value == "!="; {
			case side.Kind == expression.Text && n.Value != "?", isEquality && isLabel:
				into = &e.texts
			case side.Kind == expression.Nil && isEquality:
				into = &tested
			}
		}
		for _, side := range sides {
			if side.Kind == expression.Name {
				*into = append(*into, side.Value)
			} else {
				visit(side)
			}
		}
	}
	sources := []string{e.source.Filter}
	for _, f := range e.listed {
		sources, numbers = append(sources, f.Expr), append(numbers, f.Name)
		if tree, err := expression.Parse(f.Expr); err == nil && f.Type.OrFloat() == stream.KindText {
			e.texts = appendOutcomes(e.texts, tree)
		}
	}
	for _, source := range sources {
		if tree, err := expression.Parse(source); err == nil {
			visit(tree)
		}
	}
	e.texts = append(e.texts, slices.DeleteFunc(tested, func(name string) bool { return slices.Contains(numbers, name) })...)
}
