package recording

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/buger/jsonparser"

	"weir/payload/clock"
)

// jsonLines reads one object after another: a message if it has a topic and a payload, else a bare row.
type jsonLines struct {
	*Reader
	topic, payload []byte // unescaped
	rest           []byte // of the line, after the last object
}

// member is a JSON value; a string comes without its quotes, but still escaped.
type member struct {
	text []byte
	kind jsonparser.ValueType
}

type envelope struct{ topic, payload, base64, hex, length, time, retain member }

func (j *jsonLines) next() error {
	object, err := j.object()
	if err != nil {
		return err
	}
	if !bytes.Contains(object, []byte(`"topic"`)) { // whether the row is sound is for the decoder to say
		j.message.Payload = object
		return nil
	}
	var e envelope
	err = jsonparser.ObjectEach(object, func(key, value []byte, kind jsonparser.ValueType, _ int) error {
		switch m := (member{value, kind}); string(key) {
		case "topic":
			e.topic = m
		case "payload":
			e.payload = m
		case "payload_base64":
			e.base64 = m
		case "payload_hex":
			e.hex = m
		case "payloadlen":
			e.length = m
		case "tst":
			e.time = m
		case "retain":
			e.retain = m
		}
		return nil
	})
	if err != nil {
		return j.skip(j.message.Line, "not valid JSON; repair or remove the line")
	}
	const absent = jsonparser.NotExist
	if e.topic.kind != jsonparser.String || e.payload.kind == absent && e.base64.kind == absent && e.hex.kind == absent {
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
	var n nesting
	end := n.scan(line)
	if !n.over() {
		if line, err = j.joinDocument(line, &n, func(next []byte) bool { return !bytes.HasPrefix(next, []byte{'{'}) }); err != nil {
			return nil, err
		}
		end = new(nesting).scan(line)
	}
	if n.depth > 0 {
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
	if m.Topic, err = unescape(e.topic.text, &j.topic); err != nil || len(m.Topic) == 0 {
		return errors.New("the topic is empty or wrongly escaped; repair or remove the line")
	}
	m.Retained = string(e.retain.text) == "1" || string(e.retain.text) == "true"
	if e.time.kind != jsonparser.NotExist && e.time.kind != jsonparser.Null {
		var ok bool
		if m.Arrival, ok = clock.Parse(e.time.text); !ok {
			return errors.New("tst is not a time; write RFC 3339 with its zone, or seconds since 1970")
		}
	}
	if m.Payload, err = j.content(e); err != nil {
		return errors.New("the payload is wrongly encoded or escaped; repair or remove the line")
	}
	if sent, err := jsonparser.ParseInt(e.length.text); err == nil && e.payload.kind == jsonparser.String && sent > int64(len(m.Payload)) && isBinary(m.Payload) {
		return errors.New(`mosquitto_sub cut this binary payload at a zero byte; record with -F '{"tst":%U,"topic":"%t","payload_hex":"%x"}'`)
	}
	return nil
}

func (j *jsonLines) content(e *envelope) (content []byte, err error) {
	switch {
	case e.base64.kind != jsonparser.NotExist:
		if content, err = jsonparser.Unescape(e.base64.text, nil); err != nil {
			return nil, err
		}
		j.payload, err = base64.StdEncoding.AppendDecode(j.payload[:0], content)
		return j.payload, err
	case e.hex.kind != jsonparser.NotExist:
		j.payload, err = hex.AppendDecode(j.payload[:0], e.hex.text)
		return j.payload, err
	case e.payload.kind == jsonparser.String:
		return unescape(e.payload.text, &j.payload)
	case e.payload.kind == jsonparser.Null:
		return nil, nil
	}
	return e.payload.text, nil // -F %J embeds the JSON itself
}

func unescape(text []byte, buffer *[]byte) ([]byte, error) {
	if cap(*buffer) < len(text) {
		*buffer = make([]byte, 2*len(text))
	}
	return jsonparser.Unescape(text, *buffer)
}

func isBinary(payload []byte) bool {
	return len(payload) == 0 || !utf8.Valid(payload) ||
		bytes.ContainsFunc(payload, func(r rune) bool { return r < ' ' && !strings.ContainsRune("\t\r\n", r) })
}
