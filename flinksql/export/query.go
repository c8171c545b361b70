package export

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"weir/aggregates"
	"weir/configs"
	"weir/flinksql/internal/infix"
)

// selection is a SELECT list.
type selection struct {
	names []string // quoted
	items []string
}

func (e *exporter) add(s *selection, name, expression string) {
	quoted := e.quoteName(name)
	if slices.Contains(s.names, quoted) {
		e.refuse(strconv.Quote(name), "two columns of the result would have this name; rename one")
	}
	if expression != quoted && expression != name {
		expression += " AS " + quoted
	}
	s.names, s.items = append(s.names, quoted), append(s.items, expression)
}

func (e *exporter) query(fields []configs.Field) string {
	var s selection
	for _, label := range e.KeyLabels() {
		e.add(&s, label, e.quoteName(label))
	}
	keys := slices.Clone(s.names)
	fields = slices.DeleteFunc(slices.Clone(fields), func(f configs.Field) bool { return f.Hidden })
	if e.Window.Type == configs.NoWindow {
		e.add(&s, "rowtime", "`rowtime`")
		for _, f := range fields {
			e.add(&s, e.Output.Naming().Forwarded(f.Name), e.values[f.Name].Text)
		}
		return s.String() + "\nFROM readings" + clause("WHERE", e.where)
	}
	w := e.window(keys)
	if e.Top == nil { // a ranking needs the bounds as Flink made them
		w.start, w.end = e.bound(w.start), e.bound(w.end)
	}
	e.add(&s, "window_start", w.start)
	e.add(&s, "window_end", w.end)
	for _, f := range fields {
		e.addAggregates(&s, f)
	}
	for _, c := range e.Compute {
		e.add(&s, c.Name, e.inResult(c.Name, false).Text)
	}
	var having []term
	if e.Having != "" {
		having = append(having, e.translate("having", e.Having, e.inResult).truth())
	}
	columns := slices.Clone(s.names)
	if e.Top != nil {
		by := e.inResult(e.Top.By, false).number()
		e.add(&s, "rank", by.Text)
		having = append(having, present(by))
	}
	query := s.String() + "\nFROM " + w.from + clause("WHERE", e.where) +
		"\nGROUP BY " + strings.Join(append(slices.Clone(keys), w.group), ", ") + clause("HAVING", having)
	if e.Top != nil {
		return e.ranked(query, columns, keys)
	}
	return query
}

func (s selection) String() string { return "SELECT\n  " + strings.Join(s.items, ",\n  ") }

func clause(keyword string, conditions []term) string {
	if conditions == nil {
		return ""
	}
	return "\n" + keyword + " " + joined(conditions, "AND", infix.And).Text
}

// ranked is Flink's window Top-N, over a query whose column rank holds what to rank by.
func (e *exporter) ranked(query string, columns, keys []string) string {
	order := []string{"`rank` DESC"}
	if e.Top.Ascending {
		order[0] = "`rank` ASC"
	}
	for _, key := range keys { // weir's order for ties
		order = append(order, "CHAR_LENGTH("+key+")", key)
	}
	shown := slices.Clone(columns)
	for i, bound := range []string{"window_start", "window_end"} {
		if shown[len(keys)+i] = e.bound(bound); e.offset() != 0 {
			shown[len(keys)+i] += " AS " + bound
		}
	}
	return fmt.Sprintf("SELECT %s, `rank` FROM (\n  SELECT %s,\n    ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY %s) AS `rank`\n  FROM (\n    %s\n  )\n) WHERE `rank` <= %d",
		strings.Join(shown, ", "), strings.Join(columns, ", "), strings.Join(order, ", "), strings.ReplaceAll(query, "\n", "\n    "), e.Top.N)
}

func (e *exporter) addAggregates(s *selection, f configs.Field) {
	if f.Aggregates == nil {
		f.Aggregates = e.Aggregates
	}
	for _, aggregate := range aggregates.Applicable(f.Aggregates, e.kindOf(f.Name)) {
		result := e.aggregate(f.Name, aggregate).term
		if a, _ := aggregates.Parse(aggregate); a.Counts() && e.Output.Counts == "float" {
			result = result.asDouble()
		}
		e.add(s, e.Output.Naming().Field(f.Name, aggregate), result.Text)
	}
}

// inResult gives what a name means in having, top and compute.
func (e *exporter) inResult(name string, _ bool) (result value) {
	if computed, found := e.computedValue(name); found {
		return computed
	}
	if name == aggregates.WindowSecondsName {
		return value{term: e.windowSeconds()}
	}
	namesOneField := func(r configs.Rename) bool { return r.To == name && strings.Contains(r.From, "_") }
	if i := slices.IndexFunc(e.Output.Rename, namesOneField); i >= 0 {
		name = e.Output.Rename[i].From
	}
	if name == "count" {
		return value{term: term{Expr: infix.New("COUNT(*)", infix.Atom)}}
	}
	aggregates.Split(name, func(field, aggregate string, _ aggregates.Aggregate) {
		if _, listed := e.values[field]; listed && result.Text == "" {
			result = e.aggregate(field, aggregate)
		}
	})
	if result.Text == "" && len(e.refusals) == 0 {
		e.refuse(strconv.Quote(name), "this is an aggregate of no column; add its field to --fields")
	}
	return result
}
