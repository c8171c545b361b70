package snapshots

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A sync of a file that has grown also commits the file system's own journal, which costs several times a small
// record. So the file of a segment that a checkpoint has replaced is kept as the spare, and becomes a later segment.
const (
	segmentPrefix = "journal-"
	segmentSuffix = ".log"
	spareName     = "spare-journal"
	// The spare is cut back if it is this much longer than twice what its segment used.
	spareSlack = 256 << 10
)

// segment is one journal file, named after the number of its first record.
type segment struct {
	first              uint64
	format1            bool
	size, raw, records int64
}

func segmentName(first uint64) string { return segment{first: first}.name() }

func (s segment) name() string {
	name := fmt.Sprintf("%s%016x", segmentPrefix, s.first)
	if s.format1 {
		return name
	}
	return name + segmentSuffix
}

// segmentsFrom picks the segments at or after position out of a directory's names, in order.
func segmentsFrom(names []string, position uint64) (segments []segment) {
	for _, name := range names {
		digits, current := strings.CutSuffix(strings.TrimPrefix(name, segmentPrefix), segmentSuffix)
		first, err := strconv.ParseUint(digits, 16, 64)
		s := segment{first: first, format1: !current}
		if err == nil && first >= position && name == s.name() {
			segments = append(segments, s)
		}
	}
	slices.SortFunc(segments, func(a, b segment) int { return cmp.Compare(a.name(), b.name()) })
	return segments
}

// rotate starts a segment, unless the last is empty, and returns the number of its first record.
func (j *journal) rotate() (uint64, error) {
	segments := j.list()
	if err := j.prepare(); err != nil || segments[len(segments)-1].first == j.next {
		return j.next, err
	}
	_ = j.closeFile() // all of it is synced
	if j.swapSpare(false) {
		_ = j.disk.Rename(spareName, segmentName(j.next)) // failing that, the segment gets a new file
	}
	j.startSegment()
	return j.next, j.prepare()
}

func (j *journal) startSegment() {
	j.end, j.ragged, j.dictionary = 0, false, dictionary{text: j.dictionary.text[:0]}
	j.lock.Lock()
	defer j.lock.Unlock()
	j.segments = append(j.segments, segment{first: j.next})
}

// swapSpare notes whether there is a spare, and returns whether there was.
func (j *journal) swapSpare(exists bool) (existed bool) {
	j.lock.Lock()
	defer j.lock.Unlock()
	existed, j.spare = j.spare, exists
	return existed
}

// retireBefore lets go of the segments that a committed checkpoint has made needless.
func (j *journal) retireBefore(position uint64) {
	j.lock.Lock()
	j.start = position
	j.lock.Unlock()
	for _, s := range j.list() {
		if s.first >= position && !s.format1 {
			return
		}
		j.lock.Lock()
		j.segments = j.segments[1:]
		j.lock.Unlock()
		if s.format1 || j.keepAsSpare(s) != nil {
			j.remove(s.name())
		}
	}
}

func (j *journal) keepAsSpare(s segment) error {
	if _, err := j.shorten(s, 2*s.size+spareSlack, s.size); err != nil {
		return err
	}
	if err := j.disk.Rename(s.name(), spareName); err != nil {
		return err
	}
	j.swapSpare(true)
	return nil
}

// shorten cuts a segment's file to size if it is longer than limit, and says whether it did.
func (j *journal) shorten(s segment, limit, size int64) (cut bool, err error) {
	file, err := j.disk.Open(s.name())
	if err != nil {
		return false, err
	}
	length, err := file.Size()
	cut = err == nil && length > limit
	if cut {
		err = file.Truncate(size)
	}
	return cut && err == nil, errors.Join(err, file.Close())
}

// dropSpare gives a full disk the spare's room, and says whether there was one.
func (j *journal) dropSpare() bool { return j.swapSpare(false) && j.disk.Remove(spareName) == nil }

// giveBack is dropSpare, and also frees what finished segments left unused of their files.
// It must not run beside retireBefore.
func (j *journal) giveBack() bool {
	freed, segments := j.dropSpare(), j.list()
	for _, s := range segments[:len(segments)-1] {
		end := roundUp(s.size, pageSize)
		cut, _ := j.shorten(s, end, end)
		freed = freed || cut
	}
	return freed
}

func (j *journal) remove(name string) {
	if err := j.disk.Remove(name); err != nil {
		j.log.Warn("cannot remove an old journal file; the next start will try again", "error", err)
	}
}
