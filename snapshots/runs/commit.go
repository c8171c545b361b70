package runs

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"syscall"

	"weir/snapshots/changes"
)

const (
	// The Base holds a transaction in memory three times over, which would set a small agent's peak.
	// So chunks are staged in batches, of a share of the commit within these bounds.
	leastBatch, mostBatch, batchesWanted = 2 * chunkSize, 1 << 20, 16
	// A commit merges a group at once if that reads no more than so many times its changes, or a fixed amount.
	// A larger merge is spread over the commits that follow, so that none takes long.
	mergedAtOnce, mergedInParts = runsPerTier + 2, 4
	leastMerged                 = 4 << 20
	// Garbage waits for the next commit, which saves a transaction, unless it is this many records.
	muchGarbage = 64
)

// Commit applies a sorted list, atomically and durably.
func (db *DB) Commit(list *changes.List) error {
	db.writing.Lock()
	defer db.writing.Unlock()
	err := db.commit(list, true)
	if errors.Is(err, syscall.ENOSPC) {
		_ = db.prune(nil) // if this finds no room either, the next line says so
	}
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, errHole) {
		err = db.commit(list, false)
	}
	if err == nil && len(db.garbage) >= muchGarbage {
		_ = db.prune(nil) // or else the next commit deletes it
	}
	return err
}

// Prune applies a list that mostly deletes, and changes no record in runs. It may use up the room that is kept back.
func (db *DB) Prune(list *changes.List) error {
	db.writing.Lock()
	defer db.writing.Unlock()
	return db.prune(list.From(0))
}

func (db *DB) prune(batch []changes.Change) error {
	batch = append(batch, deletions(db.garbage)...)
	if len(batch) == 0 {
		return nil
	}
	err := db.base.Prune(batch)
	if err == nil {
		db.garbage = nil
	}
	return err
}

func deletions(keys [][]byte) (batch []changes.Change) {
	for _, key := range keys {
		batch = append(batch, changes.Change{Key: key, Deleted: true})
	}
	return batch
}

// commit is one try to move from one manifest to the next.
type commit struct {
	db       *DB
	merging  bool // it may merge runs
	groups   []group
	written  []*run // those that no manifest has yet
	obsolete []*run
	wanted   *group // the first whose merge is too large to do at once,
	first    int    // from this run on

	batch     []changes.Change
	values    []byte // those of the batch
	fullBatch int
}

func (db *DB) commit(list *changes.List, merging bool) error {
	c := &commit{db: db, merging: merging, groups: slices.Clone(db.groups), batch: deletions(db.garbage)}
	c.fullBatch = int(min(max(list.Size()/batchesWanted, leastBatch), mostBatch)) / chunkSize * chunkSize
	plain, _ := list.Search(db.layout.End)
	if err := c.writeRuns(list, plain); err != nil {
		c.abandon(&db.garbage)
		return err
	}
	manifest := encodeManifest(db.nextID, c.groups)
	if err := db.base.Commit(slices.Concat(c.batch, list.From(plain), []changes.Change{{Key: manifestKey, Value: manifest}})); err != nil {
		if db.mayHaveManifest(manifest) {
			c.abandon(&db.doubtful)
		} else {
			c.abandon(&db.garbage)
		}
		return err
	}
	db.reading.Lock()
	db.groups = c.groups
	db.reading.Unlock()
	db.garbage, db.doubtful = db.doubtful, nil
	for _, r := range c.obsolete {
		db.garbage = append(db.garbage, r.keys()...)
	}
	if c.wanted != nil && db.merge == nil {
		db.merge = db.newMerge(c.wanted, c.first)
	}
	return nil
}

func (db *DB) mayHaveManifest(manifest []byte) (has bool) {
	return db.base.Get(manifestKey, func(stored []byte) { has = bytes.Equal(stored, manifest) }) != nil || has
}

// abandon adds what the commit wrote to keys. It gives up any merge under way, since some of its output may be missing.
func (c *commit) abandon(keys *[][]byte) {
	if m := c.db.merge; m != nil {
		c.written, c.db.merge = append(c.written, m.to.run), nil
	}
	for _, r := range c.written {
		*keys = append(*keys, r.keys()...)
	}
}

func (c *commit) put(key, value []byte) error {
	start := len(c.values)
	if start+len(value) >= chunkSize {
		c.values = slices.Grow(c.values, c.fullBatch+chunkSize/4-start)
	}
	c.values = append(c.values, value...)
	c.batch = append(c.batch, changes.Change{Key: key, Value: c.values[start:]})
	if len(c.values) < c.fullBatch {
		return nil
	}
	return c.flush()
}

