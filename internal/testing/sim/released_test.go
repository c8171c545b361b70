package sim

import (
	"archive/zip"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/configs"
	"weir/snapshots"
)

var record = flag.Bool("record", false, "add the state of a new format to testdata; an existing one is never replaced")

// Each archive in testdata is the state directory of an agent that was killed halfway through a feed, with
// every job running and its upstream down. So it has a checkpoint, a journal, open windows and an outbox.
func TestReleasedStateOpensWhole(t *testing.T) {
	const seed = 1
	all, err := catalogue()
	must(t, err)
	feed := newFeed(seed, true)
	half := len(feed) / 2
	if *record {
		recordState(t, newWorld(seed, []*configs.Config{all}, sabotage{}), feed[:half])
	}
	undisturbed := newWorld(seed, []*configs.Config{all}, sabotage{})
	must(t, undisturbed.live(feed, false))

	paths, err := filepath.Glob("testdata/format-*.zip")
	must(t, err)
	if !slices.Contains(paths, filepath.FromSlash(archivePath(1))) {
		t.Fatalf("%s is missing", archivePath(1))
	}
	for _, path := range paths {
		archive, err := zip.OpenReader(path)
		must(t, err)
		w := newWorld(seed, []*configs.Config{all}, sabotage{})
		w.dir = t.TempDir()
		must(t, errors.Join(os.CopyFS(w.dir, archive), archive.Close()))
		stored := strings.Fields(archive.Comment) // the jobs that there were then
		if len(stored) == 0 {
			t.Fatalf("%s names no job", path)
		}
		must(t, w.live(feed[half:], false))
		must(t, w.store.Close())
		for i := range jobs {
			if j := &jobs[i]; slices.Contains(stored, j.name) {
				must(t, j.verify(feed, w.database.points))
				if !j.timing {
					must(t, j.compare(w.database.points, undisturbed.database.points))
				}
			}
		}
	}
}

func archivePath(format int) string { return fmt.Sprintf("testdata/format-%d.zip", format) }

func recordState(t *testing.T, w *world, feed []message) {
	w.dir, w.database.down = t.TempDir(), true
	for sent := 0; sent < len(feed) || len(w.broker.queue) > 0; w.pass(200 * time.Millisecond) {
		if w.broker.subscribed && sent < len(feed) {
			w.broker.publish(feed[sent].topic, feed[sent].payload, false)
			if sent++; sent == len(feed)/2 {
				must(t, w.agent.Checkpoint())
			}
		}
		must(t, w.step())
	}
	must(t, errors.Join(w.store.Close(), os.Remove(filepath.Join(w.dir, "reserve"))))
	file, err := os.OpenFile(archivePath(snapshots.Format), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	must(t, err)
	var names []string
	for _, j := range jobs {
		names = append(names, j.name)
	}
	archive := zip.NewWriter(file)
	must(t, errors.Join(archive.SetComment(strings.Join(names, " ")), archive.AddFS(os.DirFS(w.dir)), archive.Close(), file.Close()))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
