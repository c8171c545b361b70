package flinksql

import (
	"slices"

	"weir/stream"
)

// isComputed reports whether a selected item is a calculation, and not a column, a bound or an aggregate as it is.
func isComputed(item selection) bool {
	return item.kind != columnNode && (item.kind != callNode || isScalarFunction(item.name))
}

// selectComputed reads a calculation over aggregates, once those that are selected have their names.
func (c *compiler) selectComputed(item selection) {
	c.inHaving, c.inSelect = true, true
	value := c.translate(item.node)
	c.inHaving, c.inSelect = false, false
	name := item.alias.value
	switch {
	case name == "":
		c.refuse(item.at, "this result needs a name; add AS and one")
	case slices.Contains(c.Key, name):
		c.refuse(item.alias, "%q is the name of a key; choose another with AS", name)
	case value.kind == nullValue:
		c.refuse(item.at, "this never has a value; remove it")
	}
	r := result{name: name, kind: value.kind, at: item.alias}
	c.checkUnique(r)
	c.results = append(c.results, r)
	c.Computed = append(c.Computed, Computed{Name: name, Expr: value.Text, Type: value.kind.fieldType()})
}

// fieldType is stream.KindNull for a float, which needs no type.
func (k valueKind) fieldType() stream.Kind {
	switch k {
	case integerValue:
		return stream.KindInteger
	case truthValue:
		return stream.KindBoolean
	case textValue:
		return stream.KindText
	}
	return stream.KindNull
}

// declaredKind is that of a payload's column. It is columnValue unless fields gives it a type that SQL treats apart.
func (c *compiler) declaredKind(column string) valueKind {
	switch c.table.Types[column] {
	case stream.KindInteger:
		return integerValue
	case stream.KindText:
		return textValue
	}
	return columnValue
}

// isName reports whether a node stands for a stored value: a column, or among results an aggregate.
func (c *compiler) isName(n *node) bool {
	return n.kind == columnNode || c.inHaving && n.kind == callNode && !isScalarFunction(n.name)
}
