package payload

import (
	"bytes"
	"errors"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

var (
	errBadSparkplug   = errors.New("not a Sparkplug B payload, or cut short")
	errSparkplugTopic = errors.New("not a Sparkplug B topic, which is spBv1.0/group/type/node and perhaps /device")
	errNoBirth        = errors.New("no birth certificate has named this metric; make the edge node send its births again")
	errMetricType     = errors.New("a Sparkplug type that is not a number")
)

// Data types and field numbers of sparkplug_b.proto.
const (
	typeInt8     = 1
	typeInt16    = 2
	typeInt32    = 3
	typeInt64    = 4
	typeDateTime = 13

	payloadTimestamp = 1
	payloadMetric    = 2

	metricName       = 1
	metricAlias      = 2
	metricTimestamp  = 3
	metricDatatype   = 4
	metricIsNull     = 7
	metricProperties = 9
	metricInt        = 10
	metricLong       = 11
	metricFloat      = 12
	metricDouble     = 13
	metricBoolean    = 14
	metricString     = 15
	metricTemplate   = 18

	templateMetric       = 2
	templateIsDefinition = 5

	propertyKey   = 1
	propertyValue = 2
	propertyInt   = 3

	goodQuality = 192
)

// wireField is one field of a protobuf message.
type wireField struct {
	number protowire.Number
	bits   uint64
	bytes  []byte
}

// nextField takes a field from a message. It refuses a malformed one.
func (d *Decoder) nextField(message *[]byte) (f wireField, ok bool) {
	if len(*message) == 0 || d.fatal != nil {
		return f, false
	}
	number, kind, tagSize := protowire.ConsumeTag(*message)
	rest, size := (*message)[max(tagSize, 0):], -1
	switch {
	case tagSize < 0:
	case kind == protowire.VarintType:
		f.bits, size = protowire.ConsumeVarint(rest)
	case kind == protowire.Fixed64Type:
		f.bits, size = protowire.ConsumeFixed64(rest)
	case kind == protowire.Fixed32Type:
		var bits uint32
		bits, size = protowire.ConsumeFixed32(rest)
		f.bits = uint64(bits)
	case kind == protowire.BytesType:
		f.bytes, size = protowire.ConsumeBytes(rest)
	}
	if size < 0 {
		d.refuse(errBadSparkplug)
		return f, false
	}
	f.number, *message = number, rest[size:]
	return f, true
}

type metric struct {
	name, properties []byte
	alias            uint64
	hasAlias, isNull bool
	time             uint64
	datatype         uint32
	value            wireField
}

func (d *Decoder) parseMetric(message []byte) (m metric) {
	for f, ok := d.nextField(&message); ok; f, ok = d.nextField(&message) {
		switch f.number {
		case metricName:
			m.name = f.bytes
		case metricAlias:
			m.alias, m.hasAlias = f.bits, true
		case metricTimestamp:
			m.time = f.bits
		case metricDatatype:
			m.datatype = uint32(f.bits)
		case metricIsNull:
			m.isNull = f.bits != 0
		case metricProperties:
			m.properties = f.bytes
		default:
			if f.number >= metricInt {
				m.value = f
			}
		}
	}
	return m
}

// sparkplugMessage is what a message's metrics have in common.
type sparkplugMessage struct {
	certificate *certificate // nil before a birth
	isBirth     bool
	time        uint64
}

func (d *Decoder) readSparkplug(body []byte) {
	_, rest, found := bytes.Cut(d.topic, []byte("spBv1.0/"))
	group, rest, _ := bytes.Cut(rest, []byte{'/'})
	kind, rest, _ := bytes.Cut(rest, []byte{'/'})
	node, device, _ := bytes.Cut(rest, []byte{'/'})
	if string(group) == "STATE" || string(kind) == "NCMD" || string(kind) == "DCMD" || string(kind) == "DDEATH" {
		return
	}
	if !found || len(node) == 0 {
		d.refuse(errSparkplugTopic)
		return
	}
	for i, value := range [...][]byte{group, node, device} {
		d.setLabel(d.shape.formatSlots[i], value)
	}
	// The key is the topic less its type, so that nodes behind different prefixes stay apart.
	nodeKey := append(d.rows.text[:0], d.topic[:len(d.topic)-len(rest)-len(kind)-1]...)
	nodeKey = append(nodeKey, node...)
	d.rows.text = nodeKey
	var message sparkplugMessage
	switch string(kind) {
	case "NBIRTH":
		d.births.forgetNode(nodeKey)
		fallthrough
	case "DBIRTH":
		d.births.forget(nodeKey, device)
		message = sparkplugMessage{certificate: newCertificate(), isBirth: true}
	case "NDATA", "DDATA":
		message.certificate = d.births.find(nodeKey, device)
	case "NDEATH":
		d.readDeath(nodeKey, body)
		return
	default:
		d.refuse(errSparkplugTopic)
		return
	}
	d.readMetrics(&message, body)
	if message.isBirth && d.fatal == nil {
		d.refuse(d.births.add(nodeKey, device, message.certificate))
	}
}

// readDeath forgets a node's aliases: its next birth may change them, and might be missed.
// A death from an earlier session, delivered late, has another bdSeq.
func (d *Decoder) readDeath(nodeKey, body []byte) {
	born := d.births.find(nodeKey, nil)
	for f, ok := d.nextField(&body); ok && born != nil; f, ok = d.nextField(&body) {
		if f.number != payloadMetric {
			continue
		}
		if m := d.parseMetric(f.bytes); string(m.name) == "bdSeq" && m.value.bits == born.session {
			d.births.forgetNode(nodeKey)
		}
	}
}

func (d *Decoder) readMetrics(message *sparkplugMessage, body []byte) {
	rest, count := body, 0
	for f, ok := d.nextField(&rest); ok; f, ok = d.nextField(&rest) {
		if count++; count > maxValues {
			d.refuse(errTooManyValues)
		}
		if f.number == payloadTimestamp {
			message.time = f.bits
		}
	}
	for f, ok := d.nextField(&body); ok; f, ok = d.nextField(&body) {
		if f.number == payloadMetric {
			d.rows.json = d.rows.json[:0]
			d.readMetric(message, f.bytes, message.time, d.nestingLimit())
		}
	}
}

// readMetric reads a metric whose name follows that of its template, which is in d.rows.json.
func (d *Decoder) readMetric(message *sparkplugMessage, encoded []byte, time uint64, depth int) {
	m, born := d.parseMetric(encoded), message.certificate
	name := append(d.rows.json, m.name...)
	if len(m.name) == 0 {
		known := born.nameOf(m.alias)
		if !m.hasAlias || known == "" {
			d.reject("alias", errNoBirth)
			return
		}
		name = append(name[:0], known...)
	}
	if d.rows.json = name; len(name) > maxNameBytes {
		d.skip(otherNames, errLongName)
		return
	}
	if message.isBirth {
		born.add(name, &m)
	} else if m.datatype == 0 {
		m.datatype = born.typeOf(name)
	}
	if m.time != 0 {
		time = m.time
	}
	switch {
	case string(name) == "bdSeq":
		if message.isBirth {
			born.session = m.value.bits
		}
	case bytes.HasPrefix(name, []byte("Node Control/")), bytes.HasPrefix(name, []byte("Device Control/")):
	case m.value.number == metricTemplate:
		d.readTemplate(message, m.value.bytes, time, depth)
	default:
		d.labels[d.fieldSlot] = name
		d.begin()
		d.record.at = stamp{d.arrival, true, errNoTime}
		if time != 0 {
			d.record.at = believe(int64(time/1e3), int64(time%1e3*1e6), d.arrival)
		}
		d.addMetric(d.leaf(), &m)
		d.commit(false)
	}
}

func (d *Decoder) readTemplate(message *sparkplugMessage, template []byte, time uint64, depth int) {
	if depth == 0 {
		d.refuseNesting()
	}
	rest := template
	for f, ok := d.nextField(&rest); ok; f, ok = d.nextField(&rest) {
		if f.number == templateIsDefinition && f.bits != 0 {
			return // its values are defaults, not measurements
		}
	}
	var prefix [maxNameBytes]byte // a member that has only an alias overwrites the buffer
	size := copy(prefix[:], d.rows.json)
	for f, ok := d.nextField(&template); ok; f, ok = d.nextField(&template) {
		if f.number == templateMetric {
			d.rows.json = append(append(d.rows.json[:0], prefix[:size]...), '/')
			d.readMetric(message, f.bytes, time, depth-1)
		}
	}
}

func (d *Decoder) addMetric(n *name, m *metric) {
	bits := m.value.bits
	switch kind := m.value.number; {
	case m.isNull || kind == 0:
		d.skipValue(n, errNull)
	case !d.hasGoodQuality(m.properties):
		d.skipValue(n, errBadQuality)
	case kind == metricFloat:
		d.addNumber(n, float64(math.Float32frombits(uint32(bits))))
	case kind == metricDouble:
		d.addNumber(n, math.Float64frombits(bits))
	case kind == metricBoolean:
		d.addNumber(n, float64(min(bits, 1)))
	case kind == metricString:
		d.addText(n, m.value.bytes)
	case kind > metricString || m.datatype == typeDateTime:
		d.skipValue(n, errMetricType)
	case m.datatype == 0 && bits > math.MaxInt8: // only the birth tells whether it is negative
		d.reject(n.text, errNoBirth)
	case m.datatype == typeInt8:
		d.addNumber(n, float64(int8(bits)))
	case m.datatype == typeInt16:
		d.addNumber(n, float64(int16(bits)))
	case m.datatype == typeInt32:
		d.addNumber(n, float64(int32(bits)))
	case m.datatype == typeInt64:
		d.addNumber(n, float64(int64(bits)))
	case kind == metricInt:
		d.addNumber(n, float64(uint32(bits)))
	default:
		d.addNumber(n, float64(bits))
	}
}

// hasGoodQuality reads the Quality property from a set, which lists keys and values in step.
func (d *Decoder) hasGoodQuality(properties []byte) bool {
	place, keys, rest := -1, 0, properties
	for f, ok := d.nextField(&rest); ok; f, ok = d.nextField(&rest) {
		if f.number == propertyKey {
			if string(f.bytes) == "Quality" {
				place = keys
			}
			keys++
		}
	}
	for f, ok := d.nextField(&properties); ok && place >= 0; f, ok = d.nextField(&properties) {
		if f.number != propertyValue {
			continue
		}
		if place--; place >= 0 {
			continue
		}
		for part, ok := d.nextField(&f.bytes); ok; part, ok = d.nextField(&f.bytes) {
			if part.number == propertyInt {
				return part.bits == goodQuality
			}
		}
	}
	return true
}
