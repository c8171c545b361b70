// Package agent is the shell around the graph of pipelines: it feeds it, stores what it was fed, and wires the rest together.
//
// Agent holds the order of things, which is what the guarantee rests on: step, journal, sync, and only
// then acknowledge and let results leave. It has no goroutine and no clock of its own, so a simulation
// can drive it. Run gives it the real ones.
package agent

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"log/slog"
	"math"
	"syscall"
	"time"

	"weir/configs"
	"weir/pipeline"
	"weir/quarantine"
	"weir/snapshots"
	"weir/source"
	"weir/stream"
)

const (
	never = time.Duration(math.MaxInt64)
	// A record this long is committed, whatever its source says.
	maxRecord = 256 << 10
	// Ticks that made no result are worth no sync, and wait for a record that is, up to this many bytes.
	maxIdleRecord = 4 << 10
	diskRetry     = 500 * time.Millisecond
)

// Clock is the gateway's time.
type Clock interface {
	Uptime() time.Duration // never steps
	Wall() int64           // nanoseconds since the Unix epoch; may be anything
}

// Parts are what an Agent is built on.
type Parts struct {
	Store     *snapshots.Store
	Clock     Clock
	Log       *slog.Logger
	NewSource func(*configs.Config, Identity) (source.Source, error)
	Random    func() uint64
	Identity  Identity // used if the state has none
	// WatchHeap, if set, has see called from any goroutine with the bytes that are live after each collection.
	WatchHeap func(see func(live int64))
	Hooks     pipeline.Hooks // the graph's, from the start of recovery
}

// Agent steps the graph and keeps it durable. Only one goroutine may use it.
type Agent struct {
	Parts
	config   *configs.Config
	graph    *pipeline.Graph
	settings settings // those in force
	source   source.Source
	stamps   stampingSource // source, if it is one
	offset   time.Duration  // running time, less the clock's uptime
	opened   time.Duration  // running time
	guard    *quarantine.Guard

	record    []byte // inputs that have been stepped and are not yet on disk
	urgent    bool   // the record has more than ticks and messages
	unsent    int    // results that wait for the record
	timed     bool   // the record has this step's time
	committed time.Duration
	heard     time.Duration // when the latest message was taken
	progress  []byte
	deliver   func(*source.Message)
	observe   func(*stream.Result) // told of each result, if set

	listener    listener
	damageSeen  int
	journal     Activity
	checkpoints checkpoints
	tables      tables
	keys        keyMeasure
}

// Activity is how one kind of disk write has gone since the process started.
type Activity struct {
	Done         uint64
	Bytes        uint64
	Last, Total  time.Duration // how long they took
	Error        error         // of the latest try
	FailingSince time.Duration // running time
}

func (w *Activity) note(began, ended time.Duration, err error) {
	if err == nil {
		w.Done++
		w.Last = ended - began
		w.Total += w.Last
	} else if w.Error == nil {
		w.FailingSince = began
	}
	w.Error = err
}

func (a *Agent) running() time.Duration { return a.Clock.Uptime() + a.offset }

// Summary returns the counts since the agent was opened.
func (a *Agent) Summary() Summary { return summarize(a.graph) }

// Ready signals that Step has messages to take. It is nil while the agent takes none.
func (a *Agent) Ready() <-chan struct{} {
	if a.waitsForDisk() || a.graph.Backlogged() {
		return nil
	}
	return a.source.Ready()
}

// waitsForDisk reports that the journal takes nothing, or that a second checkpoint's worth of
// changes has built up behind the first. Memory is then bounded only if the broker holds the rest.
func (a *Agent) waitsForDisk() bool {
	saving := a.checkpoints.underWay || a.checkpoints.gathering != nil
	return a.journal.Error != nil || saving && (a.graph.Pressed() || a.Store.Outbox().Pressed())
}

