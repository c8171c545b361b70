package upstream

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"

	"weir/configs"
	"weir/results"
)

func openStdout(u configs.Upstream) (*receiver, error) {
	encode, err := results.Lines(cmp.Or(u.Format, "json"))
	return &receiver{Sink: &stream{out: os.Stdout}, encode: encode}, err
}

// A stream writes to a pipe or a terminal, which may block for ever.
type stream struct {
	out     io.Writer
	pending chan error // the outcome of a write that outlasted its attempt
	writing string
}

func (s *stream) Write(ctx context.Context, batch []byte) error {
	for len(batch) > 0 {
		if s.pending == nil {
			s.pending, s.writing = make(chan error, 1), string(batch)
			go func(done chan<- error, text string) {
				_, err := io.WriteString(s.out, text)
				done <- err
			}(s.pending, s.writing)
		}
		select {
		case err := <-s.pending:
			if s.pending = nil; err != nil {
				return err
			}
			// A retry starts with what was being written, which must not be printed twice.
			batch, s.writing = bytes.TrimPrefix(batch, []byte(s.writing)), ""
		case <-ctx.Done():
			return errors.New("standard output is blocked; see that its reader keeps up")
		}
	}
	return nil
}
