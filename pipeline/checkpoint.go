package pipeline

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"weir/history"
	"weir/operator"
	"weir/points"
	"weir/state"
	"weir/state/wire"
)

// RecordVersion starts every record. docs/state-format.md has the layouts, and package migrate reads older ones.
const RecordVersion = 2

// GraphRecord is the key of the graph's own record.
const GraphRecord = "c"

// ErrNewerFormat means that the state was written by a later weir.
var ErrNewerFormat = errors.New("the window state was written by a newer weir; upgrade, or move the state aside")

// graphState is the state that belongs to no one pipeline.
type graphState struct {
	spaces   int64 // started so far
	points   points.Registry
	sequence int64 // of the last message to a hub
	legacy   legacy
	room     room
}

// savedGraph is where the graph is stored, and its own record as that has it.
type savedGraph struct {
	stored             state.Reader
	committed, pending []byte
}

func codeVersion(c *wire.Codec) (newer bool) {
	version := RecordVersion
	wire.Small(c, &version)
	c.Require(version == RecordVersion)
	return version > RecordVersion
}

func (g *Graph) code(c *wire.Codec, progresses *[]*progress) {
	c.Int(&g.spaces)
	g.points.Code(c)
	c.Int(&g.sequence)
	g.history.Code(c)
	for i := range wire.List(c, &g.table.Dropped) {
		wire.Small(c, &g.table.Dropped[i])
	}
	for i := range wire.List(c, progresses) {
		if c.Reading() {
			(*progresses)[i] = &progress{samples: new(history.Log)}
		}
		(*progresses)[i].code(c)
	}
	g.legacy.code(c)
	c.Int(&g.room.used)
}

func (p *progress) code(c *wire.Codec) {
	c.String(&p.id)
	c.String(&p.fingerprint)
	wire.Small(c, &p.devicesID)
	c.Int(&p.devices)
	p.clock.Code(c)
	p.inbox.Code(c)
	p.samples.Code(c)
	for i := range wire.List(c, &p.operators) {
		if c.Reading() {
			p.operators[i] = new(operatorProgress)
		}
		o := p.operators[i]
		c.String(&o.fingerprint)
		wire.Small(c, &o.id)
		c.Flags(&o.keysAreDevices)
		c.Int(&o.keys)
		c.Int(&o.gauges.OpenWindows)
		o.history.Code(c)
	}
}

// Save writes what changed since the last successful checkpoint. Call Saved before the next Save.
func (g *Graph) Save(w state.Writer) {
	g.saveDecoders(w, g.saved.stored)
	g.listening.save(w)
	g.stamps.Save(state.Lender(w))
	g.room.saving = g.room.unsaved
	g.table.Save(w)
	g.history.Save(w)
	var c wire.Codec
	codeVersion(&c)
	g.code(&c, new(g.progresses()))
	g.saved.pending = c.Bytes()
	if !bytes.Equal(g.saved.pending, g.saved.committed) {
		w.Put([]byte(GraphRecord), g.saved.pending)
	}
}

// Saved says whether that checkpoint was committed. Steps may go on between Save and Saved.
func (g *Graph) Saved(ok bool) {
	if ok {
		g.saved.committed = g.saved.pending
		g.stamps.Saved()
	}
	g.room.saved(ok)
	g.table.Saved(ok)
	g.history.Saved(ok)
}

// UnsavedHistory is about how many bytes of memory hold history that no Save has begun with.
func (g *Graph) UnsavedHistory() int { return g.history.Unsaved() }

// SaveHistory is Save for history alone, where nothing need outlive the process. Call HistorySaved before the next.
func (g *Graph) SaveHistory(w state.Writer) { g.history.Save(w) }

// HistorySaved is as Saved.
func (g *Graph) HistorySaved(ok bool) { g.history.Saved(ok) }

// restore reads the graph's own record, and returns the progress of the pipelines that it has.
func (g *Graph) restore(stored state.Reader, spec Spec) (progresses []*progress, err error) {
	g.saved.stored = stored
	if stored == nil {
		return nil, nil
	}
	if err := g.stamps.Restore(stored.Get); err != nil {
		return nil, err
	}
	var refusal error
	err = stored.Get([]byte(GraphRecord), func(record []byte) {
		var c wire.Codec
		c.Read(record)
		if codeVersion(&c) {
			refusal = ErrNewerFormat
			return
		}
		g.code(&c, &progresses)
		g.saved.committed = bytes.Clone(record)
		if c.Err() != nil {
			g.graphState, g.table.Dropped, progresses = graphState{}, nil, nil
			g.history = history.NewStore(stored)
			g.noteDamage(record)
		}
	})
	return slices.DeleteFunc(progresses, func(p *progress) bool { return g.dropUnreadable(p, spec) }), cmp.Or(err, refusal)
}

// dropUnreadable gives up the state of a pipeline that the spec lacks, which only the loss of the stored settings can cause.
func (g *Graph) dropUnreadable(p *progress, spec Spec) bool {
	if slices.ContainsFunc(spec.Pipelines, p.isOf) {
		return false
	}
	g.table.Dropped = append(g.table.Dropped, p.devicesID)
	for _, o := range p.operators {
		g.table.Dropped = append(g.table.Dropped, o.id)
	}
	for _, log := range p.logs() {
		log.Attach(g.history, 0)
		log.Clear()
	}
	g.noteDamage([]byte(p.fingerprint))
	return true
}

func (p *progress) isOf(spec PipelineSpec) bool {
	return p.id == spec.ID && p.fingerprint == spec.Fingerprint() &&
		slices.EqualFunc(p.operators, spec.Operators, func(o *operatorProgress, op operator.Spec) bool { return o.fingerprint == spec.FingerprintOf(op) })
}