// Step does whatever is due, and returns how long it can be left alone if Ready stays quiet.
// After an error, only the state on disk is to be trusted, so the agent must be opened again.
func (a *Agent) Step() (time.Duration, error) {
	now := a.running()
	a.listen(now)
	if !a.waitsForDisk() {
		a.timed = false
		a.measureKeys()
		a.keepTime(now)
		a.fireDue(now)
		if !a.graph.Backlogged() {
			a.stamps, _ = a.source.(stampingSource)
			a.guard.Watch(func() { a.source.Poll(now, a.deliver) })
		}
		a.fireDue(a.graph.Now().Running.Duration()) // the corrections that the batch has caused
		a.listen(now)
		a.noticeDamage()
		a.endProbation()
	}
	if err := a.graph.Err(); err != nil {
		return 0, err
	}
	if a.commitBy() <= now {
		_ = a.commit() // it has logged any failure, and kept it
	}
	if a.journal.Error != nil {
		a.expectStep(now, now)
		return diskRetry, nil //nolint:nilerr // the agent waits for room
	}
	next := min(a.commitBy(), a.checkpointBy())
	if due, ok := a.graph.NextDue(); ok && !a.waitsForDisk() {
		next = min(next, due.Duration(), a.listenBy(), a.probeBy())
	}
	a.expectStep(now, next)
	return max(next-a.running(), 0), nil
}

func (a *Agent) fireDue(now time.Duration) {
	if due, ok := a.graph.NextDue(); ok && due.Duration() <= now {
		a.advance()
	}
}

func (a *Agent) advance() {
	a.advanceTo(stream.Now{Running: stream.Running(a.running()), Wall: stream.Time(a.Clock.Wall())})
}

func (a *Agent) advanceTo(to stream.Now) {
	a.graph.Advance(to)
	now := encodeNow(a.graph.Now())
	a.record, a.timed = appendEntry(a.record, timeEntry, now[:], nil), true
}

func (a *Agent) take(m *source.Message) {
	a.timeArrival()
	a.heard = a.graph.Now().Running.Duration()
	if a.stepLive(m) {
		a.record = appendEntry(a.record, messageEntry, m.Topic, m.Payload)
		a.checkpoints.messages++
	}
}

func (a *Agent) emit(r *stream.Result) {
	if a.observe != nil {
		a.observe(r)
	}
	if r.Upstreams == nil || len(r.Upstreams) > 0 {
		a.settings.address(r, a.Store.Outbox().Add)
		a.unsent++
	}
}

func (a *Agent) commitBy() time.Duration {
	by, waiting := a.source.CommitBy(a.unsent > 0)
	switch {
	case a.journal.Error != nil || a.urgent || len(a.record) >= maxRecord || !waiting && len(a.record) >= maxIdleRecord:
		return 0
	case !waiting:
		by = never
	}
	if a.unsent > 0 || a.Store.Outbox().Progressed() {
		by = min(by, a.committed+source.SyncEvery)
	}
	return by
}

// commit puts the record on disk, and only then lets the world see its effects.
func (a *Agent) commit() error {
	record := a.record
	if a.progress = a.source.AppendProgress(a.progress[:0], false); len(a.progress) > 0 {
		record = appendEntry(record, progressEntry, []byte(sourceKind(a.config)), a.progress)
	}
	if a.progress = a.Store.Outbox().AppendProgress(a.progress[:0]); len(a.progress) > 0 {
		record = appendEntry(record, outboxEntry, a.progress, nil)
	}
	if len(record) > 0 {
		began, failing := a.running(), a.journal.Error != nil
		err := a.store(record)
		a.journal.note(began, a.running(), err)
		if err != nil {
			a.Log.Error("cannot write the journal; the broker keeps the messages until there is room on the disk", "error", err)
			return err
		}
		if failing {
			a.Log.Info("the journal can be written again")
		}
	}
	a.record, a.urgent, a.unsent, a.timed, a.committed = record[:0], false, 0, false, a.running()
	a.source.Committed(a.committed)
	a.Store.Outbox().ProgressStored()
	a.Store.Outbox().Publish()
	return nil
}

