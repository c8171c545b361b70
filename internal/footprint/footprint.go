// Package footprint tunes the Go runtime for a small gateway. GOMAXPROCS, GOGC and GOMEMLIMIT still win.
package footprint

import (
	"os"
	"runtime"
	"runtime/debug"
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
}