// writeRuns stores the list's changes up to end, and leaves c.groups as the manifest is to have them.
func (c *commit) writeRuns(list *changes.List, end int) error {
	incoming := c.split(list, end)
	for _, prefix := range list.DeletedGroups() {
		delete(incoming, prefix)
		c.deleteGroup(prefix)
	}
	if err := c.continueMerge(max(leastMerged, mergedInParts*uint64(list.Size()))); err != nil {
		return err
	}
	for i := range c.groups {
		if err := c.writeGroup(&c.groups[i], incoming[c.groups[i].prefix]); err != nil {
			return err
		}
	}
	c.groups = slices.DeleteFunc(c.groups, func(g group) bool { return len(g.runs) == 0 })
	return nil
}

// news is one group's part of a list.
type news struct {
	listSource
	extent
}

// split finds each group's changes, and adds the groups that are new.
func (c *commit) split(list *changes.List, end int) map[string]news {
	incoming := map[string]news{}
	for from := 0; from < end; {
		prefix := c.db.layout.Group(list.At(from).Key)
		n := news{listSource: listSource{list: list, from: from}}
		for n.to = from; n.to < end; n.to++ {
			change := list.At(n.to)
			if !bytes.Equal(c.db.layout.Group(change.Key), prefix) {
				break
			}
			n.add(change)
		}
		incoming[string(prefix)], from = n, n.to
		if at, exists := findGroup(c.groups, string(prefix)); !exists {
			c.groups = slices.Insert(c.groups, at, group{prefix: string(prefix)})
		}
	}
	return incoming
}

func (c *commit) deleteGroup(prefix string) {
	if at, exists := findGroup(c.groups, prefix); exists {
		c.obsolete, c.groups[at].runs = append(c.obsolete, c.groups[at].runs...), nil
	}
	if m := c.db.merge; m != nil && m.prefix == prefix {
		c.obsolete, c.written, c.db.merge = append(c.obsolete, m.to.run), append(c.written, m.to.run), nil
	}
}

func (c *commit) continueMerge(bytes uint64) error {
	m := c.db.merge
	if m == nil {
		return nil
	}
	done, err := m.proceed(bytes, c.put)
	if done && err == nil {
		at, _ := findGroup(c.groups, m.prefix)
		c.written, c.db.merge = append(c.written, m.to.run), nil
		c.adopt(&c.groups[at], m)
		return c.flush() // another merge may be about to read its output
	}
	return err
}

func (c *commit) flush() error {
	batch := c.batch
	c.batch, c.values = nil, c.values[:0]
	return c.db.base.Stage(batch)
}

func (c *commit) adopt(g *group, m *merge) {
	g.runs, c.obsolete = m.replaceInputs(g.runs), append(c.obsolete, m.inputs...)
}

func (c *commit) writeGroup(g *group, n news) error {
	g.quiet++
	if n.records > 0 {
		g.quiet = 0
	}
	first, bytes := c.plan(g, n.extent), n.bytes
	for _, r := range g.runs[first:] {
		bytes += r.bytes
	}
	from, postponed := first, bytes > max(leastMerged, mergedAtOnce*n.bytes)
	if postponed {
		from = len(g.runs)
	}
	if n.records > 0 || from < len(g.runs) {
		m := c.db.newMerge(g, from, &n.listSource)
		c.written = append(c.written, m.to.run)
		if _, err := m.proceed(math.MaxUint64, c.put); err != nil {
			return err
		}
		c.adopt(g, m)
	}
	if postponed && c.wanted == nil {
		c.wanted, c.first = new(*g), first
	}
	return nil
}

// plan returns from which run on a group is to be merged with its new changes.
func (c *commit) plan(g *group, incoming extent) int {
	m, writtenOnce := c.db.merge, c.db.layout.WrittenOnce(g.prefix)
	busy := m != nil && m.prefix == g.prefix
	damaged := slices.ContainsFunc(g.runs, func(r *run) bool { return r.damaged.Load() })
	switch {
	case !c.merging || busy && (writtenOnce || damaged):
		return len(g.runs)
	case busy:
		free := slices.Index(g.runs, m.inputs[0]) + len(m.inputs)
		return free + firstOfTier(g.runs[free:], incoming.bytes)
	case damaged:
		return 0
	case writtenOnce:
		return firstSmallToMerge(g.runs, g.quiet)
	}
	return firstToMerge(g.runs, incoming)
}
