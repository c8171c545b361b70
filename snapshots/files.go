package snapshots

import (
	"errors"
	"io"
	"slices"
)

// Files is the state directory, for small files that must be written while neither the journal nor a checkpoint can be.
type Files struct{ disk Disk }

// Files may be used from any goroutine.
func (s *Store) Files() Files { return Files{s.disk} }

// List returns the names of all the directory's files.
func (f Files) List() ([]string, error) { return f.disk.List() }

// Read returns a file's content, or nothing if there is no such file.
func (f Files) Read(name string) ([]byte, error) {
	names, err := f.disk.List()
	if err != nil || !slices.Contains(names, name) {
		return nil, err
	}
	file, err := f.disk.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	size, err := file.Size()
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.NewSectionReader(file, 0, size))
}

// Write replaces a file, durably. It syncs last, for a process that may be killed at any
// moment, so a kill leaves the old content or the new, and a power cut may leave neither.
func (f Files) Write(name string, content []byte) error {
	aside := name + ".new"
	file, err := f.disk.Open(aside)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.WriteAt(content, 0)
	if err := errors.Join(err, file.Truncate(int64(len(content)))); err != nil {
		return err
	}
	if err := f.disk.Rename(aside, name); err != nil {
		return err
	}
	return errors.Join(file.Sync(), f.disk.Sync())
}

// Remove removes a file, durably.
func (f Files) Remove(name string) error {
	if err := f.disk.Remove(name); err != nil {
		return err
	}
	return f.disk.Sync()
}
