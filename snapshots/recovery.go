package snapshots

import (
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/s2"
)

const (
	damagedJournalName = "damaged-journal"
	damagedJournalMax  = 1 << 20
)

// open checks the segments from position on, makes them durable, and cuts off a torn last record.
func (j *journal) open(names []string, position uint64) error {
	j.start, j.next = position, position
	var aside []byte
	for _, first := range segmentsFrom(names, 0) {
		if first < position {
			j.remove(first)
			continue
		}
		j.skipTo(first, "before "+segmentName(first))
		if err := j.check(first, &aside); err != nil {
			return err
		}
	}
	if len(j.segments) == 0 {
		j.segments = []segment{{first: position}}
	}
	if len(aside) > 0 {
		if err := replaceFile(j.disk, damagedJournalName, aside); err != nil {
			j.log.Warn("cannot keep a copy of the journal's damaged bytes", "error", err)
		}
	}
	return j.prepare()
}

// skipTo reports the records missing before number.
func (j *journal) skipTo(number uint64, where string) {
	if number > j.next {
		j.lost(fmt.Sprintf("%d of the journal's records (batches of messages) %s are damaged or missing; the rest are kept", number-j.next, where))
		j.next = number
	}
}

// check reads one segment, and adds the bytes that are no part of a sound record to aside.
func (j *journal) check(first uint64, aside *[]byte) error {
	s := segment{first: first}
	keep := func(file File, from, to int64) {
		bad := make([]byte, min(to-from, int64(damagedJournalMax-len(*aside))))
		n, _ := file.ReadAt(bad, from) // as much as can be read
		*aside = append(*aside, bad[:n]...)
	}
	err := j.withSegment(first, func(file File, frames *frameReader) error {
		for {
			f, err := frames.next()
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return err
			}
			if f.start > s.size {
				keep(file, s.size, f.start)
			}
			j.skipTo(f.number, fmt.Sprintf("at byte %d of %s", s.size, segmentName(first)))
			raw, _ := s2.DecodedLen(f.body) // replay reports a body that will not decode
			j.next = max(j.next, f.number+1)
			s.size, s.raw, s.records = f.end, s.raw+int64(raw), s.records+1
		}
		j.ragged = frames.size > s.size
		if j.ragged {
			j.log.Warn("the journal ends in an incomplete record, as after a power cut in mid-write; such a record was never acknowledged, so the broker sends it again",
				"file", segmentName(first), "offset", s.size, "bytes", frames.size-s.size)
			keep(file, s.size, frames.size)
		}
		// A killed process can leave a record that is visible but not yet durable.
		return file.Sync()
	})
	j.segments, j.end = append(j.segments, s), s.size
	return err
}

func (j *journal) withSegment(first uint64, use func(File, *frameReader) error) error {
	file, err := j.disk.Open(segmentName(first))
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := file.Size()
	if err != nil {
		return err
	}
	return use(file, &frameReader{file: file, size: size})
}

func (j *journal) replay(visit func(record []byte) error) error {
	j.lock.Lock()
	expected := j.start
	j.lock.Unlock()
	reach := func(number uint64) error {
		if number <= expected {
			return nil
		}
		expected = number
		return visit(nil)
	}
	record := []byte{}
	for _, s := range j.list() {
		err := j.withSegment(s.first, func(_ File, frames *frameReader) error {
			frames.size = s.size
			for {
				f, err := frames.next()
				if errors.Is(err, io.EOF) {
					return nil
				} else if err != nil {
					return err
				}
				decoded, err := decompress(record, f.body)
				if err != nil {
					j.lost(fmt.Sprintf("the record at byte %d of %s will not decompress", f.start, segmentName(s.first)))
					continue
				}
				if err := reach(f.number); err != nil {
					return err
				}
				record, expected = decoded, f.number+1
				if err := visit(record); err != nil {
					return err
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return reach(j.next)
}

// replaceFile writes a file that nothing depends on, so it is not synced.
func replaceFile(disk Disk, name string, content []byte) error {
	file, err := disk.Open(name)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(content, 0)
	return errors.Join(err, file.Truncate(int64(len(content))), file.Close())
}
