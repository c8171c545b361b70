package export

import (
	"encoding/json"
	"slices"
	"strings"

	"weir/configs"
	"weir/flinksql/internal/infix"
)

// readForwarded declares a table of the JSON that a pipeline with no window sends.
func (e *exporter) readForwarded() {
	e.note("Kafka may get a reading twice when a gateway crashes or its uplink breaks, and Flink then counts it twice.")
	name := term{Expr: infix.New(e.stored([]string{"pipeline"}, "STRING"), infix.Atom)}
	e.where = append(e.where, compared(name, "=", term{Expr: infix.New(e.quoteText(e.forwarderName()), infix.Atom)}))
	for _, label := range e.KeyLabels() {
		e.computed(label, e.stored([]string{"key", label}, "STRING"))
	}
	e.declareRowtime("CAST(" + e.stored([]string{"time"}, "TIMESTAMP_LTZ(9)") + " AS TIMESTAMP_LTZ(3))")
	for _, f := range e.forwardedFields() {
		e.values[f.Name] = e.storedAs([]string{"fields", f.Name}, f.Type.OrFloat())
	}
}

func (e *exporter) forwarderName() string { return e.Name + "_readings" }

// forwardedFields are the listed fields and the weight, all of them emitted.
func (e *exporter) forwardedFields() (fields []configs.Field) {
	for _, f := range e.listed {
		f.Aggregates, f.Hidden = nil, false
		fields = append(fields, f)
	}
	if e.Weight != "" && !slices.ContainsFunc(fields, func(f configs.Field) bool { return f.Name == e.Weight }) {
		fields = append(fields, configs.Field{Name: e.Weight})
	}
	return fields
}

// describeForwarded gives the pipeline that feeds the table, as an item of a config's list.
func (e *exporter) describeForwarded() []string {
	source := e.source.Source
	source.Preset, source.Key = "", append([]string{}, e.source.KeyLabels()...) // the preset's keys are all here
	forwarder := struct {
		Name string `json:"name"`
		configs.Source
		Fields []configs.Field   `json:"fields,omitempty"`
		Filter string            `json:"filter,omitempty"`
		Dedup  *configs.Dedup    `json:"dedup,omitempty"`
		Window map[string]string `json:"window"`
	}{e.forwarderName(), source, e.forwardedFields(), e.source.Filter, e.source.Dedup, map[string]string{"type": string(configs.NoWindow)}}
	if e.source.Fields == nil {
		forwarder.Fields = nil
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(forwarder) // it holds nothing that JSON cannot
	item := strings.ReplaceAll(strings.TrimSpace(text.String()), "${", "$${")
	for _, s := range e.source.Sources() {
		if s.Samples != nil {
			item = withUnit(item, `"samples":{"interval":`, s.Samples.Interval)
		}
		if s.Repeats != nil {
			item = withUnit(item, `"repeats":{"within":`, s.Repeats.Within)
		}
	}
	return []string{
		"The table holds the readings that weir decodes and filters. Give each gateway this pipeline and a Kafka upstream, and edit WITH.",
		"  - " + item,
	}
}

// withUnit rewrites the duration after a key. JSON has it in nanoseconds, and a config wants its unit.
func withUnit(item, key string, d configs.Duration) string {
	nanoseconds, _ := json.Marshal(d)
	for _, end := range []string{",", "}"} {
		item = strings.Replace(item, key+string(nanoseconds)+end, key+`"`+d.String()+`"`+end, 1)
	}
	return item
}
