package snapshots

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, dir string, o Options) *Store {
	t.Helper()
	s, err := Open(dir, o)
	must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func appendAll(t testing.TB, s *Store, records ...string) {
	t.Helper()
	for _, record := range records {
		must(t, s.Append([]byte(record)))
	}
}

func checkpoint(t testing.TB, s *Store, keysAndValues ...string) {
	t.Helper()
	c := s.Begin()
	for pair := range slices.Chunk(keysAndValues, 2) {
		c.Put([]byte(pair[0]), []byte(pair[1]))
	}
	must(t, c.Commit())
}

// replayed is the journal, with ? for a gap.
func replayed(t testing.TB, s *Store) string {
	t.Helper()
	var records []string
	must(t, s.Replay(func(record []byte) error {
		if record == nil {
			record = []byte("?")
		}
		records = append(records, string(record))
		return nil
	}))
	return strings.Join(records, " ")
}

func stored(t testing.TB, s *Store) string {
	t.Helper()
	var records []string
	must(t, s.Scan(nil, nil, func(key, value []byte) bool {
		records = append(records, fmt.Sprintf("%s=%s", key, value))
		return true
	}))
	return strings.Join(records, " ")
}

func files(t testing.TB, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	contents := map[string]string{}
	for _, entry := range entries {
		b, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		must(t, err)
		contents[entry.Name()] = string(b)
	}
	return contents
}

func expect[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func TestCheckpointReplacesTheJournalBeforeIt(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, Options{})
	checkpoint(t, s, "old", "1", "empty", "")
	appendAll(t, s, "a", "b")
	c := s.Begin()
	c.Put([]byte("k"), []byte("first"))
	c.Delete([]byte("k"))
	c.Put([]byte("k"), []byte("last"))
	c.Put([]byte("old"), []byte("2"))
	c.Delete([]byte("old"))
	appendAll(t, s, "cc", "")
	expect(t, "records before the commit", s.Stats().JournalRecords, 4)
	must(t, c.Commit())
	before := s.Stats()
	must(t, s.Close())

	s = open(t, dir, Options{})
	expect(t, "checkpoint", stored(t, s), "empty= k=last")
	expect(t, "journal", replayed(t, s), "cc ")
	for _, stats := range []Stats{before, s.Stats()} {
		expect(t, "records", stats.JournalRecords, 2)
		expect(t, "raw bytes", stats.JournalRaw, 2)
	}
	expect(t, "size", before.JournalSize, int64(len(files(t, dir)[segmentName(2)])))
}

func TestOverlongKeyFailsTheCheckpoint(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	checkpoint(t, s, strings.Repeat("k", MaxKeySize), "fits")
	c := s.Begin()
	c.Put(make([]byte, MaxKeySize+1), nil)
	if err := c.Commit(); err == nil || !strings.Contains(err.Error(), "over the limit") {
		t.Errorf("Commit = %v", err)
	}
}

func TestSecondOpenIsRefused(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, Options{})
	if _, err := Open(dir, Options{}); !errors.Is(err, ErrLocked) || !strings.Contains(err.Error(), dir) {
		t.Errorf("second Open = %v", err)
	}
	must(t, s.Close())
	open(t, dir, Options{})
}

func TestStateIsPrivate(t *testing.T) {
	empty := t.TempDir()
	must(t, os.Chmod(empty, 0o755))
	for _, dir := range []string{empty, filepath.Join(t.TempDir(), "new", "state")} {
		must(t, open(t, dir, Options{}).Outbox().Queue("db").SetAside([]byte("line"), "why"))
		for _, name := range append(slices.Collect(maps.Keys(files(t, dir))), ".") {
			info, err := os.Stat(filepath.Join(dir, name))
			must(t, err)
			expect(t, "others' access to "+name, info.Mode().Perm()&0o077, 0)
		}
	}
}

func TestNewerFormatIsRefusedUntouched(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{currentMarker, fmt.Sprint(formatPrefix, Format+1), databaseName, databaseName + ".new", segmentName(0)} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte("from the future"), 0o600))
	}
	before := files(t, dir)
	if _, err := Open(dir, Options{}); !errors.Is(err, ErrNewerFormat) || !maps.Equal(files(t, dir), before) {
		t.Errorf("Open = %v, leaving %q", err, files(t, dir))
	}
}

