package stages

import (
	"slices"
	"strconv"
	"strings"

	"weir/devices"
	"weir/stream"
)

// maxKnownLabels bounds the values whose text is kept, so that a reading need not allocate it.
const maxKnownLabels = 4096

// SplitChanging takes the labels that do not tell devices apart off the end of a device's name, and makes them fields.
// One that is missing may have come as a field, as on a topic of its own. There, null or "" ends it.
type SplitChanging struct {
	Own        int // how many labels come before them
	Names      []string
	KeepsEmpty bool // a reading with no field and none of them goes on

	known map[string]stream.Value
}

// Apply implements Stage.
func (s *SplitChanging) Apply(r *stream.Reading) bool {
	whole := r.Device
	r.Device = whole.First(s.Own)
	place := 0
	for text := range whole[len(r.Device):].All() {
		name := s.Names[place]
		place++
		if len(text) > 0 {
			supply(r, name, s.valueOf(text))
		} else if i := r.Index(name); i >= 0 {
			r.Fields[i].Value = asLabel(r.Fields[i].Value)
		}
	}
	return len(r.Fields) > 0 || s.KeepsEmpty
}

func (s *SplitChanging) valueOf(text []byte) stream.Value {
	v, found := s.known[string(text)]
	if !found {
		if s.known == nil || len(s.known) >= maxKnownLabels {
			s.known = map[string]stream.Value{}
		}
		own := string(text)
		v = labelValue(own)
		s.known[own] = v
	}
	return v
}

func asLabel(v stream.Value) stream.Value {
	text, hasText := v.Text()
	switch {
	case v.Kind() == stream.KindNull:
		return stream.Value{}
	case hasText:
		return labelValue(text)
	case v.Kind() == stream.KindFloat:
		return labelValue(strconv.FormatFloat(v.Float(), 'f', -1, 64))
	}
	return labelValue(v.String())
}

// KeyByChanging gives a reading a key that has labels which change, and so are among its fields.
type KeyByChanging struct {
	labels   []string
	places   []int // among the device's labels, or -1
	changing []string
	names    string

	key, other, values stream.Labels
}

// NewKeyByChanging returns nil if all of the key's labels are the device's.
func NewKeyByChanging(keyLabels, deviceLabels []string) *KeyByChanging {
	k := &KeyByChanging{labels: keyLabels}
	for _, name := range keyLabels {
		place := slices.Index(deviceLabels, name)
		k.places = append(k.places, place)
		if place < 0 {
			k.changing = append(k.changing, name)
		}
	}
	if k.changing == nil {
		return nil
	}
	k.names = "\n" + strings.Join(k.changing, "\n")
	return k
}

// Names differs from any field's name, and between keys whose changing labels differ.
func (k *KeyByChanging) Names() string { return k.names }

// Apply implements DeviceStage.
func (k *KeyByChanging) Apply(_ *devices.Device, r *stream.Reading) Verdict {
	k.key = k.key[:0]
	for i, place := range k.places {
		k.key = appendLabel(k.key, r, place, k.labels[i])
	}
	r.Key = k.key
	return Keep
}

// LabelsOf returns the changing part of a reading's key, until the next call.
func (k *KeyByChanging) LabelsOf(r *stream.Reading) stream.Labels {
	k.values = k.values[:0]
	for _, name := range k.changing {
		k.values = appendLabel(k.values, r, -1, name)
	}
	return k.values
}

// KeyOf returns the key that a device has under labels from LabelsOf, until the next call.
func (k *KeyByChanging) KeyOf(device stream.Labels, labels string) stream.Labels {
	k.other = k.other[:0]
	for _, place := range k.places {
		if place >= 0 {
			k.other = k.other.Append(device.At(place))
			continue
		}
		var value string
		value, labels, _ = stream.CutLabel(labels)
		k.other = k.other.AppendString(value)
	}
	return k.other
}

// Declared gives a field that the pipeline supplies the type that the config declares for it.
type Declared struct {
	Field string
	Kind  stream.Kind
}

// Apply implements Stage.
func (d Declared) Apply(r *stream.Reading) bool {
	i := r.Index(d.Field)
	if i < 0 || !r.Fields[i].Value.IsNumber() {
		return true
	}
	v := &r.Fields[i].Value
	switch text, hasText := v.Text(); {
	case d.Kind == stream.KindText && hasText:
		*v = stream.Text(text)
	case d.Kind == stream.KindInteger:
		*v = stream.Integer(v.Integer()).Spelled(text)
	case d.Kind == stream.KindBoolean:
		*v = stream.Boolean(v.Float() != 0).Spelled(text)
	}
	return true
}
