package snapshots

import (
	"io"

	"weir/snapshots/runs"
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
	// Room is how many bytes the disk has room for: more, and in all.
	Room() (free, total int64)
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

// Database is the file of records that checkpoints and the outbox are kept in.
type Database interface {
	runs.Base
	// GiveBack lets other files have room that it can do without, and says whether there was any.
	GiveBack() bool
	// HoldReserve keeps room back for commits on a full disk, and says whether there is too little to spare.
	HoldReserve() (short bool)
	// Usage gives the size on disk, and the bytes written since it was opened.
	Usage() (size, written int64)
	Close() error
}
