package results

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/influxdata/line-protocol/v2/lineprotocol"

	"weir/stream"
)

// Dialect is a kind of server, for what it cannot take.
type Dialect uint8

// The servers that read line protocol.
const (
	InfluxDB        Dialect = iota // 1.x and 2.x
	InfluxDB3                      // a field cannot have a tag's name
	VictoriaMetrics                // a quote in a field's name garbles the line, and text becomes a number
)

const (
	supersededField = "superseded"
	// A gateway's tag gets tagPrefix when the key has a label of its name.
	tagPrefix = "gateway_"
)

// A LineEncoder writes results as line protocol, in nanoseconds. The zero value is ready.
type LineEncoder struct {
	Dialect Dialect

	encoder lineprotocol.Encoder
	text    []byte // this line's escaped names and values
	tags    []tag
	gaps    []gap
	recent  []escapedName // by place in a result, as most have the fields of the one before
}

type escapedName struct {
	name    string
	dialect Dialect
	escaped []byte
}

// A gap is a place in a line, between two quotes, where a field's text belongs.
type gap struct {
	at   int
	text string
}

var emptyString, _ = lineprotocol.StringValue("")

type tag struct{ name, value []byte }

// Append appends r's line and its newline, or nothing if r has no field that the server can store.
// After an error b is unchanged.
func (e *LineEncoder) Append(b []byte, r *stream.Result) ([]byte, error) {
	if r.Event != nil {
		r = pointOf(r)
	}
	if !slices.ContainsFunc(r.Fields, e.stores) && !r.Superseded {
		return b, nil
	}
	e.text, e.gaps = e.text[:0], e.gaps[:0]
	if err := e.sortTags(r); err != nil {
		return b, err
	}
	line := &e.encoder
	line.SetBuffer(b)
	line.SetLax(true) // escaping has made every name valid
	line.StartLineRaw(e.name(cmp.Or(r.Measurement, r.Pipeline), false, ""))
	for _, t := range e.tags {
		if len(t.value) > 0 {
			line.AddTagRaw(t.name, t.value)
		}
	}
	for i, f := range r.Fields {
		if !e.stores(f) {
			continue
		}
		value, ok := lineValue(f.Value)
		if !ok {
			return b, fmt.Errorf("field %q is %v, which line protocol cannot carry", f.Name, f.Value)
		}
		line.AddFieldRaw(e.fieldName(i, f.Name, r), value)
		if f.Value.Kind() == stream.KindText {
			e.gaps = append(e.gaps, gap{at: len(line.Bytes()) - len(`"`), text: f.Value.String()})
		}
	}
	if r.Superseded || r.Reinstated { // a write cannot remove a field
		line.AddField(supersededField, lineprotocol.BoolValue(r.Superseded))
	}
	line.EndLine(time.Unix(0, int64(r.Point)))
	if err := line.Err(); err != nil {
		return b, err
	}
	return e.fillGaps(line.Bytes()), nil
}

// stores reports whether the server can hold f's value. VictoriaMetrics would take text, and store 0.
func (e *LineEncoder) stores(f stream.Field) bool {
	return f.Value.IsNumber() || f.Value.Kind() == stream.KindText && e.Dialect != VictoriaMetrics
}

// lineValue gives text as an empty string, for fillGaps to fill. It fails for a float that is not finite.
func lineValue(v stream.Value) (_ lineprotocol.Value, ok bool) {
	switch v.Kind() {
	case stream.KindInteger:
		return lineprotocol.IntValue(v.Integer()), true
	case stream.KindBoolean:
		return lineprotocol.BoolValue(v.Integer() != 0), true
	case stream.KindText:
		return emptyString, true
	}
	return lineprotocol.FloatValue(v.Float())
}

// fillGaps puts the text fields into the line that ends b. The library would write a newline
// as \n, which InfluxDB stores as those two characters: it unescapes only quotes and backslashes.
func (e *LineEncoder) fillGaps(b []byte) []byte {
	for _, g := range slices.Backward(e.gaps) {
		e.text = appendText(e.text[:0], g.text)
		size := len(e.text)
		for _, c := range e.text[:size] {
			if c == '"' || c == '\\' {
				e.text = append(e.text, '\\')
			}
			e.text = append(e.text, c)
		}
		b = slices.Insert(b, g.at, e.text[size:]...)
	}
	return b
}

func (e *LineEncoder) sortTags(r *stream.Result) error {
	e.tags = e.tags[:0]
	for _, l := range r.Key {
		e.addTag(l.Name, l.Value)
	}
	for _, l := range r.Tags {
		name := l.Name
		if hasLabel(r.Key, name) {
			for hasLabel(r.Key, name) || hasLabel(r.Tags, name) {
				name = tagPrefix + name
			}
		}
		e.addTag(name, l.Value)
	}
	slices.SortFunc(e.tags, func(a, b tag) int { return bytes.Compare(a.name, b.name) })
	for i := 1; i < len(e.tags); i++ {
		if bytes.Equal(e.tags[i-1].name, e.tags[i].name) {
			return fmt.Errorf("two tags are named %q; rename one", e.tags[i].name)
		}
	}
	return nil
}

func hasLabel(labels []stream.Label, name string) bool {
	return slices.ContainsFunc(labels, func(l stream.Label) bool { return l.Name == name })
}

func (e *LineEncoder) addTag(name, value string) {
	escaped := e.name(name, stemOf(name) == "time", "")
	from := len(e.text)
	e.text = lineEscaping("").Append(e.text, value)
	e.tags = append(e.tags, tag{escaped, e.text[from:]})
}

func stemOf(name string) string { return strings.TrimRight(name, "_") }

// fieldName escapes the name of the field at a place in r. It lasts until the next call.
func (e *LineEncoder) fieldName(place int, name string, r *stream.Result) []byte {
	for place >= len(e.recent) {
		e.recent = append(e.recent, escapedName{})
	}
	known := &e.recent[place]
	if known.escaped == nil || known.name != name || known.dialect != e.Dialect {
		*known = escapedName{name, e.Dialect, append(known.escaped[:0], e.escapeFieldName(name)...)}
	}
	if e.Dialect == InfluxDB3 && (hasStem(r.Key, stemOf(name)) || hasStem(r.Tags, stemOf(name))) {
		from := len(e.text)
		e.text = append(append(e.text, known.escaped...), '_')
		return e.text[from:]
	}
	return known.escaped
}

func (e *LineEncoder) escapeFieldName(name string) []byte {
	also := ""
	if e.Dialect == VictoriaMetrics {
		also = `"`
	}
	stem := stemOf(name)
	return e.name(name, stem == "time" || stem == supersededField, also)
}

func hasStem(labels []stream.Label, stem string) bool {
	return slices.ContainsFunc(labels, func(l stream.Label) bool { return stemOf(l.Name) == stem })
}

// name escapes the name of a measurement, tag or field. One that servers reserve gets a trailing
// underscore, as does each name that it could then be taken for: time becomes time_, and time_ becomes time__.
// One that is empty or starts with _ or # gets a leading %, by the same rule.
func (e *LineEncoder) name(name string, reserved bool, also string) []byte {
	from := len(e.text)
	if rest := strings.TrimLeft(name, "%"); rest == "" || rest[0] == '_' || rest[0] == '#' {
		e.text = append(e.text, '%')
	}
	e.text = lineEscaping(also).Append(e.text, name)
	if reserved {
		e.text = append(e.text, '_')
	}
	return e.text[from:]
}

func lineEscaping(also string) Escaping {
	return Escaping{Controls: true, Backslashes: true, Also: also}
}
