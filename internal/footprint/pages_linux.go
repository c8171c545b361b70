package footprint

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// ReleaseCode unmaps the binary's read-only pages. Those still in use come back from the page
// cache at once, and those that only starting up needed no longer count against the process.
func ReleaseCode() {
	binary, _ := os.Readlink("/proc/self/exe")
	smaps, _ := os.ReadFile("/proc/self/smaps")
	for _, r := range unchangedRanges(string(smaps), binary) {
		_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, r.start, r.end-r.start, syscall.MADV_DONTNEED) // only advice
	}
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