// store makes the record's effects durable. If the disk is full and the journal or the outbox has room to give back,
// a checkpoint takes the record's place: on a small disk nothing else may ever free any.
func (a *Agent) store(record []byte) error {
	c := &a.checkpoints
	if !c.replacesRecord {
		err := a.Store.Append(record)
		if err == nil {
			c.bytes += len(record)
			a.journal.Bytes += uint64(len(record))
		}
		if !errors.Is(err, syscall.ENOSPC) || c.underWay || c.bytes == 0 && c.Error == nil && !a.Store.Outbox().Dirty() {
			return err
		}
		c.replacesRecord = true
	} else if a.running() < c.ended+failedCheckpointPause {
		return c.Error
	}
	err := a.beginCheckpoint().Commit()
	a.Checkpointed(err)
	c.replacesRecord = err != nil
	return err
}

// Reconfigure moves to another config, or changes nothing and returns why not.
func (a *Agent) Reconfigure(cfg *configs.Config) error {
	id := a.settings.Identity
	next := a.source
	if !sameSource(cfg, a.config) {
		err := a.commit() // the new source starts from what is on disk
		if err == nil {
			next, err = a.NewSource(cfg, id)
		}
		if err == nil && sourceKind(cfg) == sourceKind(a.config) {
			err = next.Restore(a.source.AppendProgress(nil, true))
		}
		if err != nil {
			return err
		}
	}
	if err := a.adopt(settingsOf(cfg, id, a.settings.Origin), false); err != nil {
		return err
	}
	if next != a.source {
		a.closeSource()
		a.source = next
		a.source.Start()
	}
	a.config = cfg
	a.Store.Outbox().SetMax(int64(cfg.Outbox.MaxSize))
	a.source.Subscribe(Filters(cfg))
	return nil
}

// adopt puts s in force and in the journal, unless it is in force already.
func (a *Agent) adopt(s settings, always bool) error {
	s.History.MaxSize = a.historyThatFits(s.History.MaxSize)
	s.succeed(&a.settings)
	edits := a.Store.Outbox().PlanEdit(s.Queues)
	s.Queues = a.identifyQueues(edits)
	a.settings.admitNewcomers(&s, edits)
	if err := a.storeTables(&s); err != nil {
		return err
	}
	text, err := json.Marshal(s)
	if err != nil {
		return err
	}
	if current, _ := json.Marshal(a.settings); !always && bytes.Equal(text, current) {
		return nil
	}
	a.advance()
	if err := a.apply(s); err != nil {
		return err
	}
	a.record, a.urgent = appendEntry(a.record, settingsEntry, text, nil), true
	return nil
}

func (a *Agent) apply(s settings) error {
	spec, err := s.graph()
	if err == nil {
		a.flushBeforeIncrements(&s)
		err = a.graph.Reconfigure(spec)
	}
	if err == nil {
		a.assignQueues(&s)
		a.settings = s
		a.guard.SetSwelling(s.swelling())
		a.listener.waits = s.AlarmWaits()
		a.listener.probe.setSilence(s.ShortestSilence())
	}
	return err
}

func (a *Agent) losses() int { return len(a.Store.Damage()) + a.graph.Damaged() }

// noticeDamage reports state that has turned out to be lost, and keeps later results off the points that it may have made.
func (a *Agent) noticeDamage() {
	if seen := a.losses(); seen > a.damageSeen {
		a.damageSeen = seen
		a.Log.Error("part of the state was damaged, and the readings in it are lost; windows that it touched go on as new points")
		a.distrust()
	}
}

func (a *Agent) distrust() {
	salt := a.Random()
	a.graph.Distrust(salt)
	a.record = appendEntry(a.record, distrustEntry, binary.LittleEndian.AppendUint64(nil, salt), nil)
	a.urgent, a.checkpoints.requested = true, true
}

// Stop takes no more messages, and commits those that it has taken.
func (a *Agent) Stop() error {
	defer a.closeSource()
	if err := a.graph.Err(); err != nil {
		return err
	}
	a.keepLastTime()
	return a.commit()
}
