package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
)

// bareName is the column of the subscriber that only acknowledges. It is no peer.
const bareName = "bare subscriber"

// A figure is one row of a table.
type figure struct {
	name    string
	best    direction // if set, the first column is compared with the best of the others
	charted bool
}

type direction int

const (
	lowest direction = iota + 1
	highest
)

type table struct {
	scenario string
	rows     []figure
	columns  []string
	runs     map[cell][]float64
}

type cell struct{ row, column string }

// A report has a table for each scenario.
type report struct{ tables []*table }

func (r *report) begin(scenario string) {
	r.tables = append(r.tables, &table{scenario: scenario, runs: map[cell][]float64{}})
}

func (r *report) add(column string, f figure, value float64) {
	t := r.tables[len(r.tables)-1]
	if !slices.ContainsFunc(t.rows, func(row figure) bool { return row.name == f.name }) {
		t.rows = append(t.rows, f)
	}
	if !slices.Contains(t.columns, column) {
		t.columns = append(t.columns, column)
	}
	t.runs[cell{f.name, column}] = append(t.runs[cell{f.name, column}], value)
}

// print writes the current table in Markdown: the median of each cell's runs, then their range.
func (r *report) print(w io.Writer) {
	t := r.tables[len(r.tables)-1]
	if len(t.rows) == 0 {
		return
	}
	header := append([]string{""}, t.columns...)
	compared := slices.ContainsFunc(t.rows, func(f figure) bool { return t.ratio(f) != "" })
	if compared {
		header = append(header, t.columns[0]+" ÷ the best other")
	}
	lines := [][]string{header, slices.Repeat([]string{"---"}, len(header))}
	for _, f := range t.rows {
		line := []string{f.name}
		for _, column := range t.columns {
			line = append(line, summary(t.runs[cell{f.name, column}]))
		}
		if compared {
			line = append(line, t.ratio(f))
		}
		lines = append(lines, line)
	}
	out := tabwriter.NewWriter(w, 0, 0, 1, ' ', 0)
	for _, line := range lines {
		fmt.Fprintf(out, "| %s\t|\n", strings.Join(line, "\t| "))
	}
	out.Flush()
}

func (t *table) ratio(f figure) string {
	var others []float64
	for _, column := range t.columns[1:] {
		if runs := t.runs[cell{f.name, column}]; len(runs) > 0 && column != bareName {
			others = append(others, median(runs))
		}
	}
	own := t.runs[cell{f.name, t.columns[0]}]
	switch {
	case f.best == 0 || len(own) == 0 || len(others) == 0:
		return ""
	case f.best == lowest:
		return digits(median(own) / slices.Min(others))
	default:
		return digits(median(own) / slices.Max(others))
	}
}

func summary(runs []float64) string {
	switch {
	case len(runs) == 0:
		return ""
	case slices.Min(runs) == slices.Max(runs):
		return digits(runs[0])
	default:
		return fmt.Sprintf("%s (%s-%s)", digits(median(runs)), digits(slices.Min(runs)), digits(slices.Max(runs)))
	}
}

func median(runs []float64) float64 {
	sorted := slices.Sorted(slices.Values(runs))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// digits keeps three significant ones, but never rounds a share up to 100.
func digits(value float64) string {
	switch {
	case math.Abs(value) >= 100:
		return fmt.Sprintf("%.0f", value)
	case value > 99.9:
		return "99.9"
	default:
		return fmt.Sprintf("%.3g", value)
	}
}
