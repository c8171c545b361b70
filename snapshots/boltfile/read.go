package boltfile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	bolt "go.etcd.io/bbolt"

	"weir/snapshots/changes"
)

var noChanges changes.List

// Get visits a record, if it exists and is sound.
func (db *DB) Get(key []byte, visit func(value []byte)) error {
	return db.Scan(key, append(slices.Clip(key), 0), func(_, value []byte) bool {
		visit(value)
		return false
	})
}

// Scan visits the sound records with from <= key < to, until visit returns false.
func (db *DB) Scan(from, to []byte, visit func(key, value []byte) bool) error {
	return db.read(&scan{from: from, to: to, check: true, visit: visit})
}

// Sizes visits keys and the sizes of their values, which it does not read.
func (db *DB) Sizes(from, to []byte, visit func(key []byte, size int)) error {
	return db.read(&scan{from: from, to: to, visit: func(key, value []byte) bool {
		visit(key, len(value))
		return true
	}})
}

type scan struct {
	from, to []byte
	check    bool
	visit    func(key, value []byte) bool
	visiting bool
	resume   []byte // just after the last key visited
}

func (s *scan) offer(key, value []byte) bool {
	s.visiting = true
	more := s.visit(key, value)
	s.visiting = false
	if more {
		s.resume = append(append(s.resume[:0], key...), 0)
		s.from = s.resume
	}
	return more
}

// read runs a scan, and after finding damage repairs it and goes on from the same key.
func (db *DB) read(s *scan) error {
	attempt := func() error {
		db.swap.RLock()
		defer db.swap.RUnlock()
		return db.transact(false, &s.visiting, func(_ *bolt.Tx, bucket *bolt.Bucket) error {
			db.merge(s, bucket.Cursor())
			return nil
		})
	}
	err := attempt()
	if errors.Is(err, errBroken) {
		db.writing.Lock()
		err = db.repairIfBroken()
		db.writing.Unlock()
		if err == nil {
			err = attempt()
		}
	}
	return err
}

// merge visits the file's records as the pending changes will leave them.
func (db *DB) merge(s *scan, cursor *bolt.Cursor) {
	pending := db.pending
	if pending == nil {
		pending = &noChanges
	}
	i, _ := pending.Search(s.from)
	for key, stored := cursor.Seek(s.from); ; key, stored = cursor.Next() {
		ended := key == nil || bytes.Compare(key, s.to) >= 0
		replaced := false
		for ; i < pending.Len(); i++ {
			c := pending.At(i)
			if bytes.Compare(c.Key, s.to) >= 0 || !ended && bytes.Compare(c.Key, key) > 0 {
				break
			}
			replaced = bytes.Equal(c.Key, key)
			if !c.Deleted && !s.offer(c.Key, c.Value) {
				return
			}
		}
		if ended {
			return
		}
		if replaced {
			continue
		}
		value, sound := stored[:max(len(stored)-trailerSize, 0)], true
		if s.check {
			value, sound = unseal(key, stored)
		}
		if !sound {
			db.reportRecord(key)
		} else if !s.offer(key, value) {
			return
		}
	}
}

func (db *DB) reportRecord(key []byte) {
	if key[0] != db.Bulk {
		db.suspect.Store(true)
		db.Lost(fmt.Sprintf("the checkpoint's record %.80q fails its checksum, and is dropped", key))
	}
}
