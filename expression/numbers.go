package expression

import (
	"maps"
	"math"
	"slices"
	"strings"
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

func (c *compiler) number(n *Node) number {
	switch n.Kind {
	case Name:
		in := c.input(n)
		return func() float64 { return in.Number }
	case Number:
		return constant(n.Number)
	case Nil:
		return constant(math.NaN())
	case Text:
		return c.fail(n, "text is not a number; compare a field with it, as in mode == %q", n.Value)
	case List:
		return c.fail(n, "a list is not a number; test a field against it, as in x in [1, 2]")
	case Call:
		return c.call(n, n.Value, n.Operands)
	}
	if len(n.Operands) == 2 {
		return c.binary(n, n.Operands[0], n.Operands[1])
	}
	x := c.number(n.Operands[0])
	switch n.Value {
	case "-":
		return func() float64 { return -x() }
	case "not":
		return not(x)
	}
	then, otherwise := c.number(n.Operands[1]), c.number(n.Operands[2])
	return func() float64 {
		if isTrue(x()) {
			return then()
		}
		return otherwise()
	}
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

func (c *compiler) binary(n, left, right *Node) number {
	switch n.Value {
	case "==":
		return c.equals(left, right)
	case "!=":
		return not(c.equals(left, right))
	case "in":
		return c.among(left, right)
	case "contains", "startsWith", "endsWith", "matches":
		return c.search(n, left, right)
	}
	x, y := c.number(left), c.number(right)
	switch n.Value {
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
	case "**":
		return applyTwo(power, x, y)
	case "<":
		return compare(x, y, func(a, b float64) bool { return a < b })
	case "<=":
		return compare(x, y, func(a, b float64) bool { return a <= b })
	case ">":
		return compare(x, y, func(a, b float64) bool { return a > b })
	case ">=":
		return compare(x, y, func(a, b float64) bool { return a >= b })
	case "and":
		return and(x, y)
	case "or":
		return or(x, y)
	case "??":
		return func() float64 {
			if v := x(); !math.IsNaN(v) {
				return v
			}
			return y()
		}
	}
	return c.fail(n, "the operator %s does not give a number; write a range as x in 1..5", n.Value)
}

func (c *compiler) among(item, set *Node) number {
	switch {
	case set.Kind == List && len(item.Operands) == 0:
		found := constant(0)
		for _, member := range set.Operands {
			found = or(found, c.equals(item, member))
		}
		return found
	case set.Kind == List:
		x, found := c.number(item), constant(0)
		var v float64 // evaluated once
		for _, member := range set.Operands {
			found = or(found, compare(func() float64 { return v }, c.number(member), equal))
		}
		return func() float64 { v = x(); return found() }
	case set.Kind == Operation && set.Value == "..":
		x, low, high := c.number(item), c.number(set.Operands[0]), c.number(set.Operands[1])
		return func() float64 {
			v, from, to := x(), low(), high()
			if math.IsNaN(v + from + to) {
				return math.NaN()
			}
			return truth(from <= v && v <= to)
		}
	}
	return c.fail(set, "in needs a list or a range; write x in [1, 2] or x in 1..5")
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
		"bitshr": bitwise(func(a, b int64) int64 { return a >> uint64(b) }),
	}
)

func applyTwo(f func(a, b float64) float64, x, y number) number {
	return func() float64 { return finite(f(x(), y())) }
}

func (c *compiler) call(at *Node, name string, arguments []*Node) number {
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
	case givesText(at):
		return spelledNumber(c.text(at))
	case name == "number":
		return c.numberInText(at)
	case name == "hex":
		return c.hexadecimal(at)
	case isPacked(name):
		return c.packed(at)
	case name == "field":
		return c.fail(at, `field takes a name in quotes; write field("PM2.5 level")`)
	}
	known := slices.AppendSeq(slices.Collect(maps.Keys(functionsOfOne)), maps.Keys(functionsOfTwo))
	known = append(known, "number", "hex", "split", "fromHex", "fromBase64", "int16", "uint16le", "float32")
	slices.Sort(known)
	return c.fail(at, "there is no function %q; use one of %s", name, strings.Join(known, ", "))
}
