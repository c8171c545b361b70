package runs

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"

	"weir/snapshots/changes"
)

// memory is a Base that counts what it is asked to do, and can be told to fail.
type memory struct {
	records        map[string][]byte
	written, peeks int
	failIn         int   // writes; 0 for never
	failure        error // an EIO takes effect all the same
}

func (m *memory) Get(key []byte, visit func([]byte)) error {
	if value, ok := m.records[string(key)]; ok {
		visit(value)
	}
	return nil
}

func (m *memory) Peek(key []byte, visit func([]byte)) error {
	m.peeks++
	return m.Get(key, visit)
}

func (m *memory) Scan(from, to []byte, visit func(key, value []byte) bool) error {
	for _, key := range slices.Sorted(maps.Keys(m.records)) {
		if string(from) <= key && key < string(to) && !visit([]byte(key), m.records[key]) {
			break
		}
	}
	return nil
}

func (m *memory) Sizes(from, to []byte, visit func([]byte, int)) error {
	return m.Scan(from, to, func(key, value []byte) bool { visit(key, len(value)); return true })
}

func (m *memory) Stage(batch []changes.Change) error { return m.Commit(batch) }
func (m *memory) Prune(batch []changes.Change) error { return m.Commit(batch) }

func (m *memory) Commit(batch []changes.Change) (err error) {
	m.failIn--
	if m.failIn == 0 {
		err = m.failure
	}
	if errors.Is(err, syscall.ENOSPC) {
		return err
	}
	for _, c := range batch {
		m.records[string(c.Key)] = bytes.Clone(c.Value)
		m.written += len(c.Key) + len(c.Value)
		if c.Deleted {
			delete(m.records, string(c.Key))
		}
	}
	return err
}

func (m *memory) size() (size int) {
	for key, value := range m.records {
		size += len(key) + len(value)
	}
	return size
}

var testLayout = Layout{
	End:         []byte("m"),
	Group:       func(key []byte) []byte { return key[:min(len(key), 2)] },
	WrittenOnce: func(group string) bool { return group[0] == 'h' },
}

// subject is a DB beside a map of what it should hold.
type subject struct {
	*DB
	t      testing.TB
	random *rand.Rand
	base   *memory
	want   map[string]string
	losses []string
}

func newSubject(t testing.TB, seed uint64) *subject {
	s := &subject{t: t, random: rand.New(rand.NewPCG(seed, 0)), base: &memory{records: map[string][]byte{}}, want: map[string]string{}}
	s.open()
	return s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *subject) open() {
	var err error
	s.losses = nil
	s.DB, err = Open(s.base, testLayout, func(what string) { s.losses = append(s.losses, what) })
	must(s.t, err)
}

// noise does not compress.
func (s *subject) noise(size int) string {
	b := make([]byte, size)
	for i := range b {
		b[i] = byte(s.random.Uint32())
	}
	return string(b)
}

const deleted = "deleted"

// commit returns what the DB holds if it succeeds.
func (s *subject) commit(records map[string]string, deletedGroups ...string) (map[string]string, error) {
	list, after := new(changes.List), s.want
	if s.base.failIn > 0 {
		after = maps.Clone(s.want)
	}
	for key, value := range records {
		if value == deleted {
			list.Delete(key[0], []byte(key[1:]))
			delete(after, key)
		} else {
			list.Put(key[0], []byte(key[1:]), []byte(value))
			after[key] = value
		}
	}
	for _, group := range deletedGroups {
		list.DeleteGroup(group[0], []byte(group[1:]))
		maps.DeleteFunc(after, func(key, _ string) bool { return strings.HasPrefix(key, group) })
	}
	list.Sort()
	err := s.Commit(list)
	if err == nil {
		s.want = after
	}
	return after, err
}

func (s *subject) mustCommit(records map[string]string, deletedGroups ...string) {
	s.t.Helper()
	_, err := s.commit(records, deletedGroups...)
	must(s.t, err)
}

func (s *subject) scan(from, to string) map[string]string {
	s.t.Helper()
	got, last := map[string]string{}, ""
	must(s.t, s.Scan([]byte(from), []byte(to), func(key, value []byte) bool {
		if string(key) <= last {
			s.t.Fatalf("%q follows %q", key, last)
		}
		last, got[string(key)] = string(key), string(value)
		return true
	}))
	return got
}

func (s *subject) get(key string) (value string, found bool) {
	must(s.t, s.Get([]byte(key), func(v []byte) { value, found = string(v), true }))
	return value, found
}

func (s *subject) someKey(keys int) string {
	return fmt.Sprint([]string{"k1", "k1", "k1", "k2", "h1", "o1"}[s.random.IntN(6)], s.random.IntN(keys))
}

func (s *subject) someRecords(count, keys, size int) map[string]string {
	records := map[string]string{}
	for range count {
		records[s.someKey(keys)] = []string{deleted, "", s.noise(8) + strings.Repeat("v", s.random.IntN(size))}[min(s.random.IntN(8), 2)]
	}
	return records
}

