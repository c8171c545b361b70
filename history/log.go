// Package history keeps what keys no longer hold in memory, such as closed windows, so that a late reading can correct it.
//
// A Log has records, each under a name and a time. It is bounded: records are written into an epoch, and when
// the epochs fill the log's share, the oldest is dropped whole. The log remembers roughly which times it has
// lost. All of that depends only on the calls made, never on when they were saved, so recovery drops the same.
package history

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"weir/points"
	"weir/state/wire"
	"weir/stream"
)

const (
	epochsPerShare = 16
	recordOverhead = 16 // what a record's key is charged, beyond its name

	sharedName     = "\xff" // no stream.Labels is this
	maxSharedKnown = 256
)

// Log is one owner's part of the history. It is for one goroutine. The zero value, once attached, is empty.
type Log struct {
	store  *Store
	share  int64
	epochs []*epoch // oldest first; the last is being written
	lost   points.Ledger
	era    uint32
}

// epoch is the records written during one stretch of a log's life.
type epoch struct {
	id    uint32
	bytes int64
	times points.Ledger // covers the time of every record

	shared map[uint64]bool // some of the hashes that it is known to have; not stored
}

// Attach gives the log its store, and its share of that in bytes. With a share of 0 it keeps nothing.
func (l *Log) Attach(store *Store, share int64) { l.store, l.share = store, share }

// Put adds a record, which must not be empty. It hides any earlier one of that name and time.
func (l *Log) Put(name string, t stream.Time, value []byte) {
	if l.share <= 0 {
		l.Lose(t, t)
		return
	}
	e := l.current()
	e.times.Cover(t, t, time.Hour)
	l.write(e, name, t, value)
}

// Replace is Put for a record that the log probably has. It looks, so as not to charge for it twice.
func (l *Log) Replace(name string, t stream.Time, value []byte) {
	if l.share > 0 {
		e := l.current()
		l.store.visit(e.id, name, t, t, func(_ stream.Time, old []byte) bool {
			e.bytes -= charge(name, old)
			return false
		})
	}
	l.Put(name, t, value)
}

// Delete hides a record.
func (l *Log) Delete(name string, t stream.Time) { l.Replace(name, t, nil) }

func charge(name string, value []byte) int64 { return int64(recordOverhead + len(name) + len(value)) }

func (l *Log) write(e *epoch, name string, t stream.Time, value []byte) {
	e.bytes += charge(name, value)
	l.store.put(e.id, name, t, value)
}

// current returns the epoch to write to. Starting one drops the oldest that leave it no room.
func (l *Log) current() *epoch {
	room := l.share / epochsPerShare
	if n := len(l.epochs); n > 0 && l.epochs[n-1].bytes < room {
		return l.epochs[n-1]
	}
	for len(l.epochs) > 0 && l.Bytes()+room > l.share {
		l.dropOldest()
	}
	l.epochs = append(l.epochs, &epoch{id: l.store.newEpoch()})
	return l.epochs[len(l.epochs)-1]
}

func (l *Log) dropOldest() {
	l.lost.Absorb(&l.epochs[0].times, time.Hour)
	l.store.drop(l.epochs[0].id)
	l.epochs = slices.Delete(l.epochs, 0, 1)
}

// Clear drops every record.
func (l *Log) Clear() {
	for len(l.epochs) > 0 {
		l.dropOldest()
	}
}

// SetEra clears the log if its records were written in another era. What that means is its owner's business.
func (l *Log) SetEra(era uint32) {
	if era != l.era {
		l.era = era
		l.Clear()
	}
}

// Era returns what SetEra was last given.
func (l *Log) Era() uint32 { return l.era }

// Latest is no earlier than the time of any record.
func (l *Log) Latest() stream.Time {
	latest := -stream.Forever
	for _, e := range l.epochs {
		latest = max(latest, e.times.Latest())
	}
	return latest
}

// Bytes is how much of its share the log has used.
func (l *Log) Bytes() (total int64) {
	for _, e := range l.epochs {
		total += e.bytes
	}
	return total
}

// Lose notes that there may have been records from one time to another, which the log does not have.
func (l *Log) Lose(from, to stream.Time) { l.lost.Cover(from, to, time.Hour) }

