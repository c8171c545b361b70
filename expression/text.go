package expression

import (
	"bytes"
	"math"
	"regexp"
	"strconv"
)

// equals compiles ==, the one operator whose sides may be numbers, text or nil.
func (c *compiler) equals(left, right *Node) number {
	if left.Kind == Text || left.Kind == Nil {
		left, right = right, left
	}
	in := c.input(left)
	switch right.Kind {
	case Nil:
		if in == nil {
			x := c.number(left)
			return func() float64 { return truth(math.IsNaN(x())) }
		}
		in.WantsText = true
		return func() float64 { return truth(in.missing()) }
	case Text:
		if in != nil {
			return same(in, literal(right.Value))
		}
	}
	if other := c.input(right); in != nil && other != nil {
		return same(in, other)
	}
	return compare(c.number(left), c.number(right), equal)
}

// literal is quoted text, which also equals the number that it spells: a device may send 5 or "5".
func literal(text string) *Input {
	spelt, err := strconv.ParseFloat(text, 64)
	if err != nil {
		spelt = math.NaN()
	}
	return &Input{Number: spelt, Text: []byte(text), HasText: true}
}

func same(a, b *Input) number {
	a.WantsText, b.WantsText = true, true
	return func() float64 {
		switch {
		case a.HasText && b.HasText:
			return truth(bytes.Equal(a.Text, b.Text))
		case a.missing() || b.missing():
			return math.NaN()
		}
		return truth(a.Number == b.Number)
	}
}

func (c *compiler) search(n, name, quoted *Node) number {
	in := c.input(name)
	if in == nil || quoted.Kind != Text {
		return c.fail(n, `%s needs a name before it and quoted text after; write device %[1]s "pump"`, n.Value)
	}
	in.WantsText = true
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
		if !in.HasText {
			return math.NaN()
		}
		return truth(finds(in.Text, wanted))
	}
}
