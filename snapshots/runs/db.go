// Package runs stores many small records as a few large ones, so that a commit writes little more than their bytes.
//
// Records are in groups, by the start of their keys. A commit writes each group's changes as a run: sorted, compressed
// in blocks, and cut into chunks, which are the records of the database beneath. A newer run hides what an older
// one has under the same key, and runs are merged now and then. A manifest lists them, so writing it is what commits.
//
// Damage costs the records of one block. What they replaced stays hidden, so nothing outdated comes back.
package runs

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"

	"weir/snapshots/changes"
)

// Base is an ordered set of records. Reads may go on during a write, and see all of it or none.
// Keys and values are valid until visit returns, and visit must not call the Base.
type Base interface {
	Get(key []byte, visit func(value []byte)) error
	// Peek is a Get that does not verify the value, for a caller that reads only a part and verifies that.
	Peek(key []byte, visit func(value []byte)) error
	// Scan visits the records with from <= key < to, until visit returns false.
	Scan(from, to []byte, visit func(key, value []byte) bool) error
	// Sizes is a Scan that does not read the values.
	Sizes(from, to []byte, visit func(key []byte, size int)) error
	// Commit applies changes in order, atomically and durably. It keeps none of them.
	Commit(batch []changes.Change) error
	// Stage is a cheaper Commit, for records that nothing depends on until the next.
	Stage(batch []changes.Change) error
	// Prune is a Commit that mostly deletes, and so may use up the room that is kept back.
	Prune(batch []changes.Change) error
}

// Layout says how records are kept.
type Layout struct {
	// Keys below End go into runs. The others are records of the Base, and must not start with p, r or s.
	End []byte
	// Group returns the start of a key, which it shares with its group. No other key sorts between two of a group.
	Group func(key []byte) []byte
	// WrittenOnce says that a group's records are seldom replaced, so that merging them would free no room.
	WrittenOnce func(group string) bool
}

// DB is a Base with runs in it. Its methods may be called from any goroutine.
type DB struct {
	base   Base
	layout Layout
	lost   func(what string)

	reading sync.Mutex // held to read runs; to change groups, hold it and writing
	groups  []group    // by prefix
	cursors []*cursor  // for reuse
	recent  blockCache

	writing  sync.Mutex
	nextID   uint64
	merge    *merge   // under way, if any
	garbage  [][]byte // keys of chunks and summaries that no manifest has
	doubtful [][]byte // likewise, unless a commit that failed took effect all the same
}

// group is the runs of one prefix, oldest first.
type group struct {
	prefix string
	runs   []*run
	quiet  int // commits since the last that changed it
}

func findGroup(groups []group, prefix string) (int, bool) {
	return slices.BinarySearchFunc(groups, prefix, func(g group, prefix string) int { return strings.Compare(g.prefix, prefix) })
}

func (db *DB) packs(key []byte) bool { return bytes.Compare(key, db.layout.End) < 0 }

// Groups returns the prefix of each group that has runs.
func (db *DB) Groups() (prefixes []string) {
	db.reading.Lock()
	defer db.reading.Unlock()
	for _, g := range db.groups {
		prefixes = append(prefixes, g.prefix)
	}
	return prefixes
}

// Get visits a record, if it exists and is sound.
func (db *DB) Get(key []byte, visit func(value []byte)) error {
	if !db.packs(key) {
		return db.base.Get(key, visit)
	}
	db.reading.Lock()
	defer db.reading.Unlock()
	prefix := db.layout.Group(key)
	at, exists := slices.BinarySearchFunc(db.groups, prefix, func(g group, prefix []byte) int { return compare(g.prefix, prefix) })
	if !exists {
		return nil
	}
	hash := xxhash.Sum64(key)
	for _, r := range slices.Backward(db.groups[at].runs) {
		record, found, err := db.find(r, key, hash)
		if found && !record.Deleted {
			visit(record.Value)
		}
		if found || err != nil {
			return err
		}
	}
	return nil
}

func compare(a string, b []byte) int {
	switch {
	case a < string(b):
		return -1
	case a == string(b):
		return 0
	}
	return 1
}

// Scan visits the sound records with from <= key < to, until visit returns false.
func (db *DB) Scan(from, to []byte, visit func(key, value []byte) bool) error {
	oneKey := len(to) == len(from)+1 && to[len(from)] == 0 && bytes.HasPrefix(to, from)
	if oneKey {
		return db.Get(from, func(value []byte) { visit(from, value) }) // which has the filters to go by
	}
	more, err := db.scanRuns(from, to, visit)
	if !more || bytes.Compare(to, db.layout.End) <= 0 {
		return err
	}
	if db.packs(from) {
		from = db.layout.End
	}
	return db.base.Scan(from, to, func(key, value []byte) bool { return isOwn(key) || visit(key, value) })
}

func (db *DB) scanRuns(from, to []byte, visit func(key, value []byte) bool) (more bool, err error) {
	db.reading.Lock()
	defer db.reading.Unlock()
	first, _ := findGroup(db.groups, string(db.layout.Group(from)))
	for _, g := range db.groups[first:] {
		if g.prefix >= string(to) {
			break
		}
		sources := make([]source, len(g.runs))
		for i, r := range g.runs {
			if i == len(db.cursors) {
				db.cursors = append(db.cursors, new(cursor))
			}
			db.cursors[i].open(db, r, from, to)
			sources[i] = db.cursors[i]
		}
		records := newOverlay(sources)
		for records.next() {
			if !records.Deleted && !visit(records.Key, records.Value) {
				return false, nil
			}
		}
		if records.err != nil {
			return false, records.err
		}
	}
	return true, nil
}

// Sizes is the Base's, for records that are not in runs.
func (db *DB) Sizes(from, to []byte, visit func(key []byte, size int)) error {
	return db.base.Sizes(from, to, visit)
}
