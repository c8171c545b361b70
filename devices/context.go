package devices

import (
	"slices"
	"unsafe"

	"weir/series"
	"weir/state/wire"
	"weir/stream"
)

// Context is what a device's readings take from each other, in a pipeline with carry or with labels that change.
type Context struct {
	Held    Held
	Carried []series.Steps // by name
	Labels  series.Steps   // the changing labels of each reading's key, as text that is a stream.Labels

	Current string      // the same, of the reading that was counted last
	Left    []Left      // keys that it has gone from, whose windows still wait for its watermark
	LeftDue stream.Time // when the next of those ends
}

// Left is a key that a device has gone from.
type Left struct {
	Labels string
	Until  stream.Time // the end of its last window
}

// StepsOf returns what has been said of a carried name.
func (c *Context) StepsOf(name string) *series.Steps {
	for i := range c.Carried {
		if c.Carried[i].Name == name {
			return &c.Carried[i]
		}
	}
	c.Carried = append(c.Carried, series.Steps{Name: name})
	return &c.Carried[len(c.Carried)-1]
}

func (c *Context) size() int {
	if c == nil {
		return 0
	}
	size := int(unsafe.Sizeof(*c)) + c.Held.size() + c.Labels.Size() + 64*len(c.Left)
	for i := range c.Carried {
		size += c.Carried[i].Size()
	}
	return size
}

func (c *Context) code(w *wire.Codec) {
	c.Held.code(w)
	for i := range wire.List(w, &c.Carried) {
		c.Carried[i].Code(w)
	}
	c.Labels.Code(w)
	w.String(&c.Current)
	for i := range wire.List(w, &c.Left) {
		w.String(&c.Left[i].Labels)
		w.Time(&c.Left[i].Until)
	}
	if len(c.Left) > 0 {
		w.Time(&c.LeftDue)
	}
}

// Held is readings that wait for earlier ones, in order of time.
type Held struct {
	list   []HeldReading
	first  int // those before it have gone
	fields int
}

// HeldReading is a stream.Reading without its device.
type HeldReading struct {
	Time                        stream.Time
	Due                         stream.Running // when it stops waiting; never later than the next one's
	OnArrival, Historical, Gone bool
	Fields                      []stream.Field
}

// Len counts the readings.
func (h *Held) Len() int { return len(h.list) - h.first }

// First returns the earliest, or nil.
func (h *Held) First() *HeldReading {
	if h.Len() == 0 {
		return nil
	}
	return &h.list[h.first]
}

// Add takes a reading, with its fields. It goes after those of the same time.
func (h *Held) Add(r HeldReading) {
	if h.first > 0 && len(h.list) == cap(h.list) && h.first >= h.Len()/4 {
		h.list, h.first = slices.Delete(h.list, 0, h.first), 0
	}
	at := len(h.list)
	for at > h.first && h.list[at-1].Time > r.Time {
		at--
		r.Due = min(r.Due, h.list[at].Due)
	}
	h.list, h.fields = slices.Insert(h.list, at, r), h.fields+len(r.Fields)
}

// Take removes the earliest.
func (h *Held) Take() HeldReading {
	r := h.list[h.first]
	h.list[h.first].Fields = nil
	h.first, h.fields = h.first+1, h.fields-len(r.Fields)
	if h.Len() == 0 {
		h.list, h.first = h.list[:0], 0
	}
	return r
}

func (h *Held) size() int {
	return h.Len()*int(unsafe.Sizeof(HeldReading{})) + 2*h.fields*int(unsafe.Sizeof(stream.Field{}))
}

func (h *Held) code(c *wire.Codec) {
	list, fields := h.list[h.first:], 0
	if c.Reading() {
		list = nil
	}
	for i := range wire.List(c, &list) {
		r := &list[i]
		c.Flags(&r.OnArrival, &r.Historical, &r.Gone)
		c.Time(&r.Time)
		c.Running(&r.Due)
		for k := range wire.List(c, &r.Fields) {
			c.String(&r.Fields[k].Name)
			c.Value(&r.Fields[k].Value)
		}
		fields += len(r.Fields)
	}
	if c.Reading() {
		*h = Held{list: list, fields: fields}
	}
}
