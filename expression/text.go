package expression

import (
	"bytes"
	"math"
	"regexp"
	"strconv"

	decimal "weir/payload/number"
	"weir/stream"
)

// equals compiles ==, the one operator whose sides may be numbers, text or nil.
func (c *compiler) equals(left, right *Node) number {
	if left.Kind == Text || left.Kind == Nil || isLongInteger(left) {
		left, right = right, left
	}
	switch {
	case isLongInteger(right) && left.Kind == Name:
		return same(c.operand(left), literal(right.Value))
	case right.Kind == Nil && mayBeText(left):
		x := c.operand(left)
		return func() float64 { return truth(x().missing()) }
	case right.Kind == Nil:
		x := c.number(left)
		return func() float64 { return truth(math.IsNaN(x())) }
	case right.Kind == Text && mayBeText(left):
		quoted := literal(right.Value)
		if in := c.input(left); in != nil && math.IsNaN(quoted().Number) {
			in.Word = right.Value
		}
		return same(c.operand(left), quoted)
	case mayBeText(left) && mayBeText(right):
		return same(c.operand(left), c.operand(right))
	}
	return compare(c.number(left), c.number(right), equal)
}

// isLongInteger reports whether a node is digits that a float may round.
func isLongInteger(n *Node) bool {
	return n.Kind == Number && n.Number >= stream.MaxExactFloat && decimal.CountDigits([]byte(n.Value)) == len(n.Value)
}

// operand is a compiled part that gives text, a number, or both.
type operand func() *Input

func mayBeText(n *Node) bool { return n.Kind == Name || givesText(n) }

func (c *compiler) operand(n *Node) operand {
	if in := c.input(n); in != nil {
		in.WantsText = true
		return func() *Input { return in }
	}
	x, result := c.text(n), new(Input)
	return func() *Input {
		result.Text, result.HasText = x()
		result.Number = parse(result.Text)
		return result
	}
}

// literal is quoted text, which also equals the number that it spells: a device may send 5 or "5".
func literal(text string) operand {
	spelt, err := strconv.ParseFloat(text, 64)
	if err != nil {
		spelt = math.NaN()
	}
	in := &Input{Number: spelt, Text: []byte(text), HasText: true, isExact: spelt != math.Trunc(spelt)}
	return func() *Input { return in }
}

func same(x, y operand) number {
	return func() float64 {
		a, b := x(), y()
		switch {
		case a.HasText && b.HasText:
			isSameQuantity := a.Number == b.Number && a.isQuantity() && b.isQuantity()
			return truth(isSameQuantity || bytes.Equal(a.Text, b.Text))
		case a.missing() || b.missing():
			return math.NaN()
		}
		return truth(a.Number == b.Number)
	}
}

// isQuantity reports whether text means only its number, as 21.0 does. An id such as 007, or one too
// long for a float, means its spelling.
func (in *Input) isQuantity() bool {
	digits := decimal.CountDigits(in.Text)
	isID := digits > 1 && in.Text[0] == '0' || digits > decimal.ExactDigits
	_, isDecimal := decimal.Parse(in.Text, ',')
	return isDecimal && !isID && !in.isExact
}

func (c *compiler) search(n, subject, quoted *Node) number {
	if !mayBeText(subject) || quoted.Kind != Text {
		return c.fail(n, `%s needs a name before it and quoted text after; write device %[1]s "pump"`, n.Value)
	}
	x := c.operand(subject)
	wanted, finds := []byte(quoted.Value), bytes.Contains
	switch n.Value {
	case "startsWith":
		finds = bytes.HasPrefix
	case "endsWith":
		finds = bytes.HasSuffix
	case "matches":
		pattern, err := regexp.Compile(quoted.Value)
		if err != nil {
			return c.fail(quoted, "%v; write a regular expression in RE2's syntax", err)
		}
		finds = func(text, _ []byte) bool { return pattern.Match(text) }
	}
	return func() float64 {
		in := x()
		if !in.HasText {
			return math.NaN()
		}
		return truth(finds(in.Text, wanted))
	}
}
