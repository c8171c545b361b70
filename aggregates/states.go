package aggregates

import (
	"slices"
	"strconv"
	"strings"

	"weir/state/wire"
	"weir/stream"
)

// A field's states take at most MaxStates × MaxStateBytes of names in each window: a 32nd of maxNameBytes.
const (
	MaxStates     = 32
	MaxStateBytes = 64
	// OtherStates has the time of those that come after the last place is taken, or whose names are too long.
	OtherStates = "other_states"
)

// states is how long a field stood at each of its values. One whose time has all been
// taken back stays, so that a correction overwrites what the database has for it.
type states struct {
	list []state // by name
}

type state struct {
	name        string
	nanoseconds int64
}

func (s *states) Credit(c Credit) {
	s.credit(c.Was, -int64(c.To-c.From))
	s.credit(c.Is, int64(c.To-c.From))
}

func (s *states) credit(v stream.Value, nanoseconds int64) {
	switch v.Kind() {
	case stream.KindText, stream.KindBoolean:
		s.add(v.String(), nanoseconds)
	case stream.KindInteger:
		var room [len("-9223372036854775808")]byte
		digits := strconv.AppendInt(room[:0], v.Integer(), 10)
		if i := slices.IndexFunc(s.list, func(known state) bool { return known.name == string(digits) }); i >= 0 {
			s.list[i].nanoseconds += nanoseconds // without making its name again
			return
		}
		s.add(v.String(), nanoseconds)
	}
}

func (s *states) find(name string) (place int, found bool) {
	return slices.BinarySearchFunc(s.list, name, func(known state, name string) int { return strings.Compare(known.name, name) })
}

func (s *states) add(name string, nanoseconds int64) {
	i, found := s.find(name)
	if !found && (len(name) > MaxStateBytes || s.named() >= MaxStates) {
		name = OtherStates
		i, found = s.find(name)
	}
	if !found {
		s.list = slices.Insert(s.list, i, state{name: name})
	}
	s.list[i].nanoseconds += nanoseconds
}

func (s *states) named() int {
	if _, overflowed := s.find(OtherStates); overflowed {
		return len(s.list) - 1
	}
	return len(s.list)
}

func (s *states) Merge(from *Cell, _ Plan) {
	for _, other := range from.states() {
		s.add(other.name, other.nanoseconds)
	}
}

func timeIn(c *Cell, a Aggregate) stream.Value {
	s := c.accumulator(States).(*states)
	if i, found := s.find(a.State); found {
		return stream.Float(seconds(s.list[i].nanoseconds))
	}
	return stream.Float(0)
}

// states lists those that have occurred.
func (c *Cell) states() []state {
	if c.used()&States == 0 {
		return nil
	}
	return c.accumulator(States).(*states).list
}

func (s *states) Reset() { s.list = s.list[:0] }

func (s *states) Size() int {
	size := 24 + 24*cap(s.list)
	for _, known := range s.list {
		size += len(known.name)
	}
	return size
}

func (s *states) Code(c *wire.Codec) {
	for i := range wire.List(c, &s.list) {
		c.String(&s.list[i].name)
		c.Int(&s.list[i].nanoseconds)
		c.Require(i <= MaxStates && len(s.list[i].name) <= MaxStateBytes && (i == 0 || s.list[i-1].name < s.list[i].name))
	}
}

// transitions is how often a field's value differed from the one before.
type transitions struct{ count int64 }

func (t *transitions) Credit(c Credit) { t.count += int64(c.amount().Float()) }

func (t *transitions) Merge(from *Cell, _ Plan) {
	t.count += from.accumulator(Transitions).(*transitions).count
}

func (t *transitions) total() stream.Value { return stream.Float(float64(t.count)) }
func (t *transitions) Reset()              { t.count = 0 }
func (t *transitions) Size() int           { return 8 }
func (t *transitions) Code(c *wire.Codec)  { c.Int(&t.count) }
