package state

// Sweeper deletes groups of records that nothing reads any more.
type Sweeper struct {
	stored Reader
	writer Writer
	err    error
}

// NewSweeper returns one for a checkpoint.
func NewSweeper(stored Reader, w Writer) *Sweeper {
	return &Sweeper{stored: stored, writer: w}
}

// Sweep deletes a Group, and reports whether the last checkpoint had none of it left. Until then the deletion may yet fail.
func (s *Sweeper) Sweep(group []byte) (gone bool) {
	if s.stored == nil {
		return true
	}
	gone = true
	err := s.stored.Scan(group, after(group), func(_, _ []byte) bool {
		gone = false
		return false
	})
	if !gone {
		s.writer.DeleteGroup(group)
	}
	if s.err == nil {
		s.err = err
	}
	return gone && s.err == nil
}

// Err is the first failure to read the last checkpoint.
func (s *Sweeper) Err() error { return s.err }