func (s *subject) expectSome(keys int) {
	s.t.Helper()
	for range 30 {
		key := s.someKey(keys)
		want, exists := s.want[key]
		if got, found := s.get(key); found != exists || got != want {
			s.t.Fatalf("Get(%s) = %.20q, %t; want %.20q, %t", key, got, found, want, exists)
		}
	}
	from, to := s.someKey(keys), s.someKey(keys)
	want := maps.Clone(s.want)
	maps.DeleteFunc(want, func(key, _ string) bool { return key < from || key >= to })
	if got := s.scan(from, to); !maps.Equal(got, want) || len(s.losses) > 0 {
		s.t.Fatalf("Scan(%s, %s) gives %d records, which are not the %d wanted; losses: %q", from, to, len(got), len(want), s.losses)
	}
}

func TestRunsBehaveAsAMapThroughFailures(t *testing.T) {
	merging := 0
	for seed := range uint64(6) {
		s, keys, size := newSubject(t, seed), []int{5, 300, 1500}[seed%3], []int{50, 3000, 16_000}[seed%3]
		for range 100 {
			var groups []string
			switch s.random.IntN(50) {
			case 0:
				groups = []string{s.someKey(1)[:2]}
				groups = slices.DeleteFunc(groups, func(g string) bool { return g == "o1" })
			case 1, 2, 3, 4:
				s.base.failIn, s.base.failure = 1+s.random.IntN(2), []error{syscall.ENOSPC, syscall.EIO}[s.random.IntN(2)]
			}
			after, err := s.commit(s.someRecords(1+s.random.IntN(keys/12+3), keys, size), groups...)
			s.base.failIn = 0
			if s.merge != nil {
				merging++
			}
			if err != nil || s.random.IntN(25) == 0 {
				s.open()
				if maps.Equal(s.scan("", "z"), after) {
					s.want = after
				}
			}
			s.expectSome(keys)
		}
		s.mustCommit(nil, "k1", "k2", "h1")
		s.mustCommit(nil)
		must(t, s.base.Sizes([]byte("q"), []byte("z"), func(key []byte, _ int) { t.Errorf("%q is left over", key) }))
	}
	if merging < 3 {
		t.Errorf("a merge was spread over only %d commits", merging)
	}
}

func TestACommitThatFailedYetTookEffectSurvivesAFullDisk(t *testing.T) {
	s := newSubject(t, 1)
	s.base.failIn, s.base.failure = 1, syscall.EIO
	after, _ := s.commit(map[string]string{"k1a": "landed"})
	must(t, s.Prune(new(changes.List)))
	s.open()
	if got := s.scan("", "z"); !maps.Equal(got, after) || len(s.losses) > 0 {
		t.Errorf("it holds %q, with the losses %q", got, s.losses)
	}
}

// The share of keys that each commit changes stands for the number of devices.
func TestBytesWrittenHaveNoStep(t *testing.T) {
	const perCommit, size = 400, 200
	for keys, most := range map[int]float64{400: 1.2, 500: 1.4, 800: 1.8, 2000: 2.1, 8000: 3.2, 32_000: 3.5} {
		s, next, mostRuns, mostRoom := newSubject(t, 1), 0, 0, 0
		commits := max(20, 2*keys/perCommit)
		for commit := range 2 * commits {
			if commit == commits {
				s.base.written = 0
			}
			records := map[string]string{}
			for range perCommit {
				records[fmt.Sprint("k1", next*7919%keys)] = s.noise(size)
				next++
			}
			s.mustCommit(records)
			mostRuns, mostRoom = max(mostRuns, len(s.groups[0].runs)), max(mostRoom, s.base.size())
		}
		times := float64(s.base.written) / float64(commits*perCommit*size)
		if times > most || mostRuns > 3*runsPerTier || mostRoom > 4*keys*size {
			t.Errorf("%d keys: each is written %.1f times, in up to %d runs and %d bytes", keys, times, mostRuns, mostRoom)
		}
	}
}

func TestRecordsThatAreWrittenOnceAreNotRewrittenAgainAndAgain(t *testing.T) {
	const commits, size = 300, 70
	for perCommit, most := range map[int]float64{50: 2.5, 1000: 1.2} {
		s := newSubject(t, 1)
		for commit := range commits {
			records := map[string]string{}
			for name := range perCommit {
				records[fmt.Sprintf("h1%04d/%04d", name, commit)] = s.noise(size)
			}
			clear(s.want)
			s.mustCommit(records)
			s.base.written -= len(s.base.records[string(manifestKey)])
		}
		times := float64(s.base.written) / float64(commits*perCommit*size)
		if runs := len(s.groups[0].runs); times > most || runs > maxSmallRuns+s.base.size()/smallRun {
			t.Errorf("%d to a commit: each is written %.1f times, into %d runs", perCommit, times, runs)
		}
		s.base.written, s.base.peeks = 0, 0
		s.mustCommit(nil, "h1")
		s.mustCommit(nil)
		if s.base.size() > 10 || s.base.peeks > 0 {
			t.Errorf("deleting the group read %d blocks, and left %d bytes", s.base.peeks, s.base.size())
		}
	}
}

