package boltfile

import (
	"fmt"
	"os"
	"path/filepath"
)

const (
	damagedPrefix = "damaged-"
	compactAbove  = 8 << 20 // free bytes
)

// mostlyFree says that two thirds of the file hold nothing, as after a backlog has drained. bbolt never gives room back.
func (db *DB) mostlyFree(size int64) bool {
	free := int64(db.bolt.Stats().FreeAlloc)
	return free > compactAbove && free > size/3*2
}

func (db *DB) repairIfBroken() error {
	if !db.broken.Load() {
		return nil // another goroutine has done it
	}
	return db.rebuild(true)
}

// rebuild replaces the file with a new one of its sound records. Readers go on meanwhile,
// and a crash at any point leaves one file or the other. A damaged file is kept, in place of any earlier one.
func (db *DB) rebuild(damaged bool) error {
	aside := filepath.Join(filepath.Dir(db.path), damagedPrefix+filepath.Base(db.path))
	if damaged {
		_ = os.Remove(aside) // to make room, if it is there
	}
	db.releaseReserve(0)
	var found findings
	err := build(db.path+newSuffix, func(b *builder) (err error) {
		if found, err = inspect(db.path, db.Bulk, b.keeper(db.Bulk)); err != nil || db.describe(found) == "" {
			return err
		}
		return b.put(db.LossKey, []byte(db.describe(found)))
	})
	if err != nil {
		return fmt.Errorf("rebuild %s, which needs free room for a copy of its records: %w", filepath.Base(db.path), err)
	}
	if damaged || !found.sound() {
		_ = os.Remove(aside)
		if err := os.Link(db.path, aside); err != nil {
			db.Log.Warn("cannot keep the damaged database", "error", err)
		}
		db.Log.Warn("rebuilt the damaged database", "records_kept", found.kept, "damaged_file", aside)
	}
	if err := db.adopt(); err != nil {
		return err
	}
	db.report(found)
	db.measure()
	db.written.Add(db.size.Load())
	return nil
}

// adopt moves over to the newly built file.
func (db *DB) adopt() error {
	// It is opened first, so that no failure leaves commits going to a file that has lost its name.
	fresh, err := openBolt(db.path + newSuffix)
	if err != nil {
		return err
	}
	if err := os.Rename(db.path+newSuffix, db.path); err != nil {
		fresh.Close()
		return err
	}
	db.swap.Lock()
	old := db.bolt
	db.bolt, db.unnamed = fresh, true
	wasBroken := db.broken.Swap(false)
	db.swap.Unlock()
	if old != nil {
		_ = closeBolt(old, wasBroken) // nothing depends on it now
	}
	return db.syncName()
}

// syncName makes a rename of the file durable. No commit to the new file counts until it is.
func (db *DB) syncName() error {
	if !db.unnamed {
		return nil
	}
	err := SyncPath(filepath.Dir(db.path))
	db.unnamed = err != nil
	return err
}

// keeper takes each record from the tree, and those found only outside it: of a bulk one, the newest version.
func (b *builder) keeper(bulk byte) keeper {
	stamps := map[string]uint32{}
	return func(key, value []byte, stamp uint32, doubtful bool) error {
		if doubtful {
			had, seen := stamps[string(key)]
			if seen && stamp <= had || !seen && b.bucket.Get(key) != nil {
				return nil
			}
			if key[0] == bulk {
				stamps[string(key)] = stamp
			}
		}
		return b.put(key, value)
	}
}

func (db *DB) describe(f findings) string {
	name := filepath.Base(db.path)
	switch {
	case f.badPages > 0 && f.kept == 0:
		return name + " is unreadable: its open windows and waiting results are lost"
	case f.badPages > 0:
		return fmt.Sprintf("%s has damaged or missing pages: the open windows and waiting results in them are lost, and %d sound records are kept", name, f.kept)
	case f.badRecords > 0:
		return fmt.Sprintf("%d of the records in %s fail their checksums and are lost, with any open windows in them; the other %d are kept", f.badRecords, name, f.kept)
	}
	return ""
}

func (db *DB) report(f findings) {
	if what := db.describe(f); what != "" {
		db.Lost(what)
	}
}
