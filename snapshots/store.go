// Package snapshots keeps everything that weir has on disk: the journal, checkpoints,
// the outbox and savepoints. docs/disk-format.md gives the layout.
//
// The state is the last checkpoint plus the journal records appended since. Damage never
// stops a Store from opening: it keeps what is sound, and Damage says what was lost.
package snapshots

import (
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"weir/snapshots/changes"
	"weir/snapshots/runs"
)

// DefaultOutboxMax is the outbox's cap when Options gives none.
const DefaultOutboxMax = 256 << 20

// ErrLocked means that another process has the directory open.
var ErrLocked = errors.New("another weir is using it")

const maxDamageNotes = 100

// Options are a Store's settings.
type Options struct {
	OutboxMax int64 // bytes
	Log       *slog.Logger
}

func (o Options) withDefaults() Options {
	if o.OutboxMax <= 0 {
		o.OutboxMax = DefaultOutboxMax
	}
	if o.Log == nil {
		o.Log = slog.New(slog.DiscardHandler)
	}
	return o
}

// Store is an open state directory. Replay, Append, Cramped, Begin and Close belong to one goroutine;
// the other methods may be called from any.
type Store struct {
	disk    Disk
	file    Database
	db      *runs.DB // the records in file
	log     *slog.Logger
	journal *journal
	outbox  *Outbox
	cramped bool

	committing     sync.Mutex // held while the checkpoint must not change under a reader
	checkpointSize atomic.Int64

	damageLock sync.Mutex
	damage     []string
	unsound    atomic.Bool
}

// Open opens or creates the state in dir, and repairs any damage.
func Open(dir string, o Options) (*Store, error) {
	o = o.withDefaults()
	var s *Store
	disk, err := lockDirectory(dir, o.Log)
	if err == nil {
		s, err = OpenOn(disk, o)
	}
	if err != nil {
		return nil, explainOpening(dir, err)
	}
	return s, nil
}

func explainOpening(dir string, err error) error {
	if errors.Is(err, syscall.EROFS) {
		err = fmt.Errorf("%w; the disk is mounted read-only, or systemd confines weir: add ReadWritePaths=%s with `systemctl edit weir`", err, dir)
	}
	return fmt.Errorf("state directory %s: %w", dir, err)
}

// OpenOn is Open on any Disk. The Store closes the disk, even if it fails to open.
func OpenOn(disk Disk, o Options) (*Store, error) {
	o = o.withDefaults()
	s := &Store{disk: disk, log: o.Log}
	s.journal = &journal{disk: disk, log: o.Log, lost: s.note}
	if err := s.open(o); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Store) open(o Options) error {
	names, err := s.disk.List()
	if err != nil {
		return err
	}
	established, err := checkFormat(names)
	if err != nil {
		return err
	}
	if s.file, err = s.disk.Database(s.lost); err != nil {
		return err
	}
	if s.db, err = runs.Open(s.file, runLayout, s.lost); err != nil {
		return err
	}
	if err := s.judgeSalvage(names); err != nil {
		return err
	}
	var notes string
	if err := s.db.Get(damageKey, func(value []byte) { notes = string(value) }); err != nil {
		return err
	}
	for note := range strings.Lines(notes) {
		s.lost(strings.TrimSuffix(note, "\n"))
	}
	position, err := s.findPosition(names, established)
	if err != nil {
		return err
	}
	if established && len(segmentsFrom(names, position)) == 0 {
		s.lost("the journal is missing: any readings since the last checkpoint are lost")
		s.rememberDamage()
	}
	if err := s.journal.open(names, position); err != nil {
		return err
	}
	if s.outbox, err = openOutbox(s, o.OutboxMax); err != nil {
		return err
	}
	// The marker comes last, so that a creation cut short is not taken for damage.
	if names, err = s.disk.List(); err != nil {
		return err
	}
	return markFormat(s.disk, names)
}

// judgeSalvage gives up a checkpoint that a repair has found in the database's bytes, unless the journal goes on from
// it. It would be an earlier one, and its open windows would count again what later results have already counted.
func (s *Store) judgeSalvage(names []string) error {
	salvaged := false
	if err := s.db.Get(salvageKey, func([]byte) { salvaged = true }); err != nil || !salvaged {
		return err
	}
	position, found, err := s.storedPosition()
	if err != nil {
		return err
	}
	var list changes.List
	list.Delete(repairPrefix, nil)
	if segments := segmentsFrom(names, 0); !found || len(segments) == 0 || segments[0].first > position {
		for _, group := range s.db.Groups() {
			list.DeleteGroup(group[0], []byte(group[1:]))
		}
	}
	return s.db.Commit(&list)
}

