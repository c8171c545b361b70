package boltfile

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
)

func onDisk(t *testing.T, path string) int64 {
	var stat syscall.Stat_t
	must(t, syscall.Stat(path, &stat))
	return stat.Blocks * 512
}

// drained has had 200 records of 20,000 bytes, and has some left.
func drained(t *testing.T, left int) *subject {
	s := newSubject(t)
	records, deletions := map[string]string{}, map[string]string{}
	for i := range 200 {
		records[fmt.Sprintf("o%03d", i)] = strings.Repeat(fmt.Sprint(i%10), 20_000)
		if i >= left {
			deletions[fmt.Sprintf("o%03d", i)] = ""
		}
	}
	s.commit(records)
	must(t, s.Prune(s.list(deletions)))
	return s
}

func TestFreePagesAreGivenBack(t *testing.T) {
	s := drained(t, 90)
	if !s.GiveBack() || s.GiveBack() || onDisk(t, s.path) > 90*25_000 {
		t.Errorf("1,800,000 bytes of records take %d", onDisk(t, s.path))
	}
	if !s.releaseReserve(lastReserve) || onDisk(t, s.reservePath())/lastReserve != 1 {
		t.Errorf("a checkpoint leaves %d of the reserve", onDisk(t, s.reservePath()))
	}
	s.commit(map[string]string{"k": strings.Repeat("later", 9000)})
	if reserve := onDisk(t, s.reservePath()); reserve < reserveSize {
		t.Errorf("with room again, the reserve is %d", reserve)
	}
	s.expectSoundFile()
	s.expectAll()
}

func TestWhereNoCopyCanBeMadeTheReserveIsGivenBack(t *testing.T) {
	s := drained(t, 50)
	must(t, os.MkdirAll(s.path+newSuffix+"/in the way", 0o700))
	if !s.GiveBack() {
		t.Error("nothing was given back")
	}
	s.expectSoundFile()
	s.expectAll()
}