func TestCreationCutShortIsNoDamage(t *testing.T) {
	steps := []string{databaseName, segmentName(0), currentMarker}
	for done := range steps {
		dir := t.TempDir()
		must(t, open(t, dir, Options{}).Close())
		for _, name := range steps[done:] {
			must(t, os.Remove(filepath.Join(dir, name)))
		}
		must(t, os.WriteFile(filepath.Join(dir, databaseName+".new"), []byte("torn"), 0o600))
		s := open(t, dir, Options{})
		checkpoint(t, s, "k", "v")
		expect(t, "losses without "+steps[done], len(s.Damage()), 0)
	}
}

func TestDamagedState(t *testing.T) {
	const frameSize = headerSize + 6 // of a record of three letters
	sector := int(open(t, t.TempDir(), Options{}).journal.sector)
	edit := func(name string, change func([]byte) []byte) func(dir string) error {
		return func(dir string) error {
			b, err := os.ReadFile(filepath.Join(dir, name))
			return errors.Join(err, os.WriteFile(filepath.Join(dir, name), change(b), 0o600))
		}
	}
	flip := func(name string, at int) func(string) error {
		return edit(name, func(b []byte) []byte { b[at] ^= 4; return b })
	}
	remove := func(names ...string) func(string) error {
		return func(dir string) (err error) {
			for _, name := range names {
				err = errors.Join(err, os.Remove(filepath.Join(dir, name)))
			}
			return err
		}
	}
	older, newer := segmentName(1), segmentName(4)
	const all = "one two tri for fiv"
	for _, tc := range []struct {
		name            string
		damage          func(dir string) error
		journal, state  string
		says            string
		checkpointIsHit bool
	}{
		{"torn last record", edit(newer, func(b []byte) []byte { return b[:sector+frameSize-2] }), "one two tri for", "k=value", "", false},
		{"zeros after the last record", edit(newer, func(b []byte) []byte { return append(b, make([]byte, 9000)...) }), all, "k=value", "", false},
		{"flip in a body", flip(older, sector+frameSize-1), "one ? tri for fiv", "k=value", "at byte 512 of " + older, false},
		{"flip in a length", flip(older, 14), "? two tri for fiv", "k=value", "at byte 0 of " + older, false},
		{"flip at the end of a segment", flip(older, 2*sector+frameSize-1), "one two ? for fiv", "k=value", "before " + newer, false},
		{"segment removed", remove(older), "? for fiv", "k=value", "3 of the journal's records", false},
		{"journal removed", remove(older, newer), "", "k=value", "the journal is missing", true},
		{"database removed", remove(databaseName), all, "", "checkpoint is missing", true},
		{"database emptied", edit(databaseName, func([]byte) []byte { return nil }), all, "", "state.db is unreadable", true},
		{"flip in a value", edit(databaseName, func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("value"), []byte("valve")) }), all, "", "1 of the records", true},
		{"rebuild cut short", func(dir string) error {
			return os.WriteFile(filepath.Join(dir, databaseName+".new"), make([]byte, 5000), 0o600)
		}, all, "k=value", "", false},
		{"marker removed", remove(currentMarker), all, "k=value", "", false},
	} {
		t.Run(tc.name, func(t *testing.T) {
			dir := t.TempDir()
			s := open(t, dir, Options{})
			appendAll(t, s, "old")
			checkpoint(t, s, "k", "value")
			appendAll(t, s, "one", "two", "tri")
			s.Begin() // never committed
			appendAll(t, s, "for", "fiv")
			must(t, errors.Join(s.Close(), tc.damage(dir)))

			// A crash right after the repair must not hide the loss.
			for range 2 {
				s = open(t, dir, Options{})
				expect(t, "journal", replayed(t, s), tc.journal)
				expect(t, "state", stored(t, s), tc.state)
				expect(t, "CheckpointDamaged", s.CheckpointDamaged(), tc.checkpointIsHit)
				if said := strings.Join(s.Damage(), "\n"); !strings.Contains(said, tc.says) || (said == "") != (tc.says == "") {
					t.Errorf("Damage = %q, want %q", said, tc.says)
				}
				must(t, s.Close())
			}
			s = open(t, dir, Options{})
			checkpoint(t, s)
			appendAll(t, s, "new")
			must(t, s.Close())
			s = open(t, dir, Options{})
			expect(t, "journal after a checkpoint", replayed(t, s), "new")
			expect(t, "losses after a checkpoint", len(s.Damage()), 0)
		})
	}
}
