package payload

import (
	"bytes"
	"errors"
	"math"

	"github.com/valyala/fastjson"
)

var (
	errNotSenML    = errors.New("not a SenML pack, which is an array of records with numbers for times and values")
	errSenMLNewKey = errors.New("the SenML pack has a key ending in _, which a reader must understand and weir does not")
)

// senmlAbsolute is the least time, in seconds, that is not relative to now (RFC 8428, 4.5.3).
const senmlAbsolute = 1 << 28

// senmlRecord is a record, with the base fields that carry forward to it.
type senmlRecord struct {
	baseName, baseUnit           []byte
	baseTime, baseValue, baseSum float64
	senmlOwn
}

type senmlOwn struct {
	name, unit []byte
	time       float64
	value, sum *fastjson.Value
}

// readSenML reads a pack in JSON or in CBOR, where an array starts with a byte that no JSON text does.
func (d *Decoder) readSenML(body []byte) {
	if major := body[0] >> 5; major == cborArray || major == cborTag {
		if !d.rewriteCBOR(body) {
			return
		}
		body = d.rows.json
	}
	root := d.parse(trimText(body))
	if root == nil {
		return
	}
	if root.Type() != fastjson.TypeArray {
		d.refuse(errNotSenML)
	}
	var r senmlRecord
	for _, item := range root.GetArray() {
		if item.Type() != fastjson.TypeObject {
			d.refuse(errNotSenML)
		}
		if d.fatal != nil {
			return
		}
		r.senmlOwn = senmlOwn{}
		item.GetObject().Visit(func(key []byte, v *fastjson.Value) { d.setSenML(&r, key, v) })
		d.addSenML(&r)
	}
}

// setSenML takes one member, by its JSON key or its CBOR one.
func (d *Decoder) setSenML(r *senmlRecord, key []byte, v *fastjson.Value) {
	switch string(key) {
	case "bn", "-2":
		r.baseName = v.GetStringBytes()
	case "bt", "-3":
		r.baseTime = d.senmlNumber(v)
	case "bu", "-4":
		r.baseUnit = v.GetStringBytes()
	case "bv", "-5":
		r.baseValue = d.senmlNumber(v)
	case "bs", "-6":
		r.baseSum = d.senmlNumber(v)
	case "n", "0":
		r.name = v.GetStringBytes()
	case "u", "1":
		r.unit = v.GetStringBytes()
	case "v", "2", "vs", "3", "vb", "4":
		r.value = v
	case "s", "5":
		r.sum = v
	case "t", "6":
		r.time = d.senmlNumber(v)
	default:
		if bytes.HasSuffix(key, []byte{'_'}) {
			d.refuse(errSenMLNewKey)
		}
	}
}

func (d *Decoder) senmlNumber(v *fastjson.Value) float64 {
	number, ok := parseText(d.json.text(v), '.')
	if !ok {
		d.refuse(errNotSenML)
	}
	return number
}

func (d *Decoder) addSenML(r *senmlRecord) {
	device, field := r.identity()
	if len(device) == 0 && len(d.labelNames) == 1 {
		device = d.topic // all that is left to tell devices apart
	}
	d.setLabel(d.shape.formatSlots[0], device)
	d.labels[d.fieldSlot] = field
	d.begin()
	d.record.at = senmlTime(r.baseTime, r.time, d.arrival)
	switch {
	case r.value == nil:
	case r.value.Type() == fastjson.TypeNumber:
		d.addNumber(d.leaf(), r.baseValue+d.senmlNumber(r.value))
	default:
		d.addScalar(d.leaf(), r.value)
	}
	if r.sum != nil {
		if r.value != nil {
			d.record.extendName()
			d.record.name = append(d.record.name, "sum"...)
		}
		d.addNumber(d.leaf(), r.baseSum+d.senmlNumber(r.sum))
	}
	d.commit(false)
}

// identity splits a record's name into a device and a field. With no name of its own, a
// record is told from its neighbours by its unit.
func (r *senmlRecord) identity() (device, field []byte) {
	device, field = r.baseName, r.name
	if len(device) == 0 && bytes.HasPrefix(field, []byte("urn:")) {
		device, field = field, nil
		if bytes.Count(device, []byte{':'}) > 3 { // urn:dev:<type>:<id>:<field>
			colon := bytes.LastIndexByte(device, ':')
			device, field = device[:colon], device[colon+1:]
		}
	}
	if last := len(device) - 1; last >= 0 && (device[last] == ':' || device[last] == '/') {
		device = device[:last]
	}
	if len(field) == 0 {
		field = r.unit
	}
	if len(field) == 0 {
		field = r.baseUnit
	}
	return device, field
}

func senmlTime(base, own float64, arrival int64) stamp {
	switch sum := base + own; {
	case !(math.Abs(base) < latest && math.Abs(own) < latest):
		return stamp{arrival, true, errFarFuture}
	case sum <= -senmlAbsolute:
		return stamp{arrival, true, errBadTime}
	case sum < senmlAbsolute:
		return stamp{time: arrival + int64(math.Round(sum*1e6))*1e3, onArrival: true}
	}
	micros := int64(math.Round(base*1e6)) + int64(math.Round(own*1e6)) // all that a float64 holds of today's time
	return believe(micros/1e6, micros%1e6*1e3, arrival)
}
