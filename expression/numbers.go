package expression

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
)

// number is a compiled part of an expression. It gives NaN where a value is missing.
type number func() float64

func constant(v float64) number { return func() float64 { return v } }

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func isTrue(v float64) bool { return v != 0 && !math.IsNaN(v) }

func not(x number) number { return compare(x, constant(0), equal) }

func (c *compiler) number(node ast.Node) number {
	if in := c.input(node); in != nil {
		return func() float64 { return in.Number }
	}
	switch n := node.(type) {
	case *ast.IntegerNode:
		return constant(float64(n.Value))
	case *ast.FloatNode:
		return constant(n.Value)
	case *ast.BoolNode:
		return constant(truth(n.Value))
	case *ast.NilNode:
		return constant(math.NaN())
	case *ast.StringNode:
		return c.fail(n, "text is not a number; compare a field with it, as in mode == %q", n.Value)
	case *ast.UnaryNode:
		return unary(n.Operator, c.number(n.Node))
	case *ast.BinaryNode:
		return c.binary(n)
	case *ast.ConditionalNode:
		condition, then, otherwise := c.number(n.Cond), c.number(n.Exp1), c.number(n.Exp2)
		return func() float64 {
			if isTrue(condition()) {
				return then()
			}
			return otherwise()
		}
	case *ast.BuiltinNode:
		return c.call(n, n.Name, n.Arguments)
	case *ast.CallNode:
		name, _ := NameOf(n.Callee)
		return c.call(n, name, n.Arguments)
	}
	return c.fail(node, "this is not a number, a name or a test; use those, with operators and functions")
}

func unary(operator string, x number) number {
	switch operator {
	case "-":
		return func() float64 { return -x() }
	case "+":
		return x
	}
	return not(x)
}

func equal(a, b float64) bool { return a == b }

func compare(x, y number, holds func(a, b float64) bool) number {
	return func() float64 {
		a, b := x(), y()
		if math.IsNaN(a) || math.IsNaN(b) {
			return math.NaN()
		}
		return truth(holds(a, b))
	}
}

// or is true if either side is, even with the other missing.
func or(x, y number) number {
	return func() float64 {
		a := x()
		if isTrue(a) {
			return 1
		}
		b := y()
		if isTrue(b) {
			return 1
		}
		return a + b
	}
}

func and(x, y number) number { return not(or(not(x), not(y))) }

func (c *compiler) binary(n *ast.BinaryNode) number {
	switch n.Operator {
	case "==":
		return c.equals(n.Left, n.Right)
	case "!=":
		return not(c.equals(n.Left, n.Right))
	case "in":
		return c.among(n)
	case "contains", "startsWith", "endsWith", "matches":
		return c.search(n)
	}
	x, y := c.number(n.Left), c.number(n.Right)
	switch n.Operator {
	case "+":
		return func() float64 { return x() + y() }
	case "-":
		return func() float64 { return x() - y() }
	case "*":
		return func() float64 { return x() * y() }
	case "/":
		return func() float64 { return finite(x() / y()) }
	case "%":
		return func() float64 { return math.Mod(x(), y()) }
	case "**", "^":
		return applyTwo(power, x, y)
	case "<":
		return compare(x, y, func(a, b float64) bool { return a < b })
	case "<=":
		return compare(x, y, func(a, b float64) bool { return a <= b })
	case ">":
		return compare(x, y, func(a, b float64) bool { return a > b })
	case ">=":
		return compare(x, y, func(a, b float64) bool { return a >= b })
	case "and", "&&":
		return and(x, y)
	case "or", "||":
		return or(x, y)
	case "??":
		return func() float64 {
			if v := x(); !math.IsNaN(v) {
				return v
			}
			return y()
		}
	}
	return c.fail(n, "the operator %s does not give a number; write a range as x in 1..5", n.Operator)
}

func (c *compiler) among(n *ast.BinaryNode) number {
	switch set := n.Right.(type) {
	case *ast.ArrayNode:
		found := constant(0)
		for _, item := range set.Nodes {
			found = or(found, c.equals(n.Left, item))
		}
		return found
	case *ast.BinaryNode:
		if set.Operator == ".." {
			return and(c.binary(&ast.BinaryNode{Operator: ">=", Left: n.Left, Right: set.Left}),
				c.binary(&ast.BinaryNode{Operator: "<=", Left: n.Left, Right: set.Right}))
		}
	}
	return c.fail(n, "in needs a list or a range; write x in [1, 2] or x in 1..5")
}

// finite makes what a division by zero gives a missing value, so that it passes no comparison.
func finite(v float64) float64 {
	if math.IsInf(v, 0) {
		return math.NaN()
	}
	return v
}

func power(base, exponent float64) float64 {
	if math.IsNaN(base) || math.IsNaN(exponent) { // math.Pow has answers for some of these
		return math.NaN()
	}
	return math.Pow(base, exponent)
}

func bitwise(operate func(a, b int64) int64) func(a, b float64) float64 {
	return func(a, b float64) float64 {
		if math.Abs(a) < 1<<53 && math.Abs(b) < 1<<53 {
			return float64(operate(int64(a), int64(b)))
		}
		return math.NaN()
	}
}

var (
	functionsOfOne = map[string]func(float64) float64{
		"abs": math.Abs, "floor": math.Floor, "ceil": math.Ceil, "round": math.Round, "int": math.Trunc,
		"sqrt": math.Sqrt, "exp": math.Exp, "log": math.Log, "log10": math.Log10,
		"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "atan": math.Atan,
	}
	functionsOfTwo = map[string]func(a, b float64) float64{
		"min": math.Min, "max": math.Max, "pow": power, "atan2": math.Atan2,
		"bitand": bitwise(func(a, b int64) int64 { return a & b }),
		"bitor":  bitwise(func(a, b int64) int64 { return a | b }),
	}
)

func applyTwo(f func(a, b float64) float64, x, y number) number {
	return func() float64 { return finite(f(x(), y())) }
}

func (c *compiler) call(at ast.Node, name string, arguments []ast.Node) number {
	ofOne, ofTwo := functionsOfOne[name], functionsOfTwo[name]
	switch {
	case ofOne != nil && len(arguments) == 1:
		x := c.number(arguments[0])
		return func() float64 { return finite(ofOne(x())) }
	case ofTwo != nil && (len(arguments) == 2 || len(arguments) > 2 && (name == "min" || name == "max")):
		folded := c.number(arguments[0])
		for _, argument := range arguments[1:] {
			folded = applyTwo(ofTwo, folded, c.number(argument))
		}
		return folded
	case ofOne != nil:
		return c.fail(at, "%s takes one number; write %[1]s(x)", name)
	case ofTwo != nil:
		return c.fail(at, "%s takes two numbers; write %[1]s(x, y), or for an aggregate a name such as temperature_max", name)
	case name == "field":
		return c.fail(at, `field takes a name in quotes; write field("PM2.5 level")`)
	}
	known := slices.AppendSeq(slices.Collect(maps.Keys(functionsOfOne)), maps.Keys(functionsOfTwo))
	slices.Sort(known)
	return c.fail(at, "there is no function %q; use one of %s", name, strings.Join(known, ", "))
}
