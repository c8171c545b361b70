package history

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"weir/internal/testing/memstore"
	"weir/state/wire"
	"weir/stream"
)

type place struct {
	name string
	time stream.Time
}

// session is a log on a store that is saved, or fails to be, and is reopened at random.
type session struct {
	disk   *memstore.Store
	store  *Store
	log    *Log
	share  int64
	saving bool
}

func newSession(share int64) *session {
	s := &session{disk: memstore.New(), log: new(Log), share: share}
	s.store = NewStore(s.disk)
	s.log.Attach(s.store, share)
	return s
}

func (s *session) disturb(random *rand.Rand) {
	switch choice := random.IntN(20); {
	case choice > 3:
	case !s.saving:
		s.store.Save(s.disk)
		s.saving = true
	case choice == 0:
		s.disk.Abort()
		s.store.Saved(false)
		s.saving = false
	default:
		s.disk.Commit()
		s.store.Saved(true)
		s.saving = false
		if choice == 1 {
			s.reopen()
		}
	}
}

func (s *session) reopen() {
	s.store.Save(s.disk)
	s.disk.Commit()
	var c wire.Codec
	s.store.Code(&c)
	s.log.Code(&c)
	c.Read(c.Bytes())
	s.store, s.log = NewStore(s.disk), new(Log)
	s.store.Code(&c)
	s.log.Code(&c)
	s.log.Attach(s.store, s.share)
}

// A log has each record or says that it is lost, stays within its share, and owes nothing to when it was saved.
func TestALogAgainstAMap(t *testing.T) {
	for seed := range uint64(40) {
		random, share := rand.New(rand.NewPCG(seed, 1)), []int64{4 << 10, 1 << 20}[seed%2]
		s, calm, model := newSession(share), newSession(share), map[place]string{}
		for step := range 600 {
			at, value := place{[]string{"", "a", "ab"}[random.IntN(3)], stream.Time(step/4-random.IntN(30)) * 1e9}, fmt.Sprint("v", step)
			for _, log := range []*Log{s.log, calm.log} {
				switch step % 5 {
				case 0:
					log.Delete(at.name, at.time)
					delete(model, at)
				case 1:
					log.Replace(at.name, at.time, []byte(value))
					model[at] = value
				default:
					log.Put(at.name, at.time, []byte(value))
					log.Share(7, "names")
					model[at] = value
				}
			}
			s.disturb(random)
			from := stream.Time(random.IntN(180)-30) * 1e9
			to := from + stream.Time(random.IntN(20))*1e9
			got := s.log.All(at.name, from, to)
			if want := calm.log.All(at.name, from, to); fmt.Sprint(got) != fmt.Sprint(want) {
				t.Fatalf("seed %d, step %d: got %v, but %v if never saved", seed, step, got, want)
			}
			if first, found := s.log.First(at.name, from, to); found != (len(got) > 0) || found && fmt.Sprint(first) != fmt.Sprint(got[0]) {
				t.Fatalf("seed %d, step %d: the first of %v is %v", seed, step, got, first)
			}
			missing := maps.Clone(model)
			for _, r := range got {
				if want := model[place{at.name, r.Time}]; string(r.Value) != want {
					t.Fatalf("seed %d, step %d: got %s at %d, want %q", seed, step, r.Value, r.Time, want)
				}
				delete(missing, place{at.name, r.Time})
			}
			for p := range missing {
				if p.name == at.name && from <= p.time && p.time <= to && !s.log.Lost(p.time, p.time) {
					t.Fatalf("seed %d, step %d: %v is gone, and not said to be", seed, step, p)
				}
			}
		}
		text, _ := s.log.Shared(7)
		dropped := s.log.Lost(-stream.Forever, stream.Forever)
		if s.log.Bytes() > share*17/16 || s.log.Bytes() != calm.log.Bytes() || string(text) != "names" || dropped != (seed%2 == 0) {
			t.Errorf("seed %d: %d bytes of %d, dropped %t, shared %q", seed, s.log.Bytes(), share, dropped, text)
		}
		s.disk.Abort()
		s.store.Saved(false)
		s.log.Clear()
		s.reopen()
		if len(s.disk.Records) > 0 {
			t.Errorf("seed %d: %q are left on disk", seed, slices.Collect(maps.Keys(s.disk.Records)))
		}
	}
}
