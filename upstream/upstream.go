// Package upstream delivers the outbox's results to InfluxDB and other receivers.
//
// A Sender takes one upstream's results in order, a batch at a time, and consumes them only once
// they are accepted or set aside. A batch may be sent again after a failure or a crash, so each
// receiver is written to in a way that makes a repeat harmless, or at least recognisable.
package upstream

import (
	"context"
	"errors"
	"time"

	"weir/stream"
)

// A Queue holds the results that wait for one upstream.
type Queue interface {
	// Peek visits the oldest waiting results, in order, and does not consume them.
	Peek(max int, visit func(*stream.Result)) (int, error)
	// Refuse keeps some results of the last Peek, by their place among those not yet consumed, with the reasons.
	Refuse(reasons map[int]string) error
	// Done consumes the first delivered+setAside results of the last Peek.
	Done(delivered, setAside int)
	// Ready signals that results may have been added.
	Ready() <-chan struct{}
	// Sample may visit one of the results set aside, and reports whether there are any.
	Sample(visit func(*stream.Result)) (some bool, err error)
	// Retry puts the results set aside back in line.
	Retry()
	// LastDrop is when results were last dropped, or zero.
	LastDrop() time.Time
	Notes
}

// Notes are what a sender remembers through restarts. Past some number, any may be forgotten.
type Notes interface {
	Note(key uint64, value string)
	Noted(key uint64) string
}

// A Sink takes encoded results upstream. A nil error means that all were accepted.
// The same results may come again after a crash. Write must not retain batch.
// An error that is not a *Failure is taken to be temporary.
type Sink interface {
	Write(ctx context.Context, batch []byte) error
}

// Cause says what a Sender does about a Failure.
type Cause uint8

// The causes of failure.
const (
	Unavailable   Cause = iota // try again, with backoff
	Misconfigured              // keep the data and try again slowly, until someone mends the config or the server
	TooLarge                   // send less at once
	BadData                    // find the results that the receiver will not take, and set them aside
)

// A Failure is an error with a known cause.
type Failure struct {
	Cause      Cause
	RetryAfter time.Duration // as asked by the receiver
	Err        error
	// Verdicts, if set, gives what is known of each of the batch's records, of which there were so many.
	Verdicts func(records int) []Verdict
}

// A Verdict is what became of one record. The zero value means that it must be sent again.
type Verdict struct {
	Stored  bool
	Refusal error
}

func (v Verdict) given() bool { return v.Stored || v.Refusal != nil }

func (f *Failure) blamesResults() bool { return f.Cause == BadData || f.Cause == TooLarge }

func (f *Failure) Error() string { return f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }

// An encoder appends a result's record, which is empty if the receiver has no use for the result.
// A batch is records, end to end.
type encoder = func([]byte, *stream.Result) ([]byte, error)

// Probe tries an upstream's address and credentials, and stores nothing there.
func Probe(ctx context.Context, spec Spec) error {
	s, err := NewSender(spec, new(heldResults), nil)
	if err != nil {
		return err
	}
	defer s.Close()
	if s.to.probe == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	if err := s.to.probe(ctx); err != nil {
		return errors.New(s.describe(err))
	}
	return nil
}
