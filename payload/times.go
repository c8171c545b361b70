package payload

import (
	"bytes"
	"errors"
	"math"
	"strings"

	"weir/payload/clock"
	"weir/payload/document"
	"weir/payload/number"
)

// TimeStep is the step of a records path whose keys are the records' times.
const TimeStep = "{time}"

var errKeyIsNoTime = errors.New("a key that is not a time that weir can read; set time.layout or time.unit")

// timeReader finds a record's time.
type timeReader struct {
	clock        *clock.Clock
	field, nanos path
	joins        [][]path // in place of field: the first whose paths are all present, joined by spaces
	joinsClock   bool     // a date alone takes its time of day from the key beside it

	key    document.Node // that of the records path's TimeStep
	hasKey bool
	joined document.Node
	latest timeSample
}

func newTimeReader(settings Time, deviceClock *clock.Clock) timeReader {
	t := timeReader{clock: deviceClock, nanos: parsePath(settings.Nanos), joinsClock: deviceClock.ReadsTimeOfDay()}
	t.latest = timeSample{layout: settings.Layout, zone: settings.Zone}
	if strings.Contains(settings.Field, joinSign) {
		t.joins = parseJoins(settings.Field)
	} else {
		t.field = parsePath(settings.Field)
	}
	return t
}

// setKey gives the time of the records that follow.
func (t *timeReader) setKey(key []byte) {
	t.key.SetText(key)
	t.hasKey = true
}

func (t *timeReader) read(record *scope, arrival int64) clock.Stamp {
	var node *document.Node
	switch {
	case t.hasKey:
		node = &t.key
	case t.field != nil:
		node = record.take(t.field)
		if node != nil && isHalfOfTime(node) && t.joinsClock {
			node = t.complete(node, record)
		}
	case t.joins != nil:
		node = t.join(record)
	default:
		return clock.Arrival(arrival, nil)
	}
	if node == nil {
		return clock.Arrival(arrival, clock.ErrNoTime)
	}
	t.latest.keep(node)
	at := t.clock.Read(node, arrival)
	if t.nanos == nil {
		return at
	}
	nanos, found := record.takeNumber(t.nanos)
	if found && !at.OnArrival && math.Abs(nanos) < 1e9 {
		at.Time += int64(nanos)
	}
	return at
}

// isHalfOfTime reports whether n may be a date alone, or a time of day alone.
func isHalfOfTime(n *document.Node) bool {
	isShort := n.Kind == document.Text && len("9:00") <= len(n.Text) && len(n.Text) <= len("15:04:05.000Z")
	return isShort && number.CountDigits(n.Text[:min(len(n.Text), len("2006-"))]) <= len("2006")
}

func isTimeOfDay(n *document.Node) bool {
	digits := number.CountDigits(n.Text)
	return n.Kind == document.Text && 1 <= digits && digits <= 2 && bytes.HasPrefix(n.Text[digits:], []byte(":"))
}

// complete joins a date with the key called time, or a time of day with the key called date, as a table's columns are joined.
func (t *timeReader) complete(half *document.Node, record *scope) *document.Node {
	date, timeOfDay := half, record.sibling(half, "time")
	if isTimeOfDay(half) {
		date, timeOfDay = record.sibling(half, "date"), half
	}
	if date == nil || timeOfDay == nil || !isTimeOfDay(timeOfDay) {
		return half
	}
	record.taken = append(record.taken, date, timeOfDay)
	t.joined.SetText(append(append(date.AppendScalar(t.joined.Text[:0]), ' '), timeOfDay.Text...))
	return &t.joined
}

func (t *timeReader) join(record *scope) *document.Node {
	for _, parts := range t.joins {
		if t.joinParts(parts, record) {
			return &t.joined
		}
	}
	return nil
}

// joinParts gives a part of one digit a second, as a layout's minutes and seconds need two.
func (t *timeReader) joinParts(parts []path, record *scope) (complete bool) {
	text := t.joined.Text[:0]
	for _, p := range parts {
		node := record.take(p)
		if node == nil {
			return false
		}
		start := len(text)
		text = node.AppendScalar(text)
		if len(text) == start+1 {
			text = append(text[:start], '0', text[start])
		}
		text = append(text, ' ')
	}
	t.joined.SetText(text)
	return true
}
