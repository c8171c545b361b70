package snapshots

import (
	"cmp"
	"slices"
	"time"
)

// A class of results has blocks of its own, so that the cap can treat it apart.
type class uint8

const (
	ordinary class = iota
	refused
	alarming // events saved from the cap
	classes
)

// classLetters follow outboxPrefix in the keys of each class's blocks.
var classLetters = [classes]byte{ordinary: 'b', refused: 'a', alarming: 'c'}

// block is a run of results. Only a chain's last block grows, and only at its end.
type block struct {
	id      uint64 // rises with age, over all classes
	class   class
	data    []byte // nil once it is complete and the database has all of it
	saved   int    // how much of data the database has
	size    int64  // its share of the cap: compressed once it has left memory
	offered bool   // a checkpoint has tried to write it, so the database may have it
}

// A chain is the blocks of one class.
type chain struct {
	blocks  []*block
	growing *block // the last block, while it takes results
	writer  blockWriter
}

// from returns the first block at or after id, or nil.
func (c *chain) from(id uint64) *block {
	i, _ := slices.BinarySearchFunc(c.blocks, id, func(b *block, id uint64) int { return cmp.Compare(b.id, id) })
	if i == len(c.blocks) {
		return nil
	}
	return c.blocks[i]
}

func (o *Outbox) enforceCap() {
	for o.size > o.max {
		b := o.nextToDrop()
		if b == nil {
			break
		}
		err := o.rescue(b)
		if err == nil {
			err = o.dropBlock(b)
		}
		if err != nil {
			o.store.log.Warn("cannot trim the outbox to its cap", "error", err)
			break
		}
	}
	if o.unreported > 0 && time.Since(o.reportedAt) >= time.Minute {
		o.store.log.Error("the outbox is full, and its oldest results are being dropped; bring the upstream back, or raise outbox.max_size",
			"dropped", o.unreported, "max_bytes", o.max)
		o.unreported, o.reportedAt = 0, time.Now()
	}
}

// nextToDrop is the cap's whole policy: the oldest block of any class, but never a class's only one. Alarms go last.
func (o *Outbox) nextToDrop() (oldest *block) {
	for class := range classes {
		blocks := o.chains[class].blocks
		if len(blocks) > 1 && (oldest == nil || blocks[0].id < oldest.id && class != alarming) {
			oldest = blocks[0]
		}
	}
	return oldest
}

// dropBlock moves every queue past a chain's first block. The next block's roll says how many results that costs.
func (o *Outbox) dropBlock(first *block) error {
	c := &o.chains[first.class]
	next := c.blocks[1]
	following, err := o.contents(next)
	if err != nil {
		return err
	}
	for _, q := range o.queues {
		if !q.needs(first) {
			continue
		}
		r := newBlockReader(following)
		entry, listed := r.listed(q.roll)
		end := entry.before
		if q.lastBlock == first.id {
			end = q.produced
		} else if !listed { // if both blocks are damaged, the next sound one settles the count
			data, err := o.contents(first)
			if err != nil {
				return err
			}
			end, _ = after(data, q.roll)
		}
		if n := q.dropTo(end); n > 0 {
			o.unreported, q.owner.droppedAt = o.unreported+n, time.Now()
		}
		q.block = next.id
		if listed && r.next(entry.upstream) && r.result() != nil {
			q.oldest = resultTime(r.layout.Result)
		}
	}
	c.blocks = slices.Delete(c.blocks, 0, 1)
	o.release(first)
	return nil
}

func (o *Outbox) contents(b *block) ([]byte, error) {
	if b.data != nil {
		return b.data, nil
	}
	return o.load(b.class, b.id, nil)
}

// trim removes the blocks that no queue needs. A queue that is no longer sent does not hold on to those after its last.
func (o *Outbox) trim() {
	for class := range classes {
		c := &o.chains[class]
		c.blocks = slices.DeleteFunc(c.blocks, func(b *block) bool {
			needed := slices.ContainsFunc(o.queues, func(q *Queue) bool { return q.needs(b) })
			if !needed {
				o.release(b)
			}
			return !needed
		})
	}
}

// release accounts for a block that has left its chain.
func (o *Outbox) release(b *block) {
	o.size -= b.size
	o.unsaved -= int64(len(b.data) - b.saved)
	if b.offered && o.splitVersion > o.savedVersion {
		o.goneLater = append(o.goneLater, blockKey(b.class, b.id))
	} else if b.offered {
		o.gone = append(o.gone, blockKey(b.class, b.id))
	}
	if c := &o.chains[b.class]; b == c.growing {
		c.growing = nil
	}
	o.version++
}
