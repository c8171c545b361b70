package boltfile

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/cespare/xxhash/v2"
	bolt "go.etcd.io/bbolt"

	"weir/snapshots/changes"
)

// bbolt checks only its two meta pages, so each value is followed by a trailer: the lengths of key and value, the
// transaction that wrote it, a checksum over key and all, and a mark. bbolt stores a value right after
// its key, so a trailer is enough to find a record in the bare bytes of a file.
const (
	trailerSize = 2 + 4 + 4 + 4 + len(trailerMark)
	trailerMark = "\xf7wr2"
	sumFromEnd  = 4 + len(trailerMark)

	// bbolt writes a whole leaf again to change any of it, so a record over this size gets a bucket, and so pages, of its own.
	smallRecord = pageSize / 2
)

func checksum(key, stored []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, stored)
}

// seal returns a value as it is stored, in room if that has the capacity.
func seal(room, key, value []byte, stamp uint32) []byte {
	b := append(slices.Grow(room[:0], len(value)+trailerSize), value...)
	b = binary.BigEndian.AppendUint16(b, uint16(len(key)))
	b = binary.BigEndian.AppendUint32(b, uint32(len(value)))
	b = binary.BigEndian.AppendUint32(b, stamp)
	return append(binary.BigEndian.AppendUint32(b, checksum(key, b)), trailerMark...)
}

func parseTrailer(trailer []byte) (keySize, valueSize int64, stamp uint32) {
	return int64(binary.BigEndian.Uint16(trailer)), int64(binary.BigEndian.Uint32(trailer[2:])), binary.BigEndian.Uint32(trailer[6:])
}

func valueOf(stored []byte) []byte {
	n := max(len(stored)-trailerSize, 0)
	return stored[:n:n]
}

func isSound(key, stored []byte) bool {
	n := len(stored) - sumFromEnd
	return len(stored) >= trailerSize && checksum(key, stored[:n]) == binary.BigEndian.Uint32(stored[n:])
}

func isLarge(stored []byte) bool { return len(stored) > smallRecord }

// weight is what a record adds to the bucket's tally, by which a missing or outdated one is noticed.
// It reads nothing of a large value.
func weight(key, stored []byte) uint64 {
	w := xxhash.Sum64(key) + uint64(len(stored))
	if !isLarge(stored) {
		w += uint64(crc32.ChecksumIEEE(stored[len(valueOf(stored)):])) << 32
	}
	return w
}

// records is the file's bucket in one transaction. Its sequence is the tally.
type records struct{ *bolt.Bucket }

// resolve returns what is stored under a key, given the value that the bucket has for it.
func (r records) resolve(key, value []byte) (stored []byte) {
	if value != nil {
		return value
	}
	if own := r.Bucket.Bucket(key); own != nil {
		return own.Get(key)
	}
	return nil
}

func (r records) get(key []byte) (stored []byte) {
	if own := r.Bucket.Bucket(key); own != nil {
		return own.Get(key)
	}
	return r.Get(key)
}

// apply takes room of sealedSize, which must last until the transaction ends.
func (r records) apply(batch []changes.Change, room []byte, stamp uint32) error {
	for _, c := range batch {
		err := r.remove(c.Key)
		if err == nil && !c.Deleted {
			stored := seal(room, c.Key, c.Value, stamp)
			room, err = room[len(stored):], r.insert(c.Key, stored)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func sealedSize(batch []changes.Change) (size int) {
	for _, c := range batch {
		size += len(c.Value) + trailerSize
	}
	return size
}

// insert adds a record under a key that has none.
func (r records) insert(key, stored []byte) error {
	if err := r.SetSequence(r.Sequence() + weight(key, stored)); err != nil {
		return err
	}
	if !isLarge(stored) {
		return r.Put(key, stored)
	}
	own, err := r.CreateBucket(key)
	if err != nil {
		return err
	}
	return own.Put(key, stored)
}

func (r records) remove(key []byte) error {
	old := r.get(key)
	if old == nil {
		return nil
	}
	if err := r.SetSequence(r.Sequence() - weight(key, old)); err != nil {
		return err
	}
	if r.Get(key) == nil {
		return r.DeleteBucket(key)
	}
	return r.Delete(key)
}
