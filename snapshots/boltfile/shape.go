package boltfile

import (
	"bytes"
	"encoding/binary"
	"io"
)

// This file is all that knows bbolt's own pages (its version 2, in the machine's byte order). bbolt trusts them:
// one wrong number can send it round a loop until memory runs out, which no caller can recover from.
const (
	pageHeaderSize = 16
	elementSize    = 16
	branchPage     = 0x01
	leafPage       = 0x02
	maxDepth       = 32
)

var native = binary.NativeEndian

// shape checks that a file's pages form trees, with plain reads.
type shape struct {
	file io.ReaderAt
	used []bool // for each page below the file's high-water mark
}

func (s *shape) read(offset, size int64) []byte {
	b := make([]byte, size)
	if n, _ := s.file.ReadAt(b, offset); n < len(b) {
		return nil
	}
	return b
}

// claim marks a page and its overflow as used, unless one of them is already, or is not in the file.
func (s *shape) claim(id, overflow uint64) bool {
	for i := id; i <= id+overflow; i++ {
		if i < 2 || i >= uint64(len(s.used)) || s.used[i] {
			return false
		}
		s.used[i] = true
	}
	return true
}

// isTree checks the pages from id down. If first is set, it must be their first key.
func (s *shape) isTree(id uint64, first []byte, depth int) bool {
	if id >= uint64(len(s.used)) || depth == maxDepth {
		return false
	}
	start := int64(id) * pageSize
	header := s.read(start, pageHeaderSize)
	if header == nil || native.Uint64(header) != id {
		return false
	}
	kind, count, overflow := native.Uint16(header[8:]), int64(native.Uint16(header[10:])), native.Uint32(header[12:])
	elements := s.read(start+pageHeaderSize, count*elementSize)
	if kind != branchPage && kind != leafPage || len(elements) == 0 || !s.claim(id, uint64(overflow)) {
		return false
	}
	// Keys and values follow the elements with no gap. A changed count, position or size breaks that.
	end := pageHeaderSize + count*elementSize
	for i := range count {
		e := parseElement(elements[i*elementSize:], kind)
		at := pageHeaderSize + i*elementSize + e.position
		if at != end || e.keySize == 0 || e.keySize > maxKeySize {
			return false
		}
		end += e.keySize + e.valueSize
		if i == 0 && first != nil && !bytes.Equal(first, s.read(start+at, e.keySize)) {
			return false
		}
		if kind == branchPage && !s.isTree(e.child, s.read(start+at, e.keySize), depth+1) {
			return false
		}
	}
	return end <= (int64(overflow)+1)*pageSize
}

type element struct {
	position, keySize, valueSize int64
	child                        uint64
}

func parseElement(b []byte, kind uint16) element {
	word := func(n int) int64 { return int64(native.Uint32(b[4*n:])) }
	if kind == branchPage {
		return element{position: word(0), keySize: word(1), child: native.Uint64(b[8:])}
	}
	return element{position: word(1), keySize: word(2), valueSize: word(3)}
}
