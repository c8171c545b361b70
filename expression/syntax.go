package expression

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser/lexer"
	"github.com/expr-lang/expr/parser/operator"
)

// MaxLength bounds an expression's source, and with it the nesting.
const MaxLength = 16 << 10

// Kind says what a Node is.
type Kind uint8

// The kinds of Node. True and false are the numbers 1 and 0.
const (
	Nil       Kind = iota
	Number         // in Node.Number
	Text           // Value is the text
	Name           // Value is a field or label, such as rx.0.rssi
	List           // of Operands
	Operation      // Value is the operator: with one operand - or not, with three ?
	Call           // Value is the function
)

// Node is a part of an expression.
type Node struct {
	Kind     Kind
	Value    string
	Number   float64
	Operands []*Node
	At       int // counted in characters, from 1
}

// The functions that brackets stand for.
const (
	indexCall = "[i]"
	sliceCall = "[i:j]"
)

// notPrecedence is just below that of a comparison, so that `not a > 1` means what it does in SQL.
const notPrecedence = 18

var spellings = map[string]string{"&&": "and", "||": "or", "!": "not", "^": "**"}

// Parse returns the tree of an expression, or a mistake as "cause; fix".
//
// It takes expr's tokens and operators but not its parser, which calls methods by reflection
// and so stops the linker from removing any unused method: 2 MiB more of resident memory.
func Parse(source string) (*Node, error) {
	if len(source) > MaxLength {
		return nil, fmt.Errorf("the expression is %d bytes long, and the limit is %d; shorten it", len(source), MaxLength)
	}
	tokens, err := lexer.Lex(file.NewSource(source))
	if bad, ok := errors.AsType[*file.Error](err); ok {
		return nil, syntaxError(bad.From, bad.Message)
	} else if err != nil {
		return nil, err
	}
	p := parser{tokens: tokens}
	tree := p.conditional()
	if p.next().Kind != lexer.EOF {
		p.unexpected()
	}
	return tree, p.err
}

func syntaxError(offset int, cause string) error {
	return fmt.Errorf(`at character %d: %s; write an expression such as temperature > 5 and mode == "auto"`, offset+1, cause)
}

// parser sees only the end of the source after its first mistake.
type parser struct {
	tokens []lexer.Token
	err    error
}

func (p *parser) next() lexer.Token {
	if p.err != nil || len(p.tokens) == 0 {
		return lexer.Token{Kind: lexer.EOF}
	}
	return p.tokens[0]
}

