package expression

import (
	"math"
	"strconv"

	"weir/stream"
)

// maxResults bounds the texts that an expression remembers, so as not to allocate them again.
const maxResults = 256

// CompileAs is Compile for an expression whose Result has that type.
// One for text is quoted text, a name, a part of one, or a choice between those with ? : or ??.
func CompileAs(source string, kind stream.Kind) (*Expression, error) {
	tree, err := Parse(source)
	if err != nil {
		return nil, err
	}
	c := compiler{Expression: &Expression{kind: kind}}
	switch {
	case kind == stream.KindText:
		c.choice = c.textChoice(tree)
		c.evaluate = presence(c.choice)
	case kind == stream.KindInteger && tree.Kind == Name:
		c.copied = c.input(tree)
		fallthrough
	default:
		c.evaluate = c.number(tree)
	}
	if c.err != nil {
		return nil, c.err
	}
	return c.Expression, nil
}

func presence(x text) number {
	return func() float64 {
		if _, present := x(); present {
			return 1
		}
		return math.NaN()
	}
}

func (c *compiler) textChoice(n *Node) text {
	switch {
	case n.Kind == Nil:
		return noText
	case n.Kind == Text:
		content := []byte(n.Value)
		return func() ([]byte, bool) { return content, true }
	case n.Kind == Operation && n.Value == "?":
		test, then, otherwise := c.number(n.Operands[0]), c.textChoice(n.Operands[1]), c.textChoice(n.Operands[2])
		return func() ([]byte, bool) {
			switch v := test(); {
			case math.IsNaN(v): // a reading that says nothing of the state must not change it
				return nil, false
			case isTrue(v):
				return then()
			}
			return otherwise()
		}
	case n.Kind == Operation && n.Value == "??":
		first, second := c.textChoice(n.Operands[0]), c.textChoice(n.Operands[1])
		return func() ([]byte, bool) {
			if content, present := first(); present {
				return content, true
			}
			return second()
		}
	}
	return c.text(n)
}

// Set gives the input a value. An integer that its float would round also has its digits, so that == is exact.
func (in *Input) Set(v stream.Value) {
	in.Number, in.Text, in.HasText, in.value = v.Float(), nil, false, v
	if !in.WantsText {
		return
	}
	if spelling, spelled := v.Text(); spelled {
		in.room = append(in.room[:0], spelling...)
		in.Text, in.HasText = in.room, true
	} else if v.Kind() == stream.KindInteger && math.Abs(in.Number) >= stream.MaxExactFloat {
		in.room = strconv.AppendInt(in.room[:0], v.Integer(), 10)
		in.Text, in.HasText = in.room, true
	}
}

// Result evaluates the expression, as a value of its type. It is null if there is none.
func (e *Expression) Result() stream.Value {
	switch {
	case e.choice != nil:
		return e.textResult()
	case e.copied != nil && e.copied.value.Kind() == stream.KindInteger:
		return e.copied.value.Plain()
	}
	if v, ok := e.Value(); ok {
		return stream.Float(v).Rounded(e.kind)
	}
	return stream.Value{}
}

func (e *Expression) textResult() stream.Value {
	content, present := e.choice()
	if !present || len(content) > stream.MaxText {
		return stream.Value{}
	}
	known, found := e.results[string(content)]
	if !found {
		if e.results == nil || len(e.results) == maxResults {
			e.results = map[string]string{}
		}
		known = string(content)
		e.results[known] = known
	}
	return stream.Text(known)
}
