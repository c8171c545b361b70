// Package boltfile is a bbolt database made fit for a gateway, for some thousands of records of any size.
//
// Each record has a checksum, and the file is checked before bbolt may write to it. A damaged file is
// rebuilt from what is sound, and so is one that has become mostly free.
package boltfile

import (
	"errors"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"

	bolt "go.etcd.io/bbolt"

	"weir/snapshots/changes"
)

// Options say how a DB deals with damage.
type Options struct {
	Log *slog.Logger
	// Lost is told when records are given up. A rebuilt file holds the same words under LossKey.
	// A large record that fails its checksum is only absent: its owner must notice.
	Lost    func(what string)
	LossKey []byte
	// SalvageKey is set in a file that was rebuilt from the bare bytes of another. Its records may be outdated.
	SalvageKey []byte
}

// DB is an open database. Its methods may be called from any goroutine.
type DB struct {
	Options
	path string

	writing sync.Mutex // held to commit or rebuild
	unnamed bool       // the file's name may not be durable
	gaveAll bool       // GiveBack has been called since the last commit
	garbage int64      // bytes of pages that the last transaction made
	sealed  []byte     // memory for the values of each transaction, until the commit that ends them

	swap sync.RWMutex // held to read; to change bolt, hold it and writing
	bolt *bolt.DB

	broken  atomic.Bool // bbolt has panicked, and must not be used again
	size    atomic.Int64
	written atomic.Int64
}

// Open opens, creates or repairs a database. All that it then shows is durable.
func Open(path string, o Options) (*DB, error) {
	db := &DB{Options: o, path: path, unnamed: true}
	_ = os.Remove(path + newSuffix) // left by a rebuild that was cut short, if it is there
	if err := db.open(); err != nil {
		return nil, err
	}
	// A killed process can leave a commit that is visible but not yet durable.
	if err := errors.Join(db.bolt.Sync(), db.syncName()); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	db.holdReserve()
	db.measure()
	return db, nil
}

func (db *DB) open() error {
	badRecords, err := check(db.path)
	switch {
	case errors.Is(err, ErrDamaged):
		return db.salvage()
	case errors.Is(err, os.ErrNotExist):
		err = Create(db.path, func(func(key, value []byte) error) error { return nil })
	}
	if err == nil {
		db.bolt, err = openBolt(db.path)
	}
	if err != nil || badRecords == 0 {
		return err
	}
	if err := db.copySound(); err != nil {
		db.Log.Warn("cannot rebuild the database; going on without its damaged records", "error", err)
		db.Lost(db.describeBadRecords(badRecords))
	}
	return nil
}

// transact runs do in a transaction, which it commits if writable. Damage since Open may make it ErrDamaged.
func (db *DB) transact(writable bool, visiting *bool, do func(*bolt.Tx, records) error) error {
	if db.broken.Load() {
		return ErrDamaged
	}
	if writable {
		db.collect()
	}
	err := guarded(visiting, func() error {
		tx, err := db.bolt.Begin(writable)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }() // an error only once it is committed
		if err := do(tx, records{tx.Bucket(bucketName)}); err != nil || !writable {
			return err
		}
		if err := tx.Commit(); err != nil {
			return err
		}
		stats := tx.Stats()
		db.garbage = stats.GetPageAlloc()
		db.written.Add(db.garbage + pageSize)
		return nil
	})
	if errors.Is(err, ErrDamaged) {
		db.broken.Store(true)
	}
	return err
}

// Commit applies changes in order, atomically and durably.
func (db *DB) Commit(batch []changes.Change) error { return db.write(batch, lastReserve, db.settle) }

// Stage is a cheaper Commit, which damage to a meta page can undo until the next.
func (db *DB) Stage(batch []changes.Change) error {
	return db.write(batch, lastReserve, func() error { return nil })
}

// Prune is a Commit that mostly deletes, and so may use all of the reserve.
func (db *DB) Prune(batch []changes.Change) error { return db.write(batch, 0, db.settle) }

func (db *DB) write(batch []changes.Change, keptReserve int64, afterwards func() error) error {
	db.writing.Lock()
	defer db.writing.Unlock()
	defer db.measure()
	defer db.holdReserve()
	db.gaveAll = false
	apply := func() error { return db.apply(batch) }
	err := db.withReserve(keptReserve, apply)
	if errors.Is(err, ErrDamaged) {
		if err = db.repairIfBroken(); err == nil {
			err = db.withReserve(keptReserve, apply)
		}
	}
	if err != nil {
		return err
	}
	if err := afterwards(); err != nil {
		db.Log.Warn("the checkpoint is safe, but the database could not be tidied; the next one will try again", "error", err)
	}
	return nil
}

func (db *DB) apply(batch []changes.Change) error {
	if err := db.syncName(); err != nil {
		return err
	}
	return db.transact(true, nil, func(tx *bolt.Tx, r records) error {
		r.FillPercent = 0.9 // most new keys are higher than the old
		if size := sealedSize(batch); size > len(db.sealed) {
			db.sealed = make([]byte, size+size/16)
		}
		return r.apply(batch, db.sealed, uint32(tx.ID()))
	})
}

// settle does what follows a commit.
func (db *DB) settle() error {
	db.sealed = nil
	// bbolt falls back on the commit before if the newest meta page is damaged.
	// After an empty one, both meta pages describe the same records.
	if err := db.apply(nil); err != nil {
		return err
	}
	// bbolt never gives room back, as after a backlog has drained. Merges of runs leave less free than this.
	if used, free := db.room(); free > compactAbove && free > 3*used {
		return db.copySound()
	}
	return nil
}

func (db *DB) measure() {
	if info, err := os.Stat(db.path); err == nil {
		db.size.Store(info.Size())
	}
}

// Usage gives the file's size, and the bytes written to it since Open. It never waits.
func (db *DB) Usage() (size, written int64) { return db.size.Load(), db.written.Load() }

// Close waits for a commit in progress.
func (db *DB) Close() error {
	db.writing.Lock()
	defer db.writing.Unlock()
	return closeBolt(db.bolt, db.broken.Load())
}

func closeBolt(old *bolt.DB, broken bool) error {
	if broken {
		go old.Close() // its panic may have left a lock held
		return nil
	}
	return old.Close()
}
