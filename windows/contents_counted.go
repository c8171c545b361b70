package windows

import (
	"unsafe"

	"weir/aggregates"
	"weir/state/wire"
	"weir/stream"
)

// counted is the contents of a sliding count window, as slices, so that no reading is kept.
// Window j, from 1, is the Size readings up to reading number j × Slide.
type counted struct {
	rules  *countedRules
	slices Slices
	began  []stream.Time // by slice: the time of its first reading
	seen   int64         // readings so far
	passed Number        // windows that have fired
	out    outlet
}

type countedRules struct {
	Batch
	folded aggregates.Set // valid until the next fold
}

func (c *counted) add(k *Key, in *input) bool {
	first, last := Number(c.seen/c.rules.Slide+1), Number((c.seen+c.rules.Size)/c.rules.Slide)
	c.seen++
	if first > last { // it falls between windows
		return false
	}
	slice := c.slices.Change(first, last)
	if len(c.began) < len(c.slices.list) {
		c.began = append(c.began, in.Time)
	}
	in.addTo(slice, k.schema.Plans)
	if c.out.tracksUnsent() {
		in.addTo(c.out.unsent, k.schema.Plans)
	}
	return false
}

func (c *counted) watched(schema *aggregates.Schema) *aggregates.Set { return c.summary(schema, "") }

// renumber has nothing to do, as a count window never goes to history.
func (c *counted) renumber(aggregates.Renumbering) {}

// summary is the window that fires next.
func (c *counted) summary(schema *aggregates.Schema, _ string) *aggregates.Set {
	set := &c.rules.folded
	set.Reset()
	c.slices.Fold(set, c.passed+1, schema.Plans)
	return set
}

func (c *counted) emit(f firing) {
	if set := c.summary(f.key.schema, ""); !f.out.blank(set) {
		f.Start, f.base = c.began[0], c.began[0]
		f.out.offer(f, &c.out, set)
	}
}

// slide moves on to the next window.
func (c *counted) slide() {
	c.passed++
	c.slices.Drop(c.passed)
	c.began = dropFirst(c.began, len(c.began)-len(c.slices.list))
}

func (c *counted) purge() {
	*c = counted{rules: c.rules, out: c.out}
	c.out.reset()
}

func (c *counted) outlet(i int) *outlet { return only(&c.out, i) }
func (c *counted) size() int            { return int(unsafe.Sizeof(*c)) + c.slices.Size() + c.out.size() }

func (c *counted) code(w *wire.Codec, fields int) {
	c.out.code(w, fields)
	w.Int(&c.seen)
	wire.Small(w, &c.passed)
	c.slices.Code(w, fields)
	for i := range wire.List(w, &c.began) {
		w.Time(&c.began[i])
	}
	w.Require(len(c.began) == len(c.slices.list))
}
