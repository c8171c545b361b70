package agent

import (
	"encoding/json"
	"time"

	"weir/configs"
	"weir/snapshots"
	"weir/status"
)

// A journal this long takes a good part of a second to step again, so a checkpoint ends it.
const (
	maxJournalMessages = 200_000
	maxJournalBytes    = 24 << 20
	maxJournalSize     = 32 << 20 // on disk, where each record takes a sector at least
)

// gatherFor is how long the intake waits while a checkpoint takes some of its changes.
const gatherFor = 2 * time.Millisecond

// failedCheckpointPause is the least wait before a checkpoint is tried again.
const failedCheckpointPause = 5 * time.Second

type checkpoints struct {
	Activity
	messages, bytes int // journaled since the last one began
	requested       bool
	gathering       *snapshots.Checkpoint // begun, and still taking its changes between steps
	underWay        bool                  // gathered, and being committed
	replacesRecord  bool                  // a checkpoint that seemed to fail may have the record, so the journal must not
	began, ended    time.Duration
	longestPause    time.Duration       // of the intake, while one was gathered
	latest          []status.Checkpoint // newest first
}

// historyThatFits keeps history to a share of a small disk. Nothing but its limit ever frees any, so it would fill one for good.
func (a *Agent) historyThatFits(limit configs.Size) configs.Size {
	const share, unit = 8, 64 << 10
	return min(limit, configs.Size(max(a.Store.DiskSize()/share/unit, 1)*unit))
}

func (a *Agent) checkpointBy() time.Duration {
	c, outbox := &a.checkpoints, a.Store.Outbox()
	pause := time.Duration(a.config.Checkpoint.MinPause)
	switch {
	case c.underWay:
		return never
	case c.gathering != nil:
		return 0
	case c.Error != nil:
		return c.ended + max(pause, failedCheckpointPause)
	case c.requested || a.graph.Pressed() || outbox.Pressed() || a.Store.Cramped():
		return 0 // memory and disk are bounded only if these do not wait
	case c.messages >= maxJournalMessages || c.bytes >= maxJournalBytes || a.Store.Stats().JournalSize >= maxJournalSize:
		return c.ended + pause
	case c.bytes > 0 || outbox.Dirty():
		return c.ended + max(pause, time.Duration(a.config.Checkpoint.Interval))
	}
	return never
}

// DueCheckpoint gathers some of the checkpoint that is due, if any, and returns it once it has all. The
// caller commits it, on any goroutine, and then calls Checkpointed. Step may be called meanwhile.
func (a *Agent) DueCheckpoint() *snapshots.Checkpoint {
	c := &a.checkpoints
	if c.gathering == nil && (a.checkpointBy() > a.running() || a.journal.Error != nil || a.commit() != nil) {
		return nil
	}
	began := a.running()
	if c.gathering == nil {
		c.gathering = a.beginCheckpoint()
	}
	more := true
	for more && (a.running() < began+gatherFor || a.journal.Error != nil) {
		more = c.gathering.Gather()
	}
	c.longestPause = max(c.longestPause, a.running()-began)
	if more {
		return nil
	}
	gathered := c.gathering
	c.gathering, c.underWay = nil, true
	return gathered
}

// beginCheckpoint must follow a commit, or be one: should it fail, nothing may be journaled that it holds.
func (a *Agent) beginCheckpoint() *snapshots.Checkpoint {
	c := &a.checkpoints
	if c.gathering != nil { // the caller cannot wait for the steps that would finish it
		a.Checkpointed(c.gathering.Commit())
	}
	c.messages, c.bytes, c.requested, c.began = 0, 0, false, a.running()

	w := a.Store.Begin()
	text, _ := json.Marshal(a.settings) // adopt has encoded the same
	now := encodeNow(a.graph.Now())
	w.Put([]byte(settingsKey), text)
	w.Put([]byte(clockKey), now[:])
	w.Put([]byte(progressPrefix+sourceKind(a.config)), a.source.AppendProgress(nil, true))
	a.graph.Save(w)
	return w
}

// Checkpointed takes the outcome of the checkpoint's Commit.
func (a *Agent) Checkpointed(err error) {
	c := &a.checkpoints
	c.gathering, c.underWay, c.ended = nil, false, a.running()
	c.note(c.began, c.ended, err)
	a.graph.Saved(err == nil)
	if err != nil {
		a.Log.Error("a checkpoint failed; the journal keeps the data, and weir will try again", "error", err)
		return
	}
	a.rememberCheckpoint()
}

// Checkpoint commits and then checkpoints, and waits for both. None may be with a caller of DueCheckpoint.
func (a *Agent) Checkpoint() error {
	if err := a.commit(); err != nil {
		return err
	}
	err := a.beginCheckpoint().Commit()
	a.Checkpointed(err)
	return err
}
