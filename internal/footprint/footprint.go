// Package footprint tunes the Go runtime for a small gateway. GOMAXPROCS, GOGC and GOMEMLIMIT still win.
package footprint

import (
	"math"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
)

// gcPercent can be low because a reading allocates nothing, so collections are rare anyway.
const gcPercent = 25

// Shrink trades parallelism and spare heap, which the agent does not need, for CPU and memory.
func Shrink() {
	relaxTimers()
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1) // more threads would only wake each other
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if limit := cgroupLimit("/"); limit > 0 && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(limit / 4 * 3) // the binary and the mapped database count against it too
	}
}

// cgroupLimit returns the least of the process's MemoryHigh and MemoryMax, or 0.
func cgroupLimit(root string) int64 {
	membership, _ := os.ReadFile(filepath.Join(root, "proc/self/cgroup"))
	_, group, _ := strings.Cut("\n"+string(membership), "\n0::")
	group, _, _ = strings.Cut(group, "\n")
	least := int64(math.MaxInt64)
	for _, name := range []string{"memory.high", "memory.max"} {
		text, _ := os.ReadFile(filepath.Join(root, "sys/fs/cgroup", group, name))
		if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
			least = min(least, limit)
		}
	}
	if least == math.MaxInt64 {
		return 0
	}
	return least
}
