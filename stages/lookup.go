package stages

import (
	"iter"
	"slices"
	"strings"

	"weir/lookup"
	"weir/stream"
)

// LookupSpec says how a table's columns meet a pipeline's readings.
type LookupSpec struct {
	Table *lookup.Table
	lookup.Columns
	OwnLabels []string // those that tell devices apart; any other of By is a changing label, and so a field
}

// Lookup gives a reading what a table has for it. A reading with no row goes on, with empty labels and no values.
//
// Values become fields. Where the row follows from the device alone, its labels are appended to the device's name, so
// that they cost nothing more from here on. Otherwise they change as the labels that find it do, and become fields too.
type Lookup struct {
	LookupSpec
	places       []int // of By among OwnLabels, or -1
	byWholeName  bool
	namesDevices bool
	blank        string // the labels of no row
	unlisted     unlisted

	key, name stream.Labels
}

// NewLookup returns the stage.
func NewLookup(spec LookupSpec) *Lookup {
	l := &Lookup{LookupSpec: spec, byWholeName: slices.Equal(spec.By, spec.OwnLabels), blank: strings.Repeat("\x00", len(spec.Labels))}
	for _, name := range spec.By {
		l.places = append(l.places, slices.Index(spec.OwnLabels, name))
	}
	l.namesDevices = !slices.Contains(l.places, -1)
	return l
}

// Apply implements Stage.
func (l *Lookup) Apply(r *stream.Reading) bool {
	key := l.keyOf(r)
	row, found := l.Table.Find(key)
	if !found {
		row.Labels = l.blank
		l.unlisted.note(key)
	}
	if l.namesDevices {
		l.name = append(append(l.name[:0], r.Device...), row.Labels...)
		r.Device = l.name
	} else {
		for _, name := range l.Labels {
			var text string
			text, row.Labels, _ = stream.CutLabel(row.Labels)
			supply(r, name, labelValue(text))
		}
	}
	for _, name := range l.Values {
		supply(r, name, row.NextValue())
	}
	return true
}

func (l *Lookup) keyOf(r *stream.Reading) stream.Labels {
	if l.byWholeName {
		return r.Device
	}
	l.key = l.key[:0]
	for i, place := range l.places {
		l.key = appendLabel(l.key, r, place, l.By[i])
	}
	return l.key
}

// supply gives a reading a field, in place of any that its device sent under that name. Null leaves it with none.
func supply(r *stream.Reading, name string, v stream.Value) {
	if i := r.Index(name); i >= 0 {
		r.Fields = slices.Delete(r.Fields, i, i+1)
	}
	if v.Kind() != stream.KindNull {
		r.Fields = append(r.Fields, stream.Field{Name: name, Value: v})
	}
}

// DeviceLabels names the labels that it appends to a device's name. l may be nil.
func (l *Lookup) DeviceLabels() []string {
	if l == nil || !l.namesDevices {
		return nil
	}
	return l.Labels
}

// AppendLabels appends those labels to a name that has only a device's own. l may be nil.
func (l *Lookup) AppendLabels(device stream.Labels) stream.Labels {
	if len(l.DeviceLabels()) == 0 {
		return device
	}
	if row, found := l.Table.Find(l.keyOf(&stream.Reading{Device: device})); found {
		return append(device, row.Labels...)
	}
	return append(device, l.blank...)
}

// NamesWholeDevices reports whether each row is one device, as By has just the labels that tell devices apart. l may be nil.
func (l *Lookup) NamesWholeDevices() bool {
	return l != nil && l.namesDevices && len(l.By) == len(l.OwnLabels)
}

// Devices gives the name that each listed device has as stream.Reading.Device, if NamesWholeDevices. The name is reused.
func (l *Lookup) Devices() iter.Seq[stream.Labels] {
	return func(yield func(stream.Labels) bool) {
		if !l.NamesWholeDevices() {
			return
		}
		var name stream.Labels
		var cells []string
		for key, row := range l.Table.All() {
			name, cells = name[:0], stream.SplitLabels(cells[:0], key)
			for _, label := range l.OwnLabels {
				name = name.AppendString(cells[slices.Index(l.By, label)])
			}
			name = append(name, row.Labels...)
			if !yield(name) {
				return
			}
		}
	}
}

// Lists reports whether Devices gives a device, whose name may have the table's labels or not. l may be nil.
func (l *Lookup) Lists(device stream.Labels) bool {
	if !l.NamesWholeDevices() {
		return false
	}
	_, found := l.Table.Find(l.keyOf(&stream.Reading{Device: device.First(len(l.OwnLabels))}))
	return found
}

// NamesAs reports whether every device has the same name under both. Either may be nil.
func (l *Lookup) NamesAs(other *Lookup) bool {
	if len(l.DeviceLabels()) == 0 || len(other.DeviceLabels()) == 0 {
		return len(l.DeviceLabels()) == len(other.DeviceLabels())
	}
	return slices.Equal(l.By, other.By) && l.Table.Packed() == other.Table.Packed()
}
