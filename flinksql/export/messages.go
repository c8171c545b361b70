package export

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"weir/configs"
	"weir/flinksql/internal/infix"
	"weir/mqtt/topics"
	"weir/stream"
)

const useForwarded = "use --forwarded, which leaves this to weir"

func (e *exporter) onArrival() bool { return !e.Forwarded && e.source.Time.Field == "" }

// readSource declares the table, and finds each field's value and which readings count.
func (e *exporter) readSource() {
	switch {
	case e.source.Format == configs.FormatAccumulators:
		e.refuse("format", "only weir can merge accumulators; export a gateway's pipeline")
	case e.Forwarded:
		e.readForwarded()
	case e.checkShape():
		e.readMessages()
	}
}

func (e *exporter) describeTable() []string {
	if e.Forwarded {
		return e.describeForwarded()
	}
	lines := []string{fmt.Sprintf("The table holds the JSON messages of the MQTT topic %q. Flink has no MQTT connector: bridge them, and edit WITH.", e.source.Topic)}
	if len(e.source.Exclude) > 0 {
		lines = append(lines, fmt.Sprintf("The bridge must leave out the topics %q.", e.source.Exclude))
	}
	if labels := slices.DeleteFunc(e.topicLabels(), func(label string) bool {
		return !slices.ContainsFunc(e.columns, func(c *column) bool { return c.name == label })
	}); len(labels) > 0 {
		lines = append(lines, fmt.Sprintf("The bridge must add the topic's labels %q to each message.", labels))
	}
	return append(lines, "Each message is one object, with each value under its column's name; the time and each DOUBLE is a number. For any other, export with --forwarded.")
}

func (e *exporter) topicLabels() []string {
	pattern, _ := topics.Parse(e.source.NamedTopic())
	return slices.Clone(pattern.Labels())
}

// checkShape reports whether Flink's JSON format can read the messages as weir does.
func (e *exporter) checkShape() bool {
	s, before := e.source, len(e.refusals)
	for _, setting := range []struct {
		key  string
		used bool
	}{
		{"format", s.Format != configs.FormatJSON}, {"records", s.Records != ""}, {"values", s.Values != ""},
		{"quality", s.Quality != nil}, {"samples", s.Samples != nil}, {"also", s.Also != nil}, {"dedup", s.Dedup != nil},
		{"item_names", s.ItemNames != nil}, {"origin", s.Origin != nil}, {"repeats", s.Repeats != nil},
		{"time.layout", s.Time.Layout != ""}, {"time.nanos", s.Time.Nanos != ""}, {"time.zone", s.Time.Zone != ""},
		{"topic", slices.Contains(e.topicLabels(), configs.FieldLabel)},
		{"labels", slices.ContainsFunc(s.Labels, func(l configs.Label) bool {
			return l.Split != "" || l.Name == configs.FieldLabel || slices.Contains(e.topicLabels(), l.Name)
		})},
	} {
		if setting.used {
			e.refuse(setting.key, "a table reads one plain JSON object as one row; "+useForwarded)
		}
	}
	return len(e.refusals) == before
}

func (e *exporter) steps(path string) []string {
	steps := strings.Split(strings.TrimSpace(path), ".")
	if strings.ContainsAny(path, "|[") || strings.Contains(path, " + ") ||
		slices.ContainsFunc(steps, func(step string) bool { return strings.Trim(step, "0123456789") == "" }) {
		e.refuse(strconv.Quote(path), "a column is one path through objects, with no index or alternative; "+useForwarded)
	}
	return steps
}

func (e *exporter) readMessages() {
	for _, name := range e.source.DeviceLabels() {
		if slices.Contains(e.topicLabels(), name) {
			if slices.Contains(e.KeyLabels(), name) {
				e.stored([]string{name}, "STRING")
			}
			continue
		}
		label := e.label(name)
		read := e.stored(e.steps(cmp.Or(label.Path, name)), "STRING")
		if !label.Optional {
			e.where = append(e.where, present(term{Expr: infix.New(read, infix.Atom)}))
		}
		if read != e.quoteName(name) {
			e.computed(name, read)
		}
	}
	e.declareRowtime(e.readTime())
	e.findTexts()
	for _, f := range e.listed {
		if f.Expr == "" {
			e.values[f.Name] = allowed(f, e.readField(f))
		}
	}
	for _, f := range e.listed {
		if f.Expr != "" {
			e.values[f.Name] = allowed(f, e.translateAs(f.Type.OrFloat(), fmt.Sprintf("the expr of %q", f.Name), f.Expr, e.inReading))
		}
	}
	if e.source.Filter != "" {
		e.where = append(e.where, e.translate("filter", e.source.Filter, e.inReading).truth())
	}
	var fields []term
	for _, f := range e.listed {
		if f.Expr == "1" && f.Valid == nil && f.Ignore == nil {
			return // every reading has this field
		}
		fields = append(fields, present(e.values[f.Name].term))
	}
	if e.source.Fields != nil {
		e.where = append(e.where, joined(fields, "OR", infix.Or))
	}
}

