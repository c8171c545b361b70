package footprint

import (
	"context"
	"runtime"
	"runtime/metrics"
)

// WatchHeap tells see how many bytes of the heap are live after each collection, until ctx ends.
// It wakes nothing in between, and a heap cannot grow far without one.
func WatchHeap(ctx context.Context, see func(live int64)) {
	type bait struct{ _ *byte } // with a pointer, it shares its block with no other object
	runtime.AddCleanup(new(bait), func(struct{}) {
		if ctx.Err() != nil {
			return
		}
		WatchHeap(ctx, see)
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		see(int64(live[0].Value.Uint64()))
	}, struct{}{})
}
