// Package memstore is a checkpoint store in memory, for tests of what is built on package state.
package memstore

import (
	"bytes"
	"maps"
	"slices"

	"weir/state"
)

// Store is a state.Reader over what was committed, and a state.Writer for the next commit.
type Store struct {
	Records map[string][]byte
	Fail    error // what reads return
	pending map[string][]byte
	deleted []string // groups
	sorted  []string
}

// New returns an empty store.
func New() *Store {
	return &Store{Records: map[string][]byte{}, pending: map[string][]byte{}}
}

// Get implements state.Reader.
func (s *Store) Get(key []byte, visit func(value []byte)) error {
	if value, ok := s.Records[string(key)]; ok && s.Fail == nil {
		visit(value)
	}
	return s.Fail
}

// Scan implements state.Reader.
func (s *Store) Scan(from, to []byte, visit func(key, value []byte) bool) error {
	i, _ := slices.BinarySearch(s.sorted, string(from))
	for _, key := range s.sorted[i:] {
		if s.Fail != nil || key >= string(to) || !visit([]byte(key), s.Records[key]) {
			break
		}
	}
	return s.Fail
}

// Put implements state.Writer.
func (s *Store) Put(key, value []byte) { s.pending[string(key)] = append([]byte{}, value...) }

// Lend implements state.Borrower. A value that changes before Commit is committed as changed.
func (s *Store) Lend(key, value []byte) { s.pending[string(key)] = value }

// Delete implements state.Writer.
func (s *Store) Delete(key []byte) { s.pending[string(key)] = nil }

// DeleteGroup implements state.Writer.
func (s *Store) DeleteGroup(group []byte) { s.deleted = append(s.deleted, string(group)) }

// Pending counts the changes that wait for Commit.
func (s *Store) Pending() int { return len(s.pending) + len(s.deleted) }

// Abort discards the pending changes.
func (s *Store) Abort() { s.pending, s.deleted = map[string][]byte{}, nil }

// Commit applies the pending changes.
func (s *Store) Commit() {
	for key, value := range s.pending {
		if value == nil {
			delete(s.Records, key)
		} else {
			s.Records[key] = bytes.Clone(value)
		}
	}
	if len(s.deleted) > 0 {
		maps.DeleteFunc(s.Records, func(key string, _ []byte) bool { return slices.Contains(s.deleted, string(state.Group([]byte(key)))) })
	}
	s.Abort()
	s.sorted = slices.Sorted(maps.Keys(s.Records))
}
