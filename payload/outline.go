package payload

import (
	"bytes"
	"math"
	"slices"
)

// An outline is the last message less its values. A site's messages differ in little else, so comparing
// the text between the values is a short cut past the parser's tree. It serves objects, nested or not,
// with no array or escape in them; FuzzOutlinesReadAsThroughTheParser holds it to the parser's results.
type outline []member

// member is one value's place in an outline.
type member struct {
	lead   []byte // the text before it, such as `},"air":{"humidity":`
	plain  *field // set if its number goes to one field, and nowhere else
	name   *name
	isTime bool
	label  int // its place in bareLabels, or -1

	prefix []byte // the name of the object around it
	starts []int  // the prefix's length at each depth

	// In the message in hand.
	kind       valueKind
	number     decimal
	start, end int32
}

type valueKind uint8

const (
	shortNumber valueKind = iota
	longNumber
	quotedText
	trueWord
	falseWord
	nullWord
)

// allowsOutline reports whether each value's role follows from its own name.
func (s *shape) allowsOutline(fieldSlot int) bool {
	isKey := func(p path) bool { return len(p) == 1 && len(p[0].keys) == 1 }
	isIntricate := func(l label) bool {
		return len(l.choices) != 1 || len(l.choices[0]) != 1 || !isKey(l.choices[0][0]) || l.Split != "" || l.slot == fieldSlot
	}
	return (s.format == "json" || s.format == "csv") && (s.time == nil || isKey(s.time)) &&
		!slices.ContainsFunc(s.bareLabels, isIntricate) &&
		s.nanos == nil && s.records == nil && s.values == nil && s.quality == nil && s.samples == nil && s.renames == nil
}

// readOutline reads a record, or returns false having done nothing that the parser's way would not.
func (d *Decoder) readOutline(body []byte, only bool) bool {
	s, r := d.shape, &d.record
	if !s.outlined || len(d.labels[d.fieldSlot]) > 0 || len(body) > largeMessage {
		return false
	}
	d.begin()
	labels := s.labels
	if d.topic == nil {
		labels = s.bareLabels
	}
	read, at, timed := d.readNumbers(body)
	if whole := at == len(body)-1 && read > 0 && body[at] == '}' && len(s.names.outline[read-1].starts) == 1; !whole || len(labels) > 0 {
		members, ok := d.matchOutline(body, at, read, len(labels), timed)
		if !ok {
			return false
		}
		for i := range members {
			switch m := &members[i]; {
			case m.isTime:
				r.at, timed = s.clock.read(body[m.start:m.end], d.arrival), true
			case m.label >= 0 && m.label < len(labels):
				d.labels[labels[m.label].slot] = body[m.start:m.end]
			case len(m.name.outputs) > 0:
				d.addMember(m, body[m.start:m.end])
			}
		}
	}
	if !timed {
		if r.at = (stamp{time: d.arrival, onArrival: true}); s.time != nil {
			r.at.fallback = errNoTime
		}
	}
	d.commit(only)
	return true
}

// readNumbers reads members for as long as they are known, plain numbers, which is often to the end.
// Unlike the others, these count no skip and move no clock, so they can be read before all is known to be sound.
func (d *Decoder) readNumbers(body []byte) (read, at int, timed bool) {
	s, r := d.shape, &d.record
	known := s.names.outline
	if d.limits.Fields > 0 && len(known) > d.limits.Fields {
		return 0, 0, false
	}
	for read = range known {
		m := &known[read]
		start := at + len(m.lead)
		if start+1 >= len(body) || string(body[at:start]) != string(m.lead) {
			return read, at, timed
		}
		if body[start] == ' ' {
			start++
		}
		n, size := scanDecimal(body[start:], '.')
		end := start + size
		switch {
		case uint(n.digits-1) >= exactDigits || end == len(body) || body[end]|0x20 == 'e':
			return read, at, timed
		case m.plain != nil && m.plain.record != r.serial:
			m.plain.record = r.serial
			r.values = append(r.values, namedNumber{m.plain.name, n.float()})
		case m.isTime && !timed && n.decimals == 0 && !n.negative && s.clock.layout == "":
			seconds, nanos := splitEpoch(n.mantissa, 0, s.clock.unit)
			r.at, timed = believe(seconds, nanos, d.arrival), true
		case m.isTime || m.label >= 0 || len(m.name.outputs) > 0:
			return read, at, timed
		}
		at = end
	}
	return len(known), at, timed
}

func (d *Decoder) addMember(m *member, text []byte) {
	switch m.kind {
	case quotedText:
		d.addText(m.name, text)
	case trueWord:
		d.addNumber(m.name, 1)
	case falseWord:
		d.addNumber(m.name, 0)
	case nullWord:
		d.skipValue(m.name, errNull)
	case shortNumber:
		d.addNumber(m.name, m.number.float())
	default:
		number, _ := parseNumber(text, '.')
		d.addNumber(m.name, number)
	}
}

// matchOutline finds the values from the first-th on, and learns the members that differ from the last message's.
func (d *Decoder) matchOutline(body []byte, at, first, labels int, timed bool) (members outline, ok bool) {
	t := &d.shape.names
	var labelled uint64
	count := first
	for ; count == 0 || !closes(body[at:], len(t.outline[count-1].starts)); count++ {
		if (count == len(t.outline) || !t.outline[count].leads(body[at:])) && !d.learnMember(count, body[at:]) {
			return nil, false
		}
		m := &t.outline[count]
		if at, ok = m.scan(body, at+len(m.lead)); !ok {
			return nil, false
		}
		isLabel := m.label >= 0 && m.label < labels
		if !m.isTime && !isLabel {
			continue
		}
		if m.kind > quotedText || m.start == m.end || m.end-m.start > maxDeviceBytes || m.isTime && timed || isLabel && labelled>>m.label&1 == 1 {
			return nil, false
		}
		if timed = timed || m.isTime; isLabel {
			labelled |= 1 << m.label
		}
	}
	return t.outline[first:count], labelled == 1<<labels-1 && labels < 64 && (d.limits.Fields == 0 || count <= d.limits.Fields)
}

