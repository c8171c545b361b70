package boltfile

import (
	"errors"
	"log/slog"

	bolt "go.etcd.io/bbolt"

	"weir/snapshots/changes"
)

// ErrReadOnly is the error of each write to a ReadOnly.
var ErrReadOnly = errors.New("the database is open only for reading")

// ReadOnly is a sound database whose file is left as it is.
type ReadOnly struct{ *DB }

// OpenReadOnly fails where Open would create or repair.
func OpenReadOnly(path string, lost func(what string)) (ReadOnly, error) {
	badRecords, err := check(path)
	if err == nil && badRecords > 0 {
		err = ErrDamaged
	}
	if err != nil {
		return ReadOnly{}, err
	}
	db := &DB{Options: Options{Log: slog.New(slog.DiscardHandler), Lost: lost}, path: path}
	db.bolt, err = bolt.Open(path, 0o600, &bolt.Options{Timeout: 1, PageSize: pageSize, ReadOnly: true})
	return ReadOnly{db}, err
}

// Commit fails.
func (ReadOnly) Commit([]changes.Change) error { return ErrReadOnly }

// Stage fails.
func (ReadOnly) Stage([]changes.Change) error { return ErrReadOnly }

// Prune fails.
func (ReadOnly) Prune([]changes.Change) error { return ErrReadOnly }

// GiveBack has nothing to give.
func (ReadOnly) GiveBack() bool { return false }

// HoldReserve holds none.
func (ReadOnly) HoldReserve() (short bool) { return false }
