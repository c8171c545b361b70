package boltfile

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"

	bolt "go.etcd.io/bbolt"
)

// Even deleting needs room, so a file keeps some back for a full disk. Any commit may
// take the most of it. The last part is for deletions, which give more back.
const (
	reserveName = "reserve"
	reserveSize = 2 << 20
	lastReserve = 512 << 10
)

// room returns the bytes of the file's pages that are in use, and of those that are free.
func (db *DB) room() (used, free int64) {
	_ = db.transact(false, nil, func(tx *bolt.Tx, _ records) error { // a broken file has neither
		stats := db.bolt.Stats()
		free = int64(stats.FreePageN+stats.PendingPageN) * pageSize
		used = tx.Size() - free
		return nil
	})
	return used, free
}

// GiveBack lets other files have room that the database can do without, and says whether there was any. It never waits for a commit.
func (db *DB) GiveBack() bool {
	if !db.writing.TryLock() {
		return false
	}
	defer db.writing.Unlock()
	used, free := db.room()
	if db.gaveAll || free < lastReserve {
		return false
	}
	db.gaveAll = true
	defer db.holdReserve()
	// Even where no copy fits, the free pages will do for the next commits, in place of the reserve.
	released := free >= reserveSize && db.releaseReserve(lastReserve)
	return free > used && db.copySound() == nil || released
}

// withReserve tries again if the disk is full, with all but keep bytes of the reserve.
func (db *DB) withReserve(keep int64, write func() error) error {
	err := write()
	if !errors.Is(err, syscall.ENOSPC) {
		return err
	}
	if db.releaseReserve(keep) {
		err = write()
	}
	if used, free := db.room(); err != nil && used > 0 {
		_ = os.Truncate(db.path, used+free) // what the failed transaction wrote past the last page
	}
	return err
}

func (db *DB) reservePath() string { return filepath.Join(filepath.Dir(db.path), reserveName) }

func (db *DB) releaseReserve(keep int64) bool {
	info, err := os.Stat(db.reservePath())
	return err == nil && info.Size() > keep && os.Truncate(db.reservePath(), keep) == nil
}

// HoldReserve takes what it can of the reserve's last part, and beyond that leaves other files as much as it takes.
// It reports whether the disk is too full for all of it.
func (db *DB) HoldReserve() (short bool) {
	db.writing.Lock()
	defer db.writing.Unlock()
	return db.holdReserve()
}

func (db *DB) holdReserve() (short bool) {
	f, err := os.OpenFile(db.reservePath(), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return true
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || info.Size() >= reserveSize {
		return err != nil
	}
	const step = lastReserve / 16
	held := info.Size()
	for held < lastReserve && allocate(f.Fd(), held+step) == nil {
		held += step
	}
	for _, size := range [...]int64{reserveSize / 2, reserveSize} {
		if held >= size {
			continue
		}
		if err = allocate(f.Fd(), 2*size-lastReserve); err == nil {
			held = size
		}
	}
	_ = f.Truncate(held) // a failed allocation may have kept a part
	return errors.Is(err, syscall.ENOSPC)
}
