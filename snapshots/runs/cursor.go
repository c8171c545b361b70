package runs

import (
	"bytes"
	"slices"

	"weir/snapshots/changes"
)

// A source gives changes in the order of their keys.
type source interface {
	// next returns a change that is valid until the next call, or nil at the end.
	next() (*changes.Change, error)
	// holes are what it has found to be lost so far.
	holes() []hole
}

// listSource is a stretch of a sorted list.
type listSource struct {
	list     *changes.List
	from, to int
	current  changes.Change
}

func (s *listSource) holes() []hole { return nil }

func (s *listSource) next() (*changes.Change, error) {
	if s.from == s.to {
		return nil, nil
	}
	s.current = s.list.At(s.from)
	s.from++
	return &s.current, nil
}

// cursor is the source of a run's records with from <= key < to. A nil to sets no bound.
type cursor struct {
	db       *DB
	run      *run
	from, to []byte
	lost     []hole

	chunk   int // the one after that being read
	filter  filter
	blocks  indexReader
	block   []byte
	records blockReader
}

func (c *cursor) open(db *DB, r *run, from, to []byte) {
	*c = cursor{db: db, run: r, from: from, to: to, lost: slices.Clip(r.holes), chunk: r.seek(from), block: reusable(c.block), records: c.records}
	c.records.start(nil)
}

func (c *cursor) holes() []hole { return c.lost }

func (c *cursor) beyond(key []byte) bool { return c.to != nil && bytes.Compare(key, c.to) >= 0 }

func (c *cursor) next() (*changes.Change, error) {
	for {
		for c.records.next() {
			if c.beyond(c.records.Key) {
				return nil, nil
			}
			if c.from == nil || bytes.Compare(c.records.Key, c.from) >= 0 {
				c.from = nil
				return &c.records.Change, nil
			}
		}
		if more, err := c.nextBlock(); !more {
			return nil, err
		}
	}
}

func (c *cursor) nextBlock() (more bool, err error) {
	var before []byte // the last key of the block before
	for {
		before = c.blocks.last
		if c.beyond(before) {
			return false, nil
		}
		if !c.blocks.next() {
			if more, err := c.nextChunk(); !more {
				return false, err
			}
		} else if len(c.blocks.last) > 0 && bytes.Compare(c.blocks.last, c.from) >= 0 {
			break
		}
	}
	in := c.run.chunks[c.chunk-1]
	if c.block, err = c.db.loadBlock(c.block, c.run, in, c.blocks.offset); err != nil {
		return false, err
	}
	if len(c.block) == 0 {
		c.lost = append(c.lost, hole{max(in.first, string(before)+"\x00"), string(c.blocks.last) + "\x00", c.filter})
	}
	c.records.start(c.block)
	return true, nil
}

func (c *cursor) nextChunk() (more bool, err error) {
	if c.chunk == len(c.run.chunks) || c.to != nil && c.run.chunks[c.chunk].first >= string(c.to) {
		return false, nil
	}
	s, err := c.db.loadSummary(c.run, c.run.chunks[c.chunk])
	c.chunk++
	c.filter, c.blocks = s.filter, indexReader{rest: s.index}
	return err == nil, err
}

// overlay steps through several sources as one, showing of each key the newest change.
type overlay struct {
	*changes.Change
	sources []source // oldest first
	heads   []head   // of those that have not ended: by key, and then newest first
	key     []byte
	read    uint64 // bytes so far, hidden ones included
	holed   bool
	err     error
}

type head struct {
	*changes.Change
	source int
}

func newOverlay(sources []source) *overlay {
	o := &overlay{sources: sources, heads: make([]head, len(sources))}
	for i := len(sources) - 1; i >= 0; i-- {
		o.heads[i].source = i
		o.advance(i)
	}
	return o
}

// advance moves a head on, and back to its place among those after it.
func (o *overlay) advance(at int) {
	h := o.heads[at]
	from := o.sources[h.source]
	change, err := from.next()
	o.holed = o.holed || len(from.holes()) > 0
	if err != nil {
		o.err = err
	}
	if change == nil {
		o.heads = slices.Delete(o.heads, at, at+1)
		return
	}
	h.Change = change
	o.read += uint64(len(h.Key) + len(h.Value))
	for ; at+1 < len(o.heads) && o.heads[at+1].before(h); at++ {
		o.heads[at] = o.heads[at+1]
	}
	o.heads[at] = h
}

func (h head) before(other head) bool {
	order := bytes.Compare(h.Key, other.Key)
	return order < 0 || order == 0 && h.source > other.source
}

func (o *overlay) next() bool {
	for {
		if o.Change != nil {
			o.key = append(o.key[:0], o.Key...)
			for len(o.heads) > 0 && bytes.Equal(o.heads[0].Key, o.key) {
				o.advance(0)
			}
		}
		if len(o.heads) == 0 || o.err != nil {
			return false
		}
		o.Change = o.heads[0].Change
		if !o.holed || !o.hidden(o.heads[0]) {
			return true
		}
	}
}

func (o *overlay) hidden(h head) bool {
	return slices.ContainsFunc(o.sources[h.source+1:], func(newer source) bool { return anyHides(newer.holes(), h.Key) })
}