func (s *Store) storedPosition() (position uint64, found bool, err error) {
	err = s.db.Get(positionKey, func(value []byte) {
		found = len(value) == 8
		if found {
			position = binary.BigEndian.Uint64(value)
		}
	})
	return position, found, err
}

// findPosition returns the number of the first journal record to replay.
func (s *Store) findPosition(names []string, established bool) (uint64, error) {
	position, found, err := s.storedPosition()
	if err != nil || found {
		return position, err
	}
	segments := segmentsFrom(names, 0)
	if len(segments) > 0 {
		position = segments[0].first
	}
	if established || position > 0 {
		s.lost("the last checkpoint is missing or incomplete: open windows and waiting results from before the journal may be lost")
		return position, nil
	}
	var list changes.List
	putPosition(&list, position)
	return position, s.db.Commit(&list)
}

// lost reports a loss to the state that recovery starts from.
func (s *Store) lost(what string) {
	s.unsound.Store(true)
	s.note(what)
}

// note reports any loss, once.
func (s *Store) note(what string) {
	s.damageLock.Lock()
	defer s.damageLock.Unlock()
	if len(s.damage) < maxDamageNotes && !slices.Contains(s.damage, what) {
		s.damage = append(s.damage, what)
		s.log.Error("damaged state", "lost", what)
	}
}

// rememberDamage keeps the losses until the next checkpoint, for when the repair removes the evidence.
func (s *Store) rememberDamage() {
	var list changes.List
	list.Put(storePrefix, damageKey[1:], []byte(strings.Join(s.Damage(), "\n")))
	if err := s.db.Commit(&list); err != nil {
		s.log.Warn("cannot record the damage", "error", err)
	}
}

// Damage says what was lost: what Open found, then later finds. A loss is reported
// at each Open until a checkpoint is committed. A torn last record is no loss.
func (s *Store) Damage() []string {
	s.damageLock.Lock()
	defer s.damageLock.Unlock()
	return slices.Clone(s.damage)
}

// CheckpointDamaged says that Damage has more than gaps in the journal, which Replay
// shows in their place, and results lost from the outbox.
func (s *Store) CheckpointDamaged() bool { return s.unsound.Load() }

func stateKey(key []byte) []byte {
	return append(append(make([]byte, 0, 1+len(key)), statePrefix), key...)
}

// Get calls visit if the last checkpoint has the record.
func (s *Store) Get(key []byte, visit func(value []byte)) error {
	return s.db.Get(stateKey(key), visit)
}

// Scan visits the last checkpoint's records with from <= key < to. A nil to sets no bound.
func (s *Store) Scan(from, to []byte, visit func(key, value []byte) bool) error {
	end := []byte{statePrefix + 1}
	if to != nil {
		end = stateKey(to)
	}
	return s.db.Scan(stateKey(from), end, func(key, value []byte) bool { return visit(key[1:], value) })
}

// Replay visits the sound journal records since the checkpoint, all of them durable.
// Where records are lost it visits nil. A record is valid until visit returns.
// Do not call Append or Begin from visit.
func (s *Store) Replay(visit func(record []byte) error) error { return s.journal.replay(visit) }

// Outbox holds the results that wait for an upstream.
func (s *Store) Outbox() *Outbox { return s.outbox }

// Stats are a Store's sizes, in bytes but for JournalRecords.
type Stats struct {
	JournalSize    int64 // on disk
	JournalRaw     int64 // appended since the last committed checkpoint, before compression
	JournalRecords int64 // likewise
	BytesWritten   int64 // to the journal and the database, since Open
	DatabaseSize   int64
	CheckpointSize int64 // the keys and values of the last checkpoint since Open
}

// Stats never waits for the disk.
func (s *Store) Stats() Stats {
	stats := s.journal.stats()
	size, written := s.file.Usage()
	stats.DatabaseSize = size
	stats.BytesWritten += written
	stats.CheckpointSize = s.checkpointSize.Load()
	return stats
}

// Close releases the directory. It makes no checkpoint: the journal has the rest.
func (s *Store) Close() error {
	err := s.journal.closeFile()
	if s.file != nil {
		err = errors.Join(err, s.file.Close())
	}
	return errors.Join(err, s.disk.Close())
}
