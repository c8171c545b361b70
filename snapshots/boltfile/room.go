package boltfile

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"weir/snapshots/changes"
)

// Even deleting needs room, so a file keeps some back for a full disk. Any commit may
// take the most of it. The last part is for deletions, which give more back.
const (
	reserveName = "reserve"
	reserveSize = 2 << 20
	lastReserve = 512 << 10
)

// MakeRoom commits a sorted list that mostly deletes, and may be empty, even on a full disk.
// It then gives the file system the pages that are free, and the most of the reserve.
func (db *DB) MakeRoom(list *changes.List) (err error) {
	db.writing.Lock()
	defer db.writing.Unlock()
	if list.Len() > 0 {
		err = db.commitLeaving(0, list)
	}
	if err == nil && !db.hollow {
		db.hollow = true
		err = db.punchFreePages()
		db.holdReserve()
	}
	db.releaseReserve(lastReserve)
	return err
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
	return nil
}

// withReserve tries once more if the disk is full, with all but keep bytes of the reserve.
func (db *DB) withReserve(keep int64, write func() error) error {
	err := write()
	if errors.Is(err, syscall.ENOSPC) && db.releaseReserve(keep) {
		err = write()
	}
	return err
}

func (db *DB) reservePath() string { return filepath.Join(filepath.Dir(db.path), reserveName) }

func (db *DB) releaseReserve(keep int64) bool {
	info, err := os.Stat(db.reservePath())
	return err == nil && info.Size() > keep && os.Truncate(db.reservePath(), keep) == nil
}

// HoldReserve takes the reserve's last part if it can, and beyond that leaves other files as much as it takes.
func (db *DB) HoldReserve() {
	db.writing.Lock()
	defer db.writing.Unlock()
	db.holdReserve()
}

func (db *DB) holdReserve() {
	f, err := os.OpenFile(db.reservePath(), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || info.Size() == reserveSize {
		return
	}
	held := info.Size()
	for _, size := range [...]int64{reserveSize, reserveSize / 2, lastReserve} {
		if size > held && allocate(f.Fd(), 2*size-lastReserve) == nil {
			held = size
		}
	}
	_ = f.Truncate(held) // a failed allocation may have kept a part
}
