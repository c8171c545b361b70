// Package expression compiles the expressions of a config: filter, expr, when and having.
//
// The syntax is that of expr-lang. Its virtual machine boxes every number and fails on a missing field, so
// an expression is compiled to closures instead, which allocate nothing. Every number is a float64, and truth
// is 1 or 0, as it is in a decoded payload. NaN stands for a missing value, and spreads as SQL's NULL does.
package expression

import (
	"fmt"
	"math"
	"slices"

	"weir/stream"
)

// Input is a name that an expression reads. The caller sets its value before each evaluation.
type Input struct {
	Name         string
	WantsText    bool   // it may be text, and not only a number
	Word         string // quoted text, other than a number, that it is compared with
	IsTakenApart bool   // a function reads its text, which must therefore stay as it was written
	Number       float64
	Text         []byte
	HasText      bool

	isExact bool         // it equals no other spelling of its number, as the version "1.1" is not "1.10"
	value   stream.Value // as Set gave it
	room    []byte       // for its Text
}

// Clear makes the input missing.
func (in *Input) Clear() { in.Set(stream.Value{}) }

func (in *Input) missing() bool { return !in.HasText && math.IsNaN(in.Number) }

// Expression is compiled source. It is for one goroutine.
type Expression struct {
	Inputs   []*Input
	evaluate number

	// For its Result.
	kind    stream.Kind
	choice  text   // if that is text
	copied  *Input // if it is an integer, and nothing but this name
	results map[string]string
}

// Compile returns the expression, or a mistake as "cause; fix".
func Compile(source string) (*Expression, error) { return CompileAs(source, stream.KindFloat) }

// Value evaluates the expression. It reports false if the value is missing or not finite.
func (e *Expression) Value() (float64, bool) {
	v := e.evaluate()
	return v, !math.IsNaN(v) && !math.IsInf(v, 0)
}

// Holds reports whether the expression is true, which a missing value is not.
func (e *Expression) Holds() bool { return isTrue(e.evaluate()) }

type compiler struct {
	*Expression
	err error // the first mistake
}

func (c *compiler) fail(at *Node, format string, args ...any) number {
	if c.err == nil {
		c.err = fmt.Errorf("at character %d: %s", at.At, fmt.Sprintf(format, args...))
	}
	return constant(math.NaN())
}

// input returns what a node names, or nil if it is not a name.
func (c *compiler) input(n *Node) *Input {
	if n.Kind != Name {
		return nil
	}
	if i := slices.IndexFunc(c.Inputs, func(in *Input) bool { return in.Name == n.Value }); i >= 0 {
		return c.Inputs[i]
	}
	in := &Input{Name: n.Value, Number: math.NaN()}
	c.Inputs = append(c.Inputs, in)
	return in
}
