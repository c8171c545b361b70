package sim

import (
	"syscall"

	"weir/snapshots"
)

// smallDisk is one that the journal itself fills, so that only a checkpoint makes room.
type smallDisk struct {
	snapshots.Disk
	room int64 // no write to a file begins past this
}

func (d smallDisk) Open(name string) (snapshots.File, error) {
	file, err := d.Disk.Open(name)
	return smallFile{file, d.room}, err
}

type smallFile struct {
	snapshots.File
	room int64
}

func (f smallFile) WriteAt(p []byte, offset int64) (int, error) {
	if offset > f.room {
		return 0, syscall.ENOSPC
	}
	return f.File.WriteAt(p, offset)
}
