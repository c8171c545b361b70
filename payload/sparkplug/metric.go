package sparkplug

import (
	"errors"
	"math"

	"weir/payload"
	"weir/payload/number"
	"weir/stream"
)

var (
	errNoBirth    = errors.New("no birth certificate has named this metric")
	errNoValue    = errors.New("null or empty")
	errTransient  = errors.New("transient, so not for storing; list it under fields to keep it")
	errMetricType = errors.New("a Sparkplug type that is not a number")
)

type metric struct {
	name, properties          []byte
	alias                     uint64
	hasAlias, isNull          bool
	isHistorical, isTransient bool
	time                      uint64
	datatype                  uint32
	value                     wireField
}

func (m *metric) parse(message []byte) error {
	r := wireReader{rest: message}
	for r.next() {
		switch f := &r.field; f.number {
		case metricName:
			m.name = f.bytes
		case metricAlias:
			m.alias, m.hasAlias = f.bits, true
		case metricTimestamp:
			m.time = f.bits
		case metricDatatype:
			m.datatype = uint32(f.bits)
		case metricIsHistorical:
			m.isHistorical = f.bits != 0
		case metricIsTransient:
			m.isTransient = f.bits != 0
		case metricIsNull:
			m.isNull = f.bits != 0
		case metricProperties:
			m.properties = f.bytes
		default:
			if f.number >= metricInt {
				m.value = *f
			}
		}
	}
	return r.err
}

// addTo adds the metric's value to the record in hand.
func (m *metric) addTo(r *metricReader) error {
	b, name := r.out.Builder, r.out.Builder.Name("")
	kind, bits := m.value.number, m.value.bits
	if m.isHistorical {
		b.MarkHistorical()
	}
	isGood, err := hasGoodQuality(m.properties)
	switch {
	case m.isTransient && b.WantsEnds() && !name.IsAsked():
		b.Skip(name, errTransient)
	case m.isNull:
		b.Add(name, stream.Value{})
	case err != nil:
		return err
	case !isGood:
		b.End(name, payload.ErrBadQuality)
	case kind == 0: // such as a change of properties alone, which leaves the value standing
		b.Skip(name, errNoValue)
	case kind == metricFloat:
		b.Add(name, stream.Float(float64(math.Float32frombits(uint32(bits)))))
	case kind == metricDouble:
		b.Add(name, stream.Float(math.Float64frombits(bits)))
	case kind == metricBoolean:
		b.Add(name, stream.Boolean(bits != 0))
	case kind == metricString:
		b.AddText(name, m.value.bytes)
	case kind > metricString, m.datatype == typeDateTime:
		b.Skip(name, errMetricType)
	case m.datatype == 0 && bits > math.MaxInt8: // only the birth tells whether it is negative
		r.rejectUnborn(name.String())
	default:
		b.Add(name, m.integer())
	}
	return nil
}

func (m *metric) integer() stream.Value {
	switch bits := m.value.bits; {
	case m.datatype == typeInt8:
		return stream.Integer(int64(int8(bits)))
	case m.datatype == typeInt16:
		return stream.Integer(int64(int16(bits)))
	case m.datatype == typeInt32:
		return stream.Integer(int64(int32(bits)))
	case m.datatype == typeInt64:
		return stream.Integer(int64(bits))
	case m.value.number == metricInt:
		return stream.Integer(int64(uint32(bits)))
	default:
		return number.Unsigned(bits)
	}
}

// hasGoodQuality reads the Quality property from a set, which lists keys and values in step.
func hasGoodQuality(properties []byte) (bool, error) {
	place, count := -1, 0
	keys := wireReader{rest: properties}
	for keys.next() {
		if keys.field.number != propertyKey {
			continue
		}
		if string(keys.field.bytes) == "Quality" {
			place = count
		}
		count++
	}
	for values := (wireReader{rest: properties}); place >= 0 && keys.err == nil && values.next(); {
		if values.field.number != propertyValue {
			continue
		}
		if place == 0 {
			return isGoodQuality(values.field.bytes)
		}
		place--
	}
	return true, keys.err
}

func isGoodQuality(value []byte) (bool, error) {
	r := wireReader{rest: value}
	for r.next() {
		if r.field.number == propertyInt {
			return r.field.bits == goodQuality, nil
		}
	}
	return true, r.err
}
