// Package export writes a pipeline as a Flink SQL script: a source table, its watermark and a query.
//
// What Flink SQL would answer differently is refused. What only makes results come at another
// time, or depends on the data, is said in comments at the top of the script.
package export

import (
	"fmt"
	"slices"
	"strings"

	"weir/configs"
)

// Options are the choices that a config leaves open.
type Options struct {
	Fields    []string // the columns of a pipeline that takes every numeric field
	Forwarded bool     // the table holds readings that weir has decoded, in place of the devices' messages
}

// exporter gathers one script, and every reason why there can be none.
type exporter struct {
	Options
	*configs.Pipeline
	source *configs.Pipeline // the one that reads messages: Pipeline, or the lowest that feeds it
	listed []configs.Field   // of source

	table
	values   map[string]value // of the listed fields
	where    []term
	notes    []string
	refusals []string
}

// Script returns the script for the pipeline of that name. Its error gives one reason a line.
func Script(pipelines []configs.Pipeline, name string, options Options) (string, error) {
	named := func(name string) *configs.Pipeline {
		if i := slices.IndexFunc(pipelines, func(p configs.Pipeline) bool { return p.Name == name }); i >= 0 {
			return &pipelines[i]
		}
		return nil
	}
	e := &exporter{Options: options, Pipeline: named(name), values: map[string]value{}}
	if e.Pipeline == nil {
		return "", fmt.Errorf("there is no pipeline %q", name)
	}
	// Merging accumulators gives the aggregates of all their readings, so a cascade is one query over those.
	var fields []configs.Field
	for p := e.Pipeline; p != nil; p = named(p.From) {
		e.source = p
		e.checkKeys(p)
		if fields == nil {
			fields = e.fieldsThrough(p)
		}
	}
	if fields == nil {
		for _, name := range e.Options.Fields {
			fields = append(fields, configs.Field{Name: name})
		}
	} else if len(options.Fields) > 0 {
		e.refuse("fields", "the pipeline lists its own; leave out --fields")
	}
	if e.listed = e.source.Fields; e.listed == nil {
		e.listed = fields
	}
	if fields == nil {
		e.refuse("fields", "the pipeline takes every numeric field, and a table needs its columns; name them, as in --fields temperature,humidity")
	}
	e.checkFiring()
	e.readSource()
	query := e.query(fields)
	if len(e.refusals) > 0 {
		return "", fmt.Errorf("pipeline %q cannot be written as Flink SQL:\n  %s", name, strings.Join(e.refusals, "\n  "))
	}
	return e.header() + e.settings() + "\n" + e.createTable() + "\n" + query + ";\n", nil
}

// fieldsThrough gives the fields that p lists. Only the exported pipeline's own say what is emitted.
func (e *exporter) fieldsThrough(p *configs.Pipeline) (fields []configs.Field) {
	if p == e.Pipeline {
		return p.Fields
	}
	for _, f := range p.Fields {
		fields = append(fields, configs.Field{Name: f.Name})
	}
	return fields
}

func (e *exporter) refuse(key, format string, args ...any) {
	e.refusals = appendNew(e.refusals, key+": "+fmt.Sprintf(format, args...))
}

func (e *exporter) note(format string, args ...any) {
	e.notes = appendNew(e.notes, fmt.Sprintf(format, args...))
}

func appendNew(list []string, text string) []string {
	if slices.Contains(list, text) {
		return list
	}
	return append(list, text)
}

func (e *exporter) header() string {
	lines := append([]string{fmt.Sprintf("Pipeline %q, for Apache Flink 2.2.", e.Name), ""}, e.describeTable()...)
	lines = append(lines, "", "Where Flink differs:")
	for _, note := range e.notes {
		lines = append(lines, "* "+note)
	}
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(strings.TrimSpace("-- "+line) + "\n")
	}
	return text.String() + "\n"
}

// checkFiring refuses what changes a window's readings, and notes what only changes when they are emitted.
func (e *exporter) checkFiring() {
	if e.Evictor != nil {
		e.refuse("evictor", "a window in Flink SQL keeps all its readings; remove it, or use the DataStream API")
	}
	if e.Hold > 0 {
		e.refuse("hold", "Flink SQL emits no empty window; remove it")
	}
	if e.Trigger != nil && e.Trigger.Purge {
		e.refuse("trigger.purge", "a window in Flink SQL fires once, with all its readings; remove it, or use the DataStream API")
	} else if e.Trigger != nil {
		e.note("The trigger's early results are left out. Each window gives one row, at its end.")
	}
	e.note("A value that weir leaves out of a result is NULL, or 0 if it is a count.")
	if e.Window.Type == configs.NoWindow || e.onArrival() {
		return
	}
	switch lateness := e.source.AllowedLateness; {
	case lateness == nil:
		e.note("FLINK DROPS A READING THAT COMES AFTER ITS WINDOW HAS CLOSED, and weir counts it. Widen the WATERMARK to your longest delay.")
	case *lateness > 0:
		e.note("No row is corrected, so the WATERMARK also waits for allowed_lateness, and rows come %v later.", *lateness)
		fallthrough
	default:
		e.note("A reading that is too late is dropped, and goes to no other table.")
	}
	if e.source.Watermark.Scope == configs.DeviceScope {
		e.note("All devices share one watermark, so a fast clock makes the others' readings late.")
	}
	e.note("Times are whole milliseconds. A window waits for a later reading, and silence gives no preview.")
}