func (p *parser) take() lexer.Token {
	t := p.next()
	if t.Kind != lexer.EOF {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (p *parser) accept(symbol string) bool {
	found := p.next().Is(lexer.Operator, symbol) || p.next().Is(lexer.Bracket, symbol)
	if found {
		p.take()
	}
	return found
}

func (p *parser) expect(symbol string) {
	if !p.accept(symbol) {
		p.unexpected()
	}
}

func (p *parser) unexpected() {
	if t := p.next(); t.Kind != lexer.EOF {
		p.err = syntaxError(t.From, fmt.Sprintf("%q does not belong here", t.Value))
	} else if p.err == nil {
		p.err = syntaxError(t.From, "the expression is not finished")
	}
}

func operation(t lexer.Token, operands ...*Node) *Node {
	if usual, ok := spellings[t.Value]; ok {
		t.Value = usual
	}
	return &Node{Kind: Operation, Value: t.Value, Operands: operands, At: t.From + 1}
}

func (p *parser) conditional() *Node {
	test, mark := p.binary(1), p.next()
	if !p.accept("?") {
		return test
	}
	then := p.conditional()
	p.expect(":")
	return operation(mark, test, then, p.conditional())
}

// binary reads operands joined by operators of at least the given precedence.
func (p *parser) binary(least int) *Node {
	left := p.unary()
	var compared *Node // the middle of a < b < c
	for {
		t, negation := p.next(), p.next()
		negated := t.Is(lexer.Operator, "not") && len(p.tokens) > 1 && operator.AllowedNegateSuffix(p.tokens[1].Value)
		if negated {
			t = p.tokens[1]
		}
		op, known := operator.Binary[t.Value]
		if t.Kind != lexer.Operator || !known || op.Precedence < least {
			return left
		}
		if p.take(); negated {
			p.take()
		}
		if op.Associativity == operator.Left {
			op.Precedence++
		}
		right := p.binary(op.Precedence)
		if compared != nil && operator.IsComparison(t.Value) {
			left = &Node{Kind: Operation, Value: "and", Operands: []*Node{left, operation(t, compared, right)}, At: t.From + 1}
		} else {
			left = operation(t, left, right)
		}
		if negated {
			left = operation(negation, left)
		}
		// Only a name or a number is repeated: nested chains would double the tree at each level.
		if compared = nil; operator.IsComparison(t.Value) && operator.IsComparison(p.next().Value) {
			if compared = right; len(right.Operands) > 0 {
				p.unexpected()
			}
		}
	}
}

func (p *parser) unary() *Node {
	t := p.next()
	op, known := operator.Unary[t.Value]
	if t.Kind != lexer.Operator || !known {
		return p.operand()
	}
	switch p.take(); t.Value {
	case "+":
		return p.binary(op.Precedence)
	case "not":
		op.Precedence = notPrecedence
	}
	return operation(t, p.binary(op.Precedence))
}

func (p *parser) operand() *Node {
	t := p.next()
	n := &Node{Value: t.Value, At: t.From + 1}
	switch {
	case p.accept("("):
		n = p.conditional()
		p.expect(")")
	case p.accept("["):
		n.Kind, n.Operands = List, p.listUntil("]")
	case t.Kind == lexer.String:
		p.take()
		n.Kind = Text
	case t.Kind == lexer.Number:
		n.Kind, n.Number = Number, p.number()
	case t.Is(lexer.Identifier, "true", "false"):
		n.Kind, n.Number = Number, truth(p.take().Value == "true")
	case t.Is(lexer.Identifier, "nil", "null"):
		p.take()
	case t.Kind == lexer.Identifier:
		p.take()
		p.nameOrCall(n)
		for p.accept("[") {
			n = p.part(n)
		}
	default:
		p.unexpected()
	}
	return n
}

func (p *parser) number() float64 {
	v, err := strconv.ParseFloat(p.next().Value, 64)
	if err != nil {
		whole, err := strconv.ParseInt(p.next().Value, 0, 64) // 0x10, 0b101 or 1_000
		if v = float64(whole); err != nil {
			p.unexpected()
		}
	}
	p.take()
	return v
}

func (p *parser) listUntil(closer string) (items []*Node) {
	for p.err == nil && !p.accept(closer) {
		if len(items) > 0 {
			p.expect(",")
		}
		items = append(items, p.conditional())
	}
	return items
}

func (p *parser) nameOrCall(n *Node) {
	if n.Kind = Name; p.accept("(") {
		n.Kind, n.Operands = Call, p.listUntil(")")
		if n.Value == "field" && len(n.Operands) == 1 && n.Operands[0].Kind == Text {
			*n = Node{Kind: Name, Value: n.Operands[0].Value, At: n.At}
		}
		return
	}
	for !p.atSlice() {
		indexed := p.accept("[")
		if !indexed && !p.accept(".") {
			return
		}
		if t := p.next(); indexed && (t.Kind == lexer.Number || t.Kind == lexer.String) || !indexed && t.Kind == lexer.Identifier {
			n.Value += "." + p.take().Value
		} else {
			p.unexpected()
		}
		if indexed {
			p.expect("]")
		}
	}
}

// atSlice reports whether a range such as [2:4] or [:4] comes next, and not an index.
func (p *parser) atSlice() bool {
	if !p.next().Is(lexer.Bracket, "[") {
		return false
	}
	for _, t := range p.tokens[1:] {
		if t.Kind != lexer.Number && !t.Is(lexer.Operator, "-") {
			return t.Is(lexer.Operator, ":")
		}
	}
	return false
}

// part reads what follows an opening bracket: an index, or a range whose ends may be left out.
func (p *parser) part(whole *Node) *Node {
	n := &Node{Kind: Call, Value: indexCall, At: whole.At}
	n.Operands = []*Node{whole, p.boundBefore(":", 0)}
	if p.accept(":") {
		n.Value, n.Operands = sliceCall, append(n.Operands, p.boundBefore("]", math.MaxInt32))
	}
	p.expect("]")
	return n
}

func (p *parser) boundBefore(symbol string, otherwise float64) *Node {
	if t := p.next(); t.Kind != lexer.String && t.Value == symbol {
		return &Node{Kind: Number, Number: otherwise, At: t.From + 1}
	}
	return p.binary(1)
}
