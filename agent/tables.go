package agent

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"weir/lookup"
	"weir/snapshots"
)

// The tables of lookups are in the database, each under its digest, and settings name them by that. A table is stored
// once, before the settings that name it reach the journal. Checkpoints leave it alone.
const (
	tablePrefix = "l" // then the digest, and the number of the piece in 4 bytes
	tablePiece  = 64 << 10
)

// tables knows which stored tables a recovery could need.
type tables struct {
	// neededUntil is by digest: how many checkpoints must have been done before it is of no more use.
	neededUntil map[string]uint64
	unsure      bool // the last write failed, so what the database shows may not be on disk
}

// keep notes tables that are in force, or have been until now. A checkpoint that is under way may name them, but not the next.
func (t *tables) keep(s *settings, checkpointsDone uint64) {
	if t.neededUntil == nil {
		t.neededUntil = map[string]uint64{}
	}
	for _, l := range s.Lookups() {
		t.neededUntil[l.Digest] = checkpointsDone + 2
	}
}

// storeTables puts the tables of the next settings on disk, and removes those that nothing names any more.
func (a *Agent) storeTables(next *settings) error {
	done := a.checkpoints.Done
	maps.DeleteFunc(a.tables.neededUntil, func(_ string, until uint64) bool { return until <= done })
	a.tables.keep(&a.settings, done)
	a.tables.keep(next, done)
	err := a.Store.Amend(func(c *snapshots.Changes) error {
		sizes := map[string]int{}
		err := a.Store.Scan([]byte(tablePrefix), []byte(tablePrefix+"\xff"), func(key, piece []byte) bool {
			digest := string(key[len(tablePrefix) : len(key)-4])
			sizes[digest] += len(piece)
			if a.tables.neededUntil[digest] == 0 {
				c.Delete(key)
			}
			return true
		})
		for _, l := range next.Lookups() {
			if packed := l.Table.Packed(); sizes[l.Digest] != len(packed) || a.tables.unsure {
				putTable(c, l.Digest, packed)
				sizes[l.Digest] = len(packed)
			}
		}
		return err
	})
	a.tables.unsure = err != nil
	if err != nil {
		return fmt.Errorf("store the lookup's table: %w", err)
	}
	return nil
}

func putTable(c *snapshots.Changes, digest, packed string) {
	for n, piece := range slices.Collect(slices.Chunk([]byte(packed), tablePiece)) {
		c.Put(binary.BigEndian.AppendUint32([]byte(tablePrefix+digest), uint32(n)), piece)
	}
}

// loadTables gives stored settings their tables. For one that damage has taken, the file's stands in, or else an empty one.
func (r *recovery) loadTables(s *settings) error {
	r.tables.keep(s, 0)
	configured := r.config.Job("")
	for i := range s.Pipelines {
		l := s.Pipelines[i].Lookup
		if l == nil || l.Table != nil {
			continue
		}
		l.Table, _ = lookup.Unpack("")
		for _, p := range configured.Pipelines {
			if p.Name == s.Pipelines[i].Name && p.Lookup != nil && slices.Equal(p.Lookup.Labels, l.Labels) && slices.Equal(p.Lookup.Values, l.Values) {
				l.Table = p.Lookup.Table
			}
		}
		if l.Table.Digest() == l.Digest {
			continue
		}
		stored, err := r.storedTable(l.Digest)
		switch {
		case err != nil:
			return err
		case stored != nil:
			l.Table = stored
		default:
			r.Log.Error("a lookup's stored table was damaged; the readings since the last checkpoint go by the file as it is now", "file", l.File)
			l.Digest, r.gaps = l.Table.Digest(), true
		}
	}
	return nil
}

// storedTable returns nil if the table is not there whole.
func (r *recovery) storedTable(digest string) (*lookup.Table, error) {
	var packed []byte
	err := r.Store.Scan([]byte(tablePrefix+digest), []byte(tablePrefix+digest+"\xff"), func(_, piece []byte) bool {
		packed = append(packed, piece...)
		return true
	})
	if table, _ := lookup.Unpack(string(packed)); table != nil && table.Digest() == digest {
		return table, err
	}
	return nil, err
}
