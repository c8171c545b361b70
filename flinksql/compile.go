package flinksql

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"

	"weir/flinksql/internal/infix"
)

type compiler struct {
	*refusal
	Query
	statement *statement
	table     Table
	call      *windowCall
	results   []result
	inHaving  bool // or anywhere else that names mean aggregates
	inSelect  bool // of those, in a selected calculation
	steps     int
}

// result is an aggregate of a field, and its name in the results.
type result struct {
	field, aggregate string
	name             string
	kind             valueKind
	at               token
}

func (r result) fullName() string { return r.field + "_" + r.aggregate }

func (r result) counts() bool { return r.aggregate == "count" || r.aggregate == "distinct" }

func compile(s *statement, table Table, r *refusal) *Query {
	c := &compiler{refusal: r, statement: s, table: table}
	if c.groups(); c.message != "" {
		return nil
	}
	for _, item := range s.selected {
		c.selection(item)
	}
	for _, item := range s.selected {
		if isComputed(item) && c.message == "" {
			c.selectComputed(item)
		}
	}
	if len(c.Fields) == 0 {
		c.refuse(s.selected[0].at, "no aggregate is selected, so results would be empty; add one, such as COUNT(*)")
	}
	if s.where != nil {
		c.needReadings(s.where.at)
		c.Filter = c.condition(s.where).Text
	}
	if s.having != nil {
		c.inHaving = true
		c.Having = c.condition(s.having).Text
	}
	// A reading with none of the selected values still keeps its session open, and gives its window a count of 0.
	if !table.Merged && (c.Window.Type == "session" || c.ZeroCounts || len(c.Computed) > 0) {
		c.field(everyReading, "1")
	}
	return &c.Query
}

// columnName drops the table's name from a column, and is empty for anything else.
func (c *compiler) columnName(n *node) string {
	path := n.path
	if len(path) > 1 && path[0] == cmp.Or(c.statement.alias, "readings") {
		path = path[1:]
	}
	return strings.Join(path, ".")
}

func (c *compiler) needReadings(at token) {
	if c.table.Merged {
		c.refuse(at, "this pipeline merges accumulators and sees no single reading; aggregate plain columns, and leave the rest to the pipeline that feeds it")
	}
}

func (c *compiler) selection(item selection) {
	switch column := c.columnName(item.node); {
	case c.selectsBound(item.node):
	case item.kind == columnNode && !slices.Contains(c.Key, column):
		c.refuse(item.at, "this column is neither grouped by nor aggregated; add it to GROUP BY, or write an aggregate such as AVG of it")
	case item.kind == columnNode && cmp.Or(item.alias.value, column) != column:
		c.refuse(item.alias, "a key keeps its label's name; remove the alias, or rename the label in topic or labels")
	case item.kind == columnNode, isComputed(item):
	default:
		c.selectAggregate(item)
	}
}

func (c *compiler) selectAggregate(item selection) {
	r := c.aggregate(item.node)
	if c.message != "" {
		return
	}
	f := c.field(r.field, "")
	switch {
	case item.alias.value != "":
		r.name, r.at = item.alias.value, item.alias
	case r.name == "":
		c.refuse(item.at, "this result needs a name; add AS and one")
	}
	if slices.Contains(f.Aggregates, r.aggregate) {
		c.refuse(item.at, "this aggregate is selected twice; keep one")
	}
	if slices.Contains(c.Key, r.name) {
		c.refuse(r.at, "%q is the name of a key; choose another with AS", r.name)
	}
	c.checkUnique(r)
	c.ZeroCounts = c.ZeroCounts || r.counts() && r.field != everyReading
	f.Aggregates, c.results = append(f.Aggregates, r.aggregate), append(c.results, r)
	if r.name != r.fullName() {
		c.Renames = append(c.Renames, Rename{r.fullName(), r.name})
	}
}

func (c *compiler) checkUnique(r result) {
	if slices.ContainsFunc(c.results, func(other result) bool { return other.name == r.name }) {
		c.refuse(r.at, "another result is named %q; choose another name for one with AS", r.name)
	}
}

// everyReading is the field that COUNT(*) counts.
const everyReading = "reading()"

func (c *compiler) field(name, expr string) *Field {
	i := slices.IndexFunc(c.Fields, func(f Field) bool { return f.Name == name })
	if i < 0 {
		i, c.Fields = len(c.Fields), append(c.Fields, Field{Name: name, Expr: expr})
	}
	return &c.Fields[i]
}

