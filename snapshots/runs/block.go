package runs

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/klauspost/compress/s2"

	"weir/snapshots/changes"
	"weir/state/wire"
)

// A block is the unit of compression, of checksums and of reading. Each record in it has three uvarints (how much
// of its key is as in the record before, the length of the rest, and its value's length plus one or 0 for a
// deletion), the rest of its key, and its value.
const (
	blockSize    = 4 << 10
	maxBlockSize = 1 << 30
)

func appendRecord(block, previousKey []byte, c changes.Change) []byte {
	shared := 0
	for shared < min(len(previousKey), len(c.Key)) && previousKey[shared] == c.Key[shared] {
		shared++
	}
	valueCode := len(c.Value) + 1
	if c.Deleted {
		valueCode = 0
	}
	block = binary.AppendUvarint(block, uint64(shared))
	block = binary.AppendUvarint(block, uint64(len(c.Key)-shared))
	block = binary.AppendUvarint(block, uint64(valueCode))
	return append(append(block, c.Key[shared:]...), c.Value...)
}

// blockReader steps through a block. Its Change is valid until the next step.
type blockReader struct {
	changes.Change
	rest []byte
}

func (r *blockReader) start(block []byte) { r.Key, r.rest = r.Key[:0], block }

func (r *blockReader) next() bool {
	var numbers [3]uint64
	rest := r.rest
	for i := range numbers {
		n, size := binary.Uvarint(rest)
		if size <= 0 || n > maxBlockSize {
			return false
		}
		numbers[i], rest = n, rest[size:]
	}
	shared, keyEnd, valueCode := numbers[0], numbers[1], numbers[2]
	end := keyEnd + max(valueCode, 1) - 1
	if shared > uint64(len(r.Key)) || end > uint64(len(rest)) {
		return false
	}
	r.Key = append(r.Key[:shared], rest[:keyEnd]...)
	r.Value, r.Deleted, r.rest = rest[keyEnd:end:end], valueCode == 0, rest[end:]
	return true
}

// appendSealed appends a block as a chunk has it: an S2 block after its length, and then its checksum.
func appendSealed(chunk, compressed []byte) []byte {
	return binary.BigEndian.AppendUint32(wire.AppendBlob(chunk, compressed), crc32.ChecksumIEEE(compressed))
}

// unseal decodes the block that stored starts with into buffer. size is how much of stored it took, or 0 if it is unsound.
func unseal(buffer, stored []byte) (block []byte, size int) {
	length, start := binary.Uvarint(stored)
	if start <= 0 || length > maxBlockSize || start+int(length)+crc32.Size > len(stored) {
		return buffer[:0], 0
	}
	end := start + int(length)
	compressed := stored[start:end]
	if crc32.ChecksumIEEE(compressed) != binary.BigEndian.Uint32(stored[end:]) {
		return buffer[:0], 0
	}
	block, err := s2.Decode(buffer[:cap(buffer)], compressed)
	if err != nil {
		return buffer[:0], 0
	}
	return block, end + crc32.Size
}

// blockCache keeps the blocks that Get read last, since neighbouring keys are often asked for together.
type blockCache struct {
	entries [16]cachedBlock
	oldest  int
	reader  blockReader
}

type cachedBlock struct {
	chunk  *chunk
	offset int
	block  []byte
}

// entry returns where a block is kept, and whether it is there yet.
func (c *blockCache) entry(in *chunk, offset int) (*cachedBlock, bool) {
	for i := range c.entries {
		if e := &c.entries[i]; e.chunk == in && e.offset == offset {
			return e, true
		}
	}
	e := &c.entries[c.oldest]
	c.oldest = (c.oldest + 1) % len(c.entries)
	*e = cachedBlock{block: reusable(e.block)}
	return e, false
}

// reusable empties a buffer, or lets go of one that a large record has grown.
func reusable(buffer []byte) []byte {
	if cap(buffer) > 4*blockSize {
		return nil
	}
	return buffer[:0]
}
