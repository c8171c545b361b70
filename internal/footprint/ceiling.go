package footprint

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"sync/atomic"
)

// A Ceiling has garbage collected, and free pages given back, before they take the process past a size.
// The zero value has only the cgroup's limit.
type Ceiling struct{ size atomic.Int64 }

// Set may be called at any time. It takes effect after the next collection.
func (c *Ceiling) Set(size int64) { c.size.Store(size) }

// Enforce keeps the runtime's memory limit up to date until ctx ends.
func (c *Ceiling) Enforce(ctx context.Context) {
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	cgroup := cgroupLimit("/")
	update := func(live int64) { debug.SetMemoryLimit(runtimeLimit(c.size.Load(), live, cgroup)) }
	update(0)
	WatchHeap(ctx, update)
}

// runtimeLimit gives way to a live heap that does not fit, since the collector would otherwise run without a pause.
// It never gives way past the cgroup's limit, against which the binary and the mapped database count too.
func runtimeLimit(size, live, cgroup int64) int64 {
	const runtimeNeeds = 12 << 20 // for its own tables, stacks and partly filled spans
	limit := int64(math.MaxInt64)
	if size > 0 {
		limit = max(size-size/16, live+live/8+runtimeNeeds)
	}
	if cgroup > 0 {
		limit = min(limit, cgroup/4*3)
	}
	return limit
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
