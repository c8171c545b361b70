package snapshots

import (
	"errors"
	"syscall"

	"weir/snapshots/changes"
)

// Append makes a record durable. After an error the record is not there, and a later Append may work.
func (s *Store) Append(record []byte) error {
	err := s.journal.append(record)
	if errors.Is(err, syscall.ENOSPC) && (s.journal.dropSpare() || s.file.GiveBack()) {
		err = s.journal.append(record)
	}
	if beyond := s.journal.end - crampedJournal; beyond > 0 {
		free, _ := s.disk.Room()
		s.cramped = beyond > free/2
	}
	return err
}

// The checkpoint of a journal this long fits in the reserve.
const crampedJournal = 512 << 10

// Cramped says that a checkpoint must not wait, or the disk may have no room for it: it can be twice the journal's size.
func (s *Store) Cramped() bool { return s.cramped }

// DiskSize is that of the whole file system.
func (s *Store) DiskSize() int64 {
	_, total := s.disk.Room()
	return total
}

// commit stores a checkpoint's list. A commit cannot use the room that it frees itself,
// so on a full disk the results that have been delivered go first, in a commit of their own.
func (s *Store) commit(list *changes.List, outbox outboxCapture) error {
	err := s.db.Commit(list)
	if errors.Is(err, syscall.ENOSPC) && s.journal.giveBack() {
		err = s.db.Commit(list)
	}
	if !errors.Is(err, syscall.ENOSPC) || len(outbox.gone) == 0 {
		return err
	}
	var saved, captured Outbox
	if err := s.db.Get(queuesKey, saved.decodeQueues); err != nil {
		return err
	}
	captured.decodeQueues(outbox.queues)
	for _, q := range saved.queues {
		if later := captured.find(q.name); later != nil {
			q.catchUp(later.delivered, later.setAside, later.dropped, 0)
		}
	}
	deletions := new(changes.List)
	outboxCapture{queues: saved.encodeQueues(), gone: outbox.gone}.writeTo(deletions)
	deletions.Sort()
	if err := s.db.Prune(deletions); err != nil {
		return err
	}
	return s.db.Commit(list)
}

// holdReserve keeps room back for a full disk, at the cost of the journal's spare file if need be.
func (s *Store) holdReserve() {
	if s.file.HoldReserve() && s.journal.dropSpare() {
		s.file.HoldReserve()
	}
}