func (m *member) leads(text []byte) bool {
	size := len(m.lead)
	return len(text) > size+1 && string(text[:size]) == string(m.lead) && text[size] != '{' && (text[size] != ' ' || text[size+1] != '{')
}

// closes reports whether text is the end of so many objects, and no more.
func closes(text []byte, depth int) bool {
	for _, c := range text {
		if c == '}' {
			depth--
		} else if !isSpace(c) {
			return false
		}
	}
	return depth == 0
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

func skipSpace(text []byte, at int) int {
	for at < len(text) && isSpace(text[at]) {
		at++
	}
	return at
}

// scan reads the member's value, and returns where it ends.
func (m *member) scan(body []byte, at int) (end int, ok bool) {
	if at = skipSpace(body, at); at == len(body) {
		return 0, false
	}
	if body[at] == '"' {
		text, ok := plainString(body[at:])
		m.kind, m.start, m.end = quotedText, int32(at+1), int32(at+1+len(text))
		return at + len(text) + 2, ok
	}
	number, size := scanDecimal(body[at:], '.')
	if end = at + size; number.digits == 0 {
		for i, word := range [...]string{"true", "false", "null"} {
			if m.kind = trueWord + valueKind(i); bytes.HasPrefix(body[at:], []byte(word)) {
				m.start, m.end = 0, 0
				return at + len(word), true
			}
		}
		return 0, false
	}
	m.kind, m.number, ok = shortNumber, number, true
	if number.digits > exactDigits || end < len(body) && body[end]|0x20 == 'e' {
		end = len(body) - len(bytes.TrimLeft(body[end:], "0123456789eE+-"))
		value, isNumber := parseNumber(body[at:end], '.')
		m.kind, ok = longNumber, isNumber && !math.IsInf(value, 0)
	}
	m.start, m.end = int32(at), int32(end)
	return end, ok
}

// plainString returns the content of the string that text starts with, if it has no escape.
func plainString(text []byte) ([]byte, bool) {
	for i := 1; i < len(text) && text[0] == '"' && text[i] != '\\'; i++ {
		if text[i] == '"' {
			return text[1:i], true
		}
	}
	return nil, false
}

// learnMember notes the way from the previous value to the next, at the start of text.
func (d *Decoder) learnMember(i int, text []byte) bool {
	s, t, r := d.shape, &d.shape.names, &d.record
	var room [8]int
	name, starts, at := r.name[:0], room[:0], skipSpace(text, 0)
	if i > 0 {
		name, starts = append(name, t.outline[i-1].prefix...), append(starts, t.outline[i-1].starts...)
		for ; at < len(text) && text[at] == '}' && len(starts) > 1; at = skipSpace(text, at+1) {
			starts = starts[:len(starts)-1]
		}
		name = name[:starts[len(starts)-1]]
	}
	m := member{label: -1}
	for opening := i == 0; ; opening = true {
		if at == len(text) || opening && text[at] != '{' || !opening && text[at] != ',' || opening && len(starts) == min(len(room), d.nestingLimit()) {
			return false
		}
		if opening {
			if len(name) > 0 {
				name = append(name, '_')
			}
			starts = append(starts, len(name))
		}
		at = skipSpace(text, at+1)
		key, ok := plainString(text[at:])
		if !ok || len(key) == 0 || len(name)+len(key) > maxNameBytes {
			return false
		}
		if at = skipSpace(text, at+len(key)+2); at == len(text) || text[at] != ':' || at > 4*maxNameBytes {
			return false
		}
		name = append(name, key...)
		r.name = name[:0]
		roles := 0
		if len(starts) == 1 {
			m.isTime, m.label, roles = s.rolesOf(key)
		}
		m.lead = text[:at+1]
		at = skipSpace(text, at+1)
		if at < len(text) && text[at] == '{' && roles == 0 {
			continue
		}
		if m.name = t.lookUp(name); roles > 1 || roles == 1 && m.name.asked || i >= maxRecent {
			return false
		}
		if roles == 0 && len(m.name.outputs) == 1 {
			m.plain = m.name.outputs[0].field
		}
		break
	}
	if i == len(t.outline) {
		t.outline = slices.Grow(t.outline, 1)[:i+1] // with the buffers of any that was dropped
	}
	old, prefix := &t.outline[i], name[:starts[len(starts)-1]]
	if !bytes.Equal(old.prefix, prefix) || !slices.Equal(old.starts, starts) {
		t.outline = t.outline[:i+1] // the later members' names started from the old prefix
	}
	m.lead, m.prefix, m.starts = append(old.lead[:0], m.lead...), append(old.prefix[:0], prefix...), append(old.starts[:0], starts...)
	*old = m
	return true
}

// rolesOf says what a key of the outermost object describes.
func (s *shape) rolesOf(key []byte) (isTime bool, label, roles int) {
	if isTime, label = s.time != nil && s.time[0].text == string(key), -1; isTime {
		roles++
	}
	for i := range s.bareLabels {
		if s.bareLabels[i].choices[0][0][0].text == string(key) {
			label, roles = i, roles+1
		}
	}
	return isTime, label, roles
}
