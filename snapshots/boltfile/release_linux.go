package boltfile

import (
	"syscall"

	bolt "go.etcd.io/bbolt"
	"golang.org/x/sys/unix"
)

// release takes the mapped pages out of the resident size. They stay in the page cache.
// The open transaction keeps the mapping from moving.
func release(tx *bolt.Tx) {
	_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, tx.DB().Info().Data, uintptr(tx.Size()), syscall.MADV_DONTNEED)
}

// allocate claims disk blocks without writing them.
func allocate(fd uintptr, size int64) error { return syscall.Fallocate(int(fd), 0, 0, size) }

// punch gives disk blocks back, and leaves zeros in their place.
func punch(fd uintptr, offset, size int64) error {
	return syscall.Fallocate(int(fd), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, offset, size)
}
