// Package cbor reads CBOR (RFC 8949). The libraries for it decode through reflection, and allocate for each value.
//
// A map's integer keys are read as their digits, and a byte string as null. A decimal fraction is a float.
// Other tags are passed over, since they leave a number or a time readable as it is.
package cbor

import (
	"math"
	"strconv"

	"weir/payload"
	"weir/payload/document"
	"weir/payload/number"
	"weir/stream"
)

// Format is a payload.Format.
type Format struct{ parser Parser }

// New returns the format.
func New() payload.Format { return &Format{} }

// Read reads one data item, as the same JSON would be read.
func (f *Format) Read(m *payload.Message, out *payload.Output) error {
	doc, err := f.parser.Parse(m.Body, m.Nesting)
	if err == nil {
		out.Documents.Read(m, doc)
	}
	return err
}

// StartsArray reports whether data starts as an array does, perhaps after a tag. No JSON text does.
func StartsArray(data []byte) bool {
	return len(data) > 0 && (data[0]>>5 == majorArray || data[0]>>5 == majorTag)
}

// Parser fills a document from CBOR. The zero value is ready to use.
type Parser struct {
	doc     document.Document
	in      input
	nesting int
	text    []byte
}

// Parse returns the document, which lasts until the next call and may point into data.
// Nesting is how many maps and arrays may lie within each other.
func (p *Parser) Parse(data []byte, nesting int) (*document.Document, error) {
	p.in, p.nesting = input{rest: data}, nesting
	p.item(p.doc.Reset(), 0)
	p.in.require(len(p.in.rest) == 0)
	if p.in.err != nil {
		return nil, p.in.err
	}
	return &p.doc, nil
}

// item reads a value into n, which lies inside so many containers.
func (p *Parser) item(n *document.Node, depth int) {
	h := p.in.head()
	for h.major == majorTag && h.argument != tagDecimal {
		h = p.in.head()
	}
	switch h.major {
	case majorUnsigned, majorNegative:
		p.integer(n, h)
	case majorBytes:
		p.content(h)
	case majorText:
		n.SetText(p.content(h))
	case majorArray, majorMap:
		p.container(n, h, depth+1)
	case majorTag:
		p.decimal(n)
	default:
		n.SetValue(simple(h), nil)
	}
}

func (p *Parser) integer(n *document.Node, h head) {
	switch {
	case h.argument > math.MaxInt64:
		p.text = p.appendInteger(p.text[:0], h)
		p.setFloat(n, p.text)
	case h.major == majorNegative:
		n.SetValue(stream.Integer(-1-int64(h.argument)), nil)
	default:
		n.SetValue(stream.Integer(int64(h.argument)), nil)
	}
}

// decimal reads a decimal fraction, [exponent, mantissa]. Only its digits give the nearest float.
func (p *Parser) decimal(n *document.Node) {
	pair := p.in.head()
	p.in.require(pair.major == majorArray && pair.argument == 2)
	exponent := p.in.head()
	mantissa := p.in.head()
	p.text = p.appendInteger(append(p.appendInteger(p.text[:0], mantissa), 'e'), exponent)
	p.setFloat(n, p.text)
}

func (p *Parser) setFloat(n *document.Node, digits []byte) {
	float, _ := number.Parse(digits, '.')
	n.SetValue(stream.Float(float), p.doc.Keep(digits))
}

func (p *Parser) appendInteger(b []byte, h head) []byte {
	p.in.require(h.major <= majorNegative)
	if h.major == majorNegative {
		return strconv.AppendUint(append(b, '-'), min(h.argument, math.MaxUint64-1)+1, 10)
	}
	return strconv.AppendUint(b, h.argument, 10)
}

// content reads a text or byte string, which may come in chunks.
func (p *Parser) content(h head) []byte {
	if !h.indefinite() {
		return p.in.take(h.argument)
	}
	p.text = p.text[:0]
	for p.in.more(h, 0) {
		chunk := p.in.head()
		p.in.require(chunk.major == h.major && !chunk.indefinite())
		p.text = append(p.text, p.in.take(chunk.argument)...)
	}
	return p.doc.Keep(p.text)
}

func (p *Parser) container(n *document.Node, h head, depth int) {
	if depth > p.nesting {
		p.in.fail(document.TooDeep(p.nesting))
	}
	n.Kind = document.Array
	if h.major == majorMap {
		n.Kind = document.Object
	}
	for done := uint64(0); p.in.more(h, done); done++ {
		var key []byte
		if h.major == majorMap {
			key = p.key()
		}
		p.item(p.doc.Append(n, key), depth)
		if p.doc.Full() {
			p.in.fail(document.ErrTooManyValues)
		}
	}
}

func (p *Parser) key() []byte {
	h := p.in.head()
	if h.major == majorText {
		return p.content(h)
	}
	p.text = p.appendInteger(p.text[:0], h)
	return p.doc.Keep(p.text)
}

func simple(h head) stream.Value {
	const isFalse, isTrue, isHalf, isSingle, isDouble = 20, 21, 25, 26, 27
	switch h.info {
	case isFalse, isTrue:
		return stream.Boolean(h.info == isTrue)
	case isHalf:
		return stream.Float(halfFloat(uint16(h.argument)))
	case isSingle:
		return stream.Float(float64(math.Float32frombits(uint32(h.argument))))
	case isDouble:
		return stream.Float(math.Float64frombits(h.argument))
	}
	return stream.Value{}
}

func halfFloat(bits uint16) float64 {
	exponent, mantissa := int(bits>>10&31), float64(bits&1023)
	float := math.Ldexp(mantissa+1024, exponent-25)
	switch exponent {
	case 0:
		float = math.Ldexp(mantissa, -24)
	case 31:
		float = math.NaN()
	}
	if bits>>15 == 1 {
		return -float
	}
	return float
}