func TestAGetReadsOneBlockOrNone(t *testing.T) {
	const keys = 30_000
	s := newSubject(t, 1)
	for commit := range 15 {
		records := map[string]string{}
		for i := commit; i < keys; i += 15 {
			records[fmt.Sprint("k1", 2*i)] = s.noise(50)
		}
		s.mustCommit(records)
	}
	for odd, most := range []float64{1.1, 0.15} {
		s.base.peeks = 0
		for range 2000 {
			if _, found := s.get(fmt.Sprint("k1", 2*s.random.IntN(keys)+odd)); found != (odd == 0) {
				t.Fatal("a wrong answer")
			}
		}
		if each := float64(s.base.peeks) / 2000; each > most {
			t.Errorf("a Get reads %.2f blocks of %d runs, want at most %v", each, len(s.groups[0].runs), most)
		}
	}
}

func TestDamageCostsLittleAndBringsNothingBack(t *testing.T) {
	flip := func(records map[string][]byte, key string) {
		records[key] = bytes.Clone(records[key])
		records[key][len(records[key])/2] ^= 1
	}
	for _, tc := range []struct {
		name        string
		damage      func(records map[string][]byte, chunk, summary string)
		least, most int // records lost
	}{
		{"a flipped bit", func(r map[string][]byte, chunk, _ string) { flip(r, chunk) }, 1, 30},
		{"a summary", func(r map[string][]byte, _, summary string) { delete(r, summary) }, 0, 0},
		{"a chunk", func(r map[string][]byte, chunk, _ string) { delete(r, chunk) }, 1, 400},
		{"both", func(r map[string][]byte, chunk, summary string) { delete(r, chunk); delete(r, summary) }, 1, 2000},
	} {
		for _, when := range []string{"at the start", "in use", "unread until a merge"} {
			t.Run(tc.name+" "+when, func(t *testing.T) {
				s := newSubject(t, 1)
				some := func(every int) map[string]string {
					records := map[string]string{}
					for i := 0; i < 4000; i += every {
						records[fmt.Sprint("k1", i)] = s.noise(200)
					}
					return records
				}
				s.mustCommit(some(1))
				s.mustCommit(some(5))
				newer := s.groups[0].runs[1]
				tc.damage(s.base.records, string(recordKey(chunkRecord, newer.id, 1)), string(recordKey(summaryRecord, newer.id, 1)))
				switch when {
				case "at the start":
					s.open()
				case "unread until a merge":
					for i := range runsPerTier {
						s.mustCommit(map[string]string{fmt.Sprint("k1x", i): s.noise(60_000)})
					}
				}
				got := s.scan("", "z")
				for key, want := range s.want {
					value, found := s.get(key)
					if scanned, has := got[key]; found != has || value != scanned || found && value != want {
						t.Fatalf("%s is outdated, or Get and Scan differ", key)
					}
				}
				if lost := len(s.want) - len(got); lost < tc.least || lost > tc.most || (lost > 0) != (len(s.losses) > 0) {
					t.Errorf("%d records are lost, with the reports %.1q", lost, s.losses)
				}
				s.mustCommit(nil)
				s.open()
				if !maps.Equal(s.scan("", "z"), got) || len(s.losses) > 0 {
					t.Errorf("the next commit does not heal it: %.1q", s.losses)
				}
			})
		}
	}
}

func TestPackRefusesDisorder(t *testing.T) {
	err := Pack(testLayout, func(_, _ []byte) error { return nil }, func(add func(key, value []byte) error) error {
		return errors.Join(add([]byte("k2"), nil), add([]byte("k1"), nil))
	})
	if !errors.Is(err, ErrOutOfOrder) {
		t.Errorf("Pack = %v", err)
	}
}

func FuzzParsers(f *testing.F) {
	block := appendRecord(nil, nil, changes.Change{Key: []byte("key"), Value: []byte("value")})
	var w summaryWriter
	w.addKey([]byte("key"))
	w.endBlock(len(block), []byte("key"))
	f.Add(block)
	f.Add(w.finish())
	f.Fuzz(func(t *testing.T, b []byte) {
		var records blockReader
		for records.start(b); records.next(); {
			if len(records.Value) > len(b) {
				t.Fatal("a value lies outside its block")
			}
		}
		if s, ok := parseSummary(b); ok && len(s.last()) > len(b) {
			t.Fatal("a key lies outside its summary")
		}
		if record := summarize(b); len(b) > 0 && record != nil {
			if _, ok := parseSummary(record); !ok {
				t.Fatal("a summary that was made again will not parse")
			}
		}
	})
}
