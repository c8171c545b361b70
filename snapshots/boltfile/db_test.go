package boltfile

import (
	"bytes"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	bolt "go.etcd.io/bbolt"

	"weir/snapshots/changes"
)

// subject is a database beside a map of what it should hold.
type subject struct {
	*DB
	t      testing.TB
	path   string
	want   map[string]string
	ever   map[string]bool // each key and value that it has held
	losses []string

	rootPage, topPage int // of the file, and of its bucket
}

func newSubject(t testing.TB) *subject {
	s := &subject{t: t, path: filepath.Join(t.TempDir(), "state.db"), want: map[string]string{}, ever: map[string]bool{}}
	s.open()
	t.Cleanup(func() { s.Close() })
	return s
}

func (s *subject) open() {
	s.t.Helper()
	s.losses = nil
	db, err := Open(s.path, Options{Log: slog.New(slog.DiscardHandler), LossKey: []byte("z"), SalvageKey: []byte("zs"),
		Lost: func(what string) { s.losses = append(s.losses, what) }})
	must(s.t, err)
	s.DB = db
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// list makes changes, an empty value being a delete, and expects them from now on.
func (s *subject) list(records map[string]string) (batch []changes.Change) {
	for _, key := range slices.Sorted(maps.Keys(records)) {
		value := records[key]
		batch = append(batch, changes.Change{Key: []byte(key), Value: []byte(value), Deleted: value == ""})
		s.want[key], s.ever[key+value] = value, true
		if value == "" {
			delete(s.want, key)
		}
	}
	return batch
}

func (s *subject) commit(records map[string]string) {
	s.t.Helper()
	must(s.t, s.Commit(s.list(records)))
}

func (s *subject) contents() map[string]string {
	s.t.Helper()
	got, last := map[string]string{}, ""
	must(s.t, s.Scan(nil, []byte("z"), func(key, value []byte) bool {
		if string(key) <= last {
			s.t.Errorf("%q follows %q", key, last)
		}
		last, got[string(key)] = string(key), string(value)
		return true
	}))
	return got
}

func (s *subject) expectAll() {
	s.t.Helper()
	if got := s.contents(); !maps.Equal(got, s.want) || len(s.losses) > 0 {
		s.t.Fatalf("has %d records, which are not the %d wanted; losses: %q", len(got), len(s.want), s.losses)
	}
}

func (s *subject) expectSoundFile() {
	s.t.Helper()
	must(s.t, s.bolt.View(func(tx *bolt.Tx) error { return <-tx.Check() }))
	must(s.t, s.Close())
	if badRecords, err := check(s.path); err != nil || badRecords > 0 {
		s.t.Fatalf("check = %d, %v", badRecords, err)
	}
	losses := s.losses
	s.open()
	s.losses = losses
}

func randomRecords(random *rand.Rand, count, keys, deleteOneIn int) map[string]string {
	records := map[string]string{}
	for range count {
		value := fmt.Sprint(random.Uint64(), strings.Repeat("v", random.IntN(300)))
		if random.IntN(200) == 0 {
			value += strings.Repeat("w", 9000)
		}
		if random.IntN(deleteOneIn) == 0 {
			value = ""
		}
		records[fmt.Sprintf("k%05d", random.IntN(keys))] = value
	}
	return records
}

// A false alarm would cost a rebuild and be reported as a loss.
func TestWhatBoltWritesIsSound(t *testing.T) {
	for seed := range uint64(6) {
		random, s := rand.New(rand.NewPCG(seed, 0)), newSubject(t)
		keys := []int{3, 100, 9000}[seed%3]
		for round := range 16 {
			s.expectSoundFile()
			s.commit(randomRecords(random, 1+random.IntN(2*keys), keys, []int{1, 2, 50, 50}[random.IntN(4)]))
			if round%5 == 0 {
				must(t, s.Close())
				s.open()
			}
			s.expectAll()
		}
	}
}

func TestALargeRecordIsWrittenOnce(t *testing.T) {
	const records, size = 50, 60_000
	s := newSubject(t)
	for i := range records {
		s.commit(map[string]string{fmt.Sprintf("o%03d", i): strings.Repeat("b", size), "oq": fmt.Sprint(i)})
	}
	if _, written := s.Usage(); written > records*(size+8*pageSize) {
		t.Errorf("each record of %d bytes cost %d", size, written/records)
	}
}

func TestAFileSystemWithoutMappingsIsNamed(t *testing.T) {
	if err := explainMapping(syscall.EINVAL); !strings.Contains(err.Error(), "JFFS2") || !strings.Contains(err.Error(), "state_dir") {
		t.Errorf("the error is %q", err)
	}
}

func TestReadersSeeWholeCommits(t *testing.T) {
	s := newSubject(t)
	var committer sync.WaitGroup
	done := make(chan struct{})
	committer.Go(func() {
		defer close(done)
		for round := range 4 {
			var list []changes.Change
			for i := range 5000 {
				list = append(list, changes.Change{Key: fmt.Appendf(nil, "k%05d", i), Value: bytes.Repeat([]byte{byte(round)}, 300)})
			}
			if err := s.Commit(list); err != nil {
				t.Error(err)
			}
		}
	})
	defer committer.Wait()
	for finished := false; !finished; {
		select {
		case <-done:
			finished = true
		default:
		}
		rounds := map[byte]int{}
		must(t, s.Scan([]byte("k"), []byte("l"), func(_, value []byte) bool { rounds[value[0]]++; return true }))
		for _, count := range rounds {
			if count != 5000 {
				t.Fatalf("one scan saw records of these commits: %v", rounds)
			}
		}
	}
}

func TestDrainedFileShrinks(t *testing.T) {
	s := newSubject(t)
	backlog := map[string]string{}
	for i := range 400 {
		backlog[fmt.Sprintf("o%05d", i)] = strings.Repeat("b", 40_000)
	}
	s.commit(backlog)
	s.commit(map[string]string{"kept": "value"})
	for key := range backlog {
		backlog[key] = ""
	}
	full, _ := s.Usage()
	s.commit(backlog)
	if size, _ := s.Usage(); full < 16e6 || size > 1<<20 {
		t.Errorf("the file went from %d to %d bytes", full, size)
	}
	s.commit(map[string]string{"k2": "after"})
	must(t, s.Close())
	s.open()
	s.expectAll()
	if _, err := os.Stat(filepath.Join(filepath.Dir(s.path), "damaged-state.db")); err == nil {
		t.Error("a sound file was kept as damaged")
	}
}

func TestVisitorsPanicIsNotTakenForDamage(t *testing.T) {
	s := newSubject(t)
	s.commit(map[string]string{"k": "v"})
	defer func() {
		if cause := recover(); cause != "bug" || s.broken.Load() {
			t.Errorf("recovered %v, broken: %v", cause, s.broken.Load())
		}
	}()
	_ = s.Get([]byte("k"), func([]byte) { panic("bug") })
}
