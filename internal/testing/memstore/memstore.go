// Package memstore is a checkpoint store in memory, for tests of what is built on package state.
package memstore

import (
	"bytes"
	"maps"
	"slices"
)

// Store is a state.Reader over what was committed, and a state.Writer for the next commit.
type Store struct {
	Records map[string][]byte
	Fail    error // what reads return
	pending map[string][]byte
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

// Delete implements state.Writer.
func (s *Store) Delete(key []byte) { s.pending[string(key)] = nil }

// Pending counts the changes that wait for Commit.
func (s *Store) Pending() int { return len(s.pending) }

// Abort discards the pending changes.
func (s *Store) Abort() { clear(s.pending) }

// Commit applies the pending changes.
func (s *Store) Commit() {
	for key, value := range s.pending {
		if value == nil {
			delete(s.Records, key)
		} else {
			s.Records[key] = bytes.Clone(value)
		}
	}
	s.Abort()
	s.sorted = slices.Sorted(maps.Keys(s.Records))
}
