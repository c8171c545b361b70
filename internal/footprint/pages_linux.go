package footprint

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// ReleaseCode gives back the memory that the binary takes, and has the kernel read again only the
// pages that are used from now on. Read-ahead would keep nearly all of it resident, and a running
// agent needs about half: not the parsers of configs, nor the other commands, nor often TLS.
// It is all advice, so a failure changes nothing but the footprint.
func ReleaseCode() {
	const self = "/proc/self/exe"
	path, _ := os.Readlink(self)
	smaps, _ := os.ReadFile("/proc/self/smaps")
	binary, err := os.Open(self)
	if err != nil {
		return
	}
	defer binary.Close()
	_ = binary.Sync() // a page of a new file stays until it is written
	descriptor := int(binary.Fd())
	for _, r := range unchangedRanges(string(smaps), path) {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, r.start, r.end-r.start, unix.MADV_RANDOM)
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, r.start, r.end-r.start, unix.MADV_DONTNEED)
	}
	_ = unix.Fadvise(descriptor, 0, 0, unix.FADV_DONTNEED)
}

type addressRange struct{ start, end uintptr }

// unchangedRanges leaves out any mapping with a page of its own, such as relocated data, which the file could not give back.
func unchangedRanges(smaps, file string) (ranges []addressRange) {
	var r addressRange
	var readOnly bool
	for line := range strings.Lines(smaps) {
		switch words := strings.Fields(line); {
		case len(words) < 2:
		case !strings.HasSuffix(words[0], ":"):
			_, err := fmt.Sscanf(words[0], "%x-%x", &r.start, &r.end)
			readOnly = err == nil && !strings.Contains(words[1], "w") && file != "" && strings.HasSuffix(line, " "+file+"\n")
		case words[0] == "Anonymous:" || words[0] == "Swap:":
			if readOnly = readOnly && words[1] == "0"; readOnly && words[0] == "Swap:" {
				ranges = append(ranges, r)
			}
		}
	}
	return ranges
}
