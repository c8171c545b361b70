package windows

import (
	"cmp"
	"slices"
	"strings"
	"unsafe"

	"weir/aggregates"
	"weir/points"
	"weir/state/wire"
	"weir/stream"
)

// ranked is the contents of a window with top. Every key is a member of it, and only the first few are emitted.
type ranked struct {
	rules   *rankRules
	members []*member
	byName  map[string]*member
}

type member struct {
	name string // the key's labels
	accumulated
}

// rankRules is what all of an operator's rankings share.
type rankRules struct {
	Top
	ranking []candidate // used while one is emitted
}

type candidate struct {
	*member
	order float64 // the lowest comes first
}

func (r *ranked) add(k *Key, in *input) bool { return r.accumulatedFor(in.Key).add(k, in) }

func (r *ranked) accumulatedFor(key stream.Labels) *accumulated {
	m := r.byName[string(key)]
	if m == nil {
		m = r.join(key)
	}
	return &m.accumulated
}

// join adds a member. A recycled pane mostly meets the same keys in the same order, so it reuses what it can.
func (r *ranked) join(name []byte) *member {
	n := len(r.members)
	r.members = slices.Grow(r.members, 1)[:n+1]
	m := need(&r.members[n])
	if m.name != string(name) {
		m.name = string(name)
	}
	m.purge()
	m.out.Point = points.Point{}
	if r.byName == nil {
		r.byName = map[string]*member{}
	}
	r.byName[m.name] = m
	return m
}

// emit publishes the top members, and retracts those that have dropped out.
func (r *ranked) emit(f firing) {
	ranking := r.rules.ranking[:0]
	for _, m := range r.members {
		f.name = m.name
		value := r.rules.By(f.with(f.key.schema, &m.total))
		switch {
		case !value.IsNumber() || f.out.blank(&m.total) || !f.out.passes(f, &m.total):
			f.out.retract(f, &m.out.Point, &m.total)
		case r.rules.Ascending:
			ranking = append(ranking, candidate{m, value.Float()})
		default:
			ranking = append(ranking, candidate{m, -value.Float()})
		}
	}
	slices.SortFunc(ranking, func(a, b candidate) int {
		if a.order != b.order {
			return cmp.Compare(a.order, b.order)
		}
		return strings.Compare(a.name, b.name)
	})
	for i, c := range ranking {
		f.name, f.rank = c.name, i+1
		if f.rank <= r.rules.N {
			f.out.publish(f, &c.out, &c.total)
		} else {
			f.out.retract(f, &c.out.Point, &c.total)
		}
	}
	clear(ranking)
	r.rules.ranking = ranking
}

func (r *ranked) purge() {
	r.members = r.members[:0]
	clear(r.byName)
}

func (r *ranked) outlet(i int) *outlet {
	if i >= len(r.members) {
		return nil
	}
	return &r.members[i].out
}

// watched is empty: the keys of a ranking fire together, so no one key's values may trigger.
func (r *ranked) watched(*aggregates.Schema) *aggregates.Set { return new(aggregates.Set) }

func (r *ranked) summary(_ *aggregates.Schema, name string) *aggregates.Set {
	if m := r.byName[name]; m != nil {
		return &m.total
	}
	return new(aggregates.Set)
}

func (r *ranked) renumber(renumbering aggregates.Renumbering) {
	for _, m := range r.members {
		m.renumber(renumbering)
	}
}

func (r *ranked) size() int {
	size := int(unsafe.Sizeof(*r))
	if all := r.members[:cap(r.members)]; len(all) > 0 && all[0] != nil {
		size += len(all) * (80 + len(all[0].name) + all[0].size())
	}
	return size
}

func (r *ranked) code(c *wire.Codec, fields int) {
	for i := range c.Len(len(r.members)) {
		if c.Reading() {
			r.join(c.View(""))
		} else {
			c.View(r.members[i].name)
		}
		r.members[i].code(c, fields)
	}
}
