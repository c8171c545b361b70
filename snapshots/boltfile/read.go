package boltfile

import (
	"bytes"
	"errors"
	"fmt"

	bolt "go.etcd.io/bbolt"
)

// Get visits a record, if it exists and is sound.
func (db *DB) Get(key []byte, visit func(value []byte)) error {
	var visiting bool
	return db.read(&visiting, func(r records) {
		if stored := r.get(key); stored != nil && db.verify(key, stored) {
			visiting = true
			visit(valueOf(stored))
			visiting = false
		}
	})
}

// Peek visits a record without verifying it. A panic in visit is taken for damage, as the value may not all be in the file.
func (db *DB) Peek(key []byte, visit func(value []byte)) error {
	return db.read(nil, func(r records) {
		if stored := r.get(key); stored != nil {
			visit(valueOf(stored))
		}
	})
}

// Scan visits the sound records with from <= key < to, until visit returns false.
func (db *DB) Scan(from, to []byte, visit func(key, value []byte) bool) error {
	return db.scan(from, to, db.verify, visit)
}

// Sizes visits keys and the sizes of their values, which it does not read.
func (db *DB) Sizes(from, to []byte, visit func(key []byte, size int)) error {
	return db.scan(from, to, func(_, _ []byte) bool { return true }, func(key, value []byte) bool {
		visit(key, len(value))
		return true
	})
}

// scan goes on from the same key if it has to start again.
func (db *DB) scan(from, to []byte, accept, visit func(key, value []byte) bool) error {
	var visiting bool
	from = bytes.Clone(from)
	return db.read(&visiting, func(r records) {
		cursor := r.Cursor()
		for key, value := cursor.Seek(from); key != nil && bytes.Compare(key, to) < 0; key, value = cursor.Next() {
			stored := r.resolve(key, value)
			if !accept(key, stored) {
				continue
			}
			from, visiting = append(append(from[:0], key...), 0), true
			more := visit(key, valueOf(stored))
			visiting = false
			if !more {
				return
			}
		}
	})
}

// read runs a transaction, and after finding damage repairs it and runs it again.
func (db *DB) read(visiting *bool, do func(records)) error {
	attempt := func() error {
		db.swap.RLock()
		defer db.swap.RUnlock()
		return db.transact(false, visiting, func(_ *bolt.Tx, r records) error {
			do(r)
			return nil
		})
	}
	err := attempt()
	if errors.Is(err, ErrDamaged) {
		db.writing.Lock()
		err = db.repairIfBroken()
		db.writing.Unlock()
		if err == nil {
			err = attempt()
		}
	}
	return err
}

func (db *DB) verify(key, stored []byte) bool {
	sound := isSound(key, stored)
	if !sound && !isLarge(stored) {
		db.Lost(fmt.Sprintf("the checkpoint's record %.80q fails its checksum, and is dropped", key))
	}
	return sound
}
