package snapshots

import (
	"fmt"

	"weir/snapshots/changes"
)

// MaxKeySize bounds a record's key.
const MaxKeySize = 32767

// Changes are puts and deletes of records, which reach the disk together or not at all.
type Changes struct {
	list *changes.List
	err  error
}

// Put stores a record. It copies its arguments, and the last change to a key wins.
func (c *Changes) Put(key, value []byte) {
	if len(key) > MaxKeySize {
		c.err = fmt.Errorf("the key %.80q has %d bytes, over the limit of %d", key, len(key), MaxKeySize)
	}
	c.list.Put(statePrefix, key, value)
}

// Delete removes a record.
func (c *Changes) Delete(key []byte) { c.list.Delete(statePrefix, key) }

// DeleteGroup removes every record of a state.Group, those put here included.
func (c *Changes) DeleteGroup(group []byte) { c.list.DeleteGroup(statePrefix, group) }

// Amend changes the last checkpoint's records, atomically and durably, and leaves the journal and the
// outbox as they are: Replay still visits the same records. It is for rewriting records in a newer form.
//
// collect may call Get and Scan, which show the records as they were. If it fails, nothing is changed.
// Its changes are held in memory until they are committed.
func (s *Store) Amend(collect func(*Changes) error) error {
	c := Changes{list: new(changes.List)}
	if err := collect(&c); err != nil {
		return err
	}
	if c.err != nil || c.list.Len()+len(c.list.DeletedGroups()) == 0 {
		return c.err
	}
	c.list.Sort()
	s.committing.Lock()
	defer s.committing.Unlock()
	return s.db.Commit(c.list)
}

// Checkpoint collects the changes that take the place of the journal so far.
type Checkpoint struct {
	Changes
	store    *Store
	position uint64
	outbox   outboxCapture
	damage   int // how many losses were known at Begin
	steps    []func() (more bool)
}

// Lend implements state.Borrower.
func (c *Checkpoint) Lend(key, value []byte) { c.list.Lend(statePrefix, key, value) }

// Pace implements state.Pacer.
func (c *Checkpoint) Pace(step func() (more bool)) { c.steps = append(c.steps, step) }

// Gather takes one small step of those left to Pace, and says whether any remain.
func (c *Checkpoint) Gather() (more bool) {
	if len(c.steps) > 0 && !c.steps[0]() {
		c.steps = c.steps[1:]
	}
	return len(c.steps) > 0
}

// Begin starts a checkpoint of every record appended and every result added so far.
// Commit it, or abandon it, before beginning another.
func (s *Store) Begin() *Checkpoint {
	c := &Checkpoint{Changes: Changes{list: new(changes.List)}, store: s, outbox: s.outbox.capture(), damage: len(s.Damage())}
	c.position, c.err = s.journal.rotate()
	s.cramped = false
	return c
}

// Commit makes the checkpoint durable and removes the journal before it. Once Gather has nothing left, it may
// run on any goroutine while the Store is in use. After a failure the journal still has everything.
func (c *Checkpoint) Commit() error {
	for more := true; more; {
		more = c.Gather()
	}
	s, list := c.store, c.list
	c.list = nil // whoever keeps the Checkpoint does not keep its memory
	defer list.Release()
	if c.err != nil {
		return fmt.Errorf("checkpoint: %w", c.err)
	}
	s.committing.Lock()
	defer s.committing.Unlock()
	putPosition(list, c.position)
	if c.damage > 0 && c.damage == len(s.Damage()) {
		list.Delete(storePrefix, damageKey[1:])
	}
	c.outbox.writeTo(list)
	list.Sort()
	if err := s.commit(list, c.outbox); err != nil {
		return fmt.Errorf("checkpoint: %w", err)
	}
	s.checkpointSize.Store(list.Size())
	s.outbox.committed(c.outbox)
	c.outbox = outboxCapture{}
	s.journal.retireBefore(c.position)
	s.holdReserve()
	return nil
}
