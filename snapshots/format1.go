package snapshots

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"slices"

	bolt "go.etcd.io/bbolt"

	"weir/snapshots/boltfile"
	"weir/snapshots/changes"
	"weir/state/wire"
)

// This file is all that knows how format 1 laid out its files. Package migrate knows its records.

// format1Frames reads a journal file of format 1, in which frames follow each other with no gap and each body is an S2 block.
type format1Frames struct {
	window
	offset, spoiledEnd int64
	body               []byte
}

func (r *format1Frames) spoiled() int64 { return r.spoiledEnd }

func (r *format1Frames) next() (frame, error) {
	for r.size-r.offset >= headerSize {
		start := r.offset
		header, err := r.read(start, headerSize)
		if err != nil {
			return frame{}, err
		}
		h, sound := parseHeader(header, start)
		if !sound {
			r.offset++
			continue
		}
		r.offset += headerSize + h.length
		if r.offset > r.size {
			break
		}
		block, err := r.read(start+headerSize, h.length)
		if err != nil {
			return frame{}, err
		}
		if h.matches(block) {
			r.body = append(append(r.body[:0], s2Record), block...)
			return frame{number: h.number, start: start, end: r.offset, body: r.body}, nil
		}
	}
	r.spoiledEnd = r.size
	return frame{}, io.EOF
}

// Format 1's database has each record in one bucket, its value followed by 4 bytes and a checksum over key and all.
// A large checkpoint was first staged in chunks, and counted from when their number was written.
var (
	format1Bucket      = []byte("weir")
	format1PositionKey = []byte{storePrefix, 'j'}
	format1StagedCount = []byte{0xff, 'n'}
	format1StagedChunk = []byte{0xff, 'c'}
)

// currentKey gives the key under which a record of format 1, or of its savepoints, is now kept.
func currentKey(key []byte) []byte {
	if bytes.Equal(key, format1PositionKey) {
		return positionKey
	}
	return key
}

// upgradeDatabase replaces a database of format 1 with one of the same records, and leaves any other as it is.
// The marker changes only once the copy is all but made, so that the older weir still runs if there is no room for it.
func upgradeDatabase(disk Disk, path string) error {
	names, err := disk.List()
	if err != nil {
		return err
	}
	err = boltfile.View(path, format1Bucket, func(bucket *bolt.Bucket) error {
		err := createDatabase(path, func(add func(key, value []byte) error) error {
			if err := (&format1Database{Bucket: bucket}).copyTo(add); err != nil {
				return err
			}
			return markFormat(disk, names)
		})
		if err != nil {
			return fmt.Errorf("upgrade %s, which needs free room for a copy of its records: %w", databaseName, err)
		}
		return nil
	})
	damaged := errors.Is(err, boltfile.ErrDamaged)
	switch {
	case damaged && slices.Contains(names, formatPrefix+"1"):
		return fmt.Errorf("%s has damaged pages, and was left as it is; run the weir that wrote it once, which repairs it, or remove it to do without its open windows and waiting results", databaseName)
	case damaged || errors.Is(err, boltfile.ErrNoBucket) || errors.Is(err, fs.ErrNotExist):
		return nil
	}
	return err
}

type format1Database struct {
	*bolt.Bucket
	badRecords int
}

func (d *format1Database) unseal(key, stored []byte) (value []byte, sound bool) {
	n := len(stored) - crc32.Size
	if n < 4 || crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, stored[:n]) != binary.BigEndian.Uint32(stored[n:]) {
		d.badRecords++
		return nil, false
	}
	return stored[:n-4], true
}

// copyTo adds the sound records in order, as any staged checkpoint leaves them, and then a note of the others.
func (d *format1Database) copyTo(add func(key, value []byte) error) error {
	staged, cursor := d.staged().From(0), d.Cursor()
	key, stored := cursor.First()
	for key != nil && key[0] != format1StagedCount[0] || len(staged) > 0 {
		var c changes.Change
		if len(staged) > 0 && (key == nil || bytes.Compare(staged[0].Key, key) <= 0) {
			c, staged = staged[0], staged[1:]
		} else {
			value, sound := d.unseal(key, stored)
			c = changes.Change{Key: key, Value: value, Deleted: !sound}
		}
		if bytes.Equal(c.Key, key) {
			key, stored = cursor.Next()
		}
		if c.Deleted {
			continue
		}
		if err := add(c.Key, c.Value); err != nil {
			return err
		}
	}
	if d.badRecords == 0 {
		return nil
	}
	return add(damageKey, fmt.Appendf(nil, "%d of the records in %s failed their checksums at the upgrade, and are lost", d.badRecords, databaseName))
}

// staged reads the chunks. Each change is its key's length, its value's plus one (0 for a deletion), the key and the value.
func (d *format1Database) staged() *changes.List {
	list, stored := new(changes.List), d.Get(format1StagedCount)
	if stored == nil {
		return list
	}
	count, sound := d.unseal(format1StagedCount, stored)
	for i := uint32(0); sound && i < binary.BigEndian.Uint32(count); i++ {
		key := binary.BigEndian.AppendUint32(slices.Clip(format1StagedChunk), i)
		chunk, _ := d.unseal(key, d.Get(key))
		var c wire.Codec
		for c.Read(chunk); c.More(); {
			var keySize, valueCode uint64
			c.Uint(&keySize)
			c.Uint(&valueCode)
			switch key, value := c.Take(keySize), c.Take(max(valueCode, 1)-1); {
			case c.Failed() || len(key) == 0:
				d.badRecords++
			case valueCode == 0:
				list.Delete(key[0], key[1:])
			default:
				list.Put(key[0], key[1:], value)
			}
		}
	}
	list.Sort()
	return list
}
