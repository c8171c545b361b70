// Package changes holds the puts and deletes of one checkpoint, packed so that they cost
// little more memory than their bytes.
package changes

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync"
)

const (
	chunkSize = 32 << 10
	largeList = 1 << 20
)

// spareChunks saves the collector's work where large lists follow each other closely. A small agent is better off without.
var spareChunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// Change is one put or delete. Its slices belong to the List.
type Change struct {
	Key, Value []byte
	Deleted    bool
}

type place struct{ chunk, offset uint32 }

// List is a set of changes. The zero value is empty.
type List struct {
	chunks [][]byte
	lent   [][]byte
	order  []place
	size   int64
	groups []string
}

// Put records a value under the key made of prefix and key. It copies both.
func (l *List) Put(prefix byte, key, value []byte) { l.add(prefix, key, value, len(value)+1) }

// Lend is Put for a value that will not change while the List is in use. It copies only the key.
func (l *List) Lend(prefix byte, key, value []byte) {
	l.lent = append(l.lent, value)
	l.add(prefix, key, nil, -len(l.lent))
	l.size += int64(len(value))
}

// Delete records the removal of the key made of prefix and key.
func (l *List) Delete(prefix byte, key []byte) { l.add(prefix, key, nil, 0) }

// DeleteGroup records the removal of a whole group of records, whose keys start with prefix and group.
func (l *List) DeleteGroup(prefix byte, group []byte) {
	l.groups = append(l.groups, string(append([]byte{prefix}, group...)))
}

// DeletedGroups are the arguments of each DeleteGroup, joined.
func (l *List) DeletedGroups() []string { return l.groups }

// add stores a change. valueCode is the length of the value plus one, 0 for a delete, or minus the number of a lent one.
func (l *List) add(prefix byte, key, value []byte, valueCode int) {
	need := 2*binary.MaxVarintLen32 + 1 + len(key) + len(value)
	last := len(l.chunks) - 1
	if last < 0 || cap(l.chunks[last])-len(l.chunks[last]) < need {
		l.chunks = append(l.chunks, l.newChunk(need))
		last++
	}
	b := l.chunks[last]
	l.order = append(l.order, place{uint32(last), uint32(len(b))})
	b = binary.AppendUvarint(b, uint64(1+len(key)))
	b = binary.AppendVarint(b, int64(valueCode))
	l.chunks[last] = append(append(append(b, prefix), key...), value...)
	l.size += int64(1 + len(key) + len(value))
}

// newChunk starts small, since most checkpoints are.
func (l *List) newChunk(need int) []byte {
	if len(l.chunks)*chunkSize < largeList || need > chunkSize {
		return make([]byte, 0, max(need, int(min(l.size+512, chunkSize))))
	}
	return spareChunks.Get().(*[chunkSize]byte)[:0]
}

// Release empties the List, and ends the life of every Change that it has given.
func (l *List) Release() {
	for _, chunk := range l.chunks[min(largeList/chunkSize, len(l.chunks)):] {
		if cap(chunk) == chunkSize {
			spareChunks.Put((*[chunkSize]byte)(chunk[:chunkSize]))
		}
	}
	*l = List{}
}

func (l *List) at(p place) Change {
	b := l.chunks[p.chunk][p.offset:]
	keySize, n := binary.Uvarint(b)
	valueCode, m := binary.Varint(b[n:])
	b = b[n+m:]
	if valueCode < 0 {
		return Change{Key: b[:keySize:keySize], Value: l.lent[-valueCode-1]}
	}
	end := keySize + uint64(max(valueCode, 1)) - 1
	return Change{Key: b[:keySize:keySize], Value: b[keySize:end:end], Deleted: valueCode == 0}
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

// From returns the changes from i on.
func (l *List) From(i int) []Change {
	all := make([]Change, 0, l.Len()-i)
	for _, p := range l.order[i:] {
		all = append(all, l.at(p))
	}
	return all
}