// Lost reports whether a record from one time to another may have been dropped. It may say so wrongly, but never the opposite.
func (l *Log) Lost(from, to stream.Time) bool { return l.lost.Overlaps(from, to) }

// Record is a time and a value. The value is the caller's own.
type Record struct {
	Time  stream.Time
	Value []byte
}

// Get returns a record's value, or nil.
func (l *Log) Get(name string, t stream.Time) []byte {
	r, _ := l.First(name, t, t)
	return r.Value
}

// First returns a name's earliest record from one time to another, both included.
func (l *Log) First(name string, from, to stream.Time) (Record, bool) {
	for {
		first, found := l.firstOrHidden(name, from, to)
		if !found || len(first.Value) > 0 {
			return first, found
		}
		if first.Time == to {
			return Record{}, false
		}
		from = first.Time + 1
	}
}

func (l *Log) firstOrHidden(name string, from, to stream.Time) (first Record, found bool) {
	for _, e := range slices.Backward(l.epochs) { // newest first, so that an older one counts only with an earlier time
		if from <= to && e.times.Overlaps(from, to) {
			l.store.visit(e.id, name, from, to, func(t stream.Time, value []byte) bool {
				first, found, to = Record{t, bytes.Clone(value)}, true, t-1
				return false
			})
		}
	}
	return first, found
}

// FirstUnsaved is First among only the records that are still in memory, and much quicker. It is for a caller that
// can tell from a value whether it is the one it wants. The value may be empty, and lasts until the log next changes.
func (l *Log) FirstUnsaved(name string, from, to stream.Time) (value []byte) {
	for _, e := range slices.Backward(l.epochs) {
		if r, found := l.store.firstUnsaved(owner{e.id, name}, from, to); found {
			value, to = r.Value, r.Time-1
		}
	}
	return value
}

// All returns a name's records from one time to another, both included, in order.
func (l *Log) All(name string, from, to stream.Time) (records []Record) {
	for _, e := range slices.Backward(l.epochs) {
		if e.times.Overlaps(from, to) {
			l.store.visit(e.id, name, from, to, func(t stream.Time, value []byte) bool {
				records = append(records, Record{t, bytes.Clone(value)})
				return true
			})
		}
	}
	return slices.DeleteFunc(newestOfEach(records), func(r Record) bool { return len(r.Value) == 0 })
}

// newestOfEach sorts records by time, and of those with one time keeps the first.
func newestOfEach(records []Record) []Record {
	slices.SortStableFunc(records, func(a, b Record) int { return cmp.Compare(a.Time, b.Time) })
	return slices.CompactFunc(records, func(a, b Record) bool { return a.Time == b.Time })
}

// Share stores text that many records refer to by its hash, such as the names of their fields. It lasts as long
// as the record that was last put, so call it after each.
func (l *Log) Share(hash uint64, text string) {
	if len(l.epochs) == 0 {
		return
	}
	e := l.epochs[len(l.epochs)-1]
	if e.shared[hash] {
		return
	}
	if l.sharedIn(e, hash) == nil {
		l.write(e, sharedName, stream.Time(hash), append([]byte{0}, text...)) // the 0 keeps it from being empty
	}
	if e.shared == nil || len(e.shared) >= maxSharedKnown {
		e.shared = map[uint64]bool{}
	}
	e.shared[hash] = true
}

// Shared returns what Share stored.
func (l *Log) Shared(hash uint64) (text []byte, found bool) {
	for _, e := range slices.Backward(l.epochs) {
		if value := l.sharedIn(e, hash); value != nil {
			return value[1:], true
		}
	}
	return nil, false
}

func (l *Log) sharedIn(e *epoch, hash uint64) (value []byte) {
	l.store.visit(e.id, sharedName, stream.Time(hash), stream.Time(hash), func(_ stream.Time, found []byte) bool {
		value = bytes.Clone(found)
		return false
	})
	return value
}

// Code writes or reads what the log knows of its records.
func (l *Log) Code(c *wire.Codec) {
	wire.Small(c, &l.era)
	l.lost.Code(c)
	for i := range wire.List(c, &l.epochs) {
		if c.Reading() {
			l.epochs[i] = new(epoch)
		}
		e := l.epochs[i]
		wire.Small(c, &e.id)
		c.Int(&e.bytes)
		e.times.Code(c)
	}
}
