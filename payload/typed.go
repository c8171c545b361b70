package payload

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"weir/stream"
)

// This file has what a Builder does for a field that is not simply a float.

// Types says what type each field has. The zero value makes all of them floats.
type Types struct {
	Declared []Declaration // names, and then globs; the first that fits applies
	Keep     bool          // any other field has the type of its first value
	KeptBy   []string      // labels under whose values one name may keep different types
	MaxText  int           // bytes
}

// Declaration is a field, or a glob of fields, with a type.
type Declaration struct {
	Name string
	Kind stream.Kind
}

// kindOf returns stream.KindNull for a field that keeps its type.
func (t *Types) kindOf(name string) stream.Kind {
	if i := slices.IndexFunc(t.Declared, func(d Declaration) bool { return stream.MatchGlob(d.Name, name) }); i >= 0 {
		return t.Declared[i].Kind
	}
	if t.Keep {
		return stream.KindNull
	}
	return stream.KindFloat
}

// Typing is how much an encoding says of its values' types.
type Typing uint8

// The kinds of encoding.
const (
	Quoted  Typing = iota // it tells text, booleans and numbers apart, as JSON does
	Untyped               // all is text, as in CSV
	Typed                 // it tells integers too
)

var errWrongType = [...]error{
	stream.KindFloat:   errors.New("not a number, as the field's earlier values were; set the field's type"),
	stream.KindInteger: errors.New("not a whole number of 64 bits, and the field is an integer; for fractions set its type to float"),
	stream.KindBoolean: errors.New("not true, false, on, off, 1 or 0, and the field is a boolean; for other values set its type"),
	stream.KindText:    errors.New("not text, as the field's earlier values were; set the field's type"),
}

var errNoTypeYet = errors.New("a word for no value, before any that tells the field's type")

func tooLongText(limit int) error { return fmt.Errorf("text of more than %d bytes", limit) }

// scalar is a value as its format gave it.
type scalar struct {
	number stream.Value // or a boolean; null for text that reads as neither
	text   []byte       // as it was written, if it was
	isText bool
	quoted bool // the format itself says that it is text
}

// kind is the type that the scalar has by itself.
func (s *scalar) kind(typing Typing) stream.Kind {
	switch kind := s.number.Kind(); {
	case s.quoted || kind == stream.KindNull:
		return stream.KindText
	case kind == stream.KindBoolean && s.isText && !isOneOf(s.text, "true", "false"): // such as ON
		return stream.KindText
	case kind == stream.KindInteger && typing != Typed:
		return stream.KindFloat
	default:
		return kind
	}
}

// integer is exact in all 64 bits. It is null if the scalar is not a whole number.
func (s *scalar) integer() stream.Value {
	if s.number.Kind() != stream.KindFloat || math.Abs(s.number.Float()) < stream.MaxExactFloat {
		return s.number.As(stream.KindInteger)
	}
	digits, fraction, _ := bytes.Cut(bytes.TrimSpace(s.text), []byte("."))
	whole, err := strconv.ParseInt(string(digits), 10, 64)
	if err != nil || len(bytes.Trim(fraction, "0")) > 0 {
		return stream.Value{}
	}
	return stream.Integer(whole)
}

// putTyped adds a scalar as a value of its field's type, or reports that it is none.
func (b *Builder) putTyped(f *field, s *scalar) {
	kind, err := f.kind, error(nil)
	if kind == stream.KindNull {
		kind, err = b.keptKind(f, s)
	}
	if err == nil && kind == stream.KindText {
		b.putText(f, s)
		return
	}
	v := s.number.As(kind)
	if kind == stream.KindInteger {
		v = s.integer()
	}
	if kind == stream.KindFloat && f.mayRound(v.Float()) && s.integer().IsNumber() {
		v = s.integer()
	}
	if err == nil && v.Kind() == stream.KindNull {
		err = errWrongType[kind]
	}
	switch {
	case err != nil && s.isText && f.wantsText && !f.takesText(): // an expression may still compare it
		b.put(f, stream.Text(b.texts.intern(s.text)))
		b.report.skip(f.name, err)
	case err != nil:
		b.report.skip(f.name, err)
	case s.isText && f.wantsText:
		b.put(f, v.Spelled(b.texts.intern(s.text)))
	default:
		b.put(f, v)
	}
}

// mayRound reports that v is a sequence number which a float cannot tell from the next.
func (f *field) mayRound(v float64) bool { return f.isSequence && math.Abs(v) >= stream.MaxExactFloat }

// isTyped reports whether a value, which reads as v, needs more than to be made a float.
func (f *field) isTyped(v float64) bool { return f.kind != stream.KindFloat || f.mayRound(v) }

// takesText reports whether text may be the field's value.
func (f *field) takesText() bool { return f.kind == stream.KindText || f.kind == stream.KindNull }

func (b *Builder) putText(f *field, s *scalar) {
	switch {
	case len(s.text) > b.maxText:
		b.report.skip(f.name, b.errLongText)
	case len(s.text) > 0 || s.quoted:
		b.put(f, stream.Text(b.texts.intern(s.text)))
	default:
		b.put(f, stream.Text(s.number.String()))
	}
}

// keptKind gives the type of a field's first value, which this one may be.
func (b *Builder) keptKind(f *field, s *scalar) (stream.Kind, error) {
	id, own := b.kept.identify(f.name, b.labels), s.kind(b.typing)
	kind, known := b.kept.types.kinds[id]
	saysNothing := s.isText && b.typing != Typed && (len(s.text) == 0 || saysUnavailable(s.text) || saysNoNumber(s.text))
	switch {
	case !known && saysNothing:
		return own, errNoTypeYet
	case !known:
		b.kept.types.learn(id, own)
		return own, nil
	case kind == stream.KindText && !s.isText:
		return kind, errWrongType[kind]
	}
	return kind, nil
}

// addTypedText gives a text to one field.
func (b *Builder) addTypedText(f *field, text []byte, number stream.Value, quoted bool) {
	if !isFinite(number.Float()) {
		number = stream.Value{}
	}
	takesEmpty := quoted && f.takesText()
	if len(bytes.TrimSpace(text)) == 0 && !takesEmpty {
		b.report.skip(f.name, errNull)
		return
	}
	b.putTyped(f, &scalar{number: number, text: text, isText: true, quoted: quoted})
}
