package payload

import (
	"bytes"

	"weir/configs"
)

// flatMember is the text before one number of a flat object, such as `,"humidity":`.
type flatMember struct {
	lead   []byte
	field  *field // nil: nothing reads it
	isTime bool
}

// allowsFlat reports whether a flat object of numbers needs nothing but its members' names to be read.
func (s *shape) allowsFlat() bool {
	simpleTime := s.time == nil || len(s.time) == 1 && len(s.time[0].keys) == 1 && s.clock.layout == ""
	return s.format == configs.FormatJSON && simpleTime && s.nanos == nil && s.labels == nil && s.records == nil &&
		s.values == nil && s.quality == nil && s.samples == nil && s.renames == nil
}

// readFlat is a short cut for the commonest message, a flat object of plain numbers. A site's messages
// differ only in their numbers, so it compares the text between them with the last message's,
// and builds no tree. At anything else it returns false, having done nothing that the parser's way would not.
func (d *Decoder) readFlat(body []byte) bool {
	s, r := d.shape, &d.record
	d.begin()
	hasTime := false
	for i := 0; len(body) != 1 || body[0] != '}' || i == 0; i++ {
		if i == len(s.names.flat) || !bytes.HasPrefix(body, s.names.flat[i].lead) {
			if !s.learnMember(i, body) {
				return false
			}
		}
		m := &s.names.flat[i]
		body = body[len(m.lead):]
		n, size := scanDecimal(body, '.')
		if body = body[size:]; n.digits == 0 || n.digits > exactDigits {
			return false
		}
		switch {
		case m.isTime:
			if hasTime || n.negative || n.decimals > 0 {
				return false
			}
			seconds, nanos := splitEpoch(n.mantissa, 0, s.clock.unit)
			r.at, hasTime = believe(seconds, nanos, d.arrival), true
		case m.field == nil:
		case m.field.record == r.serial:
			return false
		default:
			m.field.record = r.serial
			r.values = append(r.values, Value{m.field.name, n.float()})
		}
	}
	if d.limits.Fields > 0 && len(r.values) > d.limits.Fields {
		return false
	}
	if !hasTime {
		if r.at = (stamp{time: d.arrival, onArrival: true}); s.time != nil {
			r.at.fallback = errNoTime
		}
	}
	d.commit(true)
	return true
}

// learnMember notes the member that body starts with, if it is a plain one.
func (s *shape) learnMember(i int, body []byte) bool {
	opening := []byte{','}
	if i == 0 {
		opening[0] = '{'
	}
	rest, opened := bytes.CutPrefix(body, opening)
	rest, quoted := bytes.CutPrefix(bytes.TrimLeft(rest, " "), []byte{'"'})
	key, rest, _ := bytes.Cut(rest, []byte{'"'})
	rest, colon := bytes.CutPrefix(rest, []byte{':'})
	if !opened || !quoted || !colon || i >= maxRecent || len(key) == 0 || len(key) > maxNameBytes || bytes.IndexByte(key, '\\') >= 0 {
		return false
	}
	lead, t := body[:len(body)-len(bytes.TrimLeft(rest, " "))], &s.names
	n, isTime := t.lookUp(key), s.time != nil && s.time[0].text == string(key)
	if isTime && n.asked || len(lead) > 2*maxNameBytes {
		return false
	}
	if i == len(t.flat) {
		t.flat = append(t.flat, flatMember{})
	}
	t.flat[i] = flatMember{lead: append(t.flat[i].lead[:0], lead...), isTime: isTime}
	if len(n.outputs) > 0 {
		t.flat[i].field = n.outputs[0].field
	}
	return true
}
