package snapshots

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const (
	segmentPrefix = "journal-"
	// A buffer that one large batch has grown beyond this is not kept.
	keptBufferSize = 256 << 10
)

// segment is one journal file, named after the number of its first record.
type segment struct {
	first              uint64
	size, raw, records int64
}

func segmentName(first uint64) string { return fmt.Sprintf("%s%016x", segmentPrefix, first) }

// segmentsFrom picks the segments at or after position out of a directory's names, in order.
func segmentsFrom(names []string, position uint64) (firsts []uint64) {
	for _, name := range names {
		first, err := strconv.ParseUint(strings.TrimPrefix(name, segmentPrefix), 16, 64)
		if err == nil && first >= position && name == segmentName(first) {
			firsts = append(firsts, first)
		}
	}
	slices.Sort(firsts)
	return firsts
}

// journal is a run of numbered records, with a new segment at each checkpoint.
type journal struct {
	disk Disk
	log  *slog.Logger
	lost func(what string)

	file   File   // the last segment, once it is open and its name is durable
	end    int64  // where its last sound record ends
	ragged bool   // the file may have bytes past end
	next   uint64 // the number of the next record
	buffer []byte

	lock     sync.Mutex // never held across I/O
	segments []segment
	start    uint64 // the number of the first record that no checkpoint has
	written  int64
}

func (j *journal) append(record []byte) error {
	if len(record) > maxRecordSize {
		return fmt.Errorf("a journal record of %d bytes is over the limit of %d", len(record), maxRecordSize)
	}
	if err := j.prepare(); err != nil {
		return fmt.Errorf("journal: %w", err)
	}
	frame := encodeFrame(j.buffer, j.next, j.end, record)
	if cap(frame) <= keptBufferSize {
		j.buffer = frame
	}
	_, err := j.file.WriteAt(frame, j.end)
	if err == nil {
		err = j.file.Sync()
	}
	if err != nil {
		j.ragged = true
		_ = j.prepare() // if the record cannot be cut off now, nothing is written until it can
		return fmt.Errorf("journal: %w", err)
	}
	j.next++
	j.end += int64(len(frame))

	j.lock.Lock()
	defer j.lock.Unlock()
	last := &j.segments[len(j.segments)-1]
	last.size = j.end
	last.raw += int64(len(record))
	last.records++
	j.written += int64(len(frame))
	return nil
}

// prepare leaves the last segment open, durably named, and ending with a sound record.
func (j *journal) prepare() error {
	if j.file == nil {
		segments := j.list()
		file, err := j.disk.Open(segmentName(segments[len(segments)-1].first))
		if err != nil {
			return err
		}
		if err := j.disk.Sync(); err != nil {
			return errors.Join(err, file.Close())
		}
		j.file = file
	}
	if j.ragged {
		if err := j.file.Truncate(j.end); err != nil {
			return err
		}
		if err := j.file.Sync(); err != nil {
			return err
		}
		j.ragged = false
	}
	return nil
}

// rotate starts a segment, unless the last is empty, and returns the number of its first record.
func (j *journal) rotate() (uint64, error) {
	if err := j.prepare(); err != nil || j.end == 0 {
		return j.next, err
	}
	_ = j.closeFile() // all of it is synced
	j.end = 0
	j.lock.Lock()
	j.segments = append(j.segments, segment{first: j.next})
	j.lock.Unlock()
	return j.next, j.prepare()
}

// removeBefore removes the segments that a committed checkpoint has made needless.
func (j *journal) removeBefore(position uint64) {
	j.lock.Lock()
	j.start = position
	j.lock.Unlock()
	for _, s := range j.list() {
		if s.first >= position {
			return
		}
		j.remove(s.first)
		j.lock.Lock()
		j.segments = j.segments[1:]
		j.lock.Unlock()
	}
}

func (j *journal) remove(first uint64) {
	if err := j.disk.Remove(segmentName(first)); err != nil {
		j.log.Warn("cannot remove an old journal file; the next start will try again", "error", err)
	}
}

func (j *journal) list() []segment {
	j.lock.Lock()
	defer j.lock.Unlock()
	return slices.Clone(j.segments)
}

func (j *journal) stats() Stats {
	j.lock.Lock()
	defer j.lock.Unlock()
	stats := Stats{BytesWritten: j.written}
	for _, s := range j.segments {
		stats.JournalSize += s.size
		stats.JournalRaw += s.raw
		stats.JournalRecords += s.records
	}
	return stats
}

func (j *journal) closeFile() error {
	file := j.file
	j.file = nil
	if file == nil {
		return nil
	}
	return file.Close()
}
