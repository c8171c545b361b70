// Package stages has the steps that a reading takes between its decoder and its operators:
// checking values, deriving fields, filtering, dropping repeats, and choosing its key.
package stages

import (
	"slices"

	"weir/devices"
	"weir/stream"
)

// A Stage may change a reading, which is the pipeline's own copy, or drop it. It is for one goroutine.
// Any nulls that a dropped reading is left with still end their values.
type Stage interface {
	Apply(r *stream.Reading) (keep bool)
}

// A DeviceStage is a stage that remembers something of each device. Those come after the others.
type DeviceStage interface {
	Apply(d *devices.Device, r *stream.Reading) Verdict
}

// Verdict is what a DeviceStage makes of a reading.
type Verdict uint8

// The verdicts.
const (
	Keep Verdict = iota
	Filtered
	Duplicate
	Repeated // a duplicate that says that its values still hold
)

// Bounds says which values of a field are believed.
type Bounds struct {
	Min, Max *float64
	Ignore   []float64
}

func (b *Bounds) allows(v float64) bool {
	tooLow := b.Min != nil && v < *b.Min
	tooHigh := b.Max != nil && v > *b.Max
	return !tooLow && !tooHigh && !slices.Contains(b.Ignore, v)
}

// Valid leaves out a field's value if it is out of bounds. The reading's other fields still count.
type Valid struct {
	Field string
	Bounds
}

// Apply implements Stage.
func (v *Valid) Apply(r *stream.Reading) bool {
	if i := r.Index(v.Field); i >= 0 && !v.allows(r.Fields[i].Value.Float()) {
		r.Fields = slices.Delete(r.Fields, i, i+1)
	}
	return true
}

// ValidAmong is Valid for the fields of a glob.
type ValidAmong struct {
	Includes func(field string) bool
	Bounds
}

// Apply implements Stage.
func (v *ValidAmong) Apply(r *stream.Reading) bool {
	r.Fields = slices.DeleteFunc(r.Fields, func(f stream.Field) bool { return !v.allows(f.Value.Float()) && v.Includes(f.Name) })
	return true
}

// IgnoreNulls leaves out nulls, for devices that mean "unchanged" by them.
type IgnoreNulls struct {
	Of func(field string) bool
}

// Apply implements Stage.
func (s IgnoreNulls) Apply(r *stream.Reading) bool {
	r.Fields = slices.DeleteFunc(r.Fields, func(f stream.Field) bool { return f.Value.Kind() == stream.KindNull && s.Of(f.Name) })
	return true
}

// Require drops a reading that has a value for none of the pipeline's fields.
type Require struct {
	Takes func(*stream.Field) bool
}

// Apply implements Stage.
func (s Require) Apply(r *stream.Reading) bool {
	for i := range r.Fields {
		if s.Takes(&r.Fields[i]) {
			return true
		}
	}
	return false
}
