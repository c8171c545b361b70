// Package changes holds the puts and deletes of one checkpoint, packed so that they cost
// little more memory than their bytes.
package changes

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"weir/state/wire"
)

const (
	chunkSize = 32 << 10
	chunkRoom = 8 // left free at the end of each chunk, so that a checksum can follow without a copy
)

// Change is one put or delete. Its slices belong to the List.
type Change struct {
	Key, Value []byte
	Deleted    bool
}

type place struct{ chunk, offset uint32 }

// List is a set of changes. The zero value is empty.
type List struct {
	chunks [][]byte
	order  []place
	size   int64
}

// Put records a value under the key made of prefix and key. It copies both.
func (l *List) Put(prefix byte, key, value []byte) { l.add(prefix, key, value, len(value)+1) }

// Delete records the removal of the key made of prefix and key.
func (l *List) Delete(prefix byte, key []byte) { l.add(prefix, key, nil, 0) }

// add stores a change. valueCode is the length of the value plus one, or 0 for a delete.
func (l *List) add(prefix byte, key, value []byte, valueCode int) {
	need := 2*binary.MaxVarintLen32 + 1 + len(key) + len(value) + chunkRoom
	last := len(l.chunks) - 1
	if last < 0 || cap(l.chunks[last])-len(l.chunks[last]) < need {
		// Chunks start small, since most checkpoints are.
		l.chunks = append(l.chunks, make([]byte, 0, max(need, int(min(l.size+512, chunkSize)))))
		last++
	}
	b := l.chunks[last]
	l.order = append(l.order, place{uint32(last), uint32(len(b))})
	b = binary.AppendUvarint(b, uint64(1+len(key)))
	b = binary.AppendUvarint(b, uint64(valueCode))
	l.chunks[last] = append(append(append(b, prefix), key...), value...)
	l.size += int64(1 + len(key) + len(value))
}

// parse reads one change, and returns its length in b, or 0 if b does not hold one.
func parse(b []byte) (Change, int) {
	var (
		c                  wire.Codec
		keySize, valueCode uint64
	)
	c.Read(b)
	c.Uint(&keySize)
	c.Uint(&valueCode)
	key, value := c.Take(keySize), c.Take(max(valueCode, 1)-1)
	if c.Failed() || len(key) == 0 {
		return Change{}, 0
	}
	return Change{Key: key, Value: value, Deleted: valueCode == 0}, len(b) - len(c.Bytes())
}

func (l *List) at(p place) Change {
	c, _ := parse(l.chunks[p.chunk][p.offset:])
	return c
}

// Len is the number of changes.
func (l *List) Len() int { return len(l.order) }

// At returns change i.
func (l *List) At(i int) Change { return l.at(l.order[i]) }

// Size is the total of the keys and values added.
func (l *List) Size() int64 { return l.size }

// Search finds the first change at or after key in a sorted List, and says whether it is to key itself.
func (l *List) Search(key []byte) (int, bool) {
	return slices.BinarySearchFunc(l.order, key, func(p place, key []byte) int { return bytes.Compare(l.at(p).Key, key) })
}

// Chunks is the List in portable form. AddChunk on each in turn, then Sort, makes it again.
func (l *List) Chunks() [][]byte { return l.chunks }

// AddChunk adds the changes in one of another List's Chunks.
func (l *List) AddChunk(chunk []byte) error {
	for len(chunk) > 0 {
		c, n := parse(chunk)
		switch {
		case n == 0:
			return errors.New("malformed list of changes")
		case c.Deleted:
			l.Delete(c.Key[0], c.Key[1:])
		default:
			l.Put(c.Key[0], c.Key[1:], c.Value)
		}
		chunk = chunk[n:]
	}
	return nil
}
