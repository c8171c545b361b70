package boltfile

import "runtime"

const (
	muchGarbage = 64 << 10 // of pages, from one transaction
	smallHeap   = 8 << 20
)

// collect frees what the transaction before left, so that the next can reuse it. Otherwise a checkpoint's
// garbage piles up faster than the collector runs, and sets a small agent's peak memory. In a
// large heap it hardly shows, and a collection is no longer cheap.
func (db *DB) collect() {
	if db.garbage < muchGarbage {
		return
	}
	db.garbage = 0
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	if memory.HeapAlloc < smallHeap {
		runtime.GC()
	}
}
