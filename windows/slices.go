package windows

import (
	"math/bits"
	"slices"
	"sort"

	"weir/aggregates"
	"weir/state/wire"
)

// Slices holds one key's sliding windows as the pieces between their edges, so that a reading is added once.
//
// A window is folded through a tree of cached partial results. The tree's shape depends only on
// which slices exist, so sums round the same way whether or not the cache survived a restart.
type Slices struct {
	list     []slice
	nodes    map[node]*aggregates.Set
	levels   int   // of the tallest node made
	foldedTo int64 // no node covers a later id, if there are nodes

	spare      [][]aggregates.Cell // of slices that were dropped
	spareNodes []*aggregates.Set
}

// slice belongs to the windows first to last.
type slice struct {
	first, last Number
	set         aggregates.Set
	folded      bool // into a node, since it last changed
}

// id rises by one at each edge of a window.
func (s *slice) id() int64 { return int64(s.first + s.last) }

type node struct {
	level int
	index int64 // id >> (fanBits * level)
}

const (
	fanBits = 4
	fewer   = 8 // slices that are not worth a node

	maxSpareNodes, maxSpareSlices = 4, 64
)

// Empty reports whether there are no slices.
func (s *Slices) Empty() bool { return len(s.list) == 0 }

// Change returns the slice of the windows first to last, to add to.
func (s *Slices) Change(first, last Number) *aggregates.Set {
	id, i := int64(first+last), len(s.list)-1
	if i < 0 || s.list[i].id() < id {
		i++
	} else if s.list[i].id() > id {
		i = s.from(0, i, id)
	}
	if i == len(s.list) || s.list[i].id() != id {
		s.list = slices.Insert(s.list, i, slice{first, last, aggregates.Set{Cells: pop(&s.spare)[:0]}, id <= s.foldedTo})
	}
	if s.list[i].folded {
		s.list[i].folded = false
		s.invalidate(id)
	}
	return &s.list[i].set
}

// from finds the first slice in lo..hi with that id or a later one.
func (s *Slices) from(lo, hi int, id int64) int {
	return lo + sort.Search(hi-lo, func(i int) bool { return s.list[lo+i].id() >= id })
}

// reaching finds the first slice that belongs to that window or a later one.
func (s *Slices) reaching(window Number) int {
	return sort.Search(len(s.list), func(i int) bool { return s.list[i].last >= window })
}

func (s *Slices) invalidate(id int64) {
	for level := 1; level <= s.levels; level++ {
		at := node{level, id >> (fanBits * level)}
		if set := s.nodes[at]; set != nil && len(s.spareNodes) < maxSpareNodes {
			s.spareNodes = append(s.spareNodes, set)
		}
		delete(s.nodes, at)
	}
}

// Next finds the first window later than after that has a slice.
func (s *Slices) Next(after Number) (window Number, ok bool) {
	i := s.reaching(after + 1)
	if i == len(s.list) {
		return 0, false
	}
	return max(after+1, s.list[i].first), true
}

// Readings counts those of a window.
func (s *Slices) Readings(window Number) (readings int64) {
	for i := s.reaching(window); i < len(s.list) && s.list[i].first <= window; i++ {
		readings += s.list[i].set.Readings
	}
	return readings
}

// Fold merges a window's slices into a set.
func (s *Slices) Fold(into *aggregates.Set, window Number, plans []aggregates.Plan) {
	lo := s.reaching(window)
	hi := sort.Search(len(s.list), func(i int) bool { return s.list[i].first > window })
	if lo < hi {
		low, high := s.list[lo].id(), s.list[hi-1].id()
		s.fold(into, lo, hi, bits.Len64(uint64(high-low))/fanBits, low, high, plans)
	}
}

// fold merges the slices lo..hi, using the nodes of this level that lie within the ids low..high.
func (s *Slices) fold(into *aggregates.Set, lo, hi, level int, low, high int64, plans []aggregates.Plan) {
	if level == 0 || hi-lo < fewer {
		for i := lo; i < hi; i++ {
			into.Merge(&s.list[i].set, plans)
			s.list[i].folded = true
		}
		return
	}
	for shift := fanBits * level; lo < hi; {
		at := node{level, s.list[lo].id() >> shift}
		begin, end := at.index<<shift, (at.index+1)<<shift
		next := s.from(lo, min(hi, lo+1<<min(shift, 24)), end)
		if begin < low || end-1 > high || next-lo < fewer {
			s.fold(into, lo, next, level-1, low, high, plans)
		} else {
			if s.nodes[at] == nil {
				s.fold(s.newNode(at, end-1), lo, next, level-1, low, high, plans)
			}
			into.Merge(s.nodes[at], plans)
		}
		lo = next
	}
}

func (s *Slices) newNode(at node, lastID int64) *aggregates.Set {
	if s.nodes == nil {
		s.nodes, s.foldedTo = map[node]*aggregates.Set{}, lastID
	}
	set := pop(&s.spareNodes)
	need(&set).Reset()
	s.nodes[at], s.levels, s.foldedTo = set, max(s.levels, at.level), max(s.foldedTo, lastID)
	return set
}

// Drop forgets the slices that no window later than through needs.
func (s *Slices) Drop(through Number) {
	gone := s.reaching(through + 1)
	for i := range gone {
		s.invalidate(s.list[i].id())
		if len(s.spare) < maxSpareSlices {
			s.spare = append(s.spare, s.list[i].set.Cells)
		}
	}
	s.list = dropFirst(s.list, gone)
}

// dropFirst removes n items. A short list keeps its memory; a long one is not worth moving, and seldom needs more.
func dropFirst[T any](list []T, n int) []T {
	const short = 256
	if len(list) <= short {
		return slices.Delete(list, 0, n)
	}
	clear(list[:n])
	return list[n:]
}

// Size is about how many bytes the slices hold. It looks at one of them, to stay cheap.
func (s *Slices) Size() int {
	if len(s.list) == 0 {
		return 0
	}
	return (len(s.list) + len(s.spare) + 2*len(s.nodes)) * (64 + s.list[len(s.list)/2].set.Size())
}

// Code writes or reads the slices, of at most that many fields.
func (s *Slices) Code(c *wire.Codec, fields int) {
	if c.Reading() {
		s.nodes, s.levels = nil, 0
	}
	var previous slice
	for i := range wire.List(c, &s.list) {
		item := &s.list[i]
		first, last := item.first-previous.first, item.last-previous.last
		wire.Small(c, &first)
		wire.Small(c, &last)
		item.first, item.last = previous.first+first, previous.last+last
		c.Require(item.first <= item.last && (i == 0 || first >= 0 && last >= 0 && first+last > 0))
		item.set.Code(c, fields)
		previous = *item
	}
}
