package main

import (
	"sync"
	"time"

	"weir/internal/testing/rig"
)

var (
	anonymousFigure = figure{name: "peak anonymous memory, MiB", best: lowest, charted: true}
	residentFigure  = figure{name: "peak resident memory, MiB", best: lowest, charted: true}
)

// memory is the most that a process has held, in MiB.
type memory struct {
	anonymous float64 // RssAnon: heap and stacks, which the kernel cannot take back
	resident  float64 // VmHWM: with the pages of the binary and of mapped files, which it can
}

// sample raises the peaks to what the process holds now. The kernel keeps no peak of RssAnon.
func (m *memory) sample(pid int) {
	m.anonymous = max(m.anonymous, memoryMiB(pid, "RssAnon"))
	m.resident = max(m.resident, memoryMiB(pid, "VmHWM"))
}

// watchMemory samples a process until it ends. The function that it returns gives the peaks so far.
func watchMemory(process *rig.Process, every time.Duration) (peaks func() memory) {
	var mutex sync.Mutex
	var peak memory
	peaks = func() memory {
		mutex.Lock()
		defer mutex.Unlock()
		if !process.Exited() {
			peak.sample(process.PID())
		}
		return peak
	}
	go func() {
		for !process.Exited() {
			peaks()
			time.Sleep(every)
		}
	}()
	return peaks
}

func (b *bench) addMemory(column string, m memory) {
	b.report.add(column, anonymousFigure, m.anonymous)
	b.report.add(column, residentFigure, m.resident)
}
