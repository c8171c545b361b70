package agent

import (
	"fmt"
	"log/slog"
	"os"

	"weir/pipeline"
	"weir/snapshots"
)

// maxHistoryInMemory is how many bytes of history a trial holds before it needs a file.
const maxHistoryInMemory = 8 << 20

// spill is a trial's temporary store for history. It implements state.Reader, and is empty until first saved to.
type spill struct {
	dir   string
	store *snapshots.Store
}

func (s *spill) Get(key []byte, visit func(value []byte)) error {
	if s.store == nil {
		return nil
	}
	return s.store.Get(key, visit)
}

func (s *spill) Scan(from, to []byte, visit func(key, value []byte) bool) error {
	if s.store == nil {
		return nil
	}
	return s.store.Scan(from, to, visit)
}

func (s *spill) save(g *pipeline.Graph) (err error) {
	if s.store == nil {
		err = s.open()
	}
	if err == nil {
		c := s.store.Begin()
		g.SaveHistory(c)
		err = c.Commit()
		g.HistorySaved(err == nil)
	}
	if err != nil {
		return fmt.Errorf("keep the closed windows in a temporary file (set TMPDIR to a disk with room for history.max_size): %w", err)
	}
	return nil
}

func (s *spill) open() (err error) {
	if s.dir, err = os.MkdirTemp("", "weir-replay-"); err == nil {
		s.store, err = snapshots.Open(s.dir, snapshots.Options{Log: slog.New(slog.DiscardHandler)})
	}
	return err
}

func (s *spill) remove() {
	if s.store != nil {
		s.store.Close()
	}
	if s.dir != "" {
		os.RemoveAll(s.dir)
	}
	*s = spill{}
}
