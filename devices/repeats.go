package devices

import (
	"slices"
	"unsafe"

	"weir/state/wire"
	"weir/stream"
)

// maxLatest bounds the fields that are remembered, as a device may invent names without end.
const maxLatest = 10_000

// Latest is what each of a device's fields last said, for telling values that are repeated under their old timestamps.
type Latest struct{ list []latest }

// latest has two values, so that neither a straggler nor a clock that was put back hides the one that is repeated.
type latest struct {
	name            string
	newest, arrived stamped // the last in time, and the last to come
}

type stamped struct {
	time  stream.Time
	value stream.Value
}

// Novelty is what a value is to its field.
type Novelty uint8

// The novelties.
const (
	First Novelty = iota
	Changed
	Repeated
)

// Note remembers a value.
func (l *Latest) Note(f stream.Field, t stream.Time) Novelty {
	now := stamped{t, f.Value}
	i := slices.IndexFunc(l.list, func(old latest) bool { return old.name == f.Name })
	if i < 0 {
		if len(l.list) < maxLatest {
			l.list = append(l.list, latest{f.Name, now, now})
		}
		return First
	}
	old := &l.list[i]
	if now == old.newest || now == old.arrived {
		return Repeated
	}
	old.arrived = now
	if t >= old.newest.time {
		old.newest = now
	}
	return Changed
}

func (l *Latest) size() int { return cap(l.list) * int(unsafe.Sizeof(latest{})) }

func (l *Latest) code(c *wire.Codec) {
	for i := range wire.List(c, &l.list) {
		f := &l.list[i]
		differ := f.arrived != f.newest
		c.Flags(&differ)
		c.String(&f.name)
		f.newest.code(c)
		if differ {
			f.arrived.code(c)
		} else {
			f.arrived = f.newest
		}
	}
}

func (s *stamped) code(c *wire.Codec) {
	c.Time(&s.time)
	c.Value(&s.value)
}
