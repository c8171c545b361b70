package snapshots

import (
	"errors"
	"fmt"
	"io"
	"slices"
)

const (
	damagedJournalName = "damaged-journal"
	damagedJournalMax  = 1 << 20
)

// open checks the segments from position on, makes them durable, and cuts off what follows the last record.
func (j *journal) open(names []string, position uint64) error {
	j.start, j.next = position, position
	if slices.Contains(names, spareName) {
		j.remove(spareName) // after a loss, its old frames may have numbers that are yet to come
	}
	var aside []byte
	for _, s := range segmentsFrom(names, 0) {
		if s.first < position {
			j.remove(s.name())
			continue
		}
		j.skipTo(s.first, "before "+s.name())
		if err := j.check(s, &aside); err != nil {
			return err
		}
	}
	if len(j.segments) == 0 || j.segments[len(j.segments)-1].format1 {
		j.startSegment()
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

// check reads one segment, and adds the bytes of its damaged and torn records to aside.
func (j *journal) check(s segment, aside *[]byte) error {
	keep := func(file File, from, to int64) {
		bad := make([]byte, min(to-from, int64(damagedJournalMax-len(*aside))))
		n, _ := file.ReadAt(bad, from) // as much as can be read
		*aside = append(*aside, bad[:n]...)
	}
	j.dictionary = dictionary{}
	err := j.withFile(s, func(file File, length int64) error {
		frames := s.frames(file, length)
		err := eachFrame(frames, func(f frame) error {
			if f.number > j.next {
				keep(file, s.size, f.start)
				j.skipTo(f.number, fmt.Sprintf("at byte %d of %s", s.size, s.name()))
			}
			if !j.dictionary.take(f) {
				j.next = max(j.next, f.number+1)
				s.raw, s.records = s.raw+recordSize(f.body), s.records+1
			}
			s.size = f.end
			return nil
		})
		if err != nil {
			return err
		}
		j.ragged = length > s.size
		if frames.spoiled() > s.size {
			j.log.Warn("the journal ends in an incomplete record, as after a power cut in mid-write; such a record was never acknowledged, so the broker sends it again",
				"file", s.name(), "offset", s.size, "bytes", frames.spoiled()-s.size)
			keep(file, s.size, frames.spoiled())
		}
		// A killed process can leave a record that is visible but not yet durable.
		return file.Sync()
	})
	j.segments, j.end = append(j.segments, s), s.size
	return err
}

func (j *journal) withFile(s segment, use func(file File, length int64) error) error {
	file, err := j.disk.Open(s.name())
	if err != nil {
		return err
	}
	defer file.Close()
	length, err := file.Size()
	if err != nil {
		return err
	}
	return use(file, length)
}

func (s segment) frames(file io.ReaderAt, length int64) frames {
	if s.format1 {
		return &format1Frames{window: window{file: file, size: length}}
	}
	return &sectorFrames{window: window{file: file, size: length}, first: s.first}
}

func eachFrame(frames frames, visit func(frame) error) error {
	for {
		f, err := frames.next()
		if err == nil {
			err = visit(f)
		} else if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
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
	for _, s := range j.list() {
		err := j.eachRecord(s, func(number uint64, record []byte) error {
			if err := reach(number); err != nil {
				return err
			}
			expected = number + 1
			return visit(record)
		})
		if err != nil {
			return err
		}
	}
	return reach(j.next)
}

// eachRecord visits a segment's sound records, none of them as nil.
func (j *journal) eachRecord(s segment, visit func(number uint64, record []byte) error) error {
	var dictionary dictionary
	var decompressor decompressor
	return j.withFile(s, func(file File, _ int64) error {
		return eachFrame(s.frames(file, s.size), func(f frame) error {
			if dictionary.take(f) {
				return nil
			}
			record, err := decompressor.decode(f.body, dictionary.text)
			if err != nil {
				j.lost(fmt.Sprintf("the record at byte %d of %s will not decompress", f.start, s.name()))
				return nil //nolint:nilerr // it shows as a gap
			}
			if record == nil {
				record = []byte{}
			}
			return visit(f.number, record)
		})
	})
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
