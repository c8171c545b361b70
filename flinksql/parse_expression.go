package flinksql

import "slices"

type nodeKind uint8

const (
	literalNode nodeKind = iota // a number, a text, TRUE, FALSE or NULL
	columnNode
	intervalNode
	operatorNode
	callNode
)

// node is a part of an expression.
type node struct {
	kind     nodeKind
	at       token
	name     string   // of an operator or a function, in upper case
	path     []string // of a column
	args     []*node
	length   int64 // of an interval, in milliseconds
	distinct bool
	castTo   valueKind
	filter   *node // an aggregate's FILTER (WHERE ...)
}

func operator(at token, name string, args ...*node) *node {
	return &node{kind: operatorNode, at: at, name: name, args: args}
}

func keywordLiteral(at token, keyword string) *node {
	at.kind, at.value = wordToken, keyword
	return &node{at: at}
}

func (p *parser) expressions() (list []*node) {
	for more := true; more; more = p.accept(",") {
		list = append(list, p.expression())
	}
	return list
}

func (p *parser) expression() *node { return p.nested(p.disjunction) }

func (p *parser) nested(parse func() *node) *node {
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > MaxNesting {
		p.refuse(p.peek(0), "this is nested more than %d deep; simplify it", MaxNesting)
		return new(node)
	}
	return parse()
}

// chain reads operands joined, from the left, by operators of one precedence.
func (p *parser) chain(operand func() *node, operators ...string) *node {
	left := operand()
	for slices.Contains(operators, p.peek(0).keyword()) {
		t := p.next()
		left = operator(t, t.keyword(), left, operand())
	}
	return left
}

func (p *parser) disjunction() *node { return p.chain(p.conjunction, "OR") }
func (p *parser) conjunction() *node { return p.chain(p.negation, "AND") }
func (p *parser) sum() *node         { return p.chain(p.product, "+", "-") }
func (p *parser) product() *node     { return p.chain(p.signed, "*", "/", "%") }

func (p *parser) negation() *node {
	if t := p.peek(0); p.accept("NOT") {
		return operator(t, "NOT", p.nested(p.negation))
	}
	n := p.comparison()
	t := p.peek(0)
	if !p.accept("IS") {
		return n
	}
	negated := p.accept("NOT")
	switch {
	case p.accept("NULL"), p.accept("UNKNOWN"):
		n = operator(t, "IS NULL", n)
	case p.accept("TRUE"):
		n = operator(t, "IS TRUE", n)
	case p.accept("FALSE"):
		n = operator(t, "IS TRUE", operator(t, "NOT", n))
	default:
		p.unexpected("NULL, TRUE or FALSE")
	}
	return negateIf(negated, n)
}

func negateIf(negated bool, n *node) *node {
	if negated {
		return operator(n.at, "NOT", n)
	}
	return n
}

func (p *parser) comparison() *node {
	n := p.sum()
	t := p.peek(0)
	if slices.Contains([]string{"=", "<>", "!=", "<", "<=", ">", ">="}, t.keyword()) {
		return operator(t, p.next().keyword(), n, p.sum())
	}
	negated := p.accept("NOT")
	switch t = p.peek(0); {
	case p.accept("BETWEEN"):
		low := p.sum()
		p.expect("AND")
		n = operator(t, "AND", operator(t, ">=", n, low), operator(t, "<=", n, p.sum()))
	case p.accept("IN"):
		p.expect("(")
		n = operator(t, "IN", append([]*node{n}, p.expressions()...)...)
		p.expect(")")
	case p.accept("LIKE"):
		if n = operator(t, "LIKE", n, p.sum()); p.accept("ESCAPE") {
			n.args = append(n.args, p.sum())
		}
	case negated:
		p.unexpected("BETWEEN, IN or LIKE")
	}
	return negateIf(negated, n)
}

func (p *parser) signed() *node {
	switch t := p.peek(0); {
	case p.accept("-"):
		return operator(t, "NEGATE", p.nested(p.signed))
	case p.accept("+"):
		return p.nested(p.signed)
	}
	return p.primary()
}

func (p *parser) primary() *node {
	switch t := p.peek(0); {
	case t.kind == numberToken, t.kind == textToken, slices.Contains([]string{"TRUE", "FALSE", "NULL"}, t.keyword()):
		return &node{at: p.next()}
	case p.accept("("):
		defer p.expect(")")
		return p.expression()
	case p.accept("INTERVAL"):
		return p.interval(t)
	case p.accept("CASE"):
		return p.cases(t)
	case isName(t) && p.peek(1).keyword() == "(":
		return p.call()
	case isName(t):
		return p.column()
	}
	p.unexpected("a column, a value or a function")
	return new(node)
}

func (p *parser) column() *node {
	n := &node{kind: columnNode, at: p.peek(0)}
	for more := true; more; more = p.accept(".") {
		n.path = append(n.path, p.name().value)
	}
	return n
}

// cases gives each condition and its result, and then the result for when none holds.
func (p *parser) cases(at token) *node {
	var subject *node
	if p.peek(0).keyword() != "WHEN" {
		subject = p.expression()
	}
	n := operator(at, "CASE")
	p.expect("WHEN")
	for more := true; more; more = p.accept("WHEN") {
		condition := p.expression()
		if subject != nil {
			condition = operator(condition.at, "=", subject, condition)
		}
		p.expect("THEN")
		n.args = append(n.args, condition, p.expression())
	}
	otherwise := keywordLiteral(at, "NULL")
	if p.accept("ELSE") {
		otherwise = p.expression()
	}
	p.expect("END")
	n.args = append(n.args, otherwise)
	return n
}

func (p *parser) call() *node {
	n := &node{kind: callNode, at: p.next()}
	n.name = n.at.keyword()
	p.expect("(")
	switch t := p.peek(0); {
	case n.name == "CAST":
		n.args = []*node{p.expression()}
		p.expect("AS")
		n.castTo = p.numberType()
	case n.name == "COUNT" && p.accept("*"):
		n.args = []*node{keywordLiteral(t, "TRUE")}
	case t.keyword() != ")":
		n.distinct = !p.accept("ALL") && p.accept("DISTINCT")
		n.args = p.expressions()
	}
	if p.expect(")"); p.accept("FILTER", "(") {
		p.expect("WHERE")
		n.filter = p.expression()
		p.expect(")")
	}
	return n
}

func (p *parser) numberType() valueKind {
	if p.accept("BIGINT") {
		return integerValue
	}
	if t := p.peek(0); !p.accept("DOUBLE") {
		p.refuse(t, "weir casts to no other type than DOUBLE and BIGINT; write one of those, or remove the CAST")
	}
	p.accept("PRECISION")
	return numberValue
}
