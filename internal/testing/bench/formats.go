package main

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"
)

func encodeValue(m *message, _ *traffic, r reading) {
	m.payload = appendHundredths(m.payload, r.values[0])
}

func encodeCSV(m *message, _ *traffic, r reading) {
	m.payload = strconv.AppendInt(m.payload, r.time, 10)
	for _, value := range r.values {
		m.payload = appendHundredths(append(m.payload, ','), value)
	}
}

func encodeLine(m *message, _ *traffic, r reading) {
	b := append(m.payload, "air"...)
	for i, name := range fieldNames {
		b = appendHundredths(append(append(append(b, " ,,"[i]), name...), '='), r.values[i])
	}
	m.payload = strconv.AppendInt(append(b, ' '), r.time*1e6, 10)
}

func encodeSenML(m *message, _ *traffic, r reading) {
	b := fmt.Appendf(m.payload, `[{"bt":%d.%03d,`, r.time/1000, r.time%1000)
	for i, name := range fieldNames {
		if i > 0 {
			b = append(b, "},{"...)
		}
		b = appendHundredths(fmt.Appendf(b, `"n":%q,"v":`, name), r.values[i])
	}
	m.payload = append(b, "}]"...)
}

func encodeCBOR(m *message, _ *traffic, r reading) {
	const mapOf, textOf, uint64Follows, float64Follows = 0xa0, 0x60, 0x1b, 0xfb
	b := append(m.payload, mapOf+1+byte(len(fieldNames)), textOf+2, 't', 's', uint64Follows)
	b = binary.BigEndian.AppendUint64(b, uint64(r.time))
	for i, name := range fieldNames {
		b = append(append(append(b, textOf+byte(len(name))), name...), float64Follows)
		b = binary.BigEndian.AppendUint64(b, math.Float64bits(float64(r.values[i])/100))
	}
	m.payload = b
}

// encodeSparkplug sends each device's first reading as its birth, and the rest by alias.
func encodeSparkplug(m *message, tr *traffic, r reading) {
	const payloadTime, payloadMetric = 1, 2
	const metricName, metricAlias, metricTime, metricType, metricDouble, typeDouble = 1, 2, 3, 4, 13, 10
	varint := func(b []byte, field protowire.Number, value uint64) []byte {
		return protowire.AppendVarint(protowire.AppendTag(b, field, protowire.VarintType), value)
	}
	birth, kind := r.index < tr.devices, "DDATA"
	if birth {
		kind = "DBIRTH"
	}
	m.topic = fmt.Appendf(m.topic[:0], "spBv1.0/site/%s/edge/d%d", kind, r.device)
	m.payload = varint(m.payload, payloadTime, uint64(r.time))
	for i, name := range fieldNames {
		metric := varint(varint(make([]byte, 0, 64), metricAlias, uint64(r.device*len(fieldNames)+i)), metricTime, uint64(r.time))
		if birth {
			metric = varint(protowire.AppendString(protowire.AppendTag(metric, metricName, protowire.BytesType), name), metricType, typeDouble)
		}
		metric = protowire.AppendFixed64(protowire.AppendTag(metric, metricDouble, protowire.Fixed64Type), math.Float64bits(float64(r.values[i])/100))
		m.payload = protowire.AppendBytes(protowire.AppendTag(m.payload, payloadMetric, protowire.BytesType), metric)
	}
}
