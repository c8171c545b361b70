package source

import (
	"encoding/binary"
	"errors"
)

// In a checkpoint, stampsKey has the count and the settled span, in 8 bytes each. That key
// and then a page's number, in one byte, has the page's stamps. These are part of the disk format.
const (
	stampsKey         = "a/stamps"
	stampsHeaderBytes = 24
)

// Save puts what has changed since the last checkpoint. The journal has the messages of the rest.
// The values stay as they are until Saved, or the next Save.
func (s *Stamps) Save(put func(key, value []byte)) {
	s.saving, s.lent = s.count, [pageCount]bool{}
	if s.count == 0 {
		return
	}
	var header []byte
	for _, n := range []uint64{s.count, s.settled.from, s.settled.to} {
		header = binary.LittleEndian.AppendUint64(header, n)
	}
	put([]byte(stampsKey), header)
	for number := max(s.saved, s.oldest()); number < s.count; number += pageStamps - number%pageStamps {
		i := number / pageStamps % pageCount
		filled := min(s.count-i*pageStamps, pageStamps)
		put(append([]byte(stampsKey), byte(i)), s.page(i)[:filled*stampBytes])
		s.lent[i] = true
	}
}

// Saved reports that the checkpoint of the last Save is on disk.
func (s *Stamps) Saved() { s.saved, s.lent = s.saving, [pageCount]bool{} }

// Restore reads a checkpoint through get, which calls visit if the key exists.
func (s *Stamps) Restore(get func(key []byte, visit func(value []byte)) error) error {
	err := get([]byte(stampsKey), func(header []byte) {
		if number := binary.LittleEndian.Uint64; len(header) == stampsHeaderBytes {
			s.count, s.settled = number(header), span{number(header[8:]), number(header[16:])}
		}
	})
	s.saved = s.count
	for i := uint64(0); i < pageCount && i*pageStamps < s.count; i++ {
		err = errors.Join(err, get(append([]byte(stampsKey), byte(i)), func(page []byte) { copy(s.page(i), page) }))
	}
	return err
}
