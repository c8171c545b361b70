// Package changes holds the puts and deletes of one checkpoint, packed so that they cost
// little more memory than their bytes.
package changes

import (
	"bytes"
	"encoding/binary"
	"slices"
)

const chunkSize = 32 << 10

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
	groups []string
}

// Put records a value under the key made of prefix and key. It copies both.
func (l *List) Put(prefix byte, key, value []byte) { l.add(prefix, key, value, len(value)+1) }

// Delete records the removal of the key made of prefix and key.
func (l *List) Delete(prefix byte, key []byte) { l.add(prefix, key, nil, 0) }

// DeleteGroup records the removal of a whole group of records, whose keys start with prefix and group.
func (l *List) DeleteGroup(prefix byte, group []byte) {
	l.groups = append(l.groups, string(append([]byte{prefix}, group...)))
}

// DeletedGroups are the arguments of each DeleteGroup, joined.
func (l *List) DeletedGroups() []string { return l.groups }

// add stores a change. valueCode is the length of the value plus one, or 0 for a delete.
func (l *List) add(prefix byte, key, value []byte, valueCode int) {
	need := 2*binary.MaxVarintLen32 + 1 + len(key) + len(value)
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

func (l *List) at(p place) Change {
	b := l.chunks[p.chunk][p.offset:]
	keySize, n := binary.Uvarint(b)
	valueCode, m := binary.Uvarint(b[n:])
	b = b[n+m:]
	end := keySize + max(valueCode, 1) - 1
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
