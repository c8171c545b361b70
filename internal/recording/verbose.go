package recording

import (
	"bytes"
	"slices"

	"weir/payload/clock"
	"weir/payload/csv"
	"weir/payload/jsonformat"
)

// nextVerbose reads what mosquitto_sub -v prints: the topic, a space, and the payload as it is.
// With -F '%I %t %p' or '%U %t %p', the arrival time comes first.
func (r *Reader) nextVerbose() error {
	line, err := r.filled()
	if err != nil {
		return err
	}
	r.message.Line = r.number
	if r.stamped {
		r.message.Arrival, line = cutStamp(line)
	}
	space := bytes.IndexByte(line, ' ')
	if space < 0 {
		return r.skip(r.number, "not a message; a line of mosquitto_sub -v has a topic, a space and a payload")
	}
	certain := true
	if isDocument := startsDocument(line[space+1:]); !isDocument {
		space, certain = r.endOfTopic(line, space)
	} else if line[len(line)-1] == '}' && r.nextCannotFollowBrace() {
		r.message.Topic, r.message.Payload = line[:space], line[space+1:]
		return nil
	}
	if line, err = r.wholeMessage(line, line[space+1:]); err != nil {
		return err
	}
	if !certain {
		return r.skip(r.message.Line, "the topic may end at more than one space, such as after %.80q; record with mosquitto_sub -F %%j", line[:space])
	}
	r.message.Topic, r.message.Payload = line[:space], bytes.TrimSpace(line[space+1:])
	if string(r.message.Payload) == "(null)" { // how an empty payload is printed
		r.message.Payload = r.message.Payload[:0]
	}
	return nil
}

// cutStamp takes an arrival time from the start of a line. It returns 0 and the line if there is none.
func cutStamp(line []byte) (arrival int64, rest []byte) {
	word, rest, _ := bytes.Cut(line, []byte{' '})
	if arrival, ok := clock.Parse(word); ok && len(word) >= len("1000000000") && bytes.IndexByte(rest, ' ') > 0 {
		return arrival, rest
	}
	return 0, line
}

// unlessStamped narrows a test of whether a line goes on with the message before it.
func (r *Reader) unlessStamped(continues bool, line []byte) bool {
	if continues && r.stamped {
		arrival, _ := cutStamp(line)
		return arrival == 0
	}
	return continues
}

// nextCannotFollowBrace is a quick test that a document has ended, which spares counting its brackets.
func (r *Reader) nextCannotFollowBrace() bool {
	if r.from.Buffered() == 0 {
		return false
	}
	next, _ := r.from.Peek(1)
	return next[0] > ' ' && next[0] != ',' && next[0] != '}' && next[0] != ']'
}

// wholeMessage adds the further lines of a payload that spans several.
func (r *Reader) wholeMessage(line, body []byte) ([]byte, error) {
	switch {
	case startsDocument(body):
		var n jsonformat.Brackets
		n.Scan(body)
		if !n.Over() {
			return r.joinDocument(line, &n, func(next []byte) bool { return r.unlessStamped(continuesDocument(next), next) })
		}
	case slices.ContainsFunc(body, func(c byte) bool { return c == ',' || c == ';' || c == '=' || c == '#' }):
		return r.join(line, func(next []byte) bool { return r.unlessStamped(r.continuesRows(next), next) }, func() bool { return false })
	}
	return line, nil
}

// continuesRows reports whether a line is one more of line protocol or CSV, rather than a new message.
func (r *Reader) continuesRows(line []byte) bool {
	line = bytes.TrimSpace(line)
	word, _, spaced := bytes.Cut(line, []byte{' '})
	start, _, _ := bytes.Cut(word, []byte{','})
	switch {
	case !spaced || line[0] == '#':
		return true
	case bytes.IndexByte(start, '/') >= 0 || documentAt(line) >= 0:
		return false
	}
	return len(word) > len(start) || bytes.ContainsAny(line, ",;=") && !r.subscribed(word)
}

// endOfTopic chooses among the spaces of a line whose first space is not followed by JSON.
func (r *Reader) endOfTopic(line []byte, first int) (space int, certain bool) {
	const mostSpaces = 64
	if bytes.IndexByte(line[first+1:], ' ') < 0 {
		return first, true
	}
	if space := documentAt(line); space >= 0 && (r.subscribed(line[:space]) || !r.subscribed(line[:first])) {
		return len(bytes.TrimRight(line[:space], " ")), true
	}
	if (r.patterns == nil || r.subscribed(line[:first])) && isLineProtocol(line[first+1:]) {
		return first, true
	}
	spaces := make([]int, 0, mostSpaces)
	for i := first; i < len(line) && len(spaces) < mostSpaces; i++ {
		if line[i] == ' ' && line[i-1] != ' ' && (r.patterns == nil || r.subscribed(line[:i])) {
			spaces = append(spaces, i)
		}
	}
	if len(spaces) == 0 {
		return first, true // nothing reads it, wherever it ends
	}
	if i := slices.IndexFunc(spaces, func(space int) bool { return isLineProtocol(line[space+1:]) }); i >= 0 {
		return spaces[i], true
	}
	return spaces[0], len(spaces) == 1
}

// documentAt returns the space before a JSON document that fills the rest of the line, or -1.
func documentAt(line []byte) int {
	if bytes.IndexByte(line, '{') < 0 && bytes.IndexByte(line, '[') < 0 {
		return -1
	}
	for i := 1; i < len(line) && line[i] != '"'; i++ {
		if line[i-1] != ' ' || !startsDocument(line[i:]) {
			continue
		}
		end := i + new(jsonformat.Brackets).Scan(line[i:])
		if end == len(line) {
			return i - 1
		}
		i = end
	}
	return -1
}

// isLineProtocol reports whether the second word, by unescaped spaces, sets a field.
func isLineProtocol(text []byte) bool {
	words := 1
	for i := 0; i < len(text) && words <= 2; i++ {
		switch text[i] {
		case '\\':
			i++
		case ' ':
			words++
		case '=':
			if words == 2 {
				return true
			}
		}
	}
	return false
}

// looksVerbose reports whether a line is a message, and cannot be a table's title, header or row.
func (r *Reader) looksVerbose(line []byte) bool {
	word, rest, spaced := bytes.Cut(line, []byte{' '})
	if space := documentAt(line); space >= 0 && line[space+1] == '{' {
		return true
	}
	if !spaced || bytes.ContainsAny(word, csv.Separators+`"`) || bytes.IndexByte(word, '/') < 0 || len(bytes.Trim(word, "0123456789/")) == 0 {
		return false
	}
	return r.subscribed(word) || startsDocument(rest) || isLineProtocol(rest) || !bytes.ContainsAny(rest, csv.Separators+" ")
}
