package pipeline

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"

	"weir/state"
	"weir/state/wire"
	"weir/windows"
)

// recordVersion starts every record and every message of accumulators. docs/state-format.md has the layouts.
const recordVersion = 1

const coreRecord = "c"

// ErrNewerFormat means that the state was written by a later weir.
var ErrNewerFormat = errors.New("the window state was written by a newer weir; upgrade, or move the state aside")

// shared is the state that belongs to no one pipeline.
type shared struct {
	generation int64              // spaces started so far
	era        uint32             // changed by Distrust
	floor      int64              // added to every n since then
	sequence   int64              // of the last message of accumulators
	forgotten  map[string]*ledger // by measurement: the points of keys that are gone
}

// progress is a pipeline's state apart from its keys.
type progress struct {
	owner, ownerShape  string
	keysID, shelfID    uint32
	keyCount, openings int64
	clock              windows.Clock     // for scope: pipeline
	origins            map[string]*int64 // the last sequence number merged from each
}

func digest(text string) uint32 {
	h := fnv.New32a()
	h.Write([]byte(text))
	return h.Sum32()
}

func codeVersion(c *wire.Codec) (newer bool) {
	version := recordVersion
	wire.Small(c, &version)
	c.Require(version == recordVersion)
	return version > recordVersion
}

// codeMap codes a map in order of key.
func codeMap[T any](c *wire.Codec, m *map[string]*T, code func(*T)) {
	names := slices.Sorted(maps.Keys(*m))
	for i := range wire.List(c, &names) {
		c.String(&names[i])
		code(entry(m, names[i]))
	}
}

// entry finds a map's value, and makes it if need be.
func entry[T any](m *map[string]*T, name string) *T {
	if *m == nil {
		*m = map[string]*T{}
	}
	if (*m)[name] == nil {
		(*m)[name] = new(T)
	}
	return (*m)[name]
}

func (c *Core) code(w *wire.Codec, progresses *[]progress) {
	w.Int(&c.generation)
	wire.Small(w, &c.era)
	w.Int(&c.floor)
	w.Int(&c.sequence)
	codeMap(w, &c.forgotten, func(l *ledger) { l.code(w) })
	for i := range wire.List(w, &c.table.Dropped) {
		wire.Small(w, &c.table.Dropped[i])
	}
	for i := range wire.List(w, progresses) {
		p := &(*progresses)[i]
		w.String(&p.owner)
		w.String(&p.ownerShape)
		wire.Small(w, &p.keysID)
		wire.Small(w, &p.shelfID)
		w.Int(&p.keyCount)
		w.Int(&p.openings)
		p.clock.Code(w)
		codeMap(w, &p.origins, w.Int)
	}
}

// Save writes what changed since the last successful checkpoint. Call Saved before the next Save.
func (c *Core) Save(w state.Writer) {
	changed := c.table.Dirty()
	c.table.Save(w)
	progresses := make([]progress, len(c.pipelines))
	for i, p := range c.pipelines {
		progresses[i] = p.progress
	}
	var codec wire.Codec
	codeVersion(&codec)
	c.code(&codec, &progresses)
	if c.inFlight = codec.Bytes(); changed || !bytes.Equal(c.inFlight, c.savedRecord) {
		codec.Int(&c.now)
		w.Put([]byte(coreRecord), codec.Bytes())
	}
}

// Saved says whether that checkpoint was committed. Adds may go on between Save and Saved.
func (c *Core) Saved(ok bool) {
	if ok {
		c.savedRecord = c.inFlight
	}
	c.table.Saved(ok)
}

func (c *Core) restore(stored state.Reader) (progresses []progress, err error) {
	if stored == nil {
		return nil, nil
	}
	var refusal error
	err = stored.Get([]byte(coreRecord), func(record []byte) {
		var codec wire.Codec
		if codec.Read(record); codeVersion(&codec) {
			refusal = ErrNewerFormat
			return
		}
		c.code(&codec, &progresses)
		c.savedRecord = bytes.Clone(record[:len(record)-len(codec.Bytes())])
		if codec.Int(&c.now); codec.Err() != nil {
			c.shared, c.now, c.table.Dropped, progresses = shared{}, 0, nil, nil
			c.noteDamage(record)
		}
	})
	return progresses, cmp.Or(err, refusal)
}

// resume gives each pipeline its stored keys. Those of a pipeline that the settings lack cannot be read.
func (c *Core) resume(progresses []progress) {
	for _, stored := range progresses {
		i := slices.IndexFunc(c.pipelines, func(p *pipeline) bool { return p.Name == stored.owner && p.shape == stored.ownerShape })
		if i < 0 {
			c.table.Dropped = append(c.table.Dropped, stored.keysID, stored.shelfID)
			c.noteDamage([]byte(stored.ownerShape))
			continue
		}
		c.pipelines[i].progress = stored
		c.pipelines[i].openSpaces()
	}
	for _, p := range c.pipelines {
		if p.keys == nil {
			p.start()
		}
	}
}

// start gives the pipeline an empty set of keys. The ids come from its shape, so that if the core's
// record is ever lost, whatever records are found under them were at least written for such windows.
func (p *pipeline) start() {
	c := p.core
	c.generation++
	id := digest(fmt.Sprint(p.Name, p.shape, c.generation)) &^ 1
	p.progress = progress{owner: p.Name, ownerShape: p.shape, keysID: id, shelfID: id + 1, origins: p.origins}
	p.openSpaces()
}

func (p *pipeline) openSpaces() {
	p.keys, p.shelf = p.core.table.Space(p.keysID, p), p.core.table.Space(p.shelfID, shelfPacker{})
}

// inherit takes over from the pipeline of the same name in the old settings.
func (p *pipeline) inherit(old *pipeline) {
	p.stats, p.origins = old.stats, old.origins
	if p.shape == old.shape {
		p.progress, p.keys, p.shelf = old.progress, old.keys, old.shelf
		p.keys.SetPacker(p)
	}
}

// retire emits every key's windows and forgets the keys. At the end of a recording,
// the last values stand to the end of their windows; at an edit, that time has yet to come.
func (p *pipeline) retire(ended bool) {
	p.keys.Each(func(_ string, v state.Value) bool {
		k := v.(*key)
		p.refresh(k)
		p.forget(k, ended)
		p.core.table.Trim()
		return true
	})
	p.keys.Drop()
	p.shelf.Drop()
}
