package history

import (
	"encoding/binary"
	"slices"

	"weir/state"
	"weir/state/wire"
	"weir/stream"
)

// recordKind starts the key of every record. The epoch, the name after its length, and the time follow.
const recordKind = 'h'

// Store holds the records of every log: in the last checkpoint, and in memory until the next.
type Store struct {
	stored   state.Reader
	unsaved  []*buffer // oldest first; the last takes new records
	saving   int       // how many of them the checkpoint under way has
	spare    *buffer
	handover handover

	epochs  uint32   // the id of the latest
	dropped []uint32 // epochs whose records are still to be deleted
	err     error
	key     []byte
}

// NewStore opens the history in the last checkpoint. With a nil Reader, all of it stays in memory.
func NewStore(stored state.Reader) *Store {
	return &Store{stored: stored, unsaved: []*buffer{newBuffer()}}
}

// Err is the first failure to read the checkpoint. After it, records may seem absent.
func (s *Store) Err() error { return s.err }

// Unsaved is about how many bytes of memory hold records that no checkpoint has begun with.
func (s *Store) Unsaved() (size int) {
	for _, b := range s.unsaved[s.saving:] {
		size += b.size()
	}
	return size
}

// Distrust keeps new epochs off the ids of any whose owners have been forgotten.
func (s *Store) Distrust(salt uint32) { s.epochs += 1<<16 + salt%(1<<24) }

func (s *Store) newEpoch() uint32 {
	s.epochs++
	return s.epochs
}

func (s *Store) drop(epoch uint32) { s.dropped = append(s.dropped, epoch) }

func (s *Store) put(epoch uint32, name string, t stream.Time, value []byte) {
	s.unsaved[len(s.unsaved)-1].put(owner{epoch, name}, t, value)
}

// visit shows one epoch's records of a name in order of time, until it is told to stop. It shows hidden ones, as empty.
func (s *Store) visit(epoch uint32, name string, from, to stream.Time, show func(stream.Time, []byte) bool) {
	whose := owner{epoch, name}
	if from == to {
		if r, found := s.firstUnsaved(whose, from, to); found {
			show(r.Time, r.Value)
			return
		}
	}
	// Records in memory go between those of the checkpoint, and hide them.
	showUnsavedUpTo := func(t stream.Time) (more, hides bool) {
		for from <= t {
			r, found := s.firstUnsaved(whose, from, t)
			if !found {
				break
			}
			if !show(r.Time, r.Value) || r.Time == to {
				return false, false
			}
			from, hides = r.Time+1, r.Time == t
		}
		return true, hides
	}
	more := true
	s.scan(whose, from, to, func(t stream.Time, value []byte) bool {
		var hidden bool
		more, hidden = showUnsavedUpTo(t)
		if more && !hidden {
			more = show(t, value)
		}
		return more
	})
	if more {
		showUnsavedUpTo(to)
	}
}

func (s *Store) firstUnsaved(whose owner, from, to stream.Time) (first Record, found bool) {
	for _, b := range s.unsaved {
		if r, has := b.first(whose, from); has && r.Time <= to {
			first, found, to = r, true, r.Time
		}
	}
	return first, found
}

func (s *Store) scan(whose owner, from, to stream.Time, show func(stream.Time, []byte) bool) {
	if s.stored == nil {
		return
	}
	s.key = appendKey(s.key[:0], whose, from)
	split := len(s.key)
	s.key = append(appendKey(s.key, whose, to), 0)
	s.fail(s.stored.Scan(s.key[:split], s.key[split:], func(key, value []byte) bool {
		return show(stream.Time(binary.BigEndian.Uint64(key[len(key)-8:])^1<<63), value)
	}))
}

func (s *Store) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

func appendEpoch(b []byte, epoch uint32) []byte {
	return binary.BigEndian.AppendUint32(append(b, recordKind), epoch)
}

func appendKey(b []byte, whose owner, t stream.Time) []byte {
	b = stream.Labels(appendEpoch(b, whose.epoch)).AppendString(whose.name)
	return binary.BigEndian.AppendUint64(b, uint64(t)^1<<63)
}

// Save writes the records that are in memory, and deletes those that were dropped. Call Saved before the next Save.
func (s *Store) Save(w state.Writer) {
	s.handover.begin(w, s.unsaved, s.dropped)
	if len(s.dropped) > 0 {
		s.sweep(state.NewSweeper(s.stored, w))
	}
	s.saving = len(s.unsaved)
	if s.spare == nil {
		s.spare = newBuffer()
	}
	s.unsaved, s.spare = append(s.unsaved, s.spare), nil
}

func (s *Store) sweep(sweeper *state.Sweeper) {
	s.dropped = slices.DeleteFunc(s.dropped, func(epoch uint32) bool {
		return sweeper.Sweep(appendEpoch(nil, epoch)) && !slices.ContainsFunc(s.unsaved, func(b *buffer) bool { return b.has(epoch) })
	})
	s.fail(sweeper.Err())
}

// Saved says whether that checkpoint was committed. Only then do its records leave memory.
func (s *Store) Saved(ok bool) {
	if ok && s.stored != nil && s.saving > 0 {
		saved := s.unsaved[0]
		s.unsaved = slices.Delete(s.unsaved, 0, s.saving)
		s.reuse(saved)
	}
	s.saving = 0
}

// reuse goes on in a buffer that has been saved, if little has come since. Then only one ever grows large.
func (s *Store) reuse(saved *buffer) {
	newest := &s.unsaved[len(s.unsaved)-1]
	isFarLarger := saved.size() > 4*(*newest).size()
	s.spare = saved.emptied()
	if s.spare != nil && isFarLarger {
		s.spare.putAll(*newest)
		*newest, s.spare = s.spare, (*newest).emptied()
	}
}

// Code writes or reads what the store knows of its epochs.
func (s *Store) Code(c *wire.Codec) {
	wire.Small(c, &s.epochs)
	for i := range wire.List(c, &s.dropped) {
		wire.Small(c, &s.dropped[i])
	}
}
