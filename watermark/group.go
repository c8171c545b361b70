package watermark

import (
	"container/heap"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"weir/state/wire"
	"weir/stream"
)

// MaxMembers is how many devices a Group follows one by one.
const MaxMembers = 16384

// Group is the watermark of a key that gathers devices: the lowest among those that are not idle,
// as Flink takes the lowest of an operator's inputs.
//
// Devices beyond MaxMembers are followed together, by the lowest mark that any of them had lately. That
// bounds the key's record, and closes its windows up to two idle timeouts later.
type Group struct {
	members []*member
	byID    map[uint64]*member
	active  slowestFirst // those not yet found idle
	several bool         // it has had two members

	agreedAt stream.Running // when the key's mark last followed the members
	sweptAt  stream.Running
	paused   recentLow // of the members that went idle
	overflow recentLow // of the devices that found no room
}

// member is one device in a Group.
type member struct {
	id     uint64
	mark   stream.Time
	idleAt stream.Running
	heapAt int // its place among the active, plus one
}

// GroupRules is what the groups of one operator share.
type GroupRules struct {
	IdleTimeout time.Duration
	PauseMemory time.Duration // how long the marks of idle members are remembered
	TTL         time.Duration // how long the members themselves are
}

// NewGroup returns a group with no members.
func NewGroup() *Group { return &Group{paused: noLow(), overflow: noLow()} }

// Several reports whether the group has had more than one device. Until then, that device's mark is the key's.
func (g *Group) Several() bool { return g.several }

// Observe notes a device's mark, and that it is not idle.
func (g *Group) Observe(device []byte, t Timing, now stream.Running, rules *GroupRules) {
	id := xxhash.Sum64(device)
	m := g.find(id)
	if m == nil && g.makeRoom(now, rules) {
		m = &member{id: id, idleAt: now}
		g.join(m, now)
	}
	switch {
	case t.Mark == -stream.Forever:
	case m == nil:
		g.overflow.age(now, rules.IdleTimeout)
		g.overflow.add(t.Mark)
	case m.heapAt == 0:
		m.mark, m.idleAt = t.Mark, t.IdleAt
		heap.Push(&g.active, m)
	default:
		m.mark, m.idleAt = t.Mark, t.IdleAt
		heap.Fix(&g.active, m.heapAt-1)
	}
}

func (g *Group) find(id uint64) *member {
	if len(g.active) > 0 && g.active[0].id == id { // the only one, or the one whose turn it is
		return g.active[0]
	}
	return g.byID[id]
}

func (g *Group) join(m *member, now stream.Running) {
	if g.byID == nil {
		g.byID = map[uint64]*member{}
	}
	if len(g.members) == 1 && !g.several {
		g.several, g.agreedAt = true, now
	}
	g.members, g.byID[m.id] = append(g.members, m), m
}

// makeRoom now and then forgets members that have long been idle, and reports whether another can join.
func (g *Group) makeRoom(now stream.Running, rules *GroupRules) bool {
	idleFor, every := rules.TTL, rules.TTL/8
	if len(g.members) >= MaxMembers {
		idleFor, every = 0, rules.IdleTimeout
	}
	if now.Sub(g.sweptAt) > every {
		g.sweptAt = now
		g.members = slices.DeleteFunc(g.members, func(m *member) bool {
			if now.Sub(m.idleAt) <= idleFor {
				return false
			}
			delete(g.byID, m.id)
			if m.heapAt > 0 {
				heap.Remove(&g.active, m.heapAt-1)
			}
			return true
		})
	}
	return len(g.members) < MaxMembers
}

// Mark is the lowest mark among the devices that are not idle. With none to follow, it is current, the key's own.
func (g *Group) Mark(current stream.Time, now stream.Running, rules *GroupRules) stream.Time {
	g.paused.age(now, rules.PauseMemory)
	g.overflow.age(now, rules.IdleTimeout)
	for len(g.active) > 0 && g.active[0].idleAt <= now {
		g.paused.add(heap.Pop(&g.active).(*member).mark)
	}
	mark := g.overflow.lowest()
	if len(g.active) > 0 {
		mark = min(mark, g.active[0].mark)
	}
	if mark == stream.EndOfTime {
		return current
	}
	// A few fast clocks must not close the windows of devices that merely pause.
	waited := now.Sub(g.agreedAt)
	leaps := waited < Leap && mark.Sub(current) > Leap+waited
	minority := 2*len(g.active) <= len(g.members)
	if leaps && minority {
		return current
	}
	g.agreedAt = now
	return mark
}

// NextIdle is when Mark may next rise without a reading.
func (g *Group) NextIdle(rules *GroupRules) stream.Running {
	next := stream.Never
	if len(g.active) > 1 {
		next = g.active[0].idleAt
	}
	if g.overflow.lowest() != stream.EndOfTime {
		next = min(next, g.overflow.since.Add(rules.IdleTimeout+1))
	}
	return next
}

// Paused is the lowest mark among the devices that went idle lately, or stream.EndOfTime.
func (g *Group) Paused() stream.Time { return g.paused.lowest() }

// Size is about how many bytes the group holds.
func (g *Group) Size() int { return 160 + 80*len(g.members) }

// Code writes or reads the group.
func (g *Group) Code(c *wire.Codec) {
	c.Flags(&g.several)
	c.Running(&g.agreedAt)
	c.Running(&g.sweptAt)
	g.paused.code(c)
	g.overflow.code(c)
	for i := range c.Len(len(g.members)) {
		if !c.Reading() {
			g.members[i].code(c)
			continue
		}
		m := new(member)
		active := m.code(c)
		g.join(m, g.agreedAt)
		if active {
			heap.Push(&g.active, m)
		}
	}
}

func (m *member) code(c *wire.Codec) (active bool) {
	active = m.heapAt > 0
	c.Flags(&active)
	c.Uint(&m.id)
	c.Running(&m.idleAt)
	if active {
		c.Time(&m.mark)
	}
	return active
}

// recentLow is the lowest of the marks added in this period and the one before.
type recentLow struct {
	current, previous stream.Time
	since             stream.Running
}

func noLow() recentLow { return recentLow{current: stream.EndOfTime, previous: stream.EndOfTime} }

func (r *recentLow) add(mark stream.Time) { r.current = min(r.current, mark) }
func (r *recentLow) lowest() stream.Time  { return min(r.current, r.previous) }

func (r *recentLow) age(now stream.Running, period time.Duration) {
	if now.Sub(r.since) > period {
		*r = recentLow{current: stream.EndOfTime, previous: r.current, since: now}
	}
}

func (r *recentLow) code(c *wire.Codec) {
	c.Running(&r.since)
	c.Time(&r.current)
	c.Time(&r.previous)
}

// slowestFirst implements heap.Interface.
type slowestFirst []*member

func (h slowestFirst) Len() int { return len(h) }

func (h slowestFirst) Less(i, j int) bool {
	return h[i].mark < h[j].mark || h[i].mark == h[j].mark && h[i].id < h[j].id
}

func (h slowestFirst) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].heapAt, h[j].heapAt = i+1, j+1
}

func (h *slowestFirst) Push(x any) {
	m := x.(*member)
	*h = append(*h, m)
	m.heapAt = len(*h)
}

func (h *slowestFirst) Pop() any {
	end := len(*h) - 1
	m := (*h)[end]
	(*h)[end], *h, m.heapAt = nil, (*h)[:end], 0
	return m
}
