package boltfile

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// allocate claims disk blocks without writing them.
func allocate(fd uintptr, size int64) error { return syscall.Fallocate(int(fd), 0, 0, size) }

// punch gives disk blocks back, and leaves zeros in their place.
func punch(fd uintptr, offset, size int64) error {
	return syscall.Fallocate(int(fd), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, offset, size)
}
