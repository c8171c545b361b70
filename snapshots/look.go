package snapshots

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"weir/snapshots/boltfile"
)

// ErrOlderFormat means that the state cannot be looked at until an agent has upgraded it.
var ErrOlderFormat = errors.New("an older weir wrote it, and the next start upgrades it")

// Look is Open for a caller that must change nothing. What recovery writes to files is discarded, and a checkpoint fails.
// Without a state the error is fs.ErrNotExist.
func Look(dir string, o Options) (*Store, error) {
	o = o.withDefaults()
	if _, err := os.Stat(filepath.Join(dir, databaseName)); err != nil {
		return nil, err
	}
	locked, err := lockDirectory(dir, o.Log)
	if err != nil {
		return nil, err
	}
	return OpenOn(untouched{locked}, o)
}

// untouched is a directory that takes every change, and makes none.
type untouched struct{ *directory }

func (untouched) Rename(_, _ string) error { return nil }
func (untouched) Remove(string) error      { return nil }
func (untouched) Sync() error              { return nil }

func (d untouched) Open(name string) (File, error) {
	f, err := os.Open(filepath.Join(d.path, name))
	if errors.Is(err, fs.ErrNotExist) {
		return untouchedFile{SectionReader: io.NewSectionReader(nil, 0, 0), close: func() error { return nil }}, nil
	}
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return untouchedFile{io.NewSectionReader(f, 0, info.Size()), f.Close}, nil
}

func (d untouched) Database(lost func(string)) (Database, error) {
	names, err := d.List()
	switch {
	case err != nil:
		return nil, err
	case slices.Contains(names, importMarker):
		return nil, errors.New("a savepoint has been imported, and no agent has started on it")
	case !slices.Contains(names, currentMarker):
		return nil, ErrOlderFormat
	}
	db, err := boltfile.OpenReadOnly(filepath.Join(d.path, databaseName), lost)
	if err != nil {
		return nil, err
	}
	return db, nil
}

type untouchedFile struct {
	*io.SectionReader
	close func() error
}

func (f untouchedFile) Size() (int64, error)                 { return f.SectionReader.Size(), nil }
func (f untouchedFile) Close() error                         { return f.close() }
func (untouchedFile) WriteAt(b []byte, _ int64) (int, error) { return len(b), nil }
func (untouchedFile) WriteSectors() int64                    { return 512 }
func (untouchedFile) Truncate(int64) error                   { return nil }
func (untouchedFile) Sync() error                            { return nil }
