package windows

import (
	"slices"

	"weir/configs"
	"weir/state/wire"
)

const maxEras = 32

// Adaptive is the sizes that one key's windows have had. Each is the smallest size doubled
// some times, and starts at a multiple of itself, so windows neither overlap nor leave gaps.
type Adaptive struct {
	eras     []era
	frontier int64 // the end of the latest window
	readings int64 // in that window
}

type era struct{ from, size int64 }

// Observe counts a reading. The first one past the latest window decides the size of the next.
func (a *Adaptive) Observe(t int64, w *configs.Window) {
	if len(a.eras) == 0 {
		a.eras, a.frontier = append(a.eras, era{-Forever, int64(w.MinSize)}), -Forever
	} else if t >= a.frontier {
		a.resize(t, w)
	}
	if _, end := a.Window(t, w); end > a.frontier {
		a.frontier, a.readings = end, 1
	} else if end == a.frontier {
		a.readings++
	}
}

// resize keeps counts between 2/3 and 3/2 of the target: a band wider than one doubling, so sizes settle.
func (a *Adaptive) resize(t int64, w *configs.Window) {
	size, target := a.eras[len(a.eras)-1].size, int64(w.Target)
	switch aligned := Floor(a.frontier+size, 2*size); {
	case 2*a.readings > 3*target && size > int64(w.MinSize):
		a.eras = append(a.eras, era{a.frontier, size / 2})
	case 3*a.readings < 2*target && size <= int64(w.MaxSize)/2 && aligned <= t:
		a.eras = append(a.eras, era{aligned, size * 2})
	}
	if len(a.eras) > maxEras {
		a.eras = slices.Delete(a.eras, 0, 1)
	}
}

// Window gives the bounds around t. Before the sizes that are remembered, it is the smallest.
func (a *Adaptive) Window(t int64, w *configs.Window) (start, end int64) {
	size := int64(w.MinSize)
	for _, e := range slices.Backward(a.eras) {
		if e.from <= t {
			size = e.size
			break
		}
	}
	start = Floor(t, size)
	return start, start + size
}

// Code writes or reads the sizes.
func (a *Adaptive) Code(c *wire.Codec) {
	for i := range wire.List(c, &a.eras) {
		c.Time(&a.eras[i].from)
		c.Int(&a.eras[i].size)
		c.Require(a.eras[i].size > 1 && a.eras[i].size < Forever-Limit)
	}
	c.Time(&a.frontier)
	c.Int(&a.readings)
}
