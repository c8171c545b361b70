package upgrade

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"weir/snapshots"
)

var record = flag.Bool("record", false, "add the archive of a new format to testdata; an existing one is never replaced")

// archive is what one release left behind.
type archive struct {
	fs.FS
	t *testing.T
}

// eachArchive runs a test on every release's archive.
func eachArchive(t *testing.T, test func(*testing.T, archive)) {
	paths, err := filepath.Glob(filepath.Join("testdata", "format-*.zip"))
	must(t, err)
	if !slices.Contains(paths, archivePath(1)) {
		t.Fatalf("%s is missing", archivePath(1))
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			files, err := zip.OpenReader(path)
			must(t, err)
			defer files.Close()
			test(t, archive{files, t})
		})
	}
}

func archivePath(format int) string {
	return filepath.Join("testdata", fmt.Sprintf("format-%d.zip", format))
}

// state returns a copy of a state directory.
func (a archive) state(name string) string {
	a.t.Helper()
	files, err := fs.Sub(a, name)
	must(a.t, err)
	dir := a.t.TempDir()
	must(a.t, os.CopyFS(dir, files))
	return dir
}

// imported returns a state directory made from a savepoint.
func (a archive) imported(name string) string {
	a.t.Helper()
	savepoint, err := fs.ReadFile(a, name)
	must(a.t, err)
	dir := a.t.TempDir()
	must(a.t, snapshots.Import(dir, bytes.NewReader(savepoint)))
	return dir
}

func (a archive) deliveries(name string) (all []delivery) {
	a.t.Helper()
	text, err := fs.ReadFile(a, name)
	must(a.t, err)
	must(a.t, json.Unmarshal(text, &all))
	return all
}

// A format gets its archive when it is released. Until then, this shows that the present code could write a sound one.
func TestRecord(t *testing.T) {
	dir := t.TempDir()
	leaveBehind(t, dir)
	t.Run("stopped", func(t *testing.T) {
		a := archive{os.DirFS(dir), t}
		goesOnWhole(t, a, a.state("stopped"))
	})
	if !*record || t.Failed() {
		return
	}
	file, err := os.OpenFile(archivePath(snapshots.Format), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	must(t, err)
	files := zip.NewWriter(file)
	must(t, errors.Join(files.AddFS(os.DirFS(dir)), files.Close(), file.Close()))
}

// leaveBehind writes an archive's files to out.
func leaveBehind(t *testing.T, out string) {
	keepState := func(name, dir string) {
		must(t, os.CopyFS(filepath.Join(out, name), os.DirFS(dir)))
		must(t, os.RemoveAll(filepath.Join(out, name, "reserve"))) // it is only room
	}
	keepDeliveries := func(name string, all []delivery) {
		text, err := json.Marshal(all)
		must(t, errors.Join(err, os.WriteFile(filepath.Join(out, name), text, 0o600)))
	}
	f := newFeed()

	dir := t.TempDir()
	north := newGateway(t, "north", dir, f)
	north.take(f.rounds[:outage])
	fromNorth := north.deliver()
	keepDeliveries("north.json", fromNorth)
	north.take(f.rounds[outage:lastCheckpoint])
	must(t, north.Checkpoint())
	north.take(f.rounds[lastCheckpoint:upgrade])
	keepState("killed", dir)
	must(t, errors.Join(north.Stop(), north.Checkpoint()))
	keepState("stopped", dir)
	var savepoint bytes.Buffer
	must(t, north.Store.Export(&savepoint))
	must(t, os.WriteFile(filepath.Join(out, "north.savepoint"), savepoint.Bytes(), 0o600))

	fromSouth := slices.DeleteFunc(undisturbed(t, "south"), func(d delivery) bool { return d.Accumulators == nil })
	keepDeliveries("south.json", fromSouth)

	dir = t.TempDir()
	hub := open(t, "hub", hubConfig(), dir, 0)
	hub.take(forHub(fromNorth))
	hub.wait(time.Minute)
	for _, round := range forHub(fromSouth) {
		hub.step(time.Minute, round)
	}
	hub.wait(2 * stateTTL) // past the hour for which a key keeps closed windows in memory
	keepDeliveries("hub.json", hub.deliver())
	must(t, errors.Join(hub.Stop(), hub.Checkpoint()))
	keepState("hub", dir)
}
