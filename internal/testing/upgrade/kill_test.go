package upgrade

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"weir/internal/testing/fakedisk"
	"weir/snapshots"
	"weir/snapshots/boltfile"
	"weir/snapshots/changes"
)

// An upgrade first copies the database into a new file, changes the marker, and renames the copy over the old one.
// These are the directories that a kill among those steps leaves.
func TestAKillWhileTheDatabaseIsCopied(t *testing.T) {
	eachArchive(t, func(t *testing.T, a archive) {
		copied, err := os.ReadFile(filepath.Join(withDatabaseCopied(a), "state.db"))
		must(t, err)
		for _, step := range []struct {
			name    string
			written int
			marked  bool
		}{
			{"the copy is empty", 0, false},
			{"half is written", len(copied) / 2, false},
			{"the marker has changed", len(copied) / 2, true},
			{"only the rename is left", len(copied), true},
		} {
			t.Run(step.name, func(t *testing.T) {
				dir := a.state("killed")
				must(t, os.WriteFile(filepath.Join(dir, "state.db.new"), copied[:step.written], 0o600))
				if step.marked {
					must(t, os.Rename(markerIn(t, dir), filepath.Join(dir, filepath.Base(markerIn(t, withDatabaseCopied(a))))))
				}
				goesOnWhole(t, a, dir)
			})
		}
	})
}

// Then it rewrites the records, steps the old journal, and takes a checkpoint. It is killed at each write and sync of that.
func TestAKillAtEachWriteOfAnUpgrade(t *testing.T) {
	eachArchive(t, func(t *testing.T, a archive) {
		records := recordsIn(t, withDatabaseCopied(a))
		want := written(undisturbed(t, "north"))
		for operation := 1; !t.Failed(); operation++ {
			disk := diskWith(t, uint64(operation), a.state("killed"), records)
			disk.KillAt(operation)
			err := firstStart(t, disk)
			if !disk.Dead() {
				must(t, err)
				if t.Logf("killed at each of %d operations", operation-1); operation < 10 {
					t.Error("the upgrade hardly wrote anything")
				}
				return
			}
			if operation%3 == 0 {
				disk.Restart()
			} else {
				disk.PowerCut()
			}
			north, err := resumeOn(t, disk)
			must(t, err)
			north.take(newFeed().rounds[upgrade:])
			got := written(slices.Concat(a.deliveries("north.json"), north.finish()))
			for _, j := range gatewayJobs {
				if err := j.judge(newFeed().all(), got, want); err != nil {
					t.Errorf("killed at operation %d: %v", operation, err)
				}
			}
		}
	})
}

func firstStart(t *testing.T, disk *fakedisk.Disk) error {
	north, err := resumeOn(t, disk)
	if err != nil {
		return err
	}
	if _, err := north.Step(); err != nil {
		return err
	}
	return north.Checkpoint()
}

func resumeOn(t *testing.T, disk *fakedisk.Disk) (*node, error) {
	store, err := snapshots.OpenOn(disk, snapshots.Options{Log: quiet})
	if err != nil {
		return nil, err
	}
	return start(t, "north", gatewayConfig("north"), store, upgrade)
}

// withDatabaseCopied returns the killed state with its database in the present layout, and its records as they were.
func withDatabaseCopied(a archive) (dir string) {
	dir = a.state("killed")
	store, err := snapshots.Open(dir, snapshots.Options{Log: quiet})
	must(a.t, err)
	must(a.t, store.Close())
	return dir
}

func markerIn(t *testing.T, dir string) string {
	paths, err := filepath.Glob(filepath.Join(dir, "format-*"))
	must(t, err)
	return paths[0]
}

func recordsIn(t *testing.T, dir string) (records []changes.Change) {
	db, err := boltfile.Open(filepath.Join(dir, "state.db"), boltfile.Options{Log: quiet, Lost: func(what string) { t.Error(what) }})
	must(t, err)
	err = db.Scan(nil, []byte{0xff, 0xff}, func(key, value []byte) bool {
		records = append(records, changes.Change{Key: slices.Clone(key), Value: slices.Clone(value)})
		return true
	})
	must(t, errors.Join(err, db.Close()))
	return records
}

// diskWith returns a disk with a directory's journal and marker, and a database of records.
func diskWith(t *testing.T, seed uint64, dir string, records []changes.Change) *fakedisk.Disk {
	disk := fakedisk.New(seed)
	entries, err := os.ReadDir(dir)
	must(t, err)
	for _, entry := range entries {
		if entry.Name() == "state.db" {
			continue
		}
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		must(t, err)
		file, err := disk.Open(entry.Name())
		must(t, err)
		_, err = file.WriteAt(content, 0)
		must(t, errors.Join(err, file.Sync()))
	}
	db, err := disk.Database(nil)
	must(t, err)
	must(t, errors.Join(db.Commit(records), disk.Sync()))
	return disk
}
