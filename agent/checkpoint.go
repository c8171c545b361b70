package agent

import (
	"encoding/json"
	"time"

	"weir/snapshots"
	"weir/status"
)

// A journal this long takes a good part of a second to step again, so a checkpoint ends it.
const (
	maxJournalMessages = 200_000
	maxJournalBytes    = 24 << 20
)

// failedCheckpointPause is the least wait before a checkpoint is tried again.
const failedCheckpointPause = 5 * time.Second

type checkpoints struct {
	Activity
	messages, bytes int // journaled since the last one began
	requested       bool
	underWay        bool
	replacesRecord  bool // a checkpoint that seemed to fail may have the record, so the journal must not
	began, ended    time.Duration
	longestPause    time.Duration       // of the intake, while one was gathered
	latest          []status.Checkpoint // newest first
}

func (a *Agent) checkpointBy() time.Duration {
	c, outbox := &a.checkpoints, a.Store.Outbox()
	pause := time.Duration(a.config.Checkpoint.MinPause)
	switch {
	case c.underWay:
		return never
	case c.Error != nil:
		return c.ended + max(pause, failedCheckpointPause)
	case c.requested || a.graph.Pressed() || outbox.Pressed():
		return 0 // memory is bounded only if these do not wait
	case c.messages >= maxJournalMessages || c.bytes >= maxJournalBytes:
		return c.ended + pause
	case c.bytes > 0 || outbox.Dirty():
		return c.ended + max(pause, time.Duration(a.config.Checkpoint.Interval))
	}
	return never
}

// DueCheckpoint returns the checkpoint that is due, or nil. The caller commits it,
// on any goroutine, and then calls Checkpointed. Step may be called meanwhile.
func (a *Agent) DueCheckpoint() *snapshots.Checkpoint {
	if a.checkpointBy() > a.running() || a.journal.Error != nil || a.commit() != nil {
		return nil
	}
	return a.beginCheckpoint()
}

// beginCheckpoint must follow a commit, or be one: should it fail, nothing may be journaled that it holds.
func (a *Agent) beginCheckpoint() *snapshots.Checkpoint {
	c := &a.checkpoints
	c.messages, c.bytes, c.requested, c.underWay, c.began = 0, 0, false, true, a.running()

	w := a.Store.Begin()
	text, _ := json.Marshal(a.settings) // adopt has encoded the same
	now := encodeNow(a.graph.Now())
	w.Put([]byte(settingsKey), text)
	w.Put([]byte(clockKey), now[:])
	w.Put([]byte(progressPrefix+sourceKind(a.config)), a.source.AppendProgress(nil, true))
	a.graph.Save(w)
	c.longestPause = max(c.longestPause, a.running()-c.began)
	return w
}

// Checkpointed takes the outcome of the checkpoint's Commit.
func (a *Agent) Checkpointed(err error) {
	c := &a.checkpoints
	c.underWay, c.ended = false, a.running()
	c.note(c.began, c.ended, err)
	a.graph.Saved(err == nil)
	if err != nil {
		a.Log.Error("a checkpoint failed; the journal keeps the data, and weir will try again", "error", err)
		return
	}
	a.rememberCheckpoint()
}

// Checkpoint commits and then checkpoints, and waits for both. None may be under way.
func (a *Agent) Checkpoint() error {
	if err := a.commit(); err != nil {
		return err
	}
	err := a.beginCheckpoint().Commit()
	a.Checkpointed(err)
	return err
}
