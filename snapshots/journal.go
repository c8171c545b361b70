package snapshots

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
)

const (
	// A buffer that one large batch has grown beyond this is not kept.
	keptBufferSize = 512 << 10
	// A file that small frames have filled grows by its own length, within these bounds, so that few syncs find it grown.
	leastGrowth, mostGrowth = 8 << 10, 128 << 10
)

var zeros [mostGrowth + sectorSize]byte

// journal is a run of numbered records, with a new segment at each checkpoint.
type journal struct {
	disk Disk
	log  *slog.Logger
	lost func(what string)

	file       File   // the last segment, once it is open and its name is durable
	sector     int64  // the unit of writes to it
	length     int64  // of the file
	end        int64  // where its last sound frame ends
	ragged     bool   // there may be a frame of this segment past end
	next       uint64 // the number of the next record
	dictionary dictionary
	compressor compressor
	buffer     []byte

	lock     sync.Mutex // never held across I/O
	segments []segment
	spare    bool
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
	copyDue := j.dictionary.copyDue(j.end)
	sectors := j.encode(record, copyDue)
	written, err := j.write(sectors)
	if err != nil {
		j.ragged = true
		_ = j.prepare() // if the record cannot be cut off now, nothing is written until it can
		return fmt.Errorf("journal: %w", err)
	}
	if copyDue {
		j.dictionary.copied(j.end)
	}
	if int64(len(record)) > j.sector {
		j.dictionary.learn(record)
	}
	j.next++
	j.end += int64(len(sectors))

	j.lock.Lock()
	defer j.lock.Unlock()
	last := &j.segments[len(j.segments)-1]
	last.size = j.end
	last.raw += int64(len(record))
	last.records++
	j.written += written
	return nil
}

// encode returns the sectors that hold a record, after those of the dictionary if it is to be copied.
func (j *journal) encode(record []byte, withDictionary bool) []byte {
	room := spreadSize(int64(headerSize+maxBodySize(len(record)))) + j.sector
	if withDictionary {
		room += 2 * dictionarySize
	}
	sectors := j.buffer
	if int64(cap(sectors)) < room {
		sectors = aligned(make([]byte, room+room/8+sectorSize))[:0]
	}
	if cap(sectors) <= keptBufferSize {
		j.buffer = sectors
	}
	if withDictionary {
		frame := j.compressor.appendDictionary(sectors[:headerSize], &j.dictionary)
		sectors = spread(sealFrame(frame, j.next, j.end), j.sector)
	}
	at, oneSector := len(sectors), int(j.sector-j.sector/sectorSize-headerSize)
	frame := j.compressor.appendRecord(sectors[at:at+headerSize], record, &j.dictionary, oneSector)
	return sectors[:at+len(spread(sealFrame(frame, j.next, j.end+int64(at)), j.sector))]
}

// write makes sectors durable at the journal's end, and returns how many bytes that took.
func (j *journal) write(sectors []byte) (written int64, err error) {
	if _, err := j.file.WriteAt(sectors, j.end); err != nil {
		return 0, err
	}
	written = int64(len(sectors))
	end := j.end + written
	if end > j.length && written <= smallRecordSize {
		j.length = (end + min(max(end, leastGrowth), mostGrowth)) / pageSize * pageSize
		n, _ := j.file.WriteAt(aligned(zeros[:])[:j.length-end], end) // on a full disk the record does without
		written += int64(n)
	}
	return written, j.file.Sync()
}

// prepare leaves the last segment open, durably named, and with no frame after its last sound one.
func (j *journal) prepare() error {
	if j.file == nil {
		if err := j.openFile(); err != nil {
			return err
		}
	}
	if j.ragged {
		if err := j.file.Truncate(j.end); err != nil {
			return err
		}
		if err := j.file.Sync(); err != nil {
			return err
		}
		j.length, j.ragged = j.end, false
	}
	return nil
}

func (j *journal) openFile() error {
	segments := j.list()
	file, err := j.disk.Open(segments[len(segments)-1].name())
	if err != nil {
		return err
	}
	length, err := file.Size()
	if err == nil {
		err = j.disk.Sync()
	}
	if err != nil {
		return errors.Join(err, file.Close())
	}
	j.file, j.length, j.sector = file, length, file.WriteSectors()
	j.end = roundUp(j.end, j.sector)
	return nil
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
