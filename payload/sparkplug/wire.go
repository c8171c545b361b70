package sparkplug

import (
	"errors"

	"google.golang.org/protobuf/encoding/protowire"
)

var errMalformed = errors.New("not a Sparkplug B payload, or cut short")

// Data types and field numbers of sparkplug_b.proto.
const (
	typeInt8     = 1
	typeInt16    = 2
	typeInt32    = 3
	typeInt64    = 4
	typeBoolean  = 11
	typeDateTime = 13

	payloadTimestamp = 1
	payloadMetric    = 2
	payloadSeq       = 3

	metricName         = 1
	metricAlias        = 2
	metricTimestamp    = 3
	metricDatatype     = 4
	metricIsHistorical = 5
	metricIsTransient  = 6
	metricIsNull       = 7
	metricProperties   = 9
	metricInt          = 10
	metricLong         = 11
	metricFloat        = 12
	metricDouble       = 13
	metricBoolean      = 14
	metricString       = 15
	metricTemplate     = 18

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

// wireReader reads the fields of one protobuf message.
type wireReader struct {
	rest  []byte
	field wireField // the one that next has read
	err   error
}

// next reads a field, and reports whether there was a sound one.
func (r *wireReader) next() bool {
	if len(r.rest) == 0 {
		return false
	}
	number, kind, tagSize := protowire.ConsumeTag(r.rest)
	r.field = wireField{number: number}
	rest, size := r.rest[max(tagSize, 0):], -1
	switch {
	case tagSize < 0:
	case kind == protowire.VarintType:
		r.field.bits, size = protowire.ConsumeVarint(rest)
	case kind == protowire.Fixed64Type:
		r.field.bits, size = protowire.ConsumeFixed64(rest)
	case kind == protowire.Fixed32Type:
		var bits uint32
		bits, size = protowire.ConsumeFixed32(rest)
		r.field.bits = uint64(bits)
	case kind == protowire.BytesType:
		r.field.bytes, size = protowire.ConsumeBytes(rest)
	}
	if size < 0 {
		r.rest, r.err = nil, errMalformed
		return false
	}
	r.rest = rest[size:]
	return true
}
