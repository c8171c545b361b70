package snapshots

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"
)

func memoryKiB(t testing.TB, name string) (size int) {
	t.Helper()
	status, err := os.ReadFile("/proc/self/status")
	must(t, err)
	_, line, _ := strings.Cut(string(status), name+":")
	_, err = fmt.Sscan(line, &size)
	must(t, err)
	return size
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // a sync.Pool lets go at the second
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// referenceBatch is 50 ms of the reference load: 500 messages, each with a packet id and a hash.
func referenceBatch(random *rand.Rand, b []byte) []byte {
	for range 500 {
		b = fmt.Appendf(b, `%c%csensors/dev-%04d/env{"ts":%d,"temperature":%.2f,"humidity":%.2f,"pressure":%.2f}`, random.IntN(128), random.IntN(128),
			random.IntN(1000), 1.8e12+random.Int64N(1000), 15+10*random.Float64(), 30+40*random.Float64(), 990+40*random.Float64())
	}
	return b
}

func TestReferenceLoadIsCheap(t *testing.T) {
	const batches = 100
	random, source, batch := rand.New(rand.NewPCG(1, 0)), newSite(1000), make([]byte, 0, 64<<10)
	before := liveHeap()
	s := open(t, t.TempDir(), Options{})
	s.Outbox().SetUpstreams([]string{"db"})
	for range batches {
		must(t, s.Append(referenceBatch(random, batch)))
	}
	for device := range 1000 {
		s.Outbox().Add(source.next(0, device))
	}
	checkpoint(t, s)
	held := liveHeap() - before
	written := s.Stats().BytesWritten / (batches * 500)
	t.Logf("%d bytes of heap held, %d bytes written for each reading", held, written)
	if held > 512<<10 || written > 70 {
		t.Error("that is too much")
	}
	runtime.KeepAlive(batch)
}

func TestLargeStateStaysOutOfMemory(t *testing.T) {
	keys := 100_000
	if *fullSize {
		keys = 1_000_000
	}
	dir, random, value := t.TempDir(), rand.New(rand.NewPCG(1, 0)), make([]byte, 200)
	key := func(n int) []byte { return fmt.Appendf(nil, "k0001%08x", uint32(n)*2654435761) }
	s := open(t, dir, Options{})
	base, peak := liveHeap(), 0
	sample := func() { peak = max(peak, liveHeap()-base) }
	for n := 0; n < keys; {
		c, started := s.Begin(), time.Now()
		for range 50_000 {
			c.Put(key(n), value)
			n++
		}
		must(t, c.Commit())
		if sample(); n == keys {
			t.Logf("the last 50,000 scattered keys took %v; %+v", time.Since(started), s.Stats())
		}
	}
	must(t, s.Close())
	started := time.Now()
	s = open(t, dir, Options{})
	opened, seen := time.Now(), 0
	count := func([]byte) {
		if seen++; seen%9973 == 0 {
			sample()
		}
	}
	must(t, s.Scan(nil, nil, func(_, value []byte) bool { count(value); return true }))
	scanned := time.Now()
	for range 20_000 {
		must(t, s.Get(key(random.IntN(keys)), count))
	}
	expect(t, "records read", seen, keys+20_000)
	t.Logf("%d keys: open %v, scan %v, Get %v; at most %d KiB of heap held, peak resident %d KiB",
		keys, opened.Sub(started), scanned.Sub(opened), time.Since(scanned)/20_000, peak>>10, memoryKiB(t, "VmHWM"))
	if peak > 2<<20 {
		t.Error("the records stay in the heap")
	}
}

func BenchmarkAppend(b *testing.B) {
	s, batch := open(b, b.TempDir(), Options{}), referenceBatch(rand.New(rand.NewPCG(1, 0)), nil)
	b.ReportAllocs()
	b.SetBytes(int64(len(batch)))
	for b.Loop() {
		must(b, s.Append(batch))
	}
}
