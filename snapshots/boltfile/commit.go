package boltfile

import (
	"encoding/binary"
	"errors"

	bolt "go.etcd.io/bbolt"

	"weir/snapshots/changes"
)

// bbolt holds every page that a transaction changes in memory: 4 KiB and more for each scattered key.
// So a large list is first staged, packed, under keys of its own. Writing their count commits it.
// It is then put in place by small transactions, and until that is done readers see it from memory.
var (
	stagedFrom = []byte{0xff, 'c'}
	stagedKey  = []byte{0xff, 'n'}
)

const (
	transactionBytes = 256 << 10
	transactionPages = 64
)

var errTooLarge = errors.New("too large for one transaction")

// fits gives a large value a transaction of its own.
func fits(size, more int) bool { return size == 0 || size+more <= transactionBytes }

func transactionFull(tx *bolt.Tx, size int) bool {
	stats := tx.Stats()
	return size >= transactionBytes || stats.GetNodeCount() >= transactionPages
}

// Commit applies a sorted list, atomically and durably. It may keep the list.
func (db *DB) Commit(list *changes.List) error {
	db.writing.Lock()
	defer db.writing.Unlock()
	return db.commitLeaving(lastReserve, list)
}

func (db *DB) commitLeaving(reserve int64, list *changes.List) error {
	defer db.measure()
	defer db.holdReserve()
	db.hollow = false
	if db.suspect.Swap(false) {
		if err := db.rebuild(true); err != nil {
			db.Log.Warn("cannot rebuild the database; going on without its damaged records", "error", err)
		}
	}
	commit := func() error { return db.commit(list) }
	err := db.withReserve(reserve, commit)
	if errors.Is(err, errBroken) {
		if err = db.repairIfBroken(); err == nil {
			err = db.withReserve(reserve, commit)
		}
	}
	if err != nil {
		return err
	}
	if err := db.settle(reserve); err != nil {
		db.Log.Warn("the checkpoint is safe, but the database could not be tidied; the next one will try again", "error", err)
	}
	return nil
}

func (db *DB) commit(list *changes.List) error {
	if err := db.syncName(); err != nil {
		return err
	}
	if db.unsure {
		if err := db.readStaged(); err != nil {
			return err
		}
	}
	db.unsure = true
	if err := db.applyPending(); err != nil {
		return err
	}
	err := errTooLarge
	if list.Size() < transactionBytes {
		err = db.transact(true, nil, func(tx *bolt.Tx, bucket *bolt.Bucket) error {
			done, err := applySome(tx, bucket, list, 0)
			if err == nil && done < list.Len() {
				return errTooLarge
			}
			return err
		})
	}
	if errors.Is(err, errTooLarge) {
		if err = db.stage(list, 0); err == nil {
			db.setPending(list)
		}
	}
	db.unsure = err != nil
	return err
}

// settle does what may follow a commit.
func (db *DB) settle(reserve int64) error {
	err := db.withReserve(reserve, db.applyPending)
	if err != nil {
		return err
	}
	// bbolt falls back on the commit before if the newest meta page is damaged.
	// After an empty one, both meta pages describe the same records.
	var size int64
	err = db.transact(true, nil, func(tx *bolt.Tx, _ *bolt.Bucket) error {
		size = tx.Size()
		return nil
	})
	if err == nil && db.mostlyFree(size) {
		err = db.rebuild(false)
	}
	return err
}

// applySome applies changes, starting at next, until the transaction is full. It returns where it stopped.
func applySome(tx *bolt.Tx, bucket *bolt.Bucket, list *changes.List, next int) (_ int, err error) {
	bucket.FillPercent = 0.8
	for size := 0; err == nil && next < list.Len() && !transactionFull(tx, size); next++ {
		c := list.At(next)
		if !fits(size, len(c.Value)) {
			break
		}
		size += len(c.Key) + len(c.Value)
		if c.Deleted {
			size += len(bucket.Get(c.Key)) // on a full disk, each transaction frees room for the next
			err = bucket.Delete(c.Key)
		} else {
			err = bucket.Put(c.Key, seal(c.Key, c.Value, uint32(tx.ID())))
		}
	}
	return next, err
}

func (db *DB) apply(list *changes.List) error {
	for next := 0; next < list.Len(); {
		err := db.transact(true, nil, func(tx *bolt.Tx, bucket *bolt.Bucket) (err error) {
			next, err = applySome(tx, bucket, list, next)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func chunkKey(i int) []byte {
	return binary.BigEndian.AppendUint32([]byte{stagedFrom[0], stagedFrom[1]}, uint32(i))
}

// stage writes a list's chunks, numbered from first, and then commits them and any before.
func (db *DB) stage(list *changes.List, first int) error {
	chunks := list.Chunks()
	for next := 0; next < len(chunks); {
		err := db.transact(true, nil, func(tx *bolt.Tx, bucket *bolt.Bucket) error {
			for size := 0; next < len(chunks) && fits(size, len(chunks[next])); next++ {
				size += len(chunks[next])
				key := chunkKey(first + next)
				if err := bucket.Put(key, sealInPlace(key, chunks[next], 0)); err != nil {
					return err
				}
			}
			if next < len(chunks) {
				return nil
			}
			return bucket.Put(stagedKey, seal(stagedKey, binary.BigEndian.AppendUint32(nil, uint32(first+len(chunks))), 0))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (db *DB) setPending(list *changes.List) {
	db.swap.Lock()
	defer db.swap.Unlock()
	db.pending = list
}

// applyPending puts a staged list in place, then removes it and any chunks of a staging that was cut short.
func (db *DB) applyPending() error {
	if db.pending != nil {
		if err := db.apply(db.pending); err != nil {
			return err
		}
	}
	var count, chunks changes.List
	err := db.transact(false, nil, func(tx *bolt.Tx, bucket *bolt.Bucket) error {
		if bucket.Get(stagedKey) != nil {
			count.Delete(stagedKey[0], stagedKey[1:])
		}
		cursor := bucket.Cursor()
		for key, _ := cursor.Seek(stagedFrom); key != nil && key[1] == stagedFrom[1]; key, _ = cursor.Next() {
			chunks.Delete(key[0], key[1:])
		}
		return nil
	})
	if err == nil {
		err = db.applyDeletions(&count)
	}
	if err != nil {
		return err
	}
	if db.pending != nil {
		db.setPending(nil)
	}
	return db.applyDeletions(&chunks)
}

func stagedChunks(bucket *bolt.Bucket) int {
	count, sound := unseal(stagedKey, bucket.Get(stagedKey))
	if !sound {
		return 0
	}
	return int(binary.BigEndian.Uint32(count))
}

// readStaged makes pending whatever list the file has staged and committed.
func (db *DB) readStaged() error {
	return db.transact(false, nil, func(tx *bolt.Tx, bucket *bolt.Bucket) error {
		count := stagedChunks(bucket)
		if count == 0 || db.pending != nil {
			return nil
		}
		list := new(changes.List)
		for i := range count {
			chunk, sound := unseal(chunkKey(i), bucket.Get(chunkKey(i)))
			if !sound || list.AddChunk(chunk) != nil {
				db.Lost("part of the last checkpoint is damaged, and the keys in it may be as the one before left them")
			}
		}
		list.Sort()
		db.setPending(list)
		return nil
	})
}
