package pipeline

import (
	"unsafe"

	"weir/state"
	"weir/state/wire"
	"weir/windows"
)

const maxSpares = 64

// key is one key's state: one record in the store.
type key struct {
	name   string
	layout *layout
	mark   int64
	heard  int64      // running time of its last input
	due    state.Dues // no later than its next work
	open   int64      // windows that the mark has not closed

	panes  []*pane // by end, then start
	ledger ledger
	solo   device // unless there is a crowd
	crowd  *crowd

	lane     *lane
	adaptive *windows.Adaptive
	arrivals int64 // numbers the rows of an evictor
	born     int64 // running time; tells this key's shelved windows from a namesake's

	era, triggerID uint32 // as they were when it was last used

	settled bool // it is known that no ended pane that is still kept has anything to emit; not saved
}

// Size implements state.Value.
func (k *key) Size() int {
	size := int(unsafe.Sizeof(*k)) + k.solo.size()
	if n := len(k.panes); n > 4 {
		size += n * k.panes[n/2].size()
	} else {
		for _, w := range k.panes {
			size += w.size()
		}
	}
	if k.crowd != nil && len(k.crowd.list) > 0 {
		size += len(k.crowd.list) * (int(unsafe.Sizeof(k.solo)) + 64 + k.crowd.list[0].size())
	}
	if k.lane != nil {
		size += k.lane.Size() + cap(k.lane.receipts)*int(unsafe.Sizeof(receipt{}))
	}
	return size
}

func (p *pipeline) blankKey(name string) *key {
	n := len(p.spareKeys)
	if n == 0 {
		return &key{name: name}
	}
	k := p.spareKeys[n-1]
	p.spareKeys = p.spareKeys[:n-1]
	*k = key{name: name, panes: k.panes[:0]}
	return k
}

// Pack implements state.Packer.
func (p *pipeline) Pack(b []byte, v state.Value) []byte {
	p.codec.Write(b)
	p.codeKey(&p.codec, v.(*key))
	return p.codec.Bytes()
}

// Unpack implements state.Packer.
func (p *pipeline) Unpack(name string, record []byte) (state.Value, error) {
	k := p.blankKey(name)
	p.codec.Read(record)
	p.codeKey(&p.codec, k)
	return k, p.codec.Err()
}

// Recycle implements state.Packer.
func (p *pipeline) Recycle(v state.Value) {
	k := v.(*key)
	for _, w := range k.panes {
		p.recyclePane(w)
	}
	if clear(k.panes); len(p.spareKeys) < maxSpares && cap(k.panes) <= 8 && k.crowd == nil && k.lane == nil {
		p.spareKeys = append(p.spareKeys, k)
	}
}

func (p *pipeline) codeKey(c *wire.Codec, k *key) {
	codeVersion(c)
	if c.Reading() {
		k.layout = p.layoutOf(c.View(""))
	} else {
		c.View(k.layout.names)
	}
	fields := len(k.layout.fields)
	c.Running(&k.heard)
	c.Running(&k.due[state.Running])
	c.Time(&k.mark)
	c.Time(&k.due[state.Event])
	c.Int(&k.open)
	c.Int(&k.arrivals)
	c.Int(&k.born)
	wire.Small(c, &k.era)
	wire.Small(c, &k.triggerID)
	k.ledger.code(c)
	if wire.Optional(c, &k.crowd) {
		k.crowd.code(c, fields)
	} else {
		k.solo.code(c, k.name, fields)
	}
	for i := range wire.List(c, &k.panes) {
		if c.Reading() {
			k.panes[i] = p.blankPane()
		}
		k.panes[i].code(c, fields)
	}
	if wire.Optional(c, &k.lane) {
		c.Require(p.grid != nil)
		k.lane.code(c, fields)
	}
	if wire.Optional(c, &k.adaptive) {
		k.adaptive.Code(c)
	}
}

func (p *pipeline) newKey(name string) (*state.Slot, *key) {
	k := p.blankKey(name)
	k.layout, k.mark, k.era, k.triggerID = p.firstLayout(), -windows.Forever, p.core.era, p.triggerID
	if k.heard = p.core.now; p.shelves {
		k.born = p.core.now
	}
	k.due = state.Dues{state.Running: windows.Plus(k.heard, p.ttl), state.Event: never}
	if forgotten := p.core.forgotten[p.Output.Measurement]; forgotten != nil {
		k.ledger = *forgotten
	}
	p.keyCount++
	return p.keys.Create(name, k), k
}

// refresh applies what has happened to the whole pipeline since the key was last used.
func (p *pipeline) refresh(k *key) {
	if k.layout.owner != p {
		k.settled = false
		if k.layout = p.layoutOf([]byte(k.layout.names)); k.lane != nil {
			k.lane.Uncache()
		} else if p.slidesByCount && len(k.panes) > 0 {
			k.panes[0].counted().Uncache()
		}
	}
	if k.era != p.core.era {
		k.era = p.core.era
		p.distrust(k)
	}
	if k.lane != nil && !p.sliced {
		p.unslice(k)
	}
	if k.triggerID != p.triggerID {
		k.triggerID = p.triggerID
		for _, w := range k.panes {
			if w.trigger != nil {
				w.trigger.Forget()
			}
		}
	}
	if p.oneClock {
		p.follow(k, p.clock.Mark(p.disorder))
	}
}

// release hands a key back to the table after a step.
func (p *pipeline) release(s *state.Slot, k *key) {
	dues := state.Dues{state.Running: k.due[state.Running], state.Event: never}
	if p.oneClock {
		dues[state.Event] = max(k.due[state.Event], k.mark+1) // a tick already behind waits for the mark to rise
	}
	p.keys.Changed(s, dues)
}

func (p *pipeline) setOpen(k *key, open int64) {
	p.openings += open - k.open
	k.open = open
}

// forget emits what a key still has to say, and leaves a note of the points that it used.
func (p *pipeline) forget(k *key, ended bool) {
	if p.believeSeries(k); p.bounded {
		if ended {
			p.extendSeries(k, windows.Forever)
		}
		k.mark = windows.Forever
		p.correct(k)
		p.closeWindows(k)
	}
	for _, w := range k.panes {
		p.preview(k, w)
		p.abandonAll(k, w)
	}
	entry(&p.core.forgotten, p.Output.Measurement).absorb(&k.ledger)
	p.setOpen(k, 0)
	p.keyCount--
}
