package boltfile

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	bolt "go.etcd.io/bbolt"
)

func TestFreePagesAreGivenBackWithoutARebuild(t *testing.T) {
	s := newSubject(t)
	onDisk := func(path string) int64 {
		var stat syscall.Stat_t
		must(t, syscall.Stat(path, &stat))
		return stat.Blocks * 512
	}
	records, deletions := map[string]string{}, map[string]string{}
	for i := range 200 {
		records[fmt.Sprintf("o%03d", i)] = strings.Repeat(fmt.Sprint(i%10), 20_000)
		if i < 100 {
			deletions[fmt.Sprintf("o%03d", i)] = ""
		}
	}
	s.commit(records)
	must(t, s.Prune(s.list(deletions)))
	if !s.GiveBack() || s.GiveBack() || onDisk(s.path) > 100*25_000 {
		t.Errorf("2,000,000 bytes of records take %d", onDisk(s.path))
	}
	if !s.releaseReserve(lastReserve) || onDisk(s.reservePath())/lastReserve != 1 {
		t.Errorf("a checkpoint leaves %d of the reserve", onDisk(s.reservePath()))
	}
	s.commit(map[string]string{"k": strings.Repeat("in a hole", 9000)})
	if reserve := onDisk(s.reservePath()); reserve < reserveSize {
		t.Errorf("with room again, the reserve is %d", reserve)
	}
	must(t, s.Close())
	s.open()
	s.expectAll()
	s.expectSoundFile()
}

func TestPruneGoesAheadOfAStagedListThatIsNotInPlace(t *testing.T) {
	for _, restart := range []bool{false, true} {
		s := newSubject(t)
		s.commit(map[string]string{"o1": "delivered", "oq": "first"})
		staged := s.list(map[string]string{"k": "kept", "o2": "delivered too", "o3": "waiting", "oq": "second"})
		must(t, s.stage(staged, 0))
		s.setPending(staged)
		must(t, s.Prune(s.list(map[string]string{"o1": "", "o2": "", "oq": "third"})))
		must(t, s.bolt.View(func(tx *bolt.Tx) error {
			if bucket := tx.Bucket(bucketName); bucket.Get([]byte("o1")) != nil || bucket.Get([]byte("o3")) != nil {
				t.Error("the deletion did not come first")
			}
			return nil
		}))
		if restart {
			must(t, s.Close())
			s.open()
		}
		s.expectAll()
		s.commit(map[string]string{"k2": "next"})
		s.expectAll()
		s.expectSoundFile()
	}
}
