// Package refine applies a pipeline's rules to each reading, in this order: valid and ignore,
// derived fields as they are listed, and the filter.
package refine

import (
	"fmt"
	"slices"
	"strconv"

	"weir/configs"
	"weir/expression"
	"weir/payload"
	"weir/stream"
)

// Refiner holds one pipeline's rules. It is for one goroutine.
type Refiner struct {
	wanted  payload.Wanted
	labels  []string
	listed  map[string]bool // nil: every field counts
	checked []*configs.Field
	derived []derived
	filter  *expression.Expression
	values  []stream.Field
}

type derived struct {
	*configs.Field
	*expression.Expression
}

// New compiles the rules of a pipeline that reads messages.
func New(p *configs.Pipeline) (*Refiner, error) {
	r := &Refiner{wanted: payload.Wanted{All: len(p.Fields) == 0}, labels: p.DeviceLabels()}
	if len(p.Fields) > 0 {
		r.listed = map[string]bool{}
	}
	for i := range p.Fields {
		f := &p.Fields[i]
		r.listed[f.Name] = true
		if f.Expr == "" {
			r.want(f.Name)
			if f.Valid != nil || len(f.Ignore) > 0 {
				r.checked = append(r.checked, f)
			}
			continue
		}
		e, err := r.compile(f.Expr)
		if err != nil {
			return nil, fmt.Errorf("field %q: %w", f.Name, err)
		}
		r.derived = append(r.derived, derived{f, e})
		// Its inputs are all missing now. A record with none of the wanted values still has its labels.
		if _, ok := e.Value(); ok || slices.ContainsFunc(e.Inputs, func(in *expression.Input) bool { return slices.Contains(r.labels, in.Name) }) {
			r.wanted.Empty = true
		}
	}
	if p.Filter != "" {
		var err error
		if r.filter, err = r.compile(p.Filter); err != nil {
			return nil, fmt.Errorf("filter: %w", err)
		}
	}
	r.want(p.Weight)
	r.want(p.Window.GapFrom)
	if p.Dedup != nil {
		r.want(p.Dedup.Sequence)
	}
	if p.Evictor != nil && p.Evictor.Delta != nil {
		r.want(p.Evictor.Delta.Field)
	}
	if p.Trigger != nil {
		r.wantDeltas(*p.Trigger)
	}
	return r, nil
}

func (r *Refiner) wantDeltas(t configs.Trigger) {
	if t.Delta != nil {
		r.want(t.Delta.Field)
	}
	for _, inner := range slices.Concat(t.Any, t.All) {
		r.wantDeltas(inner)
	}
}

func (r *Refiner) isDerived(name string) bool {
	return slices.ContainsFunc(r.derived, func(d derived) bool { return d.Name == name })
}

func (r *Refiner) want(name string) {
	if name != "" && !r.isDerived(name) && !slices.Contains(r.wanted.Numbers, name) {
		r.wanted.Numbers = append(r.wanted.Numbers, name)
	}
}

func (r *Refiner) compile(source string) (*expression.Expression, error) {
	e, err := expression.Compile(source)
	if err != nil {
		return nil, err
	}
	for _, in := range e.Inputs {
		isLabel := slices.Contains(r.labels, in.Name)
		if !isLabel {
			r.want(in.Name)
		}
		in.WantsText = (in.WantsText || isLabel) && !r.isDerived(in.Name)
		if in.WantsText && !slices.Contains(r.wanted.Texts, in.Name) {
			r.wanted.Texts = append(r.wanted.Texts, in.Name)
		}
	}
	return e, nil
}

// Wanted says what the decoder must read for these rules and for the pipeline.
func (r *Refiner) Wanted() payload.Wanted { return r.wanted }

// Apply changes the reading's values, and reports whether it counts: it must
// pass the filter, and have one of the pipeline's fields left.
func (r *Refiner) Apply(reading *stream.Reading) bool {
	if len(r.checked)+len(r.derived) > 0 {
		r.values = append(r.values[:0], reading.Fields...)
		reading.Fields = r.values
		for _, f := range r.checked {
			if i := reading.Index(f.Name); i >= 0 && reading.Fields[i].Value.IsNumber() && !allows(f, reading.Fields[i].Value.Float()) {
				reading.Fields = slices.Delete(reading.Fields, i, i+1)
			}
		}
		for _, d := range r.derived {
			r.derive(d, reading)
		}
		r.values = reading.Fields
	}
	if r.filter != nil {
		if r.bind(r.filter, reading); !r.filter.Holds() {
			return false
		}
	}
	reading.Fields = slices.DeleteFunc(reading.Fields, func(f stream.Field) bool { return !f.Value.IsNumber() })
	return slices.ContainsFunc(reading.Fields, func(v stream.Field) bool { return r.listed == nil || r.listed[v.Name] })
}

// derive replaces any value of the same name, so that a field can be converted in place.
func (r *Refiner) derive(d derived, reading *stream.Reading) {
	r.bind(d.Expression, reading)
	if i := reading.Index(d.Name); i >= 0 {
		reading.Fields = slices.Delete(reading.Fields, i, i+1)
	}
	if v, ok := d.Value(); ok && allows(d.Field, v) {
		reading.Fields = append(reading.Fields, stream.Field{Name: d.Name, Value: stream.Float(v)})
	}
}

func allows(f *configs.Field, v float64) bool {
	if r := f.Valid; r != nil && (r.Min != nil && v < *r.Min || r.Max != nil && v > *r.Max) {
		return false
	}
	return !slices.Contains(f.Ignore, v)
}

func (r *Refiner) bind(e *expression.Expression, reading *stream.Reading) {
	for _, in := range e.Inputs {
		buffer, value := in.Text[:0], reading.Value(in.Name)
		in.Clear()
		in.Number = value.Float()
		if !in.WantsText {
			continue
		}
		text, hasText := value.Text()
		in.Text, in.HasText = append(buffer, text...), hasText
		// A label is always text, and floor > 2 should still work. A failed parse allocates, so few are tried.
		if !value.IsNumber() && len(in.Text) > 0 && isDigit(in.Text[len(in.Text)-1]) && (isDigit(in.Text[0]) || in.Text[0] == '-') {
			if v, err := strconv.ParseFloat(string(in.Text), 64); err == nil {
				in.Number = v
			}
		}
	}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
