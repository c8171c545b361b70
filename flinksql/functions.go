package flinksql

import (
	"strings"

	"weir/flinksql/internal/infix"
)

// scalarFunction is a function of one reading's values.
type scalarFunction struct {
	name        string // in weir's expressions; empty if it is written with operators
	least, most int    // arguments
	keepsWhole  bool   // whole numbers give a whole number
}

func scalarFunctionOf(name string) (scalarFunction, bool) {
	switch name {
	case "ABS", "FLOOR", "CEIL", "ROUND":
		return scalarFunction{strings.ToLower(name), 1, 1, true}, true
	case "CEILING":
		return scalarFunction{"ceil", 1, 1, true}, true
	case "SQRT", "EXP", "LOG10":
		return scalarFunction{strings.ToLower(name), 1, 1, false}, true
	case "LN", "LOG":
		return scalarFunction{"log", 1, 1, false}, true
	case "POWER":
		return scalarFunction{"pow", 2, 2, false}, true
	case "LEAST":
		return scalarFunction{"min", 2, MaxLength, true}, true
	case "GREATEST":
		return scalarFunction{"max", 2, MaxLength, true}, true
	case "CAST":
		return scalarFunction{least: 1, most: 1}, true
	case "MOD", "IFNULL", "NULLIF":
		return scalarFunction{least: 2, most: 2}, true
	case "IF":
		return scalarFunction{least: 3, most: 3}, true
	case "COALESCE":
		return scalarFunction{least: 1, most: MaxLength}, true
	}
	return scalarFunction{}, false
}

func isScalarFunction(name string) bool {
	_, ok := scalarFunctionOf(name)
	return ok
}

func (c *compiler) function(n *node) code {
	f, ok := scalarFunctionOf(n.name)
	switch {
	case !ok && c.inHaving:
		return c.havingAggregate(n)
	case !ok:
		c.refuse(n.at, "this is no function of a single reading; use an aggregate only in SELECT and HAVING, or see docs/flink-sql.md for the functions")
		return code{}
	case n.distinct || n.filter != nil:
		c.refuse(n.at, "DISTINCT and FILTER belong to aggregates; remove it")
		return code{}
	case len(n.args) < f.least || len(n.args) > f.most:
		c.refuse(n.at, "%s takes %d argument(s) in weir; write that many", n.name, f.least)
		return code{}
	}
	switch n.name {
	case "CAST":
		return c.cast(n.args[0], n.castTo)
	case "MOD":
		return c.arithmetic(n, "%")
	case "IF":
		return c.cases(n.args)
	case "NULLIF":
		return c.cases([]*node{operator(n.at, "=", n.args...), keywordLiteral(n.at, "NULL"), n.args[0]})
	case "COALESCE", "IFNULL":
		values, kind := c.translateAll(n.args, nullValue)
		return code{infix.New("("+join(values, infix.Atom, " ?? ")+")", infix.Atom), kind}
	}
	values, kind := c.translateAll(n.args, integerValue)
	if !f.keepsWhole {
		kind = numberValue
	}
	return code{infix.New(f.name+"("+join(values, infix.Choice, ", ")+")", infix.Atom), kind}
}

func (c *compiler) cast(n *node, to valueKind) code {
	value := c.translate(n)
	labelAsDouble := n.kind == columnNode && to == numberValue // weir reads a label as a number where it is one
	if !labelAsDouble {
		c.require(n, value, numberValue)
	}
	if to == integerValue {
		return code{infix.New("int("+value.Text+")", infix.Atom), to}
	}
	return code{value.Expr, to}
}

func join(values []code, least infix.Level, separator string) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = value.Within(least)
	}
	return strings.Join(texts, separator)
}
