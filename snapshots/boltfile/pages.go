package boltfile

import (
	"encoding/binary"
	"hash/fnv"
	"io"
	"slices"
)

// bbolt's file format, version 2, in the machine's byte order. It is read here with plain reads and
// every bound checked, because bbolt trusts its mapped pages, and crashes or loops on bad ones.
const (
	boltMagic   = 0xED0CDAED
	boltVersion = 2

	pageHeaderSize = 16
	elementSize    = 16
	bucketSize     = 16
	metaSize       = 64

	branchPage   = 0x01
	leafPage     = 0x02
	freelistPage = 0x10
	bucketFlag   = 0x01
)

var native = binary.NativeEndian

type meta struct{ root, freelist, pages, transaction uint64 }

func readMeta(file io.ReaderAt, id int64) (meta, bool) {
	var b [metaSize]byte
	if _, err := file.ReadAt(b[:], id*pageSize+pageHeaderSize); err != nil {
		return meta{}, false
	}
	sum := fnv.New64a()
	sum.Write(b[:56])
	m := meta{root: native.Uint64(b[16:]), freelist: native.Uint64(b[32:]), pages: native.Uint64(b[40:]), transaction: native.Uint64(b[48:])}
	return m, native.Uint32(b[:]) == boltMagic && native.Uint32(b[4:]) == boltVersion &&
		native.Uint32(b[8:]) == pageSize && native.Uint64(b[56:]) == sum.Sum64()
}

// page is a page and its overflow, or a small bucket's page inside a value.
type page struct {
	file         io.ReaderAt
	offset, size int64
	head         []byte // its first 4 KiB at most
	spill        []byte

	id, overflow uint64
	kind         uint16
	count        int64
}

// load reads a page's start. It reuses the page's buffers.
func (p *page) load(file io.ReaderAt, offset, size, fileSize int64) bool {
	p.head = slices.Grow(p.head[:0], pageSize)[:min(size, pageSize)]
	if n, _ := file.ReadAt(p.head, offset); n < len(p.head) || n < pageHeaderSize {
		return false
	}
	p.id, p.kind = native.Uint64(p.head), native.Uint16(p.head[8:])
	p.count, p.overflow = int64(native.Uint16(p.head[10:])), uint64(native.Uint32(p.head[12:]))
	p.file, p.offset, p.size = file, offset, min(size+int64(p.overflow)*pageSize, fileSize-offset)
	return true
}

// bytes returns nil for a stretch that is outside the page or unreadable. The next call may overwrite it.
func (p *page) bytes(start, length int64) []byte {
	switch end := start + length; {
	case end > p.size || length > 1<<30:
		return nil
	case end <= int64(len(p.head)):
		return p.head[start:end]
	}
	p.spill = slices.Grow(p.spill[:0], int(length))[:length]
	if n, _ := p.file.ReadAt(p.spill, p.offset+start); int64(n) < length {
		return nil
	}
	return p.spill
}

// element is one key in a page, with its value's size or its child.
type element struct {
	start, keySize, valueSize int64
	flags                     uint32
	child                     uint64
}

func (e element) end() int64 { return e.start + e.keySize + e.valueSize }

func (p *page) element(i int64, branch bool) (element, bool) {
	at := pageHeaderSize + i*elementSize
	b := p.bytes(at, elementSize)
	if b == nil {
		return element{}, false
	}
	word := func(n int) int64 { return int64(native.Uint32(b[4*n:])) }
	e := element{flags: native.Uint32(b), start: at + word(1), keySize: word(2), valueSize: word(3)}
	if branch {
		e = element{start: at + word(0), keySize: word(1), child: native.Uint64(b[8:])}
	}
	return e, e.keySize > 0 && e.end() <= p.size
}

// packed says that the keys and values follow the elements with no gap, as bbolt writes them.
// A changed count, position or size breaks that.
func (p *page) packed() bool {
	end := pageHeaderSize + p.count*elementSize
	for i := range p.count {
		e, ok := p.element(i, p.kind == branchPage)
		if !ok || e.start != end {
			return false
		}
		end = e.end()
	}
	return true
}

// pageSet is a set of page numbers below a bound.
type pageSet []uint64

func newPageSet(pages uint64) pageSet { return make(pageSet, pages/64+1) }

func (s pageSet) has(id uint64) bool { return s[id/64]&(1<<(id%64)) != 0 }
func (s pageSet) add(id uint64)      { s[id/64] |= 1 << (id % 64) }

// runs yields the first page and the length of each stretch of pages.
func (s pageSet) runs(yield func(first, count uint64) bool) {
	var count uint64
	for id := range uint64(len(s))*64 + 1 {
		if id/64 < uint64(len(s)) && s.has(id) {
			count++
			continue
		}
		if count > 0 && !yield(id-count, count) {
			return
		}
		count = 0
	}
}
