// Package boltfile is a bbolt database made fit for a gateway: each record has a checksum,
// a commit of any size takes little memory, and mapped pages do not stay resident.
package boltfile

import (
	"bytes"
	"errors"
	"log/slog"
	"os"

	bolt "go.etcd.io/bbolt"

	"weir/snapshots/changes"
)

// Options say how a DB deals with damage.
type Options struct {
	Log     *slog.Logger
	Lost    func(what string)
	LossKey []byte
	Bulk    byte
}

// DB is an open database.
type DB struct{ bolt *bolt.DB }

func transactionFull(tx *bolt.Tx, size int) bool { return size >= 1<<20 }

// Open opens or creates a database.
func Open(path string, o Options) (*DB, error) {
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		if err := Create(path, func(func(key, value []byte) error) error { return nil }); err != nil {
			return nil, err
		}
	}
	b, err := openBolt(path)
	if err != nil {
		return nil, err
	}
	return &DB{b}, b.Sync()
}

// Scan visits the records with from <= key < to.
func (db *DB) Scan(from, to []byte, visit func(key, value []byte) bool) error {
	return db.bolt.View(func(tx *bolt.Tx) error {
		c := tx.Bucket(bucketName).Cursor()
		for key, stored := c.Seek(from); key != nil && bytes.Compare(key, to) < 0; key, stored = c.Next() {
			value, sound := unseal(key, stored)
			if !sound {
				return errors.New("a record fails its checksum")
			}
			if !visit(key, value) {
				break
			}
		}
		return nil
	})
}

// Get visits a record if it exists.
func (db *DB) Get(key []byte, visit func(value []byte)) error {
	return db.Scan(key, append(bytes.Clone(key), 0), func(_, value []byte) bool { visit(value); return false })
}

// Sizes visits keys and the sizes of their values.
func (db *DB) Sizes(from, to []byte, visit func(key []byte, size int)) error {
	return db.Scan(from, to, func(key, value []byte) bool { visit(key, len(value)); return true })
}

// Commit applies a sorted list.
func (db *DB) Commit(list *changes.List) error {
	return db.bolt.Update(func(tx *bolt.Tx) (err error) {
		bucket := tx.Bucket(bucketName)
		for i := 0; i < list.Len() && err == nil; i++ {
			if c := list.At(i); c.Deleted {
				err = bucket.Delete(c.Key)
			} else {
				err = bucket.Put(c.Key, seal(c.Key, c.Value, uint32(tx.ID())))
			}
		}
		return err
	})
}

// Usage gives the file's size and the bytes written.
func (db *DB) Usage() (size, written int64) {
	if info, err := os.Stat(db.bolt.Path()); err == nil {
		size = info.Size()
	}
	stats := db.bolt.Stats()
	return size, stats.TxStats.GetPageAlloc()
}

// Close closes the file.
func (db *DB) Close() error { return db.bolt.Close() }
