// Package flinksql compiles a windowed query in Flink's SQL dialect into the settings of a pipeline.
//
// It runs nothing: WHERE, HAVING and the arguments of aggregates become weir expressions.
// A query that weir would answer differently from Flink is refused, with its position.
// Package flinksql/export goes the other way.
package flinksql

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"weir/expression"
	"weir/stream"
)

const (
	// MaxLength is the most bytes in a query, and in each expression that it compiles to.
	MaxLength = expression.MaxLength
	// MaxNesting is how deep brackets, calls and prefix operators may nest.
	MaxNesting = 32
)

// Table is what a pipeline's other keys say about the table readings.
type Table struct {
	Labels    []string               // the columns that are text
	Types     map[string]stream.Kind // of the columns that fields gives one
	TimeField string                 // time.field, if it is set
	Merged    bool                   // it holds accumulators, so there is no single reading to compute with
}

// Query is a query as a pipeline's keys.
type Query struct {
	TimeField  string // empty: the table's own time
	Window     Window
	Key        []string
	Filter     string
	Fields     []Field
	Computed   []Computed
	Having     string
	Renames    []Rename
	ZeroCounts bool // a count is selected that may be of nothing
}

// Window has the type tumbling, sliding, cumulate or session, and the lengths that its type uses.
type Window struct {
	Type                     string
	Size, Slide, Offset, Gap time.Duration
}

// Field is a column, or with Expr a derived value. Without Aggregates, it is kept but not emitted.
type Field struct {
	Name, Expr string
	Type       stream.Kind // of a derived value, unless that is a float
	Aggregates []string
}

// Computed is a result that is calculated from aggregates.
type Computed struct {
	Name, Expr string
	Type       stream.Kind // unless it is a float
}

// Rename gives the result field <field>_<aggregate> its alias.
type Rename struct{ From, To string }

// Error is a refusal. Line and Column count from 1, within the query.
type Error struct {
	Line, Column int
	Near         string // the text there; empty at the end
	Message      string // the cause, then the fix
}

func (e *Error) Error() string {
	near := "its end"
	if e.Near != "" {
		near = fmt.Sprintf("%q", e.Near)
	}
	return fmt.Sprintf("line %d, column %d of the query, at %s: %s", e.Line, e.Column, near, e.Message)
}

// Compile translates one SELECT. Its error is an *Error.
func Compile(text string, table Table) (*Query, error) {
	var first refusal
	statement := parse(text, &first)
	if first.message != "" {
		return nil, first.locate(text)
	}
	query := compile(statement, table, &first)
	if first.message != "" {
		return nil, first.locate(text)
	}
	return query, nil
}

// refusal keeps the first mistake, so that the code which meets one can carry on to its end.
type refusal struct {
	at      token
	message string
}

func (r *refusal) refuse(at token, format string, args ...any) {
	if r.message == "" {
		r.at, r.message = at, fmt.Sprintf(format, args...)
	}
}

func (r *refusal) locate(text string) *Error {
	before := text[:r.at.start]
	return &Error{
		Line:    1 + strings.Count(before, "\n"),
		Column:  1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]),
		Near:    fmt.Sprintf("%.24s", text[r.at.start:r.at.end]),
		Message: r.message,
	}
}
