package windows

import (
	"unsafe"

	"weir/aggregates"
	"weir/state/wire"
	"weir/stream"
)

// accumulated is the usual contents: each reading is added to the aggregates, and not kept.
type accumulated struct {
	total aggregates.Set
	out   outlet
}

// newAccumulatingPane puts a pane beside its contents, which spares each reading a cache miss.
func newAccumulatingPane() *pane {
	parts := new(struct {
		pane     pane
		contents accumulated
	})
	parts.pane.contents = &parts.contents
	return &parts.pane
}

func (a *accumulated) add(k *Key, in *input) bool {
	in.addTo(&a.total, k.schema.Plans)
	if a.out.tracksUnsent() {
		in.addTo(a.out.unsent, k.schema.Plans)
	}
	return false
}

func (a *accumulated) accumulatedFor(stream.Labels) *accumulated { return a }

func (a *accumulated) credit(c aggregates.Credit, field, fields int) {
	a.total.Cell(field, fields).Credit(c)
	if a.out.tracksUnsent() {
		a.out.unsent.Cell(field, fields).Credit(c)
	}
}

func (a *accumulated) emit(f firing) {
	if !f.out.blank(&a.total) {
		f.out.offer(f, &a.out, &a.total)
	}
}

func (a *accumulated) absorb(other contents, plans []aggregates.Plan) {
	later := other.(*accumulated)
	switch {
	case a.out.tracksUnsent():
		a.out.unsent.Merge(later.unsent(), plans)
	case later.out.tracksUnsent():
		need(&a.out.unsent).Merge(&a.total, plans)
		a.out.unsent.Merge(later.out.unsent, plans)
	}
	a.total.Merge(&later.total, plans)
	a.out.absorb(&later.out)
}

func (a *accumulated) unsent() *aggregates.Set {
	if a.out.tracksUnsent() {
		return a.out.unsent
	}
	return &a.total
}

func (a *accumulated) summary(*aggregates.Schema, string) *aggregates.Set { return &a.total }

func (a *accumulated) renumber(r aggregates.Renumbering) {
	r.Set(&a.total)
	a.out.renumber(r)
}

func (a *accumulated) purge() {
	a.total.Reset()
	a.out.reset()
}

func (a *accumulated) outlet(i int) *outlet                       { return only(&a.out, i) }
func (a *accumulated) watched(*aggregates.Schema) *aggregates.Set { return &a.total }
func (a *accumulated) size() int                                  { return int(unsafe.Sizeof(*a)) + a.total.Size() + a.out.size() }

func (a *accumulated) code(c *wire.Codec, fields int) {
	a.out.code(c, fields)
	a.total.Code(c, fields)
}
