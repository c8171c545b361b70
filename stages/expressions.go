package stages

import (
	"slices"
	"strconv"
	"strings"

	"weir/expression"
	"weir/stream"
)

// Formula is an expression over a reading's fields and its device's labels.
type Formula struct {
	*expression.Expression
	labels []int // by input: its place among the device's labels, or -1
	source string
}

// Compile returns a formula for readings whose devices have those labels.
func Compile(source string, deviceLabels []string) (*Formula, error) {
	return CompileAs(source, deviceLabels, stream.KindFloat)
}

// CompileAs is Compile for a formula whose result has that type.
func CompileAs(source string, deviceLabels []string, kind stream.Kind) (*Formula, error) {
	e, err := expression.CompileAs(source, kind)
	if err != nil {
		return nil, err
	}
	f := &Formula{Expression: e, source: source}
	for _, in := range e.Inputs {
		f.labels = append(f.labels, slices.Index(deviceLabels, in.Name))
	}
	return f, nil
}

// ReadsField reports whether an input is a field, and not a label.
func (f *Formula) ReadsField(input int) bool { return f.labels[input] < 0 }

// NeedsNoField reports whether a record with none of the fields may still give a value, as it has its labels.
func (f *Formula) NeedsNoField() bool {
	for _, in := range f.Inputs {
		in.Clear()
	}
	_, hasValue := f.Value()
	return hasValue || slices.ContainsFunc(f.labels, func(place int) bool { return place >= 0 })
}

// Bind gives the inputs their values from a reading. A field of a label's name hides the label.
// It reports whether any input is null, which is not the same as absent.
func (f *Formula) Bind(r *stream.Reading) (hasNull bool) {
	for i, in := range f.Inputs {
		var v stream.Value
		place := r.Index(in.Name)
		if place >= 0 {
			v = r.Fields[place].Value
		}
		if v.Kind() == stream.KindNull && f.labels[i] >= 0 {
			in.Clear()
			in.Text, in.HasText = r.Device.At(f.labels[i]), true
			readNumber(in)
			continue
		}
		if place >= 0 && v.Kind() == stream.KindNull {
			hasNull = true
			if text, _ := v.Text(); !strings.Contains(f.source, text) { // unavailable is a state only to a formula that asks for it
				v = v.Plain()
			}
		}
		in.Set(v)
	}
	return hasNull
}

// readNumber lets floor > 2 work, though a label is always text. A failed parse allocates, so few are tried.
func readNumber(in *expression.Input) {
	text := in.Text
	looksNumeric := len(text) > 0 && isDigit(text[len(text)-1]) && (isDigit(text[0]) || text[0] == '-')
	if !looksNumeric {
		return
	}
	if v, err := strconv.ParseFloat(string(text), 64); err == nil {
		in.Number = v
	}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// Derive computes a field. It replaces any of the same name, so that a field can be converted in place.
type Derive struct {
	Field   string
	Formula *Formula
	Bounds
	IgnoresNulls bool // otherwise it is null where a null leaves it without a value
}

// Apply implements Stage.
func (d *Derive) Apply(r *stream.Reading) bool {
	hasNull := d.Formula.Bind(r)
	if i := r.Index(d.Field); i >= 0 {
		r.Fields = slices.Delete(r.Fields, i, i+1)
	}
	v := d.Formula.Result()
	switch hasValue := v.Kind() != stream.KindNull; {
	case hasValue && d.allows(v.Float()):
		r.Fields = append(r.Fields, stream.Field{Name: d.Field, Value: v})
	case !hasValue && hasNull && !d.IgnoresNulls:
		r.Fields = append(r.Fields, stream.Field{Name: d.Field})
	}
	return true
}

// Filter keeps the readings for which a formula is true.
type Filter struct{ Formula *Formula }

// Apply implements Stage.
func (f Filter) Apply(r *stream.Reading) bool {
	hasNull := f.Formula.Bind(r)
	holds := f.Formula.Holds()
	if !holds && !hasNull { // the reading is not this pipeline's, and neither are its nulls
		r.Fields = r.Fields[:0]
	}
	return holds
}
