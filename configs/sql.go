package configs

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"weir/flinksql"
	"weir/stream"
)

// compileSQL writes the keys that a query stands for, as if the user had. It reports whether the pipeline can be checked further.
func (p *Pipeline) compileSQL(c checker, earlier []Pipeline) bool {
	at := c.at("sql")
	if !at.set() || at.failed() {
		return !at.failed()
	}
	const why = "the query in sql decides this"
	problems := len(c.loader.problems)
	c.refuse(why, "window", "key", "filter", "having", "aggregates", "compute")
	c.refuse("a column has its type before any value comes, and fields gives it", "types")
	c.at("output").refuse(why, "rename", "field_name", "zero_counts")
	for i, f := range p.Fields {
		c.at("fields").index(i).refuse(why, "aggregates", "hidden")
		if f.IsGlob() {
			c.at("fields").index(i).fail("a query names each of its columns, so a glob defines none; name each")
		}
	}
	table := flinksql.Table{Labels: p.ownLabels(), TimeField: p.Time.Field, Merged: p.From != "" || p.Format == FormatAccumulators}
	if i := slices.IndexFunc(earlier, func(e Pipeline) bool { return e.Name == p.From }); i >= 0 {
		table.Labels = earlier[i].KeyLabels()
	}
	table.Types = p.columnTypes(earlier)
	query, err := flinksql.Compile(p.SQL, table)
	if err != nil {
		at.fail("%v", err)
	}
	if len(c.loader.problems) > problems {
		return false
	}
	keys := queryKeys(query)
	keys.put("fields", 0, queryFields(query, p.Fields, c.at("fields").node))
	keys.walk(func(n *node) {
		if n.line == 0 {
			n.file, n.line = at.node.file, at.node.line
		}
	})
	c.node.children = slices.DeleteFunc(c.node.children, func(n *node) bool {
		mergesWithQuery := (n.key == "time" || n.key == "output") && n.written()
		return keys.child(n.key) != nil && !mergesWithQuery
	})
	c.node.underlay(keys)
	for _, s := range settingsOf(reflect.TypeFor[Pipeline]()) {
		if keys.child(s.key) != nil && !c.at(s.key).failed() {
			c.at(s.key).decode(reflect.ValueOf(p).Elem().FieldByIndex(s.Index))
		}
	}
	return true
}

// columnTypes gives the types of the fields that the pipeline lists, or those that feed it.
func (p *Pipeline) columnTypes(earlier []Pipeline) map[string]stream.Kind {
	if i := slices.IndexFunc(earlier, func(e Pipeline) bool { return e.Name == p.From }); i >= 0 {
		return earlier[i].columnTypes(earlier[:i])
	}
	types := map[string]stream.Kind{}
	for _, f := range p.Fields {
		types[f.Name] = f.Type.kind()
	}
	return types
}

// queryKeys gives every key of a query but fields.
func queryKeys(q *flinksql.Query) *node {
	keys := &node{shape: mapping}
	keys.put("key", 0, textList(q.Key))
	putText(keys, "filter", q.Filter)
	putText(keys, "having", q.Having)
	if q.TimeField != "" {
		putText(keys.put("time", 0, &node{shape: mapping}), "field", q.TimeField)
	}
	window := keys.put("window", 0, &node{shape: mapping})
	putText(window, "type", q.Window.Type)
	for key, length := range map[string]time.Duration{"size": q.Window.Size, "slide": q.Window.Slide, "offset": q.Window.Offset, "gap": q.Window.Gap} {
		if length != 0 {
			putText(window, key, Duration(length).String())
		}
	}
	if len(q.Computed) > 0 {
		all := keys.put("compute", 0, &node{shape: list})
		for _, computed := range q.Computed {
			all.children = append(all.children, derivedNode(computed.Name, computed.Expr, computed.Type))
		}
	}
	output := keys.put("output", 0, &node{shape: mapping})
	if q.ZeroCounts {
		putText(output, "zero_counts", "true")
	}
	if len(q.Renames) > 0 {
		renames := output.put("rename", 0, &node{shape: list})
		for _, r := range q.Renames {
			rename := &node{shape: mapping}
			putText(rename, "from", r.From)
			putText(rename, "to", r.To)
			renames.children = append(renames.children, rename)
		}
	}
	return keys
}

// queryFields adds a query's fields to those that the user listed, which define columns.
func queryFields(q *flinksql.Query, own []Field, written *node) *node {
	fields := &node{shape: list}
	add := func(item *node, aggregates []string) {
		item.children = slices.DeleteFunc(item.children, func(n *node) bool { return n.key == "aggregates" || n.key == "hidden" })
		fields.children = append(fields.children, item)
		if len(aggregates) == 0 {
			putText(item, "hidden", "true")
		} else {
			item.put("aggregates", 0, textList(aggregates))
		}
	}
	rest := q.Fields
	for i, f := range own {
		item := written.children[i]
		if item.shape != mapping {
			item = &node{shape: mapping, file: item.file, line: item.line}
			putText(item, "name", f.Name)
		}
		var aggregates []string
		if j := slices.IndexFunc(rest, func(used flinksql.Field) bool { return used.Name == f.Name }); j >= 0 {
			aggregates = rest[j].Aggregates
			rest = slices.Delete(rest, j, j+1)
		}
		add(item, aggregates)
	}
	for _, f := range rest {
		add(derivedNode(f.Name, f.Expr, f.Type), f.Aggregates)
	}
	return fields
}

// derivedNode is an item of fields or of compute.
func derivedNode(name, expr string, kind stream.Kind) *node {
	item := &node{shape: mapping}
	putText(item, "name", name)
	putText(item, "expr", expr)
	if kind != stream.KindNull {
		putText(item, "type", kind.String())
	}
	return item
}

// textNode holds text whose variables are filled in already.
func textNode(text string) *node {
	return &node{shape: scalar, text: strings.ReplaceAll(text, "${", "$${")}
}

func putText(into *node, key, text string) {
	if text != "" {
		into.put(key, 0, textNode(text))
	}
}

func textList(texts []string) *node {
	items := &node{shape: list}
	for _, text := range texts {
		items.children = append(items.children, textNode(text))
	}
	return items
}
