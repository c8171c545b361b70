package windows

import (
	"encoding/binary"

	"github.com/cespare/xxhash/v2"

	"weir/aggregates"
	"weir/history"
	"weir/points"
	"weir/state/wire"
	"weir/stream"
)

// archive keeps closed windows in history, each under its key and its end, so that a late reading corrects its one point.
// A record starts with the hash of its key's field names, since it may outlive the key.
type archive struct {
	history   *history.Log
	placer    *points.Placer
	selection *aggregates.Selection
	damaged   func()
	form      Form
	// unsure is for a job of format 1: any window that is gone, and is not found, may have a point.
	unsure bool

	codec wire.Codec
	bytes []byte
}

// Form is what an operator's records in history are.
type Form uint32

// The forms.
const (
	Panes Form = iota
	SlicedWindows
	PanesToLookAt // that are never recalled, and so may overlap
)

// HistoryEra is stored with an operator's history. What was kept before a loss of state, or in another form, is of no use.
func HistoryEra(ofPoints uint32, form Form) uint32 { return ofPoints ^ uint32(form) }

func (a *archive) log() *history.Log {
	a.history.SetEra(HistoryEra(a.placer.Era, a.form))
	return a.history
}

// peek is log for a caller that must change nothing.
func (a *archive) peek() *history.Log {
	if a.history.Era() != HistoryEra(a.placer.Era, a.form) {
		return new(history.Log)
	}
	return a.history
}

// knows reports that history has the records of a window, whose last ends at through, unless it never had a reading.
func (a *archive) knows(w Window, through stream.Time) bool {
	return !a.unsure && !a.log().Lost(w.End, through) && !a.placer.Foreign(w.Start, w.Start) && !a.placer.Foreign(w.End, w.End)
}

// begin starts a record for a key. Finish it with put.
func (a *archive) begin(k *Key) *wire.Codec {
	a.codec.Write(binary.LittleEndian.AppendUint64(a.bytes[:0], xxhash.Sum64String(k.schema.Joined)))
	return &a.codec
}

func (a *archive) put(k *Key, end stream.Time) {
	a.bytes = a.codec.Bytes()
	log := a.log()
	if end <= k.archived {
		log.Replace(k.name, end, a.bytes)
	} else {
		log.Put(k.name, end, a.bytes)
	}
	log.Share(binary.LittleEndian.Uint64(a.bytes), k.schema.Joined)
	k.archived = max(k.archived, end)
}

// read decodes a record with code, which is told how many fields it may have, and returns their schema.
// If that fails it returns nil. The key's ledger has the window's point, so a supplement is then safe.
func (a *archive) read(likely *aggregates.Schema, r history.Record, code func(c *wire.Codec, fields int)) *aggregates.Schema {
	if schema := a.schemaOf(r.Value, likely); schema != nil {
		a.codec.Read(r.Value[8:])
		code(&a.codec, len(schema.Names))
		if a.codec.Err() == nil {
			return schema
		}
	}
	return nil
}

func (a *archive) schemaOf(record []byte, likely *aggregates.Schema) *aggregates.Schema {
	if len(record) < 8 {
		return nil
	}
	hash := binary.LittleEndian.Uint64(record)
	if hash == xxhash.Sum64String(likely.Joined) {
		return likely
	}
	if joined, found := a.history.Shared(hash); found {
		return a.selection.Schema(joined)
	}
	return nil
}

// recall is read for a record that the key is to hold again. It returns how to renumber its fields.
func (a *archive) recall(k *Key, r history.Record, code func(c *wire.Codec, fields int)) (renumbering aggregates.Renumbering, sound bool) {
	schema := a.read(k.schema, r, code)
	if schema == nil {
		a.damaged()
		a.history.Lose(r.Time, r.Time)
		return renumbering, false
	}
	renumbering, k.schema = k.schema.Adopt(schema)
	return renumbering, true
}

// putPane keeps a pane that its key is done with.
func (a *archive) putPane(k *Key, p *pane) {
	if a.form == SlicedWindows { // then it is a window that its slices cannot give
		a.log().Lose(p.End, p.End)
		return
	}
	p.code(a.begin(k), len(k.schema.Names))
	a.put(k, p.End)
}

// firstPane finds the record of a key's first pane that ends from one time to another.
func (a *archive) firstPane(k *Key, from, to stream.Time) (history.Record, bool) {
	if a.form != Panes || from > k.archived {
		return history.Record{}, false
	}
	return a.log().First(k.name, from, to)
}

// recallPane reads a record into an empty pane, and reports whether it was sound.
func (a *archive) recallPane(k *Key, r history.Record, into *pane) bool {
	renumbering, sound := a.recall(k, r, func(c *wire.Codec, fields int) {
		into.code(c, fields)
		c.Require(into.End == r.Time && into.Start < into.End)
	})
	if !sound {
		into.clear()
		return false
	}
	into.renumber(renumbering)
	if into.trigger != nil { // it may be another trigger's
		into.trigger.Forget()
	}
	return true
}
