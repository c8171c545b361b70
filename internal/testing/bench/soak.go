package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// soak runs cycles of five minutes, and six at least. In each the upstream refuses for a fifth of the time, and the broker restarts once.
// Every device id lasts a cycle's fifth, and state_ttl is short enough for old ones to expire.
func (b *bench) soak() {
	const steps = 30
	tr := referenceTraffic(b.length(30 * time.Minute))
	cycles := max(6, int(tr.length/(5*time.Minute)))
	tr.rate, tr.lifetime, tr.silentEnd = 2000, tr.length/time.Duration(cycles)/5, true
	b.attempt("soak", func(t *trial) {
		s := newSite(t, b.weirWith("state_ttl: 2m\n"+referenceJob), recommendedBroker)
		s.prepare(tr)
		names := []string{"resident memory, MiB", "anonymous memory, MiB", "goroutines", "threads", "descriptors", "disk, MiB"}
		peaks := make([][]float64, len(names))
		for i := range peaks {
			peaks[i] = make([]float64, cycles)
		}
		for cycle := range cycles {
			for step := range steps {
				s.receiver.down.Store(steps/5 <= step && step < 2*steps/5)
				if step == 3*steps/5 {
					s.broker.Stop()
					s.broker.Start()
				}
				s.publisher.sendUpTo(t, s.broker.Addr, int(int64(tr.messages())*int64(cycle*steps+step+1)/int64(cycles*steps)))
				s.checkAlive()
				for i, value := range s.resources() {
					peaks[i][cycle] = max(peaks[i][cycle], value)
				}
			}
		}
		s.awaitAll()
		s.stop()
		s.mustBeExact()
		for i, name := range names {
			if slices.Max(peaks[i]) == 0 {
				t.Fatalf("found no figure for %s", name)
			}
			for cycle, peak := range peaks[i] {
				b.report.add("highest "+name, figure{name: fmt.Sprint("up to ", tr.length*time.Duration(cycle+1)/time.Duration(cycles))}, peak)
			}
		}
	})
}

func (s *site) resources() []float64 {
	descriptors, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", s.pid()))
	s.t.must(err)
	return []float64{
		memoryMiB(s.pid(), "VmRSS"), memoryMiB(s.pid(), "RssAnon"), s.metrics()["weir_goroutines"],
		float64(procNumber(s.pid(), "status", "Threads")), float64(len(descriptors)), diskMiB(filepath.Join(s.t.dir, "state")),
	}
}

// diskMiB counts allocated blocks, as du does. A file that goes meanwhile counts for nothing.
func diskMiB(dir string) (total float64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, _ error) error {
		if info != nil {
			total += float64(info.Sys().(*syscall.Stat_t).Blocks) * 512 / mebibyte
		}
		return nil
	})
	return total
}
