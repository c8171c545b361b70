// Package senml reads SenML packs (RFC 8428), in JSON or in CBOR.
package senml

import (
	"bytes"
	"errors"
	"math"

	"weir/payload"
	"weir/payload/cbor"
	"weir/payload/clock"
	"weir/payload/document"
	"weir/payload/jsonformat"
	"weir/payload/number"
	"weir/stream"
)

var (
	errNotPack    = errors.New("not a SenML pack, which is an array of records with numbers for times and values")
	errUnknownKey = errors.New("the SenML pack has a key ending in _, which a reader must understand and weir does not")
)

var valueOrigin, sumOrigin = []byte("value"), []byte("sum")

// leastAbsolute is the least time, in seconds, that is not relative to now (RFC 8428, 4.5.3).
const leastAbsolute = 1 << 28

// Format is a payload.Format. Its one label is the base name.
type Format struct {
	json jsonformat.Parser
	cbor cbor.Parser
}

// New returns the format.
func New() payload.Format { return &Format{} }

// Read reads a pack.
func (f *Format) Read(m *payload.Message, out *payload.Output) error {
	doc, err := f.parse(m)
	if err != nil {
		return err
	}
	if doc.Root().Kind != document.Array {
		return errNotPack
	}
	var r record
	for item := doc.Root().First(); item != nil && !out.Report.Refused(); item = item.Next() {
		if err := r.read(item); err != nil {
			return err
		}
		r.build(m, out.Builder)
	}
	return nil
}

func (f *Format) parse(m *payload.Message) (*document.Document, error) {
	if cbor.StartsArray(m.Body) {
		return f.cbor.Parse(m.Body, m.Nesting)
	}
	return f.json.Parse(payload.TrimText(m.Body), m.Nesting)
}

// record is a SenML record, with the base fields that carry forward to it.
type record struct {
	baseName, baseUnit           []byte
	baseTime, baseValue, baseSum float64
	own
}

// own is what does not carry forward.
type own struct {
	name, unit []byte
	time, sum  float64
	hasSum     bool
	value      *document.Node
}

// read takes the next record of the pack.
func (r *record) read(item *document.Node) error {
	if item.Kind != document.Object {
		return errNotPack
	}
	r.own = own{}
	for member := range item.Children() {
		if err := r.set(member); err != nil {
			return err
		}
	}
	return nil
}

// set takes one member, by its JSON key or its CBOR one.
func (r *record) set(member *document.Node) (err error) {
	switch string(member.Key) {
	case "bn", "-2":
		r.baseName = textOf(member)
	case "bt", "-3":
		r.baseTime, err = numberOf(member)
	case "bu", "-4":
		r.baseUnit = textOf(member)
	case "bv", "-5":
		r.baseValue, err = numberOf(member)
	case "bs", "-6":
		r.baseSum, err = numberOf(member)
	case "n", "0":
		r.name = textOf(member)
	case "u", "1":
		r.unit = textOf(member)
	case "v", "2", "vs", "3", "vb", "4":
		r.value = member
		if member.Kind == document.Malformed {
			err = errNotPack
		}
	case "s", "5":
		r.hasSum = true
		r.sum, err = numberOf(member)
	case "t", "6":
		r.time, err = numberOf(member)
	default:
		if bytes.HasSuffix(member.Key, []byte{'_'}) {
			err = errUnknownKey
		}
	}
	return err
}

func textOf(n *document.Node) []byte {
	if n.Kind != document.Text {
		return nil
	}
	return n.Text
}

func numberOf(n *document.Node) (float64, error) {
	if n.Kind == document.Value && n.Value.IsNumber() {
		return n.Value.Float(), nil
	}
	value, ok := number.FromText(textOf(n), '.')
	if !ok {
		return 0, errNotPack
	}
	return value.Float(), nil
}

func (r *record) build(m *payload.Message, b *payload.Builder) {
	device, field := r.identity()
	if len(device) == 0 && !b.HasOtherLabels() {
		device = m.Topic // all that is left to tell devices apart
	}
	b.SetFormatLabels(device)
	b.SetFieldLabel(field)
	// One name may be given to a value and to a sum, or to values in two units.
	switch {
	case r.value != nil:
		b.SetFieldOrigins(valueOrigin, r.ownUnit())
	case r.hasSum:
		b.SetFieldOrigins(sumOrigin, nil)
	default:
		b.SetFieldOrigins(nil, nil)
	}
	b.Begin()
	sumKey := "sum"
	switch {
	case r.value == nil:
		sumKey = ""
	case r.value.IsNumber() && r.baseValue != 0: // without a base, it keeps all its digits
		b.Add(b.Name(""), stream.Float(r.baseValue+r.value.Value.Float()))
	default:
		b.AddNode(b.Name(""), r.value)
	}
	if r.hasSum {
		b.Add(b.Name(sumKey), stream.Float(r.baseSum+r.sum))
	}
	b.Commit(r.stamp(m.Arrival), payload.OneValue)
}

// identity splits a record's name into a device and a field. With no name of its own, a
// record is told from its neighbours by its unit.
func (r *record) identity() (device, field []byte) {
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
		field = r.ownUnit()
	}
	return device, field
}

func (r *record) ownUnit() []byte {
	if len(r.unit) > 0 {
		return r.unit
	}
	return r.baseUnit
}

func (r *record) stamp(arrival int64) clock.Stamp {
	inRange := math.Abs(r.baseTime) < clock.Latest && math.Abs(r.time) < clock.Latest
	switch sum := r.baseTime + r.time; {
	case !inRange:
		return clock.Arrival(arrival, clock.ErrFarFuture)
	case sum <= -leastAbsolute:
		return clock.Arrival(arrival, clock.ErrBadTime)
	case sum < leastAbsolute:
		return clock.Arrival(arrival+microseconds(sum)*1e3, nil)
	}
	micros := microseconds(r.baseTime) + microseconds(r.time)
	return clock.Believe(micros/1e6, micros%1e6*1e3, arrival)
}

// microseconds are all that a float64 holds of today's time.
func microseconds(seconds float64) int64 { return int64(math.Round(seconds * 1e6)) }
