package recording

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"strings"
	"unicode/utf8"

	"weir/payload/clock"
	"weir/payload/document"
	"weir/payload/jsonformat"
	"weir/stream"
)

// jsonLines reads one object after another: a message if it has a topic and a payload, else a bare row.
type jsonLines struct {
	*Reader
	parser  jsonformat.Parser
	payload []byte // decoded from base64 or hexadecimal
	rest    []byte // of the line, after the last object
}

// envelope is the members of an object that describe a message. Any may be nil.
type envelope struct{ topic, payload, base64, hex, length, time, retain *document.Node }

func envelopeOf(object *document.Node) (e envelope) {
	for member := range object.Children() {
		switch string(member.Key) {
		case "topic":
			e.topic = member
		case "payload":
			e.payload = member
		case "payload_base64":
			e.base64 = member
		case "payload_hex":
			e.hex = member
		case "payloadlen":
			e.length = member
		case "tst":
			e.time = member
		case "retain":
			e.retain = member
		}
	}
	return e
}

func (e *envelope) isMessage() bool {
	hasTopic := e.topic != nil && e.topic.Kind == document.Text
	return hasTopic && (e.payload != nil || e.base64 != nil || e.hex != nil)
}

// isCut reports whether binary content is shorter than what was sent.
func (e *envelope) isCut(content []byte) bool {
	wasText := e.payload != nil && e.payload.Kind == document.Text
	hasLength := e.length != nil && e.length.IsNumber()
	return wasText && hasLength && e.length.Value.Integer() > int64(len(content)) && isBinary(content)
}

func (j *jsonLines) next() error {
	object, err := j.object()
	if err != nil {
		return err
	}
	if !bytes.Contains(object, []byte(`"topic"`)) { // whether the row is sound is for the decoder to say
		j.message.Payload = object
		return nil
	}
	doc, err := j.parser.Parse(object, document.MaxNesting)
	if err != nil {
		return j.skip(j.message.Line, "%v; repair or remove the line", err)
	}
	e := envelopeOf(doc.Root())
	if !e.isMessage() {
		j.message.Payload = object
		return nil
	}
	if err := j.open(&e); err != nil {
		return j.skip(j.message.Line, "%v", err)
	}
	return nil
}

// object returns the next one, which may be pretty-printed, or an item of an array.
func (j *jsonLines) object() (object []byte, err error) {
	line := j.rest
	j.rest = nil
	for err == nil && (len(line) == 0 || line[0] != '{' && len(bytes.TrimLeft(line, "[], ")) == 0) {
		line, err = j.filled()
	}
	if err != nil {
		return nil, err
	}
	j.message.Line = j.number
	if line[0] != '{' {
		line = bytes.TrimLeft(line, "[], ")
	}
	if line[0] != '{' {
		return nil, j.skip(j.number, "not a JSON object, unlike the lines around it; repair or remove it")
	}
	if isClosedObject(line) {
		return line, nil
	}
	var n jsonformat.Brackets
	end := n.Scan(line)
	if !n.Over() {
		if line, err = j.joinDocument(line, &n, func(next []byte) bool { return !bytes.HasPrefix(next, []byte{'{'}) }); err != nil {
			return nil, err
		}
		end = new(jsonformat.Brackets).Scan(line)
	}
	if n.Open() {
		return nil, j.skip(j.message.Line, "the JSON object is cut off; repair or remove it")
	}
	j.rest = line[end:]
	return line[:end], nil
}

// isClosedObject is a quick test for the usual row: an object that holds no other.
func isClosedObject(payload []byte) bool {
	return payload[0] == '{' && payload[len(payload)-1] == '}' && bytes.IndexByte(payload[1:], '{') < 0 &&
		bytes.IndexByte(payload, '}') == len(payload)-1
}

// open fills in the message from its envelope.
func (j *jsonLines) open(e *envelope) (err error) {
	m := &j.message
	m.Topic = e.topic.Text
	if len(m.Topic) == 0 {
		return errors.New("the topic is empty; repair or remove the line")
	}
	m.Retained = e.retain != nil && (string(e.retain.Text) == "1" || string(e.retain.Text) == "true")
	if e.time != nil && !e.time.Is(stream.KindNull) {
		var ok bool
		if m.Arrival, ok = clock.Parse(e.time.Text); !ok {
			return errors.New("tst is not a time; write RFC 3339 with its zone, or seconds since 1970")
		}
	}
	if m.Payload, err = j.content(e); err != nil {
		return errors.New("the payload is wrongly encoded; repair or remove the line")
	}
	if e.isCut(m.Payload) {
		return errors.New(`mosquitto_sub cut this binary payload at a zero byte; record with -F '{"tst":%U,"topic":"%t","payload_hex":"%x"}'`)
	}
	return nil
}

func (j *jsonLines) content(e *envelope) (content []byte, err error) {
	switch {
	case e.base64 != nil:
		j.payload, err = base64.StdEncoding.AppendDecode(j.payload[:0], e.base64.Text)
		return j.payload, err
	case e.hex != nil:
		j.payload, err = hex.AppendDecode(j.payload[:0], e.hex.Text)
		return j.payload, err
	case e.payload.Is(stream.KindNull):
		return nil, nil
	}
	return e.payload.Text, nil // a string's content, or with -F %J the JSON itself
}

func isBinary(payload []byte) bool {
	return len(payload) == 0 || !utf8.Valid(payload) ||
		bytes.ContainsFunc(payload, func(r rune) bool { return r < ' ' && !strings.ContainsRune("\t\r\n", r) })
}
