package boltfile

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"syscall"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// Errors about a file's pages.
var (
	ErrDamaged  = errors.New("the database is damaged")
	ErrNoBucket = errors.New("the database has no such bucket")
)

// guarded turns a panic or memory fault in bbolt into ErrDamaged; but not one while *visiting, which is the caller's.
func guarded(visiting *bool, do func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if visiting != nil && *visiting {
			return
		}
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", ErrDamaged, cause)
		}
	}()
	return do()
}

// View opens a file for reading, checks the pages of a bucket that holds no others, and passes it to use.
func View(path string, name []byte, use func(*bolt.Bucket) error) error {
	return view(path, name, func(bucket *bolt.Bucket, _ *shape) error { return use(bucket) })
}

func view(path string, name []byte, use func(*bolt.Bucket, *shape) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() < 2*pageSize {
		return ErrDamaged
	}
	return guarded(nil, func() error {
		db, err := bolt.Open(path, 0o600, &bolt.Options{Timeout: 1, PageSize: pageSize, ReadOnly: true})
		if err != nil {
			return classify(err)
		}
		defer db.Close()
		return db.View(func(tx *bolt.Tx) error {
			if tx.Size() > info.Size() {
				return ErrDamaged
			}
			pages := &shape{file: file, used: make([]bool, tx.Size()/pageSize)}
			if !pages.holds(tx.Cursor().Bucket()) {
				return ErrDamaged
			}
			bucket := tx.Bucket(name)
			if bucket == nil {
				return ErrNoBucket
			}
			if bucket.Root() != 0 && !pages.holds(bucket) { // a small bucket lies inside its parent's page
				return ErrDamaged
			}
			return use(bucket, pages)
		})
	})
}

func (s *shape) holds(bucket *bolt.Bucket) bool { return s.isTree(uint64(bucket.Root()), nil, 0) }

// classify tells bbolt's complaints about a file's content from the system's about anything else.
func classify(err error) error {
	errno, fromSystem := errors.AsType[syscall.Errno](err)
	if fromSystem && errno != syscall.EIO || errors.Is(err, bolterrors.ErrTimeout) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrDamaged, err)
}

// check makes sure that bbolt can work on a file and that it has the records that were committed.
// It counts the small ones that fail their checksums. Large ones are verified as they are read.
func check(path string) (badRecords int, err error) {
	err = view(path, bucketName, func(bucket *bolt.Bucket, pages *shape) error {
		var tally uint64
		var last []byte
		cursor := bucket.Cursor()
		for key, stored := cursor.First(); key != nil; key, stored = cursor.Next() {
			if len(key) > maxKeySize || bytes.Compare(key, last) <= 0 {
				return ErrDamaged
			}
			if stored == nil {
				own := bucket.Bucket(key)
				if own == nil || !pages.isTree(uint64(own.Root()), key, 0) {
					return ErrDamaged
				}
				if stored = own.Get(key); !isLarge(stored) {
					return ErrDamaged
				}
			} else if isLarge(stored) || !isSound(key, stored) {
				badRecords++
			}
			tally, last = tally+weight(key, stored), key
		}
		if badRecords == 0 && tally != bucket.Sequence() {
			return ErrDamaged
		}
		return nil
	})
	if errors.Is(err, ErrNoBucket) {
		err = ErrDamaged
	}
	return badRecords, err
}
