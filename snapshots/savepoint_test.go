package snapshots

import (
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"weir/stream"
)

var sampleResult = stream.Result{
	Pipeline: "env", Measurement: "room", Key: []stream.Label{{Name: "device", Value: "d1"}}, Tags: []stream.Label{{Name: "host", Value: "gw"}},
	Upstreams: []string{"db"}, Start: 60e9, End: 120e9, Point: 60e9 + 3, Pane: stream.Late, Superseded: true, Revision: 2,
	Fields: []stream.Field{
		{Name: "mean", Value: stream.Float((21.53 + 21.54 + 21.56) / 3)}, {Name: "sum", Value: stream.Float(0.30000000000000004)}, {Name: "min", Value: stream.Float(-21.53)},
		{Name: "stddev", Value: stream.Float(0.015275252316519466)}, {Name: "count", Value: stream.Integer(3)},
	},
	Increment: []stream.Field{{Name: "count", Value: stream.Integer(1)}}, Accumulators: []byte("accumulators"),
}

// sampleState is what testdata/format-1.* were made from.
func sampleState(t testing.TB, dir string) *Store {
	s := open(t, dir, Options{})
	s.Outbox().SetUpstreams([]string{"db", "other"})
	appendAll(t, s, "before")
	addRange(s.Outbox(), 0, 3)
	q := s.Outbox().Queue("db")
	_, err := q.Peek(3, ignore)
	must(t, err)
	q.Done(2, 1)
	s.Outbox().Add(&sampleResult)
	checkpoint(t, s, "a", "1", "b", "2")
	appendAll(t, s, "one", "two")
	return s
}

func expectSample(t *testing.T, dir, journal string) {
	t.Helper()
	s := open(t, dir, Options{})
	expect(t, "state", stored(t, s), "a=1 b=2")
	expect(t, "journal", replayed(t, s), journal)
	var got []string
	drain(t, s.Outbox().Queue("db"), func(r *stream.Result) { got = append(got, exact(r)) })
	expect(t, "results", strings.Join(got, "\n"), exact(&sampleResult))
	stats := s.Outbox().Stats().Upstreams
	expect(t, "db", stats[0], QueueStats{Name: "db", Produced: 4, Delivered: 3, SetAside: 1})
	expect(t, "waiting for other", stats[1].Waiting, 3)
	expect(t, "losses", len(s.Damage()), 0)
}

func export(t testing.TB, s *Store) []byte {
	var savepoint bytes.Buffer
	must(t, s.Export(&savepoint))
	return savepoint.Bytes()
}

// These files are never made again: they stand for the gateways that have format 1 on their disks.
func TestFormat1Opens(t *testing.T) {
	archive, err := zip.OpenReader("testdata/format-1.zip")
	must(t, err)
	defer archive.Close()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, archive))
	expectSample(t, dir, "one two")
	expectMarker(t, dir)

	savepoint, err := os.ReadFile("testdata/format-1.savepoint")
	must(t, err)
	dir = t.TempDir()
	must(t, Import(dir, bytes.NewReader(savepoint)))
	expectSample(t, dir, "")
	expectMarker(t, dir)
}

func expectMarker(t *testing.T, dir string) {
	t.Helper()
	markers, err := filepath.Glob(filepath.Join(dir, "format-*"))
	must(t, err)
	expect(t, "markers", strings.Join(markers, " "), filepath.Join(dir, "format-2"))
}

func TestImportCutShort(t *testing.T) {
	savepoint := export(t, sampleState(t, t.TempDir()))
	expect(t, "header", string(savepoint[:17]), "weir savepoint 2\n")

	again := t.TempDir() // killed before the database was in place
	must(t, os.WriteFile(filepath.Join(again, importMarker), nil, 0o600))
	must(t, Import(again, bytes.NewReader(savepoint)))

	opened := t.TempDir() // killed after
	disk, err := lockDirectory(opened, nil)
	must(t, err)
	must(t, importDatabase(disk, bytes.NewReader(savepoint[17:]), 17, false))
	must(t, disk.Close())
	_, err = os.Stat(filepath.Join(opened, "format-02"))
	must(t, err)

	for _, dir := range []string{again, opened} {
		expectSample(t, dir, "")
		expectMarker(t, dir)
	}
}

func TestSavepointMovesTheState(t *testing.T) {
	dir := t.TempDir() + "/new"
	must(t, Import(dir, bytes.NewReader(export(t, sampleState(t, t.TempDir())))))
	expectSample(t, dir, "")

	large := open(t, t.TempDir(), Options{})
	large.Outbox().SetUpstreams([]string{"db"})
	addRange(large.Outbox(), 0, 150_000)
	checkpoint(t, large)
	dir = t.TempDir()
	must(t, Import(dir, bytes.NewReader(export(t, large))))
	next := stream.Time(0)
	drain(t, open(t, dir, Options{}).Outbox().Queue("db"), func(r *stream.Result) { expect(t, "result", r.End, next); next++ })
	expect(t, "results", next, 150_000)
}

func TestImportRefuses(t *testing.T) {
	used := t.TempDir()
	s := sampleState(t, used)
	savepoint := export(t, s)
	if err := Import(used, bytes.NewReader(savepoint)); !errors.Is(err, ErrLocked) {
		t.Errorf("into a running agent's directory: %v", err)
	}
	must(t, s.Close())
	before := files(t, used)
	if err := Import(used, bytes.NewReader(savepoint)); err == nil || !maps.Equal(files(t, used), before) {
		t.Errorf("over a state: %v", err)
	}
	dir := t.TempDir()
	if err := Import(dir, strings.NewReader(fmt.Sprintf(savepointLine, Format+1))); !errors.Is(err, ErrNewerFormat) {
		t.Errorf("a newer format: %v", err)
	}
	for at := range savepoint {
		flipped := bytes.Clone(savepoint)
		flipped[at] ^= 1 << (at % 8)
		for _, damaged := range [][]byte{flipped, savepoint[:at]} {
			if err := Import(dir, bytes.NewReader(damaged)); err == nil || len(files(t, dir)) > 0 {
				t.Fatalf("damage at byte %d: %v, leaving %d files", at, err, len(files(t, dir)))
			}
		}
	}
}

func FuzzSavepoint(f *testing.F) {
	f.Add(export(f, sampleState(f, f.TempDir())))
	f.Add([]byte("\x02ka\x011"))
	f.Fuzz(func(t *testing.T, data []byte) {
		framed := encodeFrame(nil, 0, 0, data) // to get past the checksums
		framed = append(framed, encodeFrame(nil, 1, int64(len(framed)), nil)...)
		visit := func(key, _ []byte) error {
			if key[0] == 0xff {
				t.Errorf("let the database's own key %q through", key)
			}
			return nil
		}
		_ = readSavepoint(bytes.NewReader(framed), 0, visit)
		input := bufio.NewReader(bytes.NewReader(data))
		if offset, err := readSavepointLine(input); err == nil {
			_ = readSavepoint(input, offset, visit)
		}
	})
}
