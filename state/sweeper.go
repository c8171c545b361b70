package state

// leastSwept is how many records one checkpoint may delete without holding up the intake.
const leastSwept = 12_000

// Sweeper deletes records that nothing reads any more, a bounded number in each checkpoint.
type Sweeper struct {
	stored Reader
	writer Writer
	left   int
	err    error
}

// NewSweeper returns one for a checkpoint, which deletes up to most records, or a fixed number if that is more.
func NewSweeper(stored Reader, w Writer, most int) *Sweeper {
	return &Sweeper{stored: stored, writer: w, left: max(most, leastSwept)}
}

// Sweep deletes records whose keys start with prefix, and reports whether the last checkpoint had none left.
func (s *Sweeper) Sweep(prefix []byte) (gone bool) {
	if s.stored == nil {
		return true
	}
	gone = true
	err := s.stored.Scan(prefix, after(prefix), func(key, _ []byte) bool {
		s.writer.Delete(key)
		s.left--
		gone = false
		return s.left > 0
	})
	if s.err == nil {
		s.err = err
	}
	return gone && s.err == nil
}

// Err is the first failure to read the last checkpoint.
func (s *Sweeper) Err() error { return s.err }
