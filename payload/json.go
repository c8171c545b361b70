package payload

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/valyala/fastjson"
)

var errBadNumber = errors.New("not valid JSON: a malformed number")

// jsonReader holds the parsed message and the way to the record in hand.
type jsonReader struct {
	parser  fastjson.Parser
	parsed  int               // bytes of large messages since the parser was new
	scopes  []*fastjson.Value // the record last, and before it the objects around it
	taken   []*fastjson.Value // the record's labels and time, which are not values
	scratch []byte
	series  []series
	prefix  []byte        // the series' names
	texts   []namedText   // those that go with every sample
	values  []namedNumber // those that go with one
}

// release drops the parser's tree after a very large message, and now and then after
// large ones, since each node keeps the most room that it ever needed.
func (j *jsonReader) release(size int) {
	if size <= 1<<10 {
		return
	}
	if j.parsed += size; size > largeMessage || j.parsed > 4<<20 {
		*j = jsonReader{}
	}
}

// take looks up a scalar that describes the record, so that it does not become a field too.
func (j *jsonReader) take(p path) *fastjson.Value {
	v := p.scalar(j.scopes)
	if v != nil && v.Type() != fastjson.TypeTrue && v.Type() != fastjson.TypeFalse { // all booleans share two nodes
		j.taken = append(j.taken, v)
	}
	return v
}

// text returns a scalar as text, which lasts until the next call.
func (j *jsonReader) text(v *fastjson.Value) []byte {
	if v.Type() == fastjson.TypeString {
		return v.GetStringBytes()
	}
	j.scratch = v.MarshalTo(j.scratch[:0])
	return j.scratch
}

// number returns the number at a path.
func (j *jsonReader) number(p path) (float64, bool) {
	v := j.take(p)
	if v == nil {
		return 0, false
	}
	return parseNumber(j.text(v), '.')
}

// parse returns the tree of a whole, sound document, or refuses the message and returns nil.
func (d *Decoder) parse(text []byte) *fastjson.Value {
	limit := d.nestingLimit()
	if len(text) > maxValues || len(text) > limit && bytes.Count(text, []byte{'{'})+bytes.Count(text, []byte{'['}) > limit {
		if d.measure(text, limit); d.fatal != nil {
			return nil
		}
	}
	root, err := d.json.parser.ParseBytes(text)
	if err != nil {
		d.refuse(syntaxError(err))
	}
	return root
}

func (d *Decoder) nestingLimit() int {
	return min(cmp.Or(d.limits.Nesting, fastjson.MaxDepth), fastjson.MaxDepth-1)
}

func (d *Decoder) refuseNesting() {
	d.refuse(fmt.Errorf("the message is nested more than %d deep; raise limits.nesting", d.nestingLimit()))
}

// measure refuses a document past the limits, before any memory goes into its tree.
func (d *Decoder) measure(text []byte, limit int) {
	depth, values, quoted := 0, 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '}' || c == ']':
			depth--
		case c == '{' || c == '[':
			if depth, values = depth+1, values+1; depth > limit {
				d.refuseNesting()
				return
			}
		case c == ',':
			values++
		}
		if values > maxValues {
			d.refuse(errTooManyValues)
			return
		}
	}
}

// syntaxError keeps the innermost cause, and a bounded quotation, of the parser's chain of errors.
func syntaxError(err error) error {
	cause := err.Error()
	for strings.HasPrefix(cause, "cannot parse ") && !strings.HasPrefix(cause, "cannot parse empty") {
		_, cause, _ = strings.Cut(cause, ": ")
	}
	return fmt.Errorf("not valid JSON: %.160s", cause)
}

func (d *Decoder) readJSON(body []byte) {
	if body = trimText(body); len(body) == 0 {
		return
	}
	if body[0] == '{' && d.readOutline(body, true) {
		return
	}
	if body[0] != '{' && body[0] != '[' && body[0] != '"' {
		if _, ok := parseText(body, '.'); ok && len(d.shape.labels) == 0 && d.topic != nil {
			d.readValue(body)
			return
		}
	}
	if root := d.parse(body); root != nil {
		d.readDocument(root)
	}
}
