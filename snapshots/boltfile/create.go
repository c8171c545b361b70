package boltfile

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	bolt "go.etcd.io/bbolt"
)

const (
	newSuffix   = ".new"
	pageSize    = 4096
	maxKeySize  = bolt.MaxKeySize
	builtAtOnce = 256 << 10 // bytes
	// Each time that bbolt maps more, it copies all that the transaction holds. Addresses alone cost no memory.
	firstMapping = 64 << 20
)

var bucketName = []byte("records")

// SyncPath makes a file's content, or a directory's entries, durable.
func SyncPath(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// openBolt has bbolt find the free pages by walking the file, which saves writing their list at each commit.
// It does that on a goroutine where no caller can recover from damage, so the file must have been checked.
func openBolt(path string) (*bolt.DB, error) {
	db, err := bolt.Open(path, 0o600, &bolt.Options{Timeout: 1, PageSize: pageSize, InitialMmapSize: firstMapping, NoFreelistSync: true})
	if err != nil {
		return nil, explainMapping(err)
	}
	db.AllocSize = 256 << 10
	return db, nil
}

// explainMapping knows the errors by which a file system refuses mmap. Its type would not tell, under an overlay.
func explainMapping(err error) error {
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.ENODEV) {
		return fmt.Errorf("this file system cannot map a file into memory, which the database needs (JFFS2 never can); set state_dir to a directory on ext4, F2FS or UBIFS, such as on a USB stick: %w", err)
	}
	return err
}

// Create makes a database of the records that fill puts. It appears whole or not at all.
func Create(path string, fill func(put func(key, value []byte) error) error) error {
	err := build(path+newSuffix, func(b *builder) error {
		return fill(b.put)
	})
	if err != nil {
		return err
	}
	if err := os.Rename(path+newSuffix, path); err != nil {
		return err
	}
	return SyncPath(filepath.Dir(path))
}

// builder fills a file that nothing depends on yet, so its transactions are small and unsynced.
type builder struct {
	db            *bolt.DB
	tx            *bolt.Tx
	bucket        records
	size, records int
}

// build leaves a durable database at path, or nothing.
func build(path string, fill func(*builder) error) (err error) {
	if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	defer func() {
		if err != nil {
			os.Remove(path)
		}
	}()
	b := new(builder)
	if b.db, err = openBolt(path); err != nil {
		return err
	}
	defer func() {
		if b.tx != nil {
			_ = b.tx.Rollback() // an empty one, unless there is an error already
		}
		err = errors.Join(err, b.db.Close())
	}()
	b.db.NoSync, b.db.NoGrowSync = true, true
	if err := b.flush(); err != nil {
		return err
	}
	if err := fill(b); err != nil {
		return err
	}
	// Twice, so that both meta pages describe the whole.
	for range 2 {
		if err := b.flush(); err != nil {
			return err
		}
	}
	return b.db.Sync()
}

// flush commits the open transaction, if any, and begins another.
func (b *builder) flush() (err error) {
	if b.tx != nil {
		if err := b.tx.Commit(); err != nil {
			return err
		}
	}
	if b.tx, err = b.db.Begin(true); err != nil {
		return err
	}
	if b.bucket.Bucket, err = b.tx.CreateBucketIfNotExists(bucketName); err != nil {
		return err
	}
	b.bucket.FillPercent, b.size = 0.9, 0
	return nil
}

// put copies a record in. Its stamp is 0, since a new file numbers its transactions afresh.
func (b *builder) put(key, value []byte) error {
	if err := b.bucket.remove(key); err != nil {
		return err
	}
	return b.insert(key, seal(nil, key, value, 0))
}

// putStored is put for a record of another file. An unsound one stays so, for its owner to use what it can of it.
func (b *builder) putStored(key, stored []byte) error {
	if isSound(key, stored) {
		return b.put(key, valueOf(stored))
	}
	return b.insert(key, bytes.Clone(stored))
}

func (b *builder) insert(key, stored []byte) error {
	if err := b.bucket.insert(key, stored); err != nil {
		return err
	}
	b.records++
	b.size += len(key) + len(stored)
	if b.size >= builtAtOnce {
		return b.flush()
	}
	return nil
}
