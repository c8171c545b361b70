package fakedisk

import (
	"bytes"
	"slices"

	"weir/snapshots"
	"weir/snapshots/changes"
)

type record struct{ key, value []byte }

// records is the database. A commit builds a new slice, so a reader needs no lock while it visits.
type records struct {
	visible, durable []record
	unsynced         bool
	size, written    int64
}

func (r *records) sync()     { r.durable, r.unsynced = r.visible, false }
func (r *records) rollBack() { r.visible = r.durable }

func search(sorted []record, key []byte) (int, bool) {
	return slices.BinarySearchFunc(sorted, key, func(r record, key []byte) int { return bytes.Compare(r.key, key) })
}

func (r *records) apply(batch []changes.Change) {
	r.visible, r.unsynced = slices.Clone(r.visible), true
	for _, c := range batch {
		at, exists := search(r.visible, c.Key)
		if exists {
			r.visible = slices.Delete(r.visible, at, at+1)
		}
		if !c.Deleted {
			r.visible = slices.Insert(r.visible, at, record{slices.Clone(c.Key), slices.Clone(c.Value)})
		}
		r.written += int64(len(c.Key) + len(c.Value))
	}
	r.size = 0
	for _, record := range r.visible {
		r.size += int64(len(record.key) + len(record.value))
	}
}

type database struct {
	disk    *Disk
	process int
}

// Database implements snapshots.Disk. Its commits are atomic, as bbolt's are.
func (d *Disk) Database(func(string)) (snapshots.Database, error) {
	db := &database{disk: d}
	err := d.write(anyProcess, false, func(fault error) {
		if db.process = d.process; d.happens(fault) {
			d.records.sync()
			d.records.written = 0
		}
	})
	if err != nil {
		return nil, err
	}
	return db, nil
}

func (db *database) Scan(from, to []byte, visit func(key, value []byte) bool) error {
	var sorted []record
	err := db.disk.read(db.process, func() error {
		sorted = db.disk.records.visible
		return nil
	})
	first, _ := search(sorted, from)
	var lent []byte
	for _, r := range sorted[first:] {
		if bytes.Compare(r.key, to) >= 0 {
			break
		}
		// The bytes are wiped after the visit, to catch a caller that keeps them.
		lent = append(append(lent[:0], r.key...), r.value...)
		more := visit(lent[:len(r.key):len(r.key)], lent[len(r.key):])
		if clear(lent); !more {
			break
		}
	}
	return err
}

func (db *database) Get(key []byte, visit func(value []byte)) error {
	return db.Scan(key, append(slices.Clip(key), 0), func(_, value []byte) bool {
		visit(value)
		return false
	})
}

func (db *database) Sizes(from, to []byte, visit func(key []byte, size int)) error {
	return db.Scan(from, to, func(key, value []byte) bool {
		visit(key, len(value))
		return true
	})
}

func (db *database) Peek(key []byte, visit func(value []byte)) error { return db.Get(key, visit) }

func (db *database) Commit(batch []changes.Change) error { return db.commit(batch, true) }
func (db *database) Stage(batch []changes.Change) error  { return db.commit(batch, true) }
func (db *database) Prune(batch []changes.Change) error  { return db.commit(batch, false) }

func (db *database) commit(batch []changes.Change, needsRoom bool) error {
	d := db.disk
	return d.write(db.process, needsRoom, func(fault error) {
		if d.happens(fault) {
			d.records.apply(batch)
			if fault == nil {
				d.records.sync()
			}
		}
	})
}

func (db *database) Usage() (size, written int64) {
	db.disk.locked(func() { size, written = db.disk.records.size, db.disk.records.written })
	return size, written
}

func (db *database) GiveBack() bool    { return false }
func (db *database) HoldReserve() bool { return false }
func (db *database) Close() error      { return nil }
