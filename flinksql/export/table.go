package export

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// table is the source table, which gains a column as the query first reads it.
type table struct {
	columns []*column
	instant string   // a reading's time
	texts   []string // names that expressions read as text
}

// column has a type, an expression or members.
type column struct {
	name       string
	sqlType    string
	expression string
	members    []*column
}

// stored declares the value at a path of a message, and returns how to read it.
func (e *exporter) stored(path []string, sqlType string) string {
	siblings, steps := &e.columns, make([]string, len(path))
	if slices.Contains([]string{"rowtime", "window_start", "window_end", "window_time"}, path[0]) {
		e.refuse(strconv.Quote(path[0]), "the query needs this name for its own; rename it with path, and use --forwarded")
	}
	for i, step := range path {
		wanted := column{name: step}
		if i == len(path)-1 {
			wanted.sqlType = sqlType
		}
		siblings, steps[i] = &e.declare(siblings, wanted).members, e.quoteName(step)
	}
	return strings.Join(steps, ".")
}

func (e *exporter) computed(name, expression string) {
	e.declare(&e.columns, column{name: name, expression: expression})
}

func (e *exporter) declare(siblings *[]*column, wanted column) *column {
	i := slices.IndexFunc(*siblings, func(c *column) bool { return c.name == wanted.name })
	if i < 0 {
		*siblings = append(*siblings, &wanted)
		return &wanted
	}
	found := (*siblings)[i]
	if found.sqlType != wanted.sqlType || found.expression != wanted.expression {
		e.refuse(strconv.Quote(wanted.name), "two columns of the table would have this name; rename the label or the field, or use --forwarded")
	}
	return found
}

func (e *exporter) definitions(columns []*column) (list []string) {
	for _, c := range columns {
		switch name := e.quoteName(c.name); {
		case c.expression != "":
			list = append(list, name+" AS "+c.expression)
		case c.members != nil:
			list = append(list, name+" ROW<"+strings.Join(e.definitions(c.members), ", ")+">")
		default:
			list = append(list, name+" "+c.sqlType)
		}
	}
	return list
}

func (e *exporter) createTable() string {
	isComputed := func(c *column) int { return min(len(c.expression), 1) }
	slices.SortStableFunc(e.columns, func(a, b *column) int { return isComputed(a) - isComputed(b) })
	lines := e.definitions(e.columns)
	if !e.onArrival() {
		wait := e.source.Watermark.OutOfOrderness
		if e.source.AllowedLateness != nil {
			wait += *e.source.AllowedLateness
		}
		lines = append(lines, "WATERMARK FOR `rowtime` AS `rowtime` - "+interval(roundUp(time.Duration(wait))))
	}
	topic, format := "readings", ""
	if e.Forwarded {
		topic, format = "weir", ",\n  'json.timestamp-format.standard' = 'ISO-8601'"
	}
	return "CREATE TABLE readings (\n  " + strings.Join(lines, ",\n  ") + "\n) WITH (\n" +
		"  'connector' = 'kafka',\n" +
		"  'topic' = '" + topic + "',\n" +
		"  'properties.bootstrap.servers' = 'kafka:9092',\n" +
		"  'scan.startup.mode' = 'earliest-offset',\n" +
		"  'format' = 'json'" + format + "\n);\n"
}

func roundUp(d time.Duration) time.Duration {
	return (d + time.Millisecond - 1).Truncate(time.Millisecond)
}

func (e *exporter) settings() string {
	idle := roundUp(time.Duration(e.source.Watermark.IdleTimeout)).Milliseconds()
	return "SET 'table.local-time-zone' = " + e.quoteText(cmp.Or(e.Window.Zone, "UTC")) + ";\n" +
		"SET 'table.exec.source.idle-timeout' = '" + strconv.FormatInt(idle, 10) + " ms';\n"
}
