package pipeline

import (
	"bytes"
	"fmt"
	"slices"
	"time"
	"unsafe"

	"weir/devices"
	"weir/operator"
	"weir/state"
	"weir/state/wire"
	"weir/stream"
)

const (
	maxNameSize = 8 << 10 // the database's keys are bounded
	maxSpares   = 64
)

// record is one entry of the state: a device, the keys that operators have under its name, or both.
type record struct {
	name     string
	heard    stream.Running
	due      stream.Due // no later than its expiry, or its device's next work
	isDevice bool
	isNew    bool            // the room that it takes on disk is yet to be counted
	device   *devices.Device // nil in a store of keys alone
	waiting  waitingReadings
	keys     []operator.Key // by the store's operators; nil where one has none
}

// Size implements state.Value.
func (r *record) Size() int {
	size := int(unsafe.Sizeof(*r)) + 16*len(r.keys) + len(r.waiting)
	if r.device != nil {
		size += r.device.Size()
	}
	for _, k := range r.keys {
		if k != nil {
			size += k.Size()
		}
	}
	return size
}

// held is a record in use. It is valid until the table is trimmed.
type held struct {
	slot *state.Slot // nil if the record is not in the table, or is only being looked at
	*record
}

// store is one space of records: a pipeline's devices, or the keys of an operator that gathers devices.
type store struct {
	graph      *common
	pipeline   *pipeline
	space      *state.Space
	operators  []*binding
	ofDevices  bool
	ttl        time.Duration
	sharedMark bool // event-time timers are set only under a shared watermark

	spares             []*record
	whole, part        wire.Codec
	packedKey, weighed []byte
}

func (p *pipeline) newStore(id uint32, ttl time.Duration) *store {
	s := &store{graph: p.graph, pipeline: p, ofDevices: len(p.stores) == 0, ttl: ttl, sharedMark: p.Watermark.Shared}
	s.space = p.graph.table.Space(id, s)
	p.stores = append(p.stores, s)
	return s
}

// find returns the record of that name. Its record is nil if there is none.
func (s *store) find(name []byte) (held, error) {
	if len(name) > maxNameSize {
		return held{}, fmt.Errorf("the key is %d bytes long, and the limit is %d; key by shorter labels", len(name), maxNameSize)
	}
	slot, value := s.space.Find(name)
	r, _ := value.(*record)
	return held{slot, r}, s.graph.table.Err()
}

func (s *store) newRecord(now stream.Running) *record {
	r := s.blank()
	r.heard, r.due = now, stream.Due{Running: now.Add(s.ttl), Event: stream.EndOfTime}
	if r.device != nil {
		*r.device = devices.Device{}
	}
	return r
}

func (s *store) blank() *record {
	if n := len(s.spares); n > 0 {
		r := s.spares[n-1]
		s.spares, r.isDevice, r.waiting = s.spares[:n-1], false, nil
		return r
	}
	if !s.ofDevices {
		return &record{keys: make([]operator.Key, len(s.operators))}
	}
	// A reading mostly finds these in no cache, so they lie side by side.
	parts := new(struct {
		record
		keys   [1]operator.Key
		device devices.Device
	})
	parts.record = record{device: &parts.device, keys: slices.Grow(parts.keys[:0], len(s.operators))[:len(s.operators)]}
	return &parts.record
}

func (s *store) insert(name string, r *record) held {
	r.name, r.isNew = name, true
	return held{s.space.Create(name, r), r}
}

// release hands a record back to the table after a step.
func (s *store) release(h held) {
	if h.isNew {
		s.weigh(h.record)
	}
	due := h.due
	due.Running = min(due.Running, h.heldUntil())
	for _, k := range h.keys {
		if k != nil {
			due.Lower(k.Due())
		}
	}
	due.Running = max(due.Running, s.graph.now.Running) // what is due at once takes its turn after what was due before
	if !s.sharedMark {
		due.Event = stream.EndOfTime
	}
	s.graph.agenda.noteStep(s.pipeline)
	s.space.Changed(h.slot, state.Dues{state.Running: int64(due.Running), state.Event: int64(due.Event)})
}

// Pack implements state.Packer. Each key has its operator's id and its length, so that one that an edit has retired can be skipped.
func (s *store) Pack(b []byte, v state.Value) []byte {
	r, c := v.(*record), &s.whole
	c.Write(b)
	r.code(c)
	present := 0
	for _, k := range r.keys {
		if k != nil {
			present++
		}
	}
	c.Len(present)
	for i, k := range r.keys {
		if k != nil {
			s.packedKey = s.packKey(s.packedKey[:0], k)
			wire.Small(c, &s.operators[i].id)
			c.Blob(s.packedKey)
		}
	}
	return c.Bytes()
}

func (s *store) packKey(b []byte, k operator.Key) []byte {
	s.part.Write(b)
	k.Pack(&s.part)
	return s.part.Bytes()
}

// Unpack implements state.Packer.
func (s *store) Unpack(name string, packed []byte) (state.Value, error) {
	r, c := s.blank(), &s.whole
	r.name = name
	c.Read(packed)
	r.code(c)
	for range c.Len(0) {
		var id uint32
		wire.Small(c, &id)
		packedKey := c.Blob(nil)
		if i := slices.IndexFunc(s.operators, func(b *binding) bool { return b.id == id }); i >= 0 {
			s.part.Read(packedKey)
			r.keys[i] = s.operators[i].Unpack(name, &s.part)
			c.Require(s.part.Err() == nil)
		}
	}
	return r, c.Err()
}

// Recycle implements state.Packer.
func (s *store) Recycle(v state.Value) {
	r := v.(*record)
	for i, k := range r.keys {
		if k != nil {
			s.operators[i].Recycle(k)
		}
	}
	clear(r.keys)
	if len(s.spares) < maxSpares {
		s.spares = append(s.spares, r)
	}
}

func (r *record) code(c *wire.Codec) {
	codeVersion(c)
	timed, waitsForMark := r.due.Running != stream.Never, r.due.Event != stream.EndOfTime
	hasWaiting := len(r.waiting) > 0
	c.Flags(&r.isDevice, &timed, &waitsForMark, &hasWaiting)
	if hasWaiting {
		if read := c.Blob(r.waiting); c.Reading() {
			r.waiting = bytes.Clone(read)
		}
	}
	c.Running(&r.heard)
	if c.Reading() {
		r.due = stream.NotDue()
	}
	if timed {
		c.Running(&r.due.Running)
	}
	if waitsForMark {
		c.Time(&r.due.Event)
	}
	c.Require(r.device != nil || !r.isDevice)
	switch {
	case r.device == nil:
	case r.isDevice:
		r.device.Code(c)
	case c.Reading():
		*r.device = devices.Device{}
	}
}
