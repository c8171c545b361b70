package flinksql

import (
	"slices"
	"strings"
)

// statement is a SELECT as it was written.
type statement struct {
	selected      []selection
	window        *windowCall // nil: the older form, with the window in GROUP BY
	alias         string      // of the table
	where, having *node
	groups        []*node
	from, groupBy token
}

type selection struct {
	*node
	alias token
}

// windowCall is a table function and its arguments.
type windowCall struct {
	name      token
	partition []*node
	time      *node
	lengths   []*node // in the order of windowKind.lengths
}

type parser struct {
	*refusal
	tokens []token
	depth  int
}

// peek gives the end once there is a mistake, which stops every loop.
func (p *parser) peek(ahead int) token {
	if p.message != "" {
		return token{}
	}
	return p.tokens[min(ahead, len(p.tokens)-1)]
}

func (p *parser) next() token {
	t := p.peek(0)
	if t.kind != endToken {
		p.tokens = p.tokens[1:]
	}
	return t
}

// accept takes these keywords if they all come next.
func (p *parser) accept(keywords ...string) bool {
	for i, keyword := range keywords {
		if p.peek(i).keyword() != keyword {
			return false
		}
	}
	p.tokens = p.tokens[len(keywords):]
	return true
}

func (p *parser) expect(keywords ...string) {
	for _, keyword := range keywords {
		if !p.accept(keyword) {
			p.unexpected(keyword)
		}
	}
}

func (p *parser) unexpected(wanted string) {
	switch t := p.peek(0); t.keyword() {
	case "JOIN", "INNER", "LEFT", "RIGHT", "FULL", "CROSS", "NATURAL", "UNION", "INTERSECT", "EXCEPT", "MATCH_RECOGNIZE":
		p.refuse(t, "a pipeline reads one table, and has no %s; run this query on Flink", t.keyword())
	case "ORDER", "LIMIT", "FETCH", "OVER", "QUALIFY", "WINDOW":
		p.refuse(t, "%s is not supported; remove it, and use the pipeline's key top to rank the keys of each window", t.keyword())
	case "WITH", "SELECT":
		p.refuse(t, "a pipeline is one SELECT, with no subquery; write a second pipeline with from")
	case "CREATE", "INSERT":
		p.refuse(t, "the pipeline's other keys define the table and where results go; keep only the SELECT")
	case "==":
		p.refuse(t, "SQL compares with =; write that")
	case "||":
		p.refuse(t, "texts cannot be joined; compare each on its own, or write OR")
	default:
		p.refuse(t, "%s is expected here; add it, or correct what comes before", wanted)
	}
}

func isName(t token) bool {
	return t.kind == quotedToken || t.kind == wordToken && !slices.Contains([]string{
		"ALL", "AND", "AS", "BETWEEN", "BY", "CASE", "CROSS", "DISTINCT", "ELSE", "END", "EXCEPT", "FALSE", "FETCH", "FROM", "FULL",
		"GROUP", "HAVING", "IN", "INNER", "INTERSECT", "INTERVAL", "IS", "JOIN", "LEFT", "LIKE", "LIMIT", "MATCH_RECOGNIZE", "NATURAL",
		"NOT", "NULL", "OR", "ORDER", "OVER", "QUALIFY", "RIGHT", "SELECT", "TABLE", "THEN", "TRUE", "UNION", "WHEN", "WHERE", "WINDOW", "WITH",
	}, t.keyword())
}

func (p *parser) name() token {
	if t := p.peek(0); t.kind == wordToken && !isName(t) {
		p.refuse(t, "a name is expected here, and %s is a keyword; add the name, or put this one in backticks", t.keyword())
	} else if !isName(t) {
		p.unexpected("a name")
	}
	return p.next()
}

func (p *parser) alias() token {
	if p.accept("AS") || isName(p.peek(0)) {
		return p.name()
	}
	return token{}
}

func parse(text string, r *refusal) *statement {
	p, s := &parser{refusal: r, tokens: split(text, r)}, new(statement)
	p.expect("SELECT")
	if t := p.peek(0); p.accept("DISTINCT") || p.accept("*") {
		p.refuse(t, "SELECT %s is not supported; list the grouped columns and the aggregates", t.keyword())
	}
	for more := true; more; more = p.accept(",") {
		s.selected = append(s.selected, selection{p.expression(), p.alias()})
	}
	p.expect("FROM")
	s.from = p.peek(0)
	switch {
	case p.accept("TABLE", "("):
		s.window = p.windowCall()
		p.expect(")")
	case isName(p.peek(0)) && p.peek(1).keyword() == "(":
		s.window = p.windowCall()
	default:
		p.table()
	}
	s.alias = p.alias().value
	if p.accept("WHERE") {
		s.where = p.expression()
	}
	s.groupBy = p.peek(0)
	p.expect("GROUP", "BY")
	if t := p.peek(0); p.accept("GROUPING", "SETS") || p.accept("ROLLUP", "(") || p.accept("CUBE", "(") {
		p.refuse(t, "a pipeline has one key; write a pipeline for each grouping")
	}
	s.groups = p.expressions()
	if p.accept("HAVING") {
		s.having = p.expression()
	}
	if p.accept(";"); p.peek(0).kind != endToken {
		p.unexpected("a comma, an operator or the end of the query")
	}
	return s
}

func (p *parser) table() {
	if p.accept("(") {
		p.unexpected("the table readings")
	}
	if t := p.name(); t.value != "readings" {
		p.refuse(t, "the only table is readings, which holds what the pipeline's topic delivers; write that")
	}
}

func (p *parser) windowCall() *windowCall {
	call := &windowCall{name: p.name()}
	kind, ok := windowKindOf(call.name.keyword())
	if !ok {
		p.refuse(call.name, "this is no window function; use TUMBLE, HOP, CUMULATE or SESSION")
		return call
	}
	parameters := append([]string{"DATA", "TIMECOL"}, kind.lengths...)
	given := make([]bool, len(parameters))
	call.lengths = make([]*node, len(kind.lengths))
	p.expect("(")
	for position, more := 0, true; more; position, more = position+1, p.accept(",") {
		i, at := position, p.peek(0)
		if p.peek(1).keyword() == "=>" {
			i = slices.Index(parameters, strings.ToUpper(p.next().value))
			p.next()
		}
		if i < 0 || i >= len(parameters) || given[i] {
			p.refuse(at, "%s takes %s, once each; remove or rename this argument", call.name.keyword(), strings.Join(parameters, ", "))
			return call
		}
		switch given[i] = true; i {
		case 0:
			p.expect("TABLE")
			p.table()
			call.partition = p.partition()
		case 1:
			p.expect("DESCRIPTOR", "(")
			call.time = p.column()
			p.expect(")")
		default:
			call.lengths[i-2] = p.expression()
		}
	}
	if i := slices.Index(given, false); i >= 0 && parameters[i] != "OFFSET" {
		p.unexpected("a comma and the argument " + parameters[i])
	}
	p.expect(")")
	return call
}

func (p *parser) partition() (columns []*node) {
	if !p.accept("PARTITION", "BY") {
		return nil
	}
	bracketed := p.accept("(")
	// Without brackets, the list ends where the next argument starts.
	for more := true; more; more = p.peek(1).keyword() != "DESCRIPTOR" && p.peek(2).keyword() != "=>" && p.accept(",") {
		columns = append(columns, p.column())
	}
	if bracketed {
		p.expect(")")
	}
	return columns
}
