package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// mountDevice puts the trial's state on an ext4 file system of its own, on a loop
// device over a file. The function that it returns counts the bytes that have reached the device.
func mountDevice(t *trial) (written func() float64) {
	image, mountPoint := t.write("disk.img", ""), filepath.Join(t.dir, "state")
	t.must(os.Truncate(image, 4<<30))
	t.must(os.Mkdir(mountPoint, 0o700))
	for _, line := range [][]string{
		{"mkfs.ext4", "-q", "-b", "4096", "-E", "lazy_itable_init=0,lazy_journal_init=0", image},
		{"mount", "-o", "loop," + t.mountOptions, image, mountPoint},
	} {
		if out, err := exec.Command(line[0], line[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%s, which needs root and loop devices: %v\n%s", line[0], err, out)
		}
	}
	t.Cleanup(func() { _ = unix.Unmount(mountPoint, unix.MNT_DETACH) }) // which frees the loop device
	return func() float64 {
		const sectorsWritten, sectorSize = 6, 512
		dir, err := os.Open(mountPoint)
		t.must(err)
		defer dir.Close()
		var info unix.Stat_t
		t.must(unix.Syncfs(int(dir.Fd())))
		t.must(unix.Fstat(int(dir.Fd()), &info))
		device := uint64(info.Dev) //nolint:unconvert // it has 32 bits on MIPS
		counts, err := os.ReadFile(fmt.Sprintf("/sys/dev/block/%d:%d/stat", unix.Major(device), unix.Minor(device)))
		t.must(err)
		sectors, err := strconv.ParseFloat(strings.Fields(string(counts))[sectorsWritten], 64)
		t.must(err)
		return sectors * sectorSize
	}
}

func (b *bench) flashStock() { b.flash(stockBroker, quietTraffic(0)) }
func (b *bench) flashQuiet() { b.flash(recommendedBroker, quietTraffic(0)) }

func (b *bench) flashSparse() {
	tr := quietTraffic(0)
	tr.devices, tr.rate, tr.per = 10, 10, time.Minute
	b.flash(stockBroker, tr)
}

// flash lasts four checkpoint intervals and counts the last two, since the journal's files are new in the first two.
// A shorter -duration shortens the interval, and so overstates what checkpoints cost.
func (b *bench) flash(brokerConfig string, tr traffic) {
	tr.length, tr.window, tr.silentEnd = b.length(time.Hour), time.Minute, true
	p := b.weirWith(fmt.Sprintf("checkpoint: {interval: %v}\n", tr.length/4) + tr.job())
	b.attempt("flash", func(t *trial) {
		t.onDevice = true
		s := newSite(t, p, brokerConfig)
		s.prepare(tr)
		s.publisher.sendUpTo(t, s.broker.Addr, tr.messages()/2)
		start, before := time.Now(), s.deviceWritten()
		s.publisher.sendUpTo(t, s.broker.Addr, tr.messages())
		written, took := s.deviceWritten()-before, time.Since(start)
		s.awaitAll()
		s.stop()
		s.mustBeExact()
		b.report.add(p.name, figure{name: "GB a day at the device"}, written/1e9*24/took.Hours())
	})
}
