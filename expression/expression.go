// Package expression compiles the expressions of a config: filter, expr, when and having.
//
// expr-lang parses them. Its virtual machine boxes every number and fails on a missing field, so the
// tree is compiled to closures instead, which allocate nothing. Every number is a float64, and truth is
// 1 or 0, as it is in a decoded payload. NaN stands for a missing value, and spreads as SQL's NULL does.
package expression

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
)

// MaxLength bounds an expression's source, and with it the nesting.
const MaxLength = 16 << 10

// Input is a name that an expression reads. The caller sets its value before each evaluation.
type Input struct {
	Name      string
	WantsText bool // it may be text, and not only a number
	Number    float64
	Text      []byte
	HasText   bool
}

// Clear makes the input missing.
func (in *Input) Clear() { in.Number, in.Text, in.HasText = math.NaN(), nil, false }

func (in *Input) missing() bool { return !in.HasText && math.IsNaN(in.Number) }

// Expression is compiled source. It is for one goroutine.
type Expression struct {
	Inputs   []*Input
	evaluate number
}

// Compile returns the expression, or a mistake as "cause; fix".
func Compile(source string) (*Expression, error) {
	if len(source) > MaxLength {
		return nil, fmt.Errorf("the expression is %d bytes long, and the limit is %d; shorten it", len(source), MaxLength)
	}
	tree, err := parser.Parse(source)
	if syntax, ok := errors.AsType[*file.Error](err); ok {
		return nil, fmt.Errorf(`at character %d: %s; write an expression such as temperature > 5 and mode == "auto"`, syntax.From+1, syntax.Message)
	} else if err != nil {
		return nil, err
	}
	c := compiler{Expression: new(Expression)}
	c.evaluate = c.number(tree.Node)
	if c.err != nil {
		return nil, c.err
	}
	return c.Expression, nil
}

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

func (c *compiler) fail(at ast.Node, format string, args ...any) number {
	if c.err == nil {
		c.err = fmt.Errorf("at character %d: %s", at.Location().From+1, fmt.Sprintf(format, args...))
	}
	return constant(math.NaN())
}

// input returns what a node names, or nil if it is not a name.
func (c *compiler) input(node ast.Node) *Input {
	name, ok := NameOf(node)
	if !ok {
		return nil
	}
	if i := slices.IndexFunc(c.Inputs, func(in *Input) bool { return in.Name == name }); i >= 0 {
		return c.Inputs[i]
	}
	in := &Input{Name: name, Number: math.NaN()}
	c.Inputs = append(c.Inputs, in)
	return in
}

// NameOf returns the field that a node names: a, a.b, a[0] or field("a b").
func NameOf(node ast.Node) (string, bool) {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return n.Value, true
	case *ast.MemberNode:
		outer, ok := NameOf(n.Node)
		switch key := n.Property.(type) {
		case *ast.StringNode:
			return outer + "." + key.Value, ok
		case *ast.IntegerNode:
			return fmt.Sprintf("%s.%d", outer, key.Value), ok
		}
	case *ast.CallNode:
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok && callee.Value == "field" && len(n.Arguments) == 1 {
			if name, ok := n.Arguments[0].(*ast.StringNode); ok {
				return name.Value, true
			}
		}
	}
	return "", false
}
