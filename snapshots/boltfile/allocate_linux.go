package boltfile

import "syscall"

// allocate claims disk blocks without writing them.
func allocate(fd uintptr, size int64) error { return syscall.Fallocate(int(fd), 0, 0, size) }
