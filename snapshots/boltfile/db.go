// Package boltfile is a bbolt database made fit for a gateway.
//
// Each record has a checksum, and the file is checked before bbolt sees it. A damaged file is
// rebuilt from what is sound, and so is one that has become mostly free. A commit of any size
// takes little memory beyond its list.
// Keys that start with 0xff are the package's own.
package boltfile

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"

	bolt "go.etcd.io/bbolt"

	"weir/snapshots/changes"
)

// Options say how a DB deals with damage.
type Options struct {
	Log *slog.Logger
	// Lost is told when records are given up. A rebuilt file holds the same words under LossKey.
	Lost    func(what string)
	LossKey []byte
	// Records whose key starts with Bulk are large, and their owner notices a missing one and can
	// use an outdated one. Open does not read them, and a repair keeps the newest version it finds.
	Bulk byte
}

// DB is an open database. Its methods may be called from any goroutine.
type DB struct {
	Options
	path string

	writing sync.Mutex // held to commit or rebuild
	unsure  bool       // a commit failed, so pending may not be what the file has staged
	unnamed bool       // the file's name may not be durable
	hollow  bool       // the free pages have been given back since the last commit
	garbage int64      // bytes of pages that the last transaction made

	swap    sync.RWMutex // held to read; to change these two, hold it and writing
	bolt    *bolt.DB
	pending *changes.List // committed, but not yet all in its place

	broken  atomic.Bool // bbolt has panicked, and must not be used again
	suspect atomic.Bool // a record has failed its checksum
	size    atomic.Int64
	written atomic.Int64
}

var errBroken = errors.New("the database is damaged")

// Open opens, creates or repairs a database. All that it then shows is durable.
func Open(path string, o Options) (*DB, error) {
	db := &DB{Options: o, path: path, unnamed: true}
	_ = os.Remove(path + newSuffix) // left by a rebuild that was cut short, if it is there
	found, err := inspect(path, o.Bulk, nil)
	switch {
	case errors.Is(err, os.ErrNotExist):
		err = Create(path, func(func(key, value []byte) error) error { return nil })
	case err == nil && !found.sound():
		err = db.rebuild(true)
		if err != nil && found.usable() {
			db.Log.Warn("cannot rebuild the database; going on without its damaged records", "error", err)
			db.report(found)
			err = nil
		}
	}
	if err == nil && db.bolt == nil {
		db.bolt, err = openBolt(path)
	}
	if err != nil {
		return nil, err
	}
	// A killed process can leave a commit that is visible but not yet durable.
	if err := errors.Join(db.bolt.Sync(), db.syncName(), db.readStaged()); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	db.holdReserve()
	db.measure()
	return db, nil
}

// transact runs do in a transaction, which it commits if writable. A panic or memory fault in
// bbolt, from damage since Open, becomes errBroken; but not one while *visiting, which is the caller's.
func (db *DB) transact(writable bool, visiting *bool, do func(*bolt.Tx, *bolt.Bucket) error) (err error) {
	if db.broken.Load() {
		return errBroken
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if visiting != nil && *visiting {
			return
		}
		if cause := recover(); cause != nil {
			db.broken.Store(true)
			err = fmt.Errorf("%w: %v", errBroken, cause)
		}
	}()
	if writable {
		db.collect()
	}
	tx, err := db.bolt.Begin(writable)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // an error only once it is committed
	if err := do(tx, tx.Bucket(bucketName)); err != nil || !writable {
		return err
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	stats := tx.Stats()
	db.garbage = stats.GetPageAlloc()
	db.written.Add(db.garbage + pageSize)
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
