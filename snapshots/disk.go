package snapshots

import (
	"io"

	"weir/snapshots/changes"
)

// Disk is one state directory. Its methods may be called from several goroutines.
type Disk interface {
	List() ([]string, error)
	// Open opens a file, and creates it if need be.
	Open(name string) (File, error)
	Rename(from, to string) error
	Remove(name string) error
	// Sync makes earlier creations, renames and removals durable.
	Sync() error
	// Database opens the database, new if there is none, with all that it shows durable.
	// It calls lost, then or later, whenever it gives up on damaged records.
	Database(lost func(what string)) (Database, error)
	Close() error
}

// File is a file whose writes are durable only after Sync.
type File interface {
	io.ReaderAt
	io.WriterAt
	Size() (int64, error)
	// WriteSectors promises that from now on the file is only written, in whole sectors, from memory aligned to
	// 512 bytes. It returns the sector's size: the least that a write puts on the device, and so may tear.
	WriteSectors() (size int64)
	Truncate(size int64) error
	Sync() error
	Close() error
}

// Database is an ordered set of records. Reads may go on during a Commit, and see all of it or none.
// Keys and values are valid until visit returns, and visit must not call the Database.
type Database interface {
	Get(key []byte, visit func(value []byte)) error
	// Scan visits the records with from <= key < to, until visit returns false.
	Scan(from, to []byte, visit func(key, value []byte) bool) error
	// Sizes is a Scan that does not read the values.
	Sizes(from, to []byte, visit func(key []byte, size int)) error
	// Commit applies a sorted list, atomically and durably. It may keep the list.
	Commit(list *changes.List) error
	// Prune is a Commit that mostly deletes, and so may use up the room that is kept back.
	Prune(list *changes.List) error
	// GiveBack lets other files have the room that holds no record, and says whether there was any.
	GiveBack() bool
	// HoldReserve keeps room back for commits on a full disk, if there is some to spare.
	HoldReserve()
	// Usage gives the size on disk, and the bytes written since it was opened.
	Usage() (size, written int64)
	Close() error
}
