// Package sketch has mergeable summaries of many values.
//
// Both work on a number's bits and take no logarithm, so every architecture builds the same
// sketch, and merging in any order gives exactly the sketch of all the values.
package sketch

import (
	"math"
	"slices"

	"weir/state/wire"
)

// Values that share a sign, an exponent and the first six bits of the mantissa share a bucket.
const (
	droppedBits = 52 - 6
	maxBucket   = 0x7FF<<(52-droppedBits) - 1

	// QuantileError bounds the relative error of Quantiles.At, for all but subnormal numbers.
	QuantileError = 1.0 / 128
)

// Quantiles is a histogram of the buckets that hold a value, 64 of them to each doubling. The zero value is empty.
type Quantiles struct {
	buckets []int32 // ascending; negative for negative values
	counts  []int64
}

func bucketOf(v float64) int32 {
	bucket := int32(math.Float64bits(math.Abs(v)) >> droppedBits)
	if v < 0 {
		return -bucket
	}
	return bucket
}

func middleOf(bucket int32) float64 {
	switch {
	case bucket < 0:
		return -middleOf(-bucket)
	case bucket == 0:
		return 0
	}
	return math.Float64frombits(uint64(bucket)<<droppedBits | 1<<(droppedBits-1))
}

// Add counts a finite value.
func (q *Quantiles) Add(v float64) {
	bucket := bucketOf(v)
	i, found := slices.BinarySearch(q.buckets, bucket)
	if !found {
		q.buckets, q.counts = slices.Insert(q.buckets, i, bucket), slices.Insert(q.counts, i, 0)
	}
	q.counts[i]++
}

// Merge adds the values of another.
func (q *Quantiles) Merge(from *Quantiles) {
	mine, size := len(q.buckets)-1, unionSize(q.buckets, from.buckets)
	q.buckets, q.counts = resize(q.buckets, size), resize(q.counts, size)
	for to, theirs := size-1, len(from.buckets)-1; theirs >= 0; to-- { // backwards, so that it needs no second list
		bucket, count := from.buckets[theirs], int64(0)
		if mine >= 0 && q.buckets[mine] >= bucket {
			bucket, count = q.buckets[mine], q.counts[mine]
			mine--
		}
		if from.buckets[theirs] == bucket {
			count += from.counts[theirs]
			theirs--
		}
		q.buckets[to], q.counts[to] = bucket, count
	}
}

// At estimates the value of rank quantile × (n − 1), rounded down and counted from 0. It is 0 for an empty sketch.
func (q *Quantiles) At(quantile float64) float64 {
	var total int64
	for _, count := range q.counts {
		total += count
	}
	rank := int64(quantile * float64(total-1))
	for i, count := range q.counts {
		if rank -= count; rank < 0 {
			return middleOf(q.buckets[i])
		}
	}
	return 0
}

// Reset empties the sketch, and keeps its memory.
func (q *Quantiles) Reset() { q.buckets, q.counts = q.buckets[:0], q.counts[:0] }

// Size is the memory that it holds, in bytes.
func (q *Quantiles) Size() int { return 48 + 4*cap(q.buckets) + 8*cap(q.counts) }

// Code writes or reads the sketch: each bucket, as a step from the one before, and its count.
func (q *Quantiles) Code(c *wire.Codec) {
	q.counts = resize(q.counts, len(wire.List(c, &q.buckets)))
	var previous int32
	for i := range q.buckets {
		step := q.buckets[i] - previous
		wire.Small(c, &step)
		c.Int(&q.counts[i])
		q.buckets[i] = previous + step
		c.Require(q.counts[i] > 0 && (i == 0 || q.buckets[i] > previous) && -maxBucket <= q.buckets[i] && q.buckets[i] <= maxBucket)
		previous = q.buckets[i]
	}
}
