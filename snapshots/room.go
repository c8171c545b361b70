package snapshots

import (
	"errors"
	"fmt"
	"syscall"

	"weir/snapshots/changes"
)

// crampedJournal is how much of a full disk's last room the journal may take from the checkpoint that needs it.
const crampedJournal = 128 << 10

// Append makes a record durable. After an error the record is not there, and a later Append may work.
func (s *Store) Append(record []byte) error {
	if s.rescuing && s.underWay.Load() && s.journal.end > crampedJournal {
		return fmt.Errorf("a checkpoint is making room: %w", syscall.ENOSPC)
	}
	full := s.journal.append(record)
	if !errors.Is(full, syscall.ENOSPC) {
		return full
	}
	// Only a checkpoint shortens the journal, and none can begin until this record is stored.
	s.cramped = true
	if err := s.makeRoom(); err != nil {
		s.log.Warn("cannot make room on the disk", "error", err)
	}
	err := s.journal.append(record)
	if err == nil {
		s.log.Warn("the disk is nearly full, and weir is using its reserve; free some room, or lower outbox.max_size", "error", full)
	}
	return err
}

// Pressed says that memory or the disk is short, so a checkpoint should come soon.
func (s *Store) Pressed() bool { return s.cramped || s.outbox.Pressed() }

// makeRoom takes the results that have been delivered since out of the last checkpoint.
func (s *Store) makeRoom() error {
	if s.underWay.Load() || !s.committing.TryLock() {
		return nil
	}
	defer s.committing.Unlock()
	saved, list := new(Outbox), new(changes.List)
	if err := s.db.Get(queuesKey, saved.decodeQueues); err != nil {
		return err
	}
	c := s.outbox.captureProgress(saved)
	if len(c.gone) > 0 {
		c.writeTo(list)
		list.Sort()
	}
	if err := s.db.MakeRoom(list); err != nil {
		return err
	}
	s.outbox.committed(c)
	return nil
}
