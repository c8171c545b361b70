package payload

import (
	"errors"
	"math"
	"strconv"
)

var errBadCBOR = errors.New("not valid CBOR, or cut short")

// The major types of RFC 8949.
const (
	cborUnsigned = iota
	cborNegative
	cborBytes
	cborText
	cborArray
	cborMap
	cborTag
	cborSimple

	cborIndefinite = 31
	cborBreak      = 0xFF
	cborDecimalTag = 4
)

// cborReader rewrites CBOR as JSON. The CBOR libraries decode through reflection, and allocate for each value.
type cborReader struct {
	rest, json []byte
	values     int
	bad, deep  bool
}

func (d *Decoder) readCBOR(body []byte) {
	if d.rewriteCBOR(body) {
		if root := d.parse(d.rows.json); root != nil {
			d.readDocument(root)
		}
	}
}

// rewriteCBOR leaves the message in d.rows.json, or refuses it.
func (d *Decoder) rewriteCBOR(body []byte) bool {
	r := cborReader{rest: body, json: d.rows.json[:0]}
	r.item(d.nestingLimit())
	d.rows.json = r.json
	switch {
	case r.deep:
		d.refuseNesting()
	case r.values > 2*maxValues:
		d.refuse(errTooManyValues)
	case r.bad || len(r.rest) > 0:
		d.refuse(errBadCBOR)
	}
	return d.fatal == nil
}

func (r *cborReader) take(size uint64) []byte {
	if size > uint64(len(r.rest)) {
		r.bad = true
		return nil
	}
	taken := r.rest[:size]
	r.rest = r.rest[size:]
	return taken
}

// head reads an item's first byte and its argument.
func (r *cborReader) head() (major, info byte, argument uint64) {
	r.values++
	if r.bad = r.bad || len(r.rest) == 0 || r.values > 2*maxValues; r.bad {
		return cborSimple, 0, 0
	}
	first := r.take(1)[0]
	switch major, info = first>>5, first&31; {
	case info < 24:
		argument = uint64(info)
	case info < 28:
		for _, b := range r.take(1 << (info - 24)) {
			argument = argument<<8 | uint64(b)
		}
	case info < cborIndefinite || major < cborBytes || major > cborMap:
		r.bad = true
	}
	return major, info, argument
}

// more reports whether a container has an item after the first done.
func (r *cborReader) more(info byte, count, done uint64) bool {
	if info != cborIndefinite {
		return !r.bad && done < count
	}
	if len(r.rest) > 0 && r.rest[0] == cborBreak {
		r.take(1)
		return false
	}
	return !r.bad
}

func (r *cborReader) item(depth int) {
	major, info, argument := r.head()
	for major == cborTag && argument != cborDecimalTag { // the others leave a number or a time readable as it is
		major, info, argument = r.head()
	}
	switch major {
	case cborUnsigned, cborNegative:
		r.integer(major, argument)
	case cborBytes:
		r.text(major, info, argument, false)
		r.json = append(r.json, "null"...)
	case cborText:
		r.json = append(r.json, '"')
		r.text(major, info, argument, true)
		r.json = append(r.json, '"')
	case cborArray, cborMap:
		if depth == 0 {
			r.bad, r.deep = true, true
			return
		}
		r.container(major, info, argument, depth-1)
	case cborTag:
		r.decimal()
	default:
		r.simple(info, argument)
	}
}

func (r *cborReader) integer(major byte, argument uint64) {
	r.bad = r.bad || major > cborNegative
	if major == cborNegative {
		r.json, argument = append(r.json, '-'), min(argument, math.MaxUint64-1)+1
	}
	r.json = strconv.AppendUint(r.json, argument, 10)
}

// decimal reads a decimal fraction, [exponent, mantissa].
func (r *cborReader) decimal() {
	major, _, count := r.head()
	r.bad = r.bad || major != cborArray || count != 2
	exponentSign, _, exponent := r.head()
	mantissaSign, _, mantissa := r.head()
	r.integer(mantissaSign, mantissa)
	r.json = append(r.json, 'e')
	r.integer(exponentSign, exponent)
}

func (r *cborReader) text(major, info byte, size uint64, keep bool) {
	for done := uint64(0); r.more(info, 1, done); done++ {
		if info == cborIndefinite {
			chunkMajor, chunkInfo, chunkSize := r.head()
			size, r.bad = chunkSize, r.bad || chunkMajor != major || chunkInfo == cborIndefinite
		}
		if chunk := r.take(size); keep {
			r.json = appendEscaped(r.json, chunk)
		}
	}
}

func (r *cborReader) container(major, info byte, count uint64, depth int) {
	brackets := "[]"
	if major == cborMap {
		brackets = "{}"
	}
	r.json = append(r.json, brackets[0])
	for done := uint64(0); r.more(info, count, done); done++ {
		if done > 0 {
			r.json = append(r.json, ',')
		}
		if major == cborMap {
			r.json = append(r.json, '"')
			if keyMajor, keyInfo, argument := r.head(); keyMajor == cborText {
				r.text(keyMajor, keyInfo, argument, true)
			} else {
				r.integer(keyMajor, argument)
			}
			r.json = append(r.json, '"', ':')
		}
		r.item(depth)
	}
	r.json = append(r.json, brackets[1])
}

func (r *cborReader) simple(info byte, argument uint64) {
	const isFalse, isTrue, isHalf, isSingle, isDouble = 20, 21, 25, 26, 27
	var number float64
	switch info {
	case isFalse, isTrue:
		r.json = strconv.AppendBool(r.json, info == isTrue)
		return
	case isHalf:
		number = halfFloat(uint16(argument))
	case isSingle:
		number = float64(math.Float32frombits(uint32(argument)))
	case isDouble:
		number = math.Float64frombits(argument)
	default:
		r.json = append(r.json, "null"...)
		return
	}
	r.json = strconv.AppendFloat(r.json, number, 'g', -1, 64)
}

func halfFloat(bits uint16) float64 {
	exponent, mantissa := int(bits>>10&31), float64(bits&1023)
	number := math.Ldexp(mantissa+1024, exponent-25)
	switch exponent {
	case 0:
		number = math.Ldexp(mantissa, -24)
	case 31:
		number = math.NaN()
	}
	if bits>>15 == 1 {
		return -number
	}
	return number
}
