package boltfile

import (
	"fmt"
	"os"
	"path/filepath"

	bolt "go.etcd.io/bbolt"
)

const (
	damagedPrefix = "damaged-"
	compactAbove  = 8 << 20 // free bytes
)

func (db *DB) repairIfBroken() error {
	if !db.broken.Load() {
		return nil // another goroutine has done it
	}
	if db.bolt.IsReadOnly() {
		return ErrDamaged
	}
	return db.salvage()
}

// salvage rebuilds a file whose pages cannot be trusted.
func (db *DB) salvage() error {
	_ = os.Remove(db.asidePath()) // to make room, if it is there
	return db.rebuild(func(b *builder) (loss string, err error) {
		if err := salvage(db.path, b.put); err != nil {
			return "", err
		}
		loss = filepath.Base(db.path) + " has damaged or missing pages: any open windows and waiting results in them are lost, and the sound records are kept"
		if b.records == 0 {
			loss = filepath.Base(db.path) + " is unreadable: its open windows and waiting results are lost"
		}
		return loss, b.put(db.SalvageKey, nil)
	})
}

// copySound rebuilds a file whose pages are in order, without its free room and its unsound records.
func (db *DB) copySound() error {
	return db.rebuild(func(b *builder) (loss string, err error) {
		badRecords := 0
		err = db.transact(false, nil, func(_ *bolt.Tx, r records) error {
			return r.ForEach(func(key, value []byte) error {
				stored := r.resolve(key, value)
				if isSound(key, stored) || value == nil {
					return b.putStored(key, stored)
				}
				badRecords++
				return nil
			})
		})
		if badRecords > 0 {
			loss = db.describeBadRecords(badRecords)
		}
		return loss, err
	})
}

func (db *DB) describeBadRecords(count int) string {
	return fmt.Sprintf("%d of the records in %s fail their checksums and are lost, with any open windows in them; the others are kept", count, filepath.Base(db.path))
}

func (db *DB) asidePath() string {
	return filepath.Join(filepath.Dir(db.path), damagedPrefix+filepath.Base(db.path))
}

// rebuild replaces the file with the one that fill builds. Readers go on meanwhile, and a crash at any
// point leaves one file or the other. If fill reports a loss, the old file is kept, in place of any earlier one.
func (db *DB) rebuild(fill func(*builder) (loss string, err error)) error {
	db.releaseReserve(0)
	var loss string
	err := build(db.path+newSuffix, func(b *builder) (err error) {
		if loss, err = fill(b); err != nil || loss == "" {
			return err
		}
		return b.put(db.LossKey, []byte(loss))
	})
	if err != nil {
		return fmt.Errorf("rebuild %s, which needs free room for a copy of its records: %w", filepath.Base(db.path), err)
	}
	if loss != "" {
		_ = os.Remove(db.asidePath())
		if err := os.Link(db.path, db.asidePath()); err != nil {
			db.Log.Warn("cannot keep the damaged database", "error", err)
		}
		db.Log.Warn("rebuilt the damaged database", "damaged_file", db.asidePath())
	}
	if err := db.adopt(); err != nil {
		return err
	}
	if loss != "" {
		db.Lost(loss)
	}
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
