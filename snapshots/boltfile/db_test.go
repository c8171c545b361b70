package boltfile

import (
	"bytes"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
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
	losses []string
}

func newSubject(t testing.TB) *subject {
	s := &subject{t: t, path: filepath.Join(t.TempDir(), "state.db"), want: map[string]string{}}
	s.open()
	t.Cleanup(func() { s.Close() })
	return s
}

func (s *subject) open() {
	s.t.Helper()
	s.losses = nil
	db, err := Open(s.path, Options{Log: slog.New(slog.DiscardHandler), LossKey: []byte("z"), Bulk: 'o',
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
func (s *subject) list(records map[string]string) *changes.List {
	list := new(changes.List)
	for key, value := range records {
		if s.want[key] = value; value == "" {
			delete(s.want, key)
			list.Delete(key[0], []byte(key[1:]))
		} else {
			list.Put(key[0], []byte(key[1:]), []byte(value))
		}
	}
	list.Sort()
	return list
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
	if found, err := inspect(s.path, 'o', nil); err != nil || !found.sound() {
		s.t.Fatalf("inspect = %+v, %v", found, err)
	}
	must(s.t, s.bolt.View(func(tx *bolt.Tx) error { return <-tx.Check() }))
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

func TestLargeCommitIsAllOrNothing(t *testing.T) {
	for _, stop := range []string{"before the count", "after the count", "half applied", "all applied"} {
		t.Run(stop, func(t *testing.T) {
			random, s := rand.New(rand.NewPCG(1, 0)), newSubject(t)
			s.commit(randomRecords(random, 5000, 9000, 50))
			before := maps.Clone(s.want)
			list := s.list(randomRecords(random, 9000, 12000, 4))
			must(t, s.stage(list, 0))
			s.setPending(list)
			s.expectAll()
			switch stop {
			case "before the count":
				s.want = before
				must(t, s.transact(true, nil, func(_ *bolt.Tx, b *bolt.Bucket) error { return b.Delete(stagedKey) }))
			case "half applied":
				must(t, s.transact(true, nil, func(tx *bolt.Tx, b *bolt.Bucket) error {
					done, err := applySome(tx, b, list, 0)
					if done == list.Len() {
						t.Error("the list fits in one transaction")
					}
					return err
				}))
			case "all applied":
				must(t, s.apply(list))
			}
			must(t, s.Close())
			s.open()
			s.expectAll()
			s.commit(randomRecords(random, 10, 12000, 4))
			must(t, s.Close())
			s.open()
			s.expectAll()
			must(t, s.Sizes([]byte{0xff}, []byte{0xff, 0xff}, func(key []byte, _ int) { t.Errorf("%q is left over", key) }))
		})
	}
}

func TestReadersSeeWholeCommits(t *testing.T) {
	s := newSubject(t)
	var committer sync.WaitGroup
	done := make(chan struct{})
	committer.Go(func() {
		defer close(done)
		for round := range 4 {
			list := new(changes.List)
			for i := range 5000 {
				list.Put('k', fmt.Appendf(nil, "%05d", i), bytes.Repeat([]byte{byte(round)}, 300))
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
