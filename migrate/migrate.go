// Package migrate rewrites the engine's records of format 1 as format 2, before the engine opens them.
//
// It is the only code that knows the older layouts. New records go into spaces of their own, some at a time,
// and the graph's own record is replaced last. So after a crash at any point it starts again, to the same end.
// The journal, the outbox and messages to a hub are read as they are.
package migrate

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"weir/configs"
	"weir/history"
	"weir/pipeline"
	"weir/snapshots"
	"weir/state"
	"weir/state/wire"
	"weir/stream"
	"weir/windows"
)

// memoryLimit bounds the new records that are held between two commits.
const memoryLimit = 8 << 20

// Run migrates the store's records if they are of format 1. job is the one that was stored with them.
func Run(store *snapshots.Store, job *configs.Job) error {
	var old core
	var found bool
	err := store.Get([]byte(pipeline.GraphRecord), func(record []byte) { found = read(record, old.code) })
	if err != nil || !found { // the engine reports a record that is damaged
		return err
	}
	spec, err := job.Graph("")
	if err != nil {
		return err
	}
	m := migration{store: store, table: state.NewTable(store, memoryLimit, func([]byte) {}), history: history.NewStore(store)}
	var migrated []*target
	for i := range old.pipelines {
		p := &old.pipelines[i]
		old.dropped = append(old.dropped, p.keysID, p.shelfID)
		at := slices.IndexFunc(spec.Pipelines, func(s pipeline.PipelineSpec) bool { return s.Name == p.name })
		if at < 0 { // the stored settings were lost, which the agent reports
			continue
		}
		t := newTarget(p, &job.Pipelines[at], &spec.Pipelines[at], spec.TTL, m.table)
		t.series, t.era = uint32(len(migrated)+1), old.era
		t.history.Attach(m.history, spec.MaxHistory/int64(len(spec.Pipelines)))
		if err := m.copyPipeline(t); err != nil {
			return fmt.Errorf("pipeline %q: %w", p.name, err)
		}
		migrated = append(migrated, t)
	}
	return m.commit(func(c *snapshots.Changes) {
		c.Put([]byte(pipeline.GraphRecord), graphRecord(&old, m.history, migrated))
	})
}

type migration struct {
	store   *snapshots.Store
	table   *state.Table
	history *history.Store
}

func (m *migration) copyPipeline(t *target) (err error) {
	each := func(id uint32, convert func(name string, record []byte)) {
		m.table.Space(id, raw{}).Each(func(name string, v state.Value) bool {
			convert(name, v.(raw))
			if m.table.Pressed() || m.history.Unsaved() > memoryLimit {
				err = m.commit(func(*snapshots.Changes) {})
			}
			return err == nil
		})
	}
	if t.window != nil {
		t.history.SetEra(windows.HistoryEra(t.era, t.window.Form(t.spec.Watermark)))
	}
	each(t.old.keysID, t.convertKey)
	if err == nil {
		each(t.old.shelfID, t.convertClosedWindow)
	}
	return err
}

func (m *migration) commit(also func(*snapshots.Changes)) error {
	err := m.store.Amend(func(c *snapshots.Changes) error {
		m.table.Save(c)
		m.history.Save(c)
		also(c)
		return cmp.Or(m.table.Err(), m.history.Err())
	})
	m.table.Saved(err == nil)
	m.history.Saved(err == nil)
	return err
}

// read reports whether a record is of format 1, and whole.
func read(record []byte, code func(*wire.Codec)) bool {
	var c wire.Codec
	c.Read(record)
	var version int64
	c.Int(&version)
	c.Require(version == 1)
	code(&c)
	return c.Err() == nil
}

// raw is a record as its bytes. It is its own state.Packer.
type raw []byte

func (r raw) Size() int                         { return len(r) }
func (raw) Pack(b []byte, v state.Value) []byte { return append(b, v.(raw)...) }
func (raw) Recycle(state.Value)                 {}

func (raw) Unpack(_ string, record []byte) (state.Value, error) { return raw(bytes.Clone(record)), nil }

func put(space *state.Space, name string, record []byte, due stream.Due) {
	space.Find([]byte(name)) // so that the timers of any earlier try are replaced
	space.Changed(space.Create(name, raw(record)), state.Dues{state.Running: int64(due.Running), state.Event: int64(due.Event)})
}
