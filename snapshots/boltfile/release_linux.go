package boltfile

import (
	"syscall"

	bolt "go.etcd.io/bbolt"
)

// release takes the mapped pages out of the resident size. They stay in the page cache.
// The open transaction keeps the mapping from moving.
func release(tx *bolt.Tx) {
	_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, tx.DB().Info().Data, uintptr(tx.Size()), syscall.MADV_DONTNEED)
}

// allocate claims disk blocks without writing them.
func allocate(fd uintptr, size int64) error { return syscall.Fallocate(int(fd), 0, 0, size) }
