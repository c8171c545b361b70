package boltfile

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	bolt "go.etcd.io/bbolt"

	"weir/snapshots/changes"
)

// Even deleting needs room, so a file keeps some back for a full disk. Any commit may
// take the most of it. The last part is for deletions, which give more back.
const (
	reserveName = "reserve"
	reserveSize = 2 << 20
	lastReserve = 512 << 10
)

// Prune is a Commit that mostly deletes, and so may use all of the reserve.
func (db *DB) Prune(list *changes.List) error {
	db.writing.Lock()
	defer db.writing.Unlock()
	if db.pending == nil {
		return db.commitLeaving(0, list)
	}
	defer db.holdReserve()
	db.hollow = false
	if err := db.withReserve(0, func() error { return db.amendPending(list) }); err != nil {
		return err
	}
	return db.applyDeletions(list)
}

// amendPending adds to a staged list that has found no room, so that deletions can go ahead of it.
func (db *DB) amendPending(list *changes.List) error {
	merged, staged := new(changes.List), 0
	for _, chunk := range slices.Concat(db.pending.Chunks(), list.Chunks()) {
		if err := merged.AddChunk(chunk); err != nil {
			return err
		}
	}
	merged.Sort()
	err := db.transact(false, nil, func(_ *bolt.Tx, bucket *bolt.Bucket) error {
		staged = stagedChunks(bucket)
		return nil
	})
	if err == nil {
		err = db.stage(list, staged)
	}
	if err == nil {
		db.setPending(merged)
	}
	return err
}

func (db *DB) applyDeletions(list *changes.List) error {
	return db.withReserve(0, func() error { return db.apply(list) })
}

// GiveBack gives the file system the pages that are free, and says whether it did. It never waits for a commit.
func (db *DB) GiveBack() bool {
	if !db.writing.TryLock() {
		return false
	}
	defer db.writing.Unlock()
	if db.hollow {
		return false
	}
	db.hollow = true
	if err := db.punchFreePages(); err != nil {
		db.Log.Warn("cannot give the database's free room back to the disk", "error", err)
		return false
	}
	db.holdReserve()
	return true
}

// punchFreePages needs no room, unlike a rebuild. bbolt writes a free page before it reads it.
func (db *DB) punchFreePages() error {
	db.swap.Lock() // a reader may still be on pages that the last commit freed
	defer db.swap.Unlock()
	found, err := inspect(db.path, db.Bulk, nil)
	if err != nil || !found.usable() {
		return err
	}
	file, err := os.OpenFile(db.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	for first, count := range found.free.runs {
		if err := punch(file.Fd(), int64(first)*pageSize, int64(count)*pageSize); err != nil {
			return err
		}
	}
	info, err := file.Stat()
	if end := int64(found.pages) * pageSize; err == nil && info.Size() > end {
		err = punch(file.Fd(), end, info.Size()-end) // what a failed transaction wrote
	}
	return err
}

// withReserve tries again if the disk is full: with the free pages given back, since bbolt
// may pick those that are holes, and then with all but keep bytes of the reserve too.
func (db *DB) withReserve(keep int64, write func() error) error {
	err := write()
	for _, keep := range [...]int64{reserveSize, keep} {
		if !errors.Is(err, syscall.ENOSPC) {
			break
		}
		punched := db.punchFreePages() == nil
		if db.releaseReserve(keep) || punched {
			err = write()
		}
		db.holdUpTo(lastReserve) // before some other write takes what is left of it
	}
	return err
}

func (db *DB) reservePath() string { return filepath.Join(filepath.Dir(db.path), reserveName) }

func (db *DB) releaseReserve(keep int64) bool {
	info, err := os.Stat(db.reservePath())
	return err == nil && info.Size() > keep && os.Truncate(db.reservePath(), keep) == nil
}

// HoldReserve takes what it can of the reserve's last part, and beyond that leaves other files as much as it takes.
func (db *DB) HoldReserve() {
	db.writing.Lock()
	defer db.writing.Unlock()
	db.holdReserve()
}

func (db *DB) holdReserve() { db.holdUpTo(reserveSize) }

func (db *DB) holdUpTo(most int64) {
	f, err := os.OpenFile(db.reservePath(), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || info.Size() >= most {
		return
	}
	const step = lastReserve / 16
	held := info.Size()
	for held < lastReserve && allocate(f.Fd(), held+step) == nil {
		held += step
	}
	for _, size := range [...]int64{reserveSize, reserveSize / 2} {
		if held < size && size <= most && allocate(f.Fd(), 2*size-lastReserve) == nil {
			held = size
		}
	}
	_ = f.Truncate(held) // a failed allocation may have kept a part
}
