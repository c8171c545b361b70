package sketch

import (
	"math"
	"slices"

	"weir/state/wire"
)

// ExactDistinct is how many different values are counted exactly. Beyond it the standard error is 1.6%.
const ExactDistinct = 4096

// Distinct keeps the smallest hashes of its values, whose spacing tells how many there are. The zero value is empty.
type Distinct struct {
	hashes []int64 // ascending; at most ExactDistinct + 1
}

// hashOf is SplitMix64's finalizer. It is one-to-one, so two values never count as one.
func hashOf(bits uint64) int64 {
	x := bits + 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return int64(x ^ x>>31)
}

// Add counts a finite value.
func (d *Distinct) Add(v float64) { d.AddBits(math.Float64bits(v + 0)) } // adding 0 turns -0 into 0

// AddBits counts a value that is told from others by these bits.
func (d *Distinct) AddBits(bits uint64) {
	hash := hashOf(bits)
	if len(d.hashes) > ExactDistinct && hash > d.hashes[ExactDistinct] {
		return
	}
	if i, found := slices.BinarySearch(d.hashes, hash); !found {
		d.hashes = slices.Insert(d.hashes[:min(len(d.hashes), ExactDistinct)], i, hash)
	}
}

// Merge adds the values of another.
func (d *Distinct) Merge(from *Distinct) {
	mine, size := len(d.hashes)-1, unionSize(d.hashes, from.hashes)
	d.hashes = resize(d.hashes, size)
	for to, theirs := size-1, len(from.hashes)-1; theirs >= 0; to-- {
		hash := from.hashes[theirs]
		if mine >= 0 && d.hashes[mine] >= hash {
			hash = d.hashes[mine]
			mine--
		}
		if from.hashes[theirs] == hash {
			theirs--
		}
		d.hashes[to] = hash
	}
	d.hashes = d.hashes[:min(size, ExactDistinct+1)]
}

// Count is the number of different values.
func (d *Distinct) Count() float64 {
	if len(d.hashes) <= ExactDistinct {
		return float64(len(d.hashes))
	}
	share := float64(uint64(d.hashes[ExactDistinct])^1<<63) / (1 << 64) // of all hashes, below the last one kept
	return max(ExactDistinct/share, ExactDistinct+1)
}

// Reset empties the sketch, and keeps its memory.
func (d *Distinct) Reset() { d.hashes = d.hashes[:0] }

// Size is the memory that it holds, in bytes.
func (d *Distinct) Size() int { return 24 + 8*cap(d.hashes) }

// Code writes or reads the sketch: each hash, as a step from the one before.
func (d *Distinct) Code(c *wire.Codec) {
	var previous int64
	for i := range wire.List(c, &d.hashes) {
		step := d.hashes[i] - previous
		c.Int(&step)
		d.hashes[i] = previous + step
		c.Require(i <= ExactDistinct && (i == 0 || d.hashes[i] > previous))
		previous = d.hashes[i]
	}
}
