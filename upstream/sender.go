package upstream

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"weir/internal/redact"
	"weir/results"
	"weir/stream"
)

const (
	batchResults = 2000
	batchBytes   = 192 << 10

	defaultTimeout = 30 * time.Second
	firstRetry     = 250 * time.Millisecond
	slowestRetry   = 30 * time.Second
	longestWait    = 15 * time.Minute // whatever Retry-After says

	// gatherFor is the least time from one request to the next, unless the first was full. Results come a
	// journal sync at a time, so it delays them only where syncs are more frequent than that.
	gatherFor = 25 * time.Millisecond
	// finishFor lets a write end at shutdown, so that it need not be repeated at the next start.
	finishFor = time.Second
)

// Health is how an upstream is doing.
type Health struct {
	LastDelivery time.Time
	FailingSince time.Time // zero while it is well
	Error        string
}

// A Sender delivers one upstream's queue. Only Health may be called from a second goroutine.
type Sender struct {
	to      *receiver
	queue   Queue
	timeout time.Duration
	backoff backoff.ExponentialBackOff
	report  reporter

	batch []byte
	// A refusal halves a limit, down to the one result at fault. Success doubles maxResults again.
	maxResults, maxBytes int
	caughtUp             bool // the last attempt delivered all that was waiting

	mu     sync.Mutex
	health Health
}

// NewSender returns a sender to an upstream. It does not connect yet, so the upstream may be down.
func NewSender(spec Spec, q Queue, log *slog.Logger) (*Sender, error) {
	to, err := spec.Destination.open()
	if err != nil {
		return nil, fmt.Errorf("upstream %q: %w", spec.Name, err)
	}
	s := newSender(to, spec.Name, q, log)
	s.timeout = cmp.Or(spec.Timeout, defaultTimeout)
	s.backoff.RandomizationFactor = 0.25 // so that a fleet does not return all at once
	return s, nil
}

// NewSenderTo returns a sender of line protocol to sink. Its delays are not random.
func NewSenderTo(sink Sink, name string, q Queue, log *slog.Logger) *Sender {
	return newSender(&receiver{Sink: sink, encode: new(results.LineEncoder).Append}, name, q, log)
}

func newSender(to *receiver, name string, q Queue, log *slog.Logger) *Sender {
	return &Sender{
		to: to, queue: q, timeout: defaultTimeout,
		backoff:    backoff.ExponentialBackOff{InitialInterval: firstRetry, Multiplier: 2, MaxInterval: slowestRetry},
		report:     reporter{log: cmp.Or(log, slog.New(slog.DiscardHandler)).With("upstream", name)},
		maxResults: batchResults, maxBytes: batchBytes,
	}
}

