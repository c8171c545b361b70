package main

import (
	"bufio"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const mebibyte = 1 << 20

// cpuTime is a process's user and system time, to the nanosecond; /proc counts only 10 ms ticks.
func cpuTime(t *trial, pid int) time.Duration {
	const schedulerClock = 2
	var spent unix.Timespec
	t.must(unix.ClockGettime(int32(^pid<<3|schedulerClock), &spent))
	return time.Duration(spent.Nano())
}

// procNumber reads the line "name: number" of /proc/<pid>/<file>. It is 0 once the process has ended.
func procNumber(pid int, file, name string) (number int64) {
	in, err := os.Open(fmt.Sprintf("/proc/%d/%s", pid, file))
	if err != nil {
		return 0
	}
	defer in.Close()
	for lines := bufio.NewScanner(in); lines.Scan(); {
		if _, err := fmt.Sscanf(lines.Text(), name+": %d", &number); err == nil {
			break
		}
	}
	return number
}

func memoryMiB(pid int, name string) float64 { return float64(procNumber(pid, "status", name)) / 1024 }
func bytesWritten(pid int) int64             { return procNumber(pid, "io", "write_bytes") }

// bytesRead includes what came from sockets.
func bytesRead(pid int) int64 { return procNumber(pid, "io", "rchar") }

func microsecondsEach(spent time.Duration, count int) float64 {
	return spent.Seconds() * 1e6 / float64(count)
}
