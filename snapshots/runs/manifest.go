package runs

import (
	"bytes"
	"encoding/binary"

	"weir/state/wire"
)

var manifestKey = []byte{manifestRecord}

func codeManifest(c *wire.Codec, nextID *uint64, groups *[]group) {
	c.Uint(nextID)
	if count := c.Count(len(*groups)); c.Reading() {
		*groups = make([]group, count)
	}
	for i := range *groups {
		g := &(*groups)[i]
		c.Text(&g.prefix)
		for j := range c.Count(len(g.runs)) {
			if c.Reading() {
				g.runs = append(g.runs, new(run))
			}
			r := g.runs[j]
			for _, n := range [...]*uint64{&r.id, &r.count, &r.records, &r.deletions, &r.bytes, &r.stored} {
				c.Uint(n)
			}
		}
	}
}

func encodeManifest(nextID uint64, groups []group) []byte {
	var c wire.Codec
	codeManifest(&c, &nextID, &groups)
	return c.Bytes()
}

// Open reads the manifest and the summaries. Without a manifest there are no runs.
// It calls lost, then or later, whenever it gives up on damaged records.
func Open(base Base, layout Layout, lost func(what string)) (*DB, error) {
	db := &DB{base: base, layout: layout, lost: lost}
	err := base.Get(manifestKey, func(record []byte) {
		var c wire.Codec
		c.Read(record)
		codeManifest(&c, &db.nextID, &db.groups)
		if c.Failed() {
			db.groups = nil
		}
	})
	if err != nil {
		return nil, err
	}
	present, err := db.findGarbage()
	if err != nil {
		return nil, err
	}
	for _, g := range db.groups {
		for _, r := range g.runs {
			if err := db.openRun(r, present); err != nil {
				return nil, err
			}
		}
	}
	return db, nil
}

// findGarbage notes the records of runs that the manifest lacks, and returns the keys of the others.
func (db *DB) findGarbage() (present map[string]bool, err error) {
	listed, present := map[uint64]bool{}, map[string]bool{}
	for _, g := range db.groups {
		for _, r := range g.runs {
			listed[r.id] = true
		}
	}
	return present, db.base.Sizes([]byte{chunkRecord}, []byte{summaryRecord + 1}, func(key []byte, _ int) {
		if len(key) < 1+8 {
			return
		}
		id := binary.BigEndian.Uint64(key[1:])
		if listed[id] {
			present[string(key)] = true
			return
		}
		db.garbage, db.nextID = append(db.garbage, bytes.Clone(key)), max(db.nextID, id+1)
	})
}

func (db *DB) openRun(r *run, present map[string]bool) error {
	inHole, from := false, ""
	for number := range r.count {
		s, ok, err := db.readSummary(r, number)
		if err != nil {
			return err
		}
		if !ok || !present[string(recordKey(chunkRecord, r.id, number))] {
			db.reportLoss(r, number)
		}
		if !ok {
			inHole = true
			continue
		}
		c := &chunk{number: number, first: string(s.first), last: string(s.last())}
		if inHole {
			r.holes = append(r.holes, hole{from: from, to: c.first})
		}
		r.chunks, inHole, from = append(r.chunks, c), false, c.last+"\x00"
	}
	if inHole {
		r.holes = append(r.holes, hole{from: from})
	}
	return nil
}
