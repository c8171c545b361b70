package flinksql

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"weir/flinksql/internal/infix"
	"weir/stream"
)

const tooLong = "written out, this expression is longer than %d bytes; simplify it"

// code is a weir expression.
type code struct {
	infix.Expr
	kind valueKind
}

type valueKind uint8

const (
	nullValue   valueKind = iota
	columnValue           // a number or a text, as the payload has it
	// Arithmetic on two kinds of number gives the earlier kind. weir computes all as it does the first.
	numberValue     // a DOUBLE
	decimalSumValue // a DECIMAL that has all its digits in use, so SQL rounds its quotients to six places
	decimalValue    // such as 1.5
	integerValue    // which SQL divides without a remainder
	textValue
	truthValue
)

func (k valueKind) String() string {
	return [...]string{"NULL", "a column", "a number", "a number", "a number", "a number", "text", "a condition"}[k]
}

// common is the kind that values of two kinds share, if there is one.
func common(a, b valueKind) (valueKind, bool) {
	switch a, b = min(a, b), max(a, b); {
	case a == b, a == nullValue:
		return b, true
	case a == columnValue && b == textValue:
		return textValue, true
	}
	return max(a, numberValue), b <= integerValue
}

// require returns the kind that a value shares with those before it, and refuses one that shares none.
func (c *compiler) require(n *node, value code, kind valueKind) valueKind {
	shared, ok := common(value.kind, kind)
	if !ok {
		c.refuse(n.at, "this is %v, where %v is needed; change one of them (labels are text, as in line = '3')", value.kind, kind)
	}
	return shared
}

// translateAll translates values that must be of one kind, and returns that kind.
func (c *compiler) translateAll(nodes []*node, kind valueKind) ([]code, valueKind) {
	values := make([]code, len(nodes))
	for i, n := range nodes {
		values[i] = c.translate(n)
	}
	if slices.ContainsFunc(values, func(v code) bool { return v.kind == truthValue }) {
		for i := range values {
			values[i] = values[i].asTruth()
		}
	}
	for i, n := range nodes {
		kind = c.require(n, values[i], kind)
	}
	return values, kind
}

// asTruth reads a column as a BOOLEAN, which weir decodes as 1 or 0.
func (c code) asTruth() code {
	if c.kind == columnValue {
		return code{infix.New(c.Within(infix.Sum)+" != 0", infix.Compare), truthValue}
	}
	return c
}

func (c *compiler) condition(n *node) code {
	value := c.translate(n).asTruth()
	c.require(n, value, truthValue)
	return value
}

func (c *compiler) translate(n *node) (value code) {
	// BETWEEN, CASE and NULLIF repeat an operand, so nesting them grows exponentially.
	if c.steps++; c.message != "" {
		return code{}
	}
	switch n.kind {
	case literalNode:
		value = c.literal(n.at)
	case columnNode:
		value = c.column(n)
	case operatorNode:
		value = c.operator(n)
	case callNode:
		value = c.function(n)
	case intervalNode:
		c.refuse(n.at, "an interval gives a window's length, and is no value; write a number")
	}
	if value.kind == textValue && n.kind != literalNode && !c.isName(n) {
		c.requirePlainText([]*node{n})
	}
	if len(value.Text) > MaxLength || c.steps > 4*MaxLength {
		c.refuse(n.at, tooLong, MaxLength)
	}
	return value
}

func (c *compiler) literal(t token) code {
	switch {
	case t.kind == textToken:
		return code{infix.New(strconv.Quote(t.value), infix.Atom), textValue}
	case t.keyword() == "NULL":
		return code{infix.New("nil", infix.Atom), nullValue}
	case t.kind == wordToken:
		return code{infix.New(strings.ToLower(t.value), infix.Atom), truthValue}
	}
	number, err := strconv.ParseFloat(t.value, 64)
	if err != nil {
		c.refuse(t, "this number is too large for a DOUBLE; lower it")
	}
	format, kind := byte('g'), numberValue
	if number == math.Trunc(number) && number < 1e15 {
		format = 'f'
	}
	switch {
	case strings.ContainsAny(t.value, "eE"):
	case strings.Contains(t.value, "."):
		kind = decimalValue
	default:
		kind = integerValue
	}
	if kind == integerValue && number >= stream.MaxExactFloat { // == compares all its digits
		return code{infix.New(t.value, infix.Atom), kind}
	}
	return code{infix.New(strconv.FormatFloat(number, format, -1, 64), infix.Atom), kind}
}

func (c *compiler) column(n *node) code {
	switch name := c.columnName(n); {
	case c.inHaving:
		return c.havingColumn(n)
	case c.isTime(name):
		c.refuse(n.at, "a time only places a reading in its window, and is no value; remove it")
	case slices.Contains(c.table.Labels, name):
		return code{infix.New(nameCode(name), infix.Atom), textValue}
	}
	return code{infix.New(nameCode(c.columnName(n)), infix.Atom), c.declaredKind(c.columnName(n))}
}

