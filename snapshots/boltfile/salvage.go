package boltfile

import (
	"bytes"
	"io"
	"maps"
	"os"
	"slices"
)

// salvaged is where a sound record lies in a file.
type salvaged struct {
	offset, size int64 // of its value
	stamp        uint32
}

// salvage gives put the newest version of each sound record that the file's bytes hold, whatever has become
// of its pages. So it also finds records that were deleted, and an older version of one whose newest is gone.
func salvage(path string, put func(key, value []byte) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	found := map[string]salvaged{}
	eachTrailer(file, info.Size(), func(offset int64, trailer []byte) {
		keySize, valueSize, stamp := parseTrailer(trailer)
		start := offset - valueSize - keySize
		if start < 0 || keySize == 0 {
			return
		}
		record := make([]byte, keySize+valueSize+int64(trailerSize))
		_, _ = file.ReadAt(record, start) // the checksum says whether that worked
		key := record[:keySize]
		if other, seen := found[string(key)]; isSound(key, record[keySize:]) && (!seen || stamp > other.stamp) {
			found[string(key)] = salvaged{start + keySize, valueSize, stamp}
		}
	})
	for _, key := range slices.Sorted(maps.Keys(found)) {
		value := make([]byte, found[key].size)
		if _, err := file.ReadAt(value, found[key].offset); err != nil {
			return err
		}
		if err := put([]byte(key), value); err != nil {
			return err
		}
	}
	return nil
}

// eachTrailer visits whatever ends in a trailer's mark. It reads a page at a time, since some may be unreadable.
func eachTrailer(file io.ReaderAt, size int64, visit func(offset int64, trailer []byte)) {
	const carried = trailerSize - 1 // from the page before
	window := make([]byte, carried+pageSize)
	for page := int64(0); page < size; page += pageSize {
		copy(window, window[pageSize:])
		n, _ := file.ReadAt(window[carried:], page)
		clear(window[carried+n:])
		for at := 0; ; at++ {
			skipped := bytes.Index(window[at+trailerSize-len(trailerMark):], []byte(trailerMark))
			if skipped < 0 {
				break
			}
			at += skipped
			visit(page+int64(at-carried), window[at:at+trailerSize])
		}
	}
}
