// Package infix writes expressions with no more brackets than they need.
// SQL and weir's expressions rank their operators alike, so both directions use it.
package infix

// Level is how tightly an expression's outermost operator binds.
type Level uint8

// The levels, loosest first.
const (
	Choice Level = iota // a ? b : c
	Or
	And
	Not
	Compare
	Sum
	Product
	Atom
)

// Expr is an expression as it is written.
type Expr struct {
	Text  string
	Level Level
}

// New returns the expression text, whose outermost operator is at level.
func New(text string, level Level) Expr { return Expr{text, level} }

// Within brackets the expression if it binds less tightly than its place asks.
func (e Expr) Within(least Level) string {
	if e.Level < least {
		return "(" + e.Text + ")"
	}
	return e.Text
}
