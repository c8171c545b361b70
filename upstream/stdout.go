package upstream

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"

	"weir/results"
)

// Stdout is weir's standard output.
type Stdout struct{ Format Format }

func (d Stdout) open() (*receiver, error) {
	encode, err := results.Lines(string(cmp.Or(d.Format, JSON)))
	return &receiver{Sink: &fileWriter{out: os.Stdout}, encode: encode}, err
}

// A fileWriter writes to a pipe or a terminal, which may block for ever.
type fileWriter struct {
	out     io.Writer
	pending chan error // the outcome of a write that outlasted its attempt
	writing []byte
}

func (s *fileWriter) Write(ctx context.Context, batch []byte) error {
	for len(batch) > 0 {
		if s.pending == nil {
			s.pending, s.writing = make(chan error, 1), bytes.Clone(batch)
			go func(done chan<- error, text []byte) { done <- writeLines(s.out, text) }(s.pending, s.writing)
		}
		select {
		case err := <-s.pending:
			s.pending = nil
			if err != nil {
				return err
			}
			// A retry starts with what was being written, which must not be printed twice.
			batch, s.writing = bytes.TrimPrefix(batch, s.writing), nil
		case <-ctx.Done():
			return errors.New("standard output is blocked; see that its reader keeps up")
		}
	}
	return nil
}

// pipeAtom is the most that a pipe takes whole or not at all.
const pipeAtom = 4096

// writeLines leaves no half line in a pipe if weir is killed, which would spoil the next agent's first.
func writeLines(out io.Writer, text []byte) error {
	for len(text) > 0 {
		size := 0
		for line := range bytes.Lines(text) {
			if size > 0 && size+len(line) > pipeAtom {
				break
			}
			size += len(line)
		}
		if _, err := out.Write(text[:size]); err != nil {
			return err
		}
		text = text[size:]
	}
	return nil
}
