package runs

import (
	"bytes"
	"encoding/binary"

	"github.com/cespare/xxhash/v2"

	"weir/state/wire"
)

// A summary says which keys a chunk may have, and in which block. It is a record of its own, so that damage seldom
// takes both: a chunk can give its summary again, and a summary says what a lost block had.
type summary struct {
	first  []byte
	filter filter
	index  []byte // for each block, its size as a uvarint and its last key
}

func parseSummary(record []byte) (s summary, ok bool) {
	var c wire.Codec
	c.Read(record)
	s.first, s.filter = c.Blob(nil), c.Blob(nil)
	s.index = c.Bytes()
	return s, !c.Failed() && len(s.index) > 0 && len(s.filter)%8 == 0
}

// indexReader steps through a summary's blocks.
type indexReader struct {
	rest         []byte
	offset, size int
	last         []byte
}

func (r *indexReader) next() bool {
	size, sizeEnd := binary.Uvarint(r.rest)
	if sizeEnd <= 0 || size > maxBlockSize {
		return false
	}
	rest := r.rest[sizeEnd:]
	length, start := binary.Uvarint(rest)
	if start <= 0 || length > uint64(len(rest)-start) {
		return false
	}
	end := start + int(length)
	r.offset, r.size, r.last, r.rest = r.offset+r.size, int(size), rest[start:end], rest[end:]
	return true
}

// seek moves on to the first block that ends at or after key.
func (r *indexReader) seek(key []byte) bool {
	for r.next() {
		if bytes.Compare(r.last, key) >= 0 {
			return true
		}
	}
	return false
}

func (s summary) last() []byte {
	blocks := indexReader{rest: s.index}
	for blocks.next() { //nolint:revive // it only has to reach the end
	}
	return blocks.last
}

// summaryWriter is told a chunk's keys in order, and where its blocks end.
type summaryWriter struct {
	first, index []byte
	hashes       []uint64
}

func (w *summaryWriter) addKey(key []byte) {
	if len(w.hashes) == 0 {
		w.first = append(w.first[:0], key...)
	}
	w.hashes = append(w.hashes, xxhash.Sum64(key))
}

func (w *summaryWriter) endBlock(size int, last []byte) {
	w.index = wire.AppendBlob(binary.AppendUvarint(w.index, uint64(size)), last)
}

// finish returns the summary's record, and starts another.
func (w *summaryWriter) finish() []byte {
	record := append(wire.AppendBlob(wire.AppendBlob(nil, w.first), []byte(newFilter(w.hashes))), w.index...)
	w.index, w.hashes = w.index[:0], w.hashes[:0]
	return record
}

// summarize makes the summary's record again from a chunk. It returns nil if a block is unsound.
func summarize(chunk []byte) []byte {
	var w summaryWriter
	var records blockReader
	for len(chunk) > 0 {
		block, size := unseal(nil, chunk)
		if size == 0 {
			return nil
		}
		for records.start(block); records.next(); {
			w.addKey(records.Key)
		}
		w.endBlock(size, records.Key)
		chunk = chunk[size:]
	}
	return w.finish()
}

// filter is a Bloom filter that keeps each key's bits in one word. It admits about one absent key in 70. An empty one admits all.
type filter []byte

const keysPerWord = 5

func newFilter(hashes []uint64) filter {
	f := make(filter, 8*(len(hashes)/keysPerWord+1))
	for _, hash := range hashes {
		word, bits := f.locate(hash)
		binary.LittleEndian.PutUint64(word, binary.LittleEndian.Uint64(word)|bits)
	}
	return f
}

func (f filter) locate(hash uint64) (word []byte, bits uint64) {
	bits = 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) | 1<<(hash>>18&63) | 1<<(hash>>24&63)
	return f[8*(hash>>32*uint64(len(f)/8)>>32):], bits
}

func (f filter) admits(hash uint64) bool {
	if len(f) == 0 {
		return true
	}
	word, bits := f.locate(hash)
	return binary.LittleEndian.Uint64(word)&bits == bits
}
