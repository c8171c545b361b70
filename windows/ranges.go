package windows

import (
	"iter"
	"slices"
	"sort"

	"weir/state/wire"
)

// numbers is a set of windows, as ranges that are in order and apart.
type numbers []numberRange

// numberRange is the windows first to last.
type numberRange struct{ first, last Number }

// add puts a range in the set, and returns how many of its windows are new to it.
func (s *numbers) add(added numberRange) (fresh int64) {
	list := *s
	from := sort.Search(len(list), func(i int) bool { return list[i].last+1 >= added.first })
	to := from
	for ; to < len(list) && list[to].first <= added.last+1; to++ {
		fresh -= list[to].count()
		added = numberRange{min(added.first, list[to].first), max(added.last, list[to].last)}
	}
	if to == from+1 {
		list[from] = added
	} else {
		*s = slices.Replace(list, from, to, added)
	}
	return fresh + added.count()
}

func (r numberRange) count() int64 { return int64(r.last-r.first) + 1 }

// dropThrough takes out the windows up to a number.
func (s *numbers) dropThrough(n Number) {
	*s = slices.DeleteFunc(*s, func(r numberRange) bool { return r.last <= n })
	if len(*s) > 0 {
		(*s)[0].first = max((*s)[0].first, n+1)
	}
}

// missing gives the parts of a range that the set lacks.
func (s numbers) missing(wanted numberRange) iter.Seq[numberRange] {
	return func(yield func(numberRange) bool) {
		for _, r := range s[sort.Search(len(s), func(i int) bool { return s[i].last >= wanted.first }):] {
			if r.first > wanted.last {
				break
			}
			if r.first > wanted.first && !yield(numberRange{wanted.first, r.first - 1}) {
				return
			}
			wanted.first = r.last + 1
		}
		if wanted.first <= wanted.last {
			yield(wanted)
		}
	}
}

// all gives the windows in order.
func (s numbers) all() iter.Seq[Number] {
	return func(yield func(Number) bool) {
		for _, r := range s {
			for n := r.first; n <= r.last; n++ {
				if !yield(n) {
					return
				}
			}
		}
	}
}

func (s numbers) count() (total int64) {
	for _, r := range s {
		total += r.count()
	}
	return total
}

// before returns n, or the window before the set's first if that is earlier.
func (s numbers) before(n Number) Number {
	if len(s) > 0 {
		return min(n, s[0].first-1)
	}
	return n
}

// code stores each number as its distance from the one before, starting at from.
func (s *numbers) code(c *wire.Codec, from Number) {
	for i := range wire.List(c, (*[]numberRange)(s)) {
		r := &(*s)[i]
		codeStep(c, &r.first, from)
		codeStep(c, &r.last, r.first)
		c.Require(r.first <= r.last && (i == 0 || from < r.first))
		from = r.last
	}
}

func codeStep(c *wire.Codec, n *Number, from Number) {
	step := *n - from
	wire.Small(c, &step)
	*n = from + step
}
