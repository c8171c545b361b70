package series

import (
	"slices"
	"sort"

	"weir/state/wire"
	"weir/stream"
)

// cursor is a place between two samples of a series, in its tail or in a block from history. Close one that has changed any.
//
// A block is stored under the time of its last sample, and the next block, or the tail, starts with a copy of that.
// So one block has both neighbours of any time.
type cursor struct {
	store   *store
	series  *series
	samples *[]sample // the tail, or block
	at      int       // the place of the sample after the cursor
	lost    bool      // history no longer has the block
	changed bool

	block []sample
}

// seek goes to just after the samples up to t.
func (c *cursor) seek(in *store, s *series, t stream.Time) {
	c.store, c.series, c.samples, c.lost, c.changed = in, s, &s.tail, false, false
	if s.id != 0 && t < s.tail[0].time {
		from := max(t, s.first)
		c.lost = !c.load(from) || c.block[0].time > from
	}
	c.at = search(*c.samples, t)
}

func search(samples []sample, t stream.Time) int {
	n := len(samples)
	for ; n > 0 && n > len(samples)-8; n-- { // most samples belong at the end, or near it
		if samples[n-1].time <= t {
			return n
		}
	}
	return sort.Search(n, func(i int) bool { return samples[i].time > t })
}

// load moves to the first block that ends after t, if there is one.
func (c *cursor) load(t stream.Time) bool {
	c.samples = &c.series.tail
	log, name, end := c.store.log, c.series.name, c.series.tail[0].time
	// A backlog mostly wants the block that it has just written. Blocks do not overlap, so one that holds t is the first.
	holdsIt := c.unpack(log.FirstUnsaved(name, t+1, end)) && c.block[0].time <= t
	if !holdsIt {
		record, _ := log.First(name, t+1, end)
		if !c.unpack(record.Value) {
			return false
		}
	}
	c.samples = &c.block
	return true
}

// unpack reads a block, and reports whether it is sound.
func (c *cursor) unpack(packed []byte) bool {
	var codec wire.Codec
	codec.Read(packed)
	codeSamples(&codec, &c.block)
	return codec.Err() == nil && len(c.block) >= 2
}

func (c *cursor) inTail() bool { return c.samples != &c.block }

// before and after return the neighbours, or nil. They are valid until the cursor moves or inserts.
func (c *cursor) before() *sample {
	if c.at == 0 {
		return nil
	}
	return &(*c.samples)[c.at-1]
}

func (c *cursor) after() *sample {
	if c.at == len(*c.samples) {
		return nil
	}
	return &(*c.samples)[c.at]
}

// known reports that no sample between the neighbours has been forgotten.
func (c *cursor) known() bool {
	after := c.after()
	return !c.lost && (after == nil || !after.thinned)
}

// next steps over the sample after the cursor, which may have been changed. It reports whether another follows.
func (c *cursor) next() bool {
	c.at++
	if c.at < len(*c.samples) || c.inTail() {
		return c.at < len(*c.samples)
	}
	shared, changed := c.block[len(c.block)-1], c.changed
	c.close()
	c.load(shared.time)
	c.at, c.changed, c.lost = 0, changed, (*c.samples)[0].time != shared.time
	if !c.lost {
		c.at, (*c.samples)[0] = 1, shared
	}
	return c.after() != nil
}

// insert adds a sample before the cursor.
func (c *cursor) insert(s *sample) {
	if c.at == 0 {
		c.series.first = s.time
	}
	list := *c.samples
	if len(list) == cap(list) { // append would double it, for every field of every device
		list = append(make([]sample, 0, len(list)+max(len(list)/4, 4)), list...)
	}
	if c.at == len(list) {
		list = append(list, *s)
	} else {
		list = slices.Insert(list, c.at, *s)
	}
	if c.store.log == nil {
		c.series.arrivals++
		list[c.at].arrival = c.series.arrivals
	}
	*c.samples, c.at, c.changed = list, c.at+1, true
}

func (c *cursor) close() {
	if c.changed && !c.inTail() {
		c.store.rewrite(c.series, c.block)
	}
	c.changed = false
}