func (e *exporter) label(name string) configs.Label {
	if i := slices.IndexFunc(e.source.Labels, func(l configs.Label) bool { return l.Name == name }); i >= 0 {
		return e.source.Labels[i]
	}
	return configs.Label{Name: name}
}

// readTime reads an epoch time. Decimals keep every digit, as weir does.
func (e *exporter) readTime() string {
	if e.onArrival() {
		e.note("A reading's time is when Flink receives it, as it is in weir without the key time.")
		if e.offset() != 0 {
			e.refuse("window", "Flink's arrival time cannot be moved by an offset, or to Mondays; set time, or use --forwarded")
		}
		if e.Top != nil {
			e.refuse("top", "Flink ranks no windows of arrival time; set time, or use --forwarded")
		}
		return "PROCTIME()"
	}
	e.note("A message with no time stops the job, and one from before 2001 counts in that year. weir gives both their arrival time.")
	read := e.stored(e.steps(e.source.Time.Field), e.timeType())
	milliseconds := map[string]string{
		"s": "CAST(FLOOR(%[1]s * 1000) AS BIGINT)", "ms": "%[1]s", "us": "%[1]s / 1000", "ns": "%[1]s / 1000000",
		"": "CASE WHEN %[1]s < 1E11 THEN CAST(FLOOR(%[1]s * 1000) AS BIGINT) " +
			"ELSE CAST(FLOOR(%[1]s) AS BIGINT) / CASE WHEN %[1]s < 1E14 THEN 1 WHEN %[1]s < 1E17 THEN 1000 ELSE 1000000 END END",
	}[e.source.Time.Unit]
	return "TO_TIMESTAMP_LTZ(" + fmt.Sprintf(milliseconds, read) + ", 3)"
}

func (e *exporter) timeType() string {
	if unit := e.source.Time.Unit; unit == "" || unit == "s" {
		return "DECIMAL(28, 9)"
	}
	return "BIGINT"
}

// readField declares the column of a listed field that is not derived.
func (e *exporter) readField(f configs.Field) value {
	path := cmp.Or(f.Path, f.Name)
	if kind := f.Type.OrFloat(); kind != stream.KindFloat {
		return e.storedAs(e.steps(path), kind)
	}
	return value{term: e.readValue(f.Name, path).number()}
}

// readValue declares the column behind a name that is not derived.
func (e *exporter) readValue(name, path string) value {
	switch {
	case name == path && slices.Contains(e.source.DeviceLabels(), name) && !slices.Contains(e.topicLabels(), name):
		return value{term{Expr: infix.New(e.quoteName(name), infix.Atom)}, textValue}
	case path == e.source.Time.Field:
		return value{term{Expr: infix.New(e.stored(e.steps(path), e.timeType()), infix.Atom)}.asDouble(), numberValue}
	case slices.Contains(e.texts, name) || name == path && slices.Contains(e.topicLabels(), name):
		return value{term{Expr: infix.New(e.stored(e.steps(path), "STRING"), infix.Atom)}, textValue}
	}
	return value{term{infix.New(e.stored(e.steps(path), "DOUBLE"), infix.Atom), true}, numberValue}
}

// inReading gives what a name means in a filter or a field's expr.
func (e *exporter) inReading(name string, asText bool) value {
	i := slices.IndexFunc(e.listed, func(f configs.Field) bool { return f.Name == name })
	known, isField := e.values[name]
	switch {
	case !isField:
		return e.readValue(name, name)
	case e.kindOf(name) != stream.KindFloat:
	case asText && e.listed[i].Expr == "" && e.listed[i].Valid == nil && e.listed[i].Ignore == nil:
		return e.readValue(name, cmp.Or(e.listed[i].Path, name))
	}
	return known
}

// allowed applies valid and ignore.
func allowed(f configs.Field, checked value) value {
	v := checked.number()
	var conditions []term
	if f.Valid != nil && f.Valid.Min != nil {
		conditions = append(conditions, compared(v, ">=", numberTerm(*f.Valid.Min)))
	}
	if f.Valid != nil && f.Valid.Max != nil {
		conditions = append(conditions, compared(v, "<=", numberTerm(*f.Valid.Max)))
	}
	for _, ignored := range f.Ignore {
		conditions = append(conditions, compared(v, "<>", numberTerm(ignored)))
	}
	if conditions == nil {
		return checked
	}
	return value{only(checked.term, joined(conditions, "AND", infix.And)), checked.kind}
}
