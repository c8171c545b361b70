package snapshots

import (
	"os"
	"syscall"
)

// Sync leaves out the file's times, which fsync would write too.
func (f osFile) Sync() error {
	for {
		switch err := syscall.Fdatasync(int(f.Fd())); err {
		case nil:
			return nil
		case syscall.EINTR:
		default:
			return &os.PathError{Op: "sync", Path: f.Name(), Err: err}
		}
	}
}
