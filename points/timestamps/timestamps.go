// Package timestamps places points that stand at a reading's own time, as those of single readings and of count
// windows do. It remembers each timestamp that a key has written, so that a point moves only if its very own is taken.
package timestamps

import (
	"slices"
	"strconv"
	"time"

	"weir/history"
	"weir/points"
	"weir/state/wire"
	"weir/stream"
)

const (
	blockSize = 32   // timestamps that go to history together, once as many again have come and stragglers are no longer expected
	maxRecent = 4096 // timestamps in a key's record, however many stragglers are expected
	maxBlock  = 256  // timestamps in a block that stragglers have grown
)

// Used is the timestamps that one key has written.
type Used struct {
	recent  []stream.Time  // in order, and all after through
	through stream.Time    // those up to here are in history, or are known only to the key's ledger
	born    stream.Running // tells its blocks from those of an earlier key of its name

	// Where the search for a free timestamp last began and ended, as many readings may share one time.
	lastBase, lastFound stream.Time
	blockName           string // not stored
}

// NewUsed returns the timestamps of a key whose ledger alone knows those up to through.
func NewUsed(through stream.Time, now stream.Running) *Used {
	return &Used{through: through, born: now, lastBase: -stream.Forever, lastFound: -stream.Forever}
}

// Size is about how many bytes it holds.
func (u *Used) Size() int { return 80 + 8*cap(u.recent) + len(u.blockName) }

// Code writes or reads the timestamps.
func (u *Used) Code(c *wire.Codec) {
	wire.Small(c, &u.born)
	c.Time(&u.through)
	codeTimes(c, &u.recent)
	c.Time(&u.lastBase)
	c.Time(&u.lastFound)
}

func codeTimes(c *wire.Codec, times *[]stream.Time) {
	for i := range wire.List(c, times) {
		c.Time(&(*times)[i])
	}
}

// block is all the timestamps after one time, up to the last, under which history has it.
type block struct {
	after stream.Time
	times []stream.Time
}

func (b *block) code(c *wire.Codec) {
	c.Time(&b.after)
	codeTimes(c, &b.times)
	c.Require(len(b.times) > 0)
}

// Book places the points of one operator.
type Book struct {
	*points.Placer
	History  *history.Log
	Disorder time.Duration // how late a reading may well be
	// Rough leaves every choice to the key's ledger, which moves a point whenever a time near it is taken.
	Rough bool

	codec wire.Codec
	block block
	bytes []byte
}

// Owner is the key whose point is placed.
type Owner struct {
	Name   string
	Used   *Used
	Ledger *points.Ledger
}

// Place gives a result the first free timestamp from base on.
func (b *Book) Place(k Owner, point *points.Point, base stream.Time) {
	u, at := k.Used, base
	if base == u.lastBase {
		at = u.lastFound
	}
	if !b.Rough && !b.Forgotten(base) {
		for outcome := b.claim(k, at); outcome != unknown; outcome = b.claim(k, at) {
			if outcome == claimed {
				u.lastBase, u.lastFound = base, at
				b.PlaceAt(point, base, int64(at-base))
				return
			}
			at++
		}
	}
	b.Placer.Place(k.Ledger, point, base, 0)
	if b.Rough {
		u.through = max(u.through, base+stream.Time(point.N))
	} else {
		b.claim(k, base+stream.Time(point.N))
	}
}

type outcome uint8

const (
	claimed outcome = iota
	taken
	unknown // history has dropped what would tell
)

func (b *Book) claim(k Owner, t stream.Time) outcome {
	u := k.Used
	if t <= u.through {
		return b.claimInHistory(k, t)
	}
	if !insert(&u.recent, t) {
		return taken
	}
	if n := len(u.recent); n > maxRecent || n > 2*blockSize && u.recent[n-1].Sub(u.recent[blockSize-1]) > b.Disorder {
		older := block{u.through, u.recent[:blockSize]}
		b.History.Put(k.blockName(), older.last(), b.pack(older))
		u.through, u.recent = older.last(), slices.Delete(u.recent, 0, blockSize)
	}
	return claimed
}

func (b *Book) claimInHistory(k Owner, t stream.Time) outcome {
	record, found := b.History.First(k.blockName(), t, k.Used.through)
	b.codec.Read(record.Value)
	b.block.code(&b.codec)
	switch whole := b.block; {
	case !found || b.codec.Err() != nil || t <= whole.after:
		return unknown
	case !insert(&whole.times, t):
		return taken
	case len(whole.times) > maxBlock:
		older := block{whole.after, whole.times[:maxBlock/2]}
		b.History.Put(k.blockName(), older.last(), b.pack(older))
		whole = block{older.last(), whole.times[maxBlock/2:]}
		fallthrough
	default:
		b.History.Replace(k.blockName(), record.Time, b.pack(whole))
		return claimed
	}
}

func (k Owner) blockName() string {
	if k.Used.blockName == "" { // no key's labels start with this byte
		k.Used.blockName = "\xfe\xff" + strconv.FormatInt(int64(k.Used.born), 36) + " " + k.Name
	}
	return k.Used.blockName
}

func (b block) last() stream.Time { return b.times[len(b.times)-1] }

// pack returns bytes that are valid until the next call.
func (b *Book) pack(of block) []byte {
	b.codec.Write(b.bytes[:0])
	of.code(&b.codec)
	b.bytes = b.codec.Bytes()
	return b.bytes
}

// insert adds a time to a sorted list, and reports whether it was new.
func insert(times *[]stream.Time, t stream.Time) bool {
	i, found := len(*times), false
	if i > 0 && t <= (*times)[i-1] {
		i, found = slices.BinarySearch(*times, t)
	}
	if !found {
		*times = slices.Insert(*times, i, t)
	}
	return !found
}
