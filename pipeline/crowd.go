package pipeline

import (
	"container/heap"
	"slices"

	"weir/state"
	"weir/state/wire"
)

// crowd is the devices of a key that gathers several.
type crowd struct {
	list     []*device
	byName   map[string]*device
	active   slowestFirst // those not yet found idle
	agreedAt int64        // running time at which the key's mark last followed them
	sweptAt  int64

	// The lowest mark of those that went idle since pausedAt, and in the period before.
	paused   [2]int64
	pausedAt int64

	seriesDue state.Dues // no later than the next work of any device's series
}

type slowestFirst []*device

func (h slowestFirst) Len() int { return len(h) }

func (h slowestFirst) Less(i, j int) bool {
	a, b := h[i], h[j]
	return a.clock.Newest < b.clock.Newest || a.clock.Newest == b.clock.Newest && a.name < b.name
}

func (h slowestFirst) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].active, h[j].active = i+1, j+1
}

func (h *slowestFirst) Push(x any) {
	d := x.(*device)
	*h = append(*h, d)
	d.active = len(*h)
}

func (h *slowestFirst) Pop() any {
	end := len(*h) - 1
	d := (*h)[end]
	(*h)[end], *h, d.active = nil, (*h)[:end], 0
	return d
}

// findDevice returns nil for a device that the key has not heard from.
func (k *key) findDevice(name []byte) *device {
	if k.crowd != nil {
		return k.crowd.byName[string(name)]
	}
	if k.solo.known && k.solo.name == string(name) {
		return &k.solo
	}
	return nil
}

func (p *pipeline) newDevice(k *key, name, member []byte) *device {
	d := &k.solo
	if k.solo.known {
		first := k.solo
		k.solo, k.crowd = device{}, &crowd{agreedAt: p.core.now, sweptAt: p.core.now, seriesDue: k.due, paused: [2]int64{never, never}}
		k.crowd.join(&first)
		k.crowd.moved(&first)
	}
	if k.crowd != nil {
		d = new(device)
	}
	if d.known, d.name = true, k.name; k.name != string(name) {
		d.name = string(name)
	}
	if p.Top != nil {
		d.member = string(member)
	}
	if k.crowd != nil {
		k.crowd.join(d)
	}
	return d
}

func (p *pipeline) devices(k *key) []*device {
	if k.crowd != nil {
		return k.crowd.list
	}
	p.solo[0] = &k.solo
	return p.solo[:]
}

func (c *crowd) join(d *device) {
	if c.byName == nil {
		c.byName = map[string]*device{}
	}
	c.list, c.byName[d.name] = append(c.list, d), d
}

// moved takes note of a device's clock, and that it is not idle.
func (c *crowd) moved(d *device) {
	if d.active > 0 {
		heap.Fix(&c.active, d.active-1)
	} else if d.clock.Started {
		heap.Push(&c.active, d)
	}
}

// expire now and then forgets the devices that have been silent for ttl.
func (c *crowd) expire(now, ttl int64) {
	if now-c.sweptAt <= ttl/8 {
		return
	}
	c.sweptAt = now
	c.list = slices.DeleteFunc(c.list, func(d *device) bool {
		if now-d.heard <= ttl {
			return false
		}
		if delete(c.byName, d.name); d.active > 0 {
			heap.Remove(&c.active, d.active-1)
		}
		return true
	})
}

func (c *crowd) code(w *wire.Codec, fields int) {
	w.Running(&c.agreedAt)
	w.Running(&c.sweptAt)
	w.Running(&c.pausedAt)
	w.Time(&c.paused[0])
	w.Time(&c.paused[1])
	w.Running(&c.seriesDue[state.Running])
	w.Time(&c.seriesDue[state.Event])
	for i := range w.Len(len(c.list)) {
		if !w.Reading() {
			c.list[i].code(w, "", fields)
			continue
		}
		d := new(device)
		d.code(w, "", fields)
		if c.join(d); d.active > 0 {
			heap.Push(&c.active, d)
		}
	}
}