// Run delivers until ctx ends.
func (s *Sender) Run(ctx context.Context) {
	writing, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(finishFor, abort) })()
	for ctx.Err() == nil {
		began := time.Now()
		switch retryIn, idle := s.Step(writing); {
		case idle:
			select {
			case <-s.queue.Ready():
			case <-ctx.Done():
			}
		case s.caughtUp:
			sleep(ctx, gatherFor-time.Since(began))
		case retryIn > 0:
			sleep(ctx, retryIn)
		}
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// Step makes one attempt, and never sleeps. It returns how long to wait before the next,
// or that nothing is waiting.
func (s *Sender) Step(ctx context.Context) (retryIn time.Duration, idle bool) {
	s.caughtUp = false
	count, err := s.fill()
	if err != nil {
		return s.failed(err), false
	}
	if count == 0 {
		return 0, true
	}
	if len(s.batch) > 0 {
		attempt, cancel := context.WithTimeout(ctx, s.timeout)
		err = s.to.Write(attempt, s.batch)
		cancel()
		if errors.Is(ctx.Err(), context.Canceled) && err != nil {
			return firstRetry, false
		}
		if err != nil {
			return s.refused(count, err), false
		}
		s.recovered(time.Now())
	}
	s.queue.Done(count, 0)
	s.caughtUp = count < s.maxResults
	s.maxResults = min(2*s.maxResults, batchResults)
	return 0, false
}

// fill encodes the next batch, and returns how many results it covers.
// It sets aside the results at the head of the queue that cannot be encoded.
func (s *Sender) fill() (int, error) {
	if cap(s.batch) > 2*batchBytes {
		s.batch = nil // one huge result must not keep its memory
	}
	for {
		var (
			count      int
			full       bool
			unwritable error
		)
		s.batch = s.batch[:0]
		_, err := s.queue.Peek(s.maxResults, func(r *stream.Result) {
			if full {
				return
			}
			longer, err := s.to.encode(s.batch, r)
			switch {
			case err != nil && count == 0:
				s.batch, unwritable, full = results.AppendJSON(s.batch, r), err, true
			case err != nil, len(longer) > s.maxBytes && count > 0:
				s.batch, full = longer[:len(s.batch)], true
			default:
				s.batch = longer
				count++
			}
		})
		if err != nil {
			return 0, fmt.Errorf("read the outbox: %w", err)
		}
		if unwritable == nil {
			if full {
				s.maxResults = count // or the outbox would decode far more than fits, each time
			}
			return count, nil
		}
		if err := s.setAside(s.batch, unwritable); err != nil {
			return 0, err
		}
	}
}

// refused acts on the failure of a batch of count results.
func (s *Sender) refused(count int, err error) (retryIn time.Duration) {
	cause := asFailure(err).Cause
	switch {
	case cause != TooLarge && cause != BadData:
		if errors.Is(err, context.DeadlineExceeded) {
			s.maxResults = max(count/2, 1) // the link may be too slow for a whole batch
		}
		return s.failed(err)
	case count > 1:
		s.maxResults = count / 2
		if cause == TooLarge {
			s.maxBytes = max(len(s.batch)/2, smallestCeiling)
		}
		return 0
	}
	line := s.batch
	if s.to.readable != nil {
		line = s.to.readable(line)
	}
	if err := s.setAside(line, err); err != nil {
		return s.failed(err)
	}
	s.recovered(s.Health().LastDelivery)
	return 0
}

// smallestCeiling keeps one oversize result from shrinking all later batches to nothing.
const smallestCeiling = 16 << 10

func asFailure(err error) *Failure {
	if f, ok := errors.AsType[*Failure](err); ok {
		return f
	}
	return &Failure{Err: err}
}

func (s *Sender) setAside(line []byte, why error) error {
	reason := s.describe(why)
	if err := s.queue.SetAside(bytes.TrimSuffix(line, []byte("\n")), reason); err != nil {
		return fmt.Errorf("set a refused result aside: %w", err)
	}
	s.queue.Done(0, 1)
	s.report.setAside(reason)
	return nil
}

func (s *Sender) failed(err error) (retryIn time.Duration) {
	f := asFailure(err)
	retryIn = max(s.backoff.NextBackOff(), min(f.RetryAfter, longestWait))
	if f.Cause == Misconfigured {
		retryIn = max(retryIn, slowestRetry)
	}
	text := s.describe(err)
	s.mu.Lock()
	s.health.Error = text
	if s.health.FailingSince.IsZero() {
		s.health.FailingSince = time.Now()
	}
	s.mu.Unlock()
	s.report.failed(f.Cause, text, retryIn)
	return retryIn
}

const longestError = 500

// describe returns err's text without secrets, as one short line that is safe on a terminal.
func (s *Sender) describe(err error) string {
	text := redact.Hide(err.Error(), s.to.secrets)
	if len(text) > longestError {
		text = text[:longestError] + "..."
	}
	return strings.Map(func(r rune) rune {
		if strconv.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}

func (s *Sender) recovered(lastDelivery time.Time) {
	s.backoff.Reset()
	s.mu.Lock()
	s.health = Health{LastDelivery: lastDelivery}
	s.mu.Unlock()
	s.report.recovered()
}

// Health returns how the last attempt went.
func (s *Sender) Health() Health {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.health
}

// Close drops the sender's connections. Run must have returned.
func (s *Sender) Close() {
	if s.to.close != nil {
		s.to.close()
	}
}
