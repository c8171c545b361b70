package runs

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"weir/snapshots/changes"
)

// The package's own records in the Base. A chunk's key and its summary's go on with the run's id and their number in it.
const (
	manifestRecord = 'p'
	chunkRecord    = 'r'
	summaryRecord  = 's'
)

func isOwn(key []byte) bool {
	return key[0] == manifestRecord || key[0] == chunkRecord || key[0] == summaryRecord
}

func recordKey(kind byte, id, number uint64) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(append(make([]byte, 0, 13), kind), id), uint32(number))
}

// run is sorted records and deletions, which never change once written.
type run struct {
	id, count uint64 // count is of its chunks, lost ones included
	extent
	stored uint64 // bytes of chunks

	chunks  []*chunk
	holes   []hole      // where chunks are lost, with their summaries
	damaged atomic.Bool // so its group is to be written again
}

// extent is how much a run holds.
type extent struct{ records, deletions, bytes uint64 }

func (e *extent) add(c changes.Change) {
	e.records++
	e.bytes += uint64(len(c.Key) + len(c.Value))
	if c.Deleted {
		e.deletions++
	}
}

// keys are those of the run's records in the Base.
func (r *run) keys() (keys [][]byte) {
	for number := range r.count {
		keys = append(keys, recordKey(chunkRecord, r.id, number), recordKey(summaryRecord, r.id, number))
	}
	return keys
}

type chunk struct {
	number      uint64
	first, last string
	summary     *summary // once a Get has needed it; under DB.reading
}

// hole is a stretch of keys, from <= key < to, that a run has lost. It hides those that it may have had.
type hole struct {
	from, to string // an empty to sets no bound
	filter   filter
}

func (h hole) hides(key []byte) bool {
	within := h.from <= string(key) && (h.to == "" || string(key) < h.to)
	return within && h.filter.admits(xxhash.Sum64(key))
}

func anyHides(holes []hole, key []byte) bool {
	return slices.ContainsFunc(holes, func(h hole) bool { return h.hides(key) })
}

// seek returns the index of the first chunk that ends at or after key.
func (r *run) seek(key []byte) int {
	at, _ := slices.BinarySearchFunc(r.chunks, key, func(c *chunk, key []byte) int { return compare(c.last, key) })
	return at
}

// find looks a key up in one run. A key that is lost is found, as deleted.
func (db *DB) find(r *run, key []byte, hash uint64) (record changes.Change, found bool, err error) {
	deleted := changes.Change{Deleted: true}
	at := r.seek(key)
	if at == len(r.chunks) || string(key) < r.chunks[at].first {
		return deleted, anyHides(r.holes, key), nil
	}
	c := r.chunks[at]
	if c.summary == nil {
		s, err := db.loadSummary(r, c)
		if err != nil {
			return record, false, err
		}
		c.summary = &s
	}
	blocks := indexReader{rest: c.summary.index}
	if !c.summary.filter.admits(hash) || !blocks.seek(key) {
		return record, false, nil
	}
	cached, loaded := db.recent.entry(c, blocks.offset)
	if !loaded {
		cached.block, err = db.loadBlock(cached.block, r, c, blocks.offset)
		if err != nil || len(cached.block) == 0 {
			return deleted, err == nil, err
		}
		cached.chunk, cached.offset = c, blocks.offset
	}
	records := &db.recent.reader
	for records.start(cached.block); records.next(); {
		if order := bytes.Compare(records.Key, key); order >= 0 {
			return records.Change, order == 0, nil
		}
	}
	return record, false, nil
}

// loadBlock returns an empty block for one that is lost.
func (db *DB) loadBlock(buffer []byte, r *run, c *chunk, offset int) (block []byte, err error) {
	block = buffer[:0]
	err = db.base.Peek(recordKey(chunkRecord, r.id, c.number), func(stored []byte) {
		block, _ = unseal(buffer, stored[min(offset, len(stored)):])
	})
	if err == nil && len(block) == 0 {
		db.reportLoss(r, c.number)
	}
	return block, err
}

// readSummary returns a chunk's summary, made again if need be, and whether there is one.
func (db *DB) readSummary(r *run, number uint64) (s summary, ok bool, err error) {
	err = db.base.Get(recordKey(summaryRecord, r.id, number), func(record []byte) { s, ok = parseSummary(bytes.Clone(record)) })
	if ok || err != nil {
		return s, ok, err
	}
	r.damaged.Store(true)
	err = db.base.Peek(recordKey(chunkRecord, r.id, number), func(chunk []byte) { s, ok = parseSummary(summarize(chunk)) })
	return s, ok, err
}

// loadSummary is readSummary for a chunk whose bounds are known. One that is lost seems a single block, beyond its end.
func (db *DB) loadSummary(r *run, c *chunk) (summary, error) {
	s, ok, err := db.readSummary(r, c.number)
	if !ok && err == nil {
		var w summaryWriter
		w.endBlock(maxBlockSize, nil)
		w.endBlock(0, []byte(c.last))
		s = summary{index: w.index}
	}
	return s, err
}

func (db *DB) reportLoss(r *run, number uint64) {
	r.damaged.Store(true)
	db.lost(fmt.Sprintf("part %d of the checkpoint's run %d is damaged or missing: the open windows or the history in it are lost", number+1, r.id))
}