// nameCode writes a name so that an expression cannot take it for anything else.
func nameCode(name string) string {
	plain := name != "" && !isDigit(rune(name[0])) && strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_") == ""
	if plain && !slices.Contains([]string{
		"and", "contains", "else", "endsWith", "false", "if", "in", "let", "matches", "nil", "not", "null", "or", "startsWith", "true",
	}, name) {
		return name
	}
	return "field(" + strconv.Quote(name) + ")"
}

func (c *compiler) operator(n *node) code {
	switch n.name {
	case "AND", "OR":
		level := map[string]infix.Level{"AND": infix.And, "OR": infix.Or}[n.name]
		return code{infix.New(c.condition(n.args[0]).Within(level)+" "+strings.ToLower(n.name)+" "+c.condition(n.args[1]).Within(level), level), truthValue}
	case "NOT":
		return code{infix.New("not "+c.condition(n.args[0]).Within(infix.Atom), infix.Compare), truthValue}
	case "IS NULL":
		return c.isNull(n.args[0])
	case "IS TRUE":
		return code{infix.New("("+c.condition(n.args[0]).Within(infix.Atom)+" ?? false)", infix.Atom), truthValue}
	case "NEGATE":
		values, kind := c.translateAll(n.args, integerValue)
		return code{infix.New("-"+values[0].Within(infix.Atom), infix.Product), kind}
	case "+", "-", "*", "/", "%":
		return c.arithmetic(n, n.name)
	case "IN":
		return c.membership(n)
	case "LIKE":
		return c.like(n)
	case "CASE":
		return c.cases(n.args)
	}
	return c.comparison(n)
}

func (c *compiler) isNull(n *node) code {
	value := c.translate(n)
	if value.kind == textValue {
		c.requirePlainText([]*node{n})
	}
	return code{infix.New(value.Within(infix.Sum)+" == nil", infix.Compare), truthValue}
}

func (c *compiler) arithmetic(n *node, symbol string) code {
	values, kind := c.translateAll(n.args, integerValue)
	switch {
	case symbol == "/" && kind == integerValue:
		c.refuse(n.at, "SQL drops the remainder of whole numbers, and weir keeps it; write CAST(... AS DOUBLE) around one of them")
	case symbol == "/" && kind == decimalSumValue:
		c.refuse(n.at, "SQL rounds this quotient of a DECIMAL to six places, and weir does not; write CAST(... AS DOUBLE) around one side")
	case symbol == "%" && kind != integerValue:
		c.refuse(n.at, "Flink and weir share only the remainder of whole numbers, and a column is a DOUBLE; write CAST(... AS BIGINT) around it")
	}
	level := infix.Product
	if symbol == "+" || symbol == "-" {
		level = infix.Sum
	}
	return code{infix.New(values[0].Within(level)+" "+symbol+" "+values[1].Within(level+1), level), kind}
}

func (c *compiler) compared(nodes []*node) ([]code, valueKind) {
	values, kind := c.translateAll(nodes, nullValue)
	if i := slices.IndexFunc(values, func(v code) bool { return v.kind == nullValue }); i >= 0 {
		c.refuse(nodes[i].at, "a comparison with NULL is never true; write IS NULL or IS NOT NULL")
	}
	if kind == textValue {
		c.requirePlainText(nodes)
	}
	return values, kind
}

// requirePlainText refuses text that is computed, as weir would not always compute the same.
func (c *compiler) requirePlainText(nodes []*node) {
	for _, n := range nodes {
		if !c.isName(n) && n.kind != literalNode {
			c.refuse(n.at, "a query computes numbers, and no text; compare a plain column with the text")
		}
	}
	if !c.isName(nodes[0]) && (len(nodes) != 2 || !c.isName(nodes[1])) {
		c.refuse(nodes[0].at, "text can only be compared with a column; put one here")
	}
}

func (c *compiler) comparison(n *node) code {
	values, kind := c.compared(n.args)
	symbol, isEquality := map[string]string{"=": "==", "<>": "!=", "!=": "!="}[n.name]
	if !isEquality {
		if symbol = n.name; kind == textValue {
			c.refuse(n.at, "weir puts no texts in order; use =, IN or LIKE, or CAST a label AS DOUBLE")
		}
	}
	return code{infix.New(values[0].Within(infix.Sum)+" "+symbol+" "+values[1].Within(infix.Sum), infix.Compare), truthValue}
}

func (c *compiler) membership(n *node) code {
	values, _ := c.compared(n.args)
	return code{infix.New(values[0].Within(infix.Sum)+" in ["+join(values[1:], infix.Choice, ", ")+"]", infix.Compare), truthValue}
}

// cases translates conditions and results in turn, and a last result.
func (c *compiler) cases(args []*node) code {
	var outcomes []*node
	for i := 1; i < len(args); i += 2 {
		outcomes = append(outcomes, args[i])
	}
	values, kind := c.translateAll(append(outcomes, args[len(args)-1]), nullValue)
	var text strings.Builder
	for i := range outcomes {
		text.WriteString(c.condition(args[2*i]).Within(infix.Or) + " ? " + values[i].Within(infix.Or) + " : ")
	}
	return code{infix.New(text.String()+values[len(outcomes)].Text, infix.Choice), kind}
}
