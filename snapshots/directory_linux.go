package snapshots

import (
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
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

// WriteSectors goes round the page cache where that lets a write cover less than a page:
// on ext4, over a device whose own sectors are of 512 bytes, as an SD card's are.
func (f osFile) WriteSectors() int64 {
	var fs unix.Statfs_t
	var file unix.Stat_t
	if unix.Fstatfs(int(f.Fd()), &fs) != nil || unix.Fstat(int(f.Fd()), &file) != nil {
		return pageSize
	}
	if fs.Type != unix.EXT4_SUPER_MAGIC || !hasSmallSectors(uint64(file.Dev)) { //nolint:unconvert // it has 32 bits on MIPS
		return pageSize
	}
	if _, err := unix.FcntlInt(f.Fd(), unix.F_SETFL, unix.O_DIRECT); err != nil {
		return pageSize
	}
	return sectorSize
}

func hasSmallSectors(device uint64) bool {
	dir := fmt.Sprintf("/sys/dev/block/%d:%d/", unix.Major(device), unix.Minor(device))
	size, err := os.ReadFile(dir + "queue/physical_block_size")
	if err != nil {
		size, _ = os.ReadFile(dir + "../queue/physical_block_size") // that of a partition's disk
	}
	return string(size) == fmt.Sprintln(sectorSize)
}