// aggregate reads a call such as AVG(volts * amps), and adds the field that it is of.
func (c *compiler) aggregate(n *node) result {
	aggregate := c.aggregateName(n)
	if c.message != "" {
		return result{}
	}
	wasInHaving := c.inHaving
	c.inHaving = false
	defer func() { c.inHaving = wasInHaving }()

	argument := n.args[0]
	value, column := c.translate(argument), c.columnName(argument)
	plain := argument.kind == columnNode && n.filter == nil
	r := result{field: column, aggregate: aggregate, kind: c.resultKind(n, aggregate, value.kind), at: n.at}
	if plain {
		r.name = r.fullName()
	}
	isTyped := argument.kind == columnNode && c.declaredKind(column) != columnValue
	switch {
	case isTyped && (aggregate == "count" || aggregate == "distinct" || aggregate == "first" || aggregate == "last"):
	case aggregate != "count":
		c.require(argument, value, numberValue)
	case argument.kind == literalNode && value.kind != nullValue:
		value = code{infix.New("1", infix.Atom), integerValue}
	case argument.kind != columnNode || !c.isNumeric(column): // weir counts numbers, so one stands in for whatever is there
		value, plain = code{infix.New(c.isNull(argument).Text+" ? nil : 1", infix.Choice), integerValue}, false
	}
	if n.filter != nil {
		value.Text = c.condition(n.filter).Within(infix.Or) + " ? " + value.Within(infix.Or) + " : nil"
	}
	if plain {
		c.field(column, "")
		return r
	}
	c.needReadings(argument.at)
	if len(value.Text) > MaxLength {
		c.refuse(n.at, tooLong, MaxLength)
	}
	derived := c.field(derivedName(value.Text), value.Text)
	if isTyped {
		derived.Type = value.kind.fieldType()
	}
	r.field = derived.Name
	if r.field == everyReading && aggregate == "count" {
		r.name = "count"
	}
	return r
}

// resultKind is the type that SQL gives an aggregate of such an argument.
func (c *compiler) resultKind(n *node, aggregate string, argument valueKind) valueKind {
	exact := argument == integerValue || argument == decimalValue
	divides := aggregate == "mean" || aggregate == "stddev" || aggregate == "variance"
	switch {
	case aggregate == "count" || aggregate == "distinct":
		return integerValue
	case argument == textValue:
		return textValue
	case !exact || aggregate == "median":
		return numberValue
	case divides:
		c.refuse(n.at, "SQL cuts %s of whole numbers to a whole one, and of decimals to six places, and weir does not; write %[1]s(CAST(... AS DOUBLE))", n.name)
	case aggregate == "sum" && argument == decimalValue:
		return decimalSumValue
	}
	return argument
}

// isNumeric reports whether a column is known to hold numbers.
func (c *compiler) isNumeric(column string) bool {
	return c.table.Merged || slices.ContainsFunc(c.statement.selected, func(s selection) bool {
		return s.kind == callNode && s.name != "COUNT" && len(s.args) > 0 && c.columnName(s.args[0]) == column
	})
}

// derivedName depends on the expression alone, so that an edited query never adds to the windows of another value.
func derivedName(expr string) string {
	if expr == "1" {
		return everyReading
	}
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(expr))
	return fmt.Sprintf("expr(%x)", hash.Sum64())
}

func (c *compiler) aggregateName(n *node) string {
	name, arguments := map[string]string{
		"COUNT": "count", "SUM": "sum", "AVG": "mean", "MIN": "min", "MAX": "max", "STDDEV": "stddev", "STDDEV_SAMP": "stddev",
		"VARIANCE": "variance", "VAR_SAMP": "variance",
		"FIRST_VALUE": "first", "LAST_VALUE": "last", "PERCENTILE": "median", "APPROX_COUNT_DISTINCT": "distinct",
	}[n.name], 1
	if name == "median" {
		arguments = 2
	}
	switch {
	case name == "":
		c.refuse(n.at, "weir has no such function; the aggregates are COUNT, SUM, AVG, MIN, MAX, STDDEV_SAMP, VAR_SAMP, PERCENTILE, FIRST_VALUE, LAST_VALUE and APPROX_COUNT_DISTINCT")
	case len(n.args) != arguments:
		c.refuse(n.at, "%s takes %d argument(s); write that many", n.name, arguments)
	case n.distinct && name == "count":
		c.refuse(n.at, "weir estimates how many values differ once they are many; write APPROX_COUNT_DISTINCT")
	case n.distinct && name != "min" && name != "max":
		c.refuse(n.at, "weir aggregates every value; remove DISTINCT")
	case name == "median":
		if fraction, _ := strconv.ParseFloat(n.args[1].at.value, 64); fraction != 0.5 || n.args[1].at.kind != numberToken {
			c.refuse(n.args[1].at, "PERCENTILE is exact, and in weir only the median is; write 0.5, or replace sql with keys and use an estimate such as p95")
		}
	}
	return name
}

// havingAggregate refers to an aggregate, which need not be selected.
func (c *compiler) havingAggregate(n *node) code {
	r := c.aggregate(n)
	if i := slices.IndexFunc(c.results, func(other result) bool { return other.fullName() == r.fullName() }); i >= 0 {
		r.name = c.results[i].name
	} else {
		r.name = r.fullName()
		c.checkUnique(r)
	}
	return r.reference()
}

func (c *compiler) havingColumn(n *node) code {
	if c.inSelect {
		c.refuse(n.at, "a result is calculated from aggregates; aggregate this column, or move the calculation inside one, as in AVG(volts * amps)")
	}
	if i := slices.IndexFunc(c.results, func(r result) bool { return r.name == c.columnName(n) }); i >= 0 {
		return c.results[i].reference()
	}
	c.refuse(n.at, "HAVING compares aggregates; aggregate this column, or move its condition to WHERE")
	return code{}
}

func (r result) reference() code { return code{infix.New(nameCode(r.name), infix.Atom), r.kind} }
