package snapshots

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"syscall"

	"weir/snapshots/boltfile"
)

const databaseName = "state.db"

// directory is the Disk of a real state directory, locked for as long as it is open.
type directory struct {
	path   string
	handle *os.File
	log    *slog.Logger
}

// lockDirectory creates the directory if need be, and changes nothing in one that exists.
func lockDirectory(path string, log *slog.Logger) (*directory, error) {
	if err := makeDurably(filepath.Clean(path)); err != nil {
		return nil, fmt.Errorf("%w; set state_dir to a directory that this user may write", err)
	}
	handle, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, fmt.Errorf("%w; set state_dir to a directory that this user may write", err)
	}
	// The lock is on the directory, so it holds while the files in it are replaced.
	if err := syscall.Flock(int(handle.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		handle.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, fmt.Errorf("%w; stop it, or give this one its own state_dir", ErrLocked)
		}
		return nil, fmt.Errorf("lock: %w", err)
	}
	return &directory{path: path, handle: handle, log: log}, nil
}

// makeDurably is os.MkdirAll with each new entry synced, lest a power cut take the whole directory.
func makeDurably(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	parent := filepath.Dir(path)
	if err := makeDurably(parent); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	return boltfile.SyncPath(parent)
}

func (d *directory) List() ([]string, error) {
	entries, err := os.ReadDir(d.path)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

func (d *directory) Open(name string) (File, error) {
	f, err := os.OpenFile(filepath.Join(d.path, name), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	return osFile{f}, nil
}

func (d *directory) Rename(from, to string) error {
	return os.Rename(filepath.Join(d.path, from), filepath.Join(d.path, to))
}

func (d *directory) Remove(name string) error { return os.Remove(filepath.Join(d.path, name)) }
func (d *directory) Sync() error              { return d.handle.Sync() }
func (d *directory) Close() error             { return d.handle.Close() }

func (d *directory) Room() (free, total int64) {
	var fs syscall.Statfs_t
	if syscall.Fstatfs(int(d.handle.Fd()), &fs) != nil || fs.Blocks == 0 {
		return math.MaxInt64, math.MaxInt64 // it does not say
	}
	block := int64(fs.Bsize) //nolint:unconvert // its type varies
	return int64(fs.Bavail) * block, int64(fs.Blocks) * block
}

func (d *directory) Database(lost func(string)) (Database, error) {
	d.makePrivate()
	path := filepath.Join(d.path, databaseName)
	if err := upgradeDatabase(d, path); err != nil {
		return nil, err
	}
	options := boltfile.Options{Log: d.log, Lost: lost, LossKey: damageKey, SalvageKey: salvageKey}
	db, err := boltfile.Open(path, options)
	if err != nil {
		return nil, err
	}
	return db, nil
}

// makePrivate closes an empty directory to other users. One that holds anything may be
// shared, or set up that way on purpose, and the files are private in any case.
func (d *directory) makePrivate() {
	if names, err := d.List(); err == nil && len(names) == 0 {
		if err := d.handle.Chmod(0o700); err != nil {
			d.log.Warn("other users can list the state directory", "error", err)
		}
	}
}

type osFile struct{ *os.File }

func (f osFile) Size() (int64, error) {
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}
