package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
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

	reviewEvery = 15 * time.Second
	// While other results are accepted, those set aside are tried ever more rarely, down to once in so many reviews.
	rarestSample = 32
)

// A Sender delivers one upstream's queue. Only Health may be called from a second goroutine.
type Sender struct {
	name    string
	to      *receiver
	queue   Queue
	timeout time.Duration
	backoff backoff.ExponentialBackOff
	report  reporter
	health  healthRecord

	batch batch
	// A timeout or a 413 lowers the limit of a batch, and a quick success raises its results again.
	limit batchLimit
	// A refusal that names no result halves atOnce, down to the one at fault. Success doubles it again.
	atOnce   int
	caughtUp bool // the last attempt delivered all that was waiting

	sampleEvery, sinceSample int // in reviews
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
	to.limit = cmp.Or(to.limit, batchLimit{batchResults, batchBytes})
	if to.remember != nil {
		to.remember(q)
	}
	return &Sender{
		name: name, to: to, queue: q, timeout: defaultTimeout,
		backoff: backoff.ExponentialBackOff{InitialInterval: firstRetry, Multiplier: 2, MaxInterval: slowestRetry},
		report:  reporter{log: cmp.Or(log, slog.New(slog.DiscardHandler)).With("upstream", name)},
		limit:   to.limit, atOnce: to.limit.results, sampleEvery: 1,
	}
}

// Run delivers until ctx ends.
func (s *Sender) Run(ctx context.Context) {
	writing, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(finishFor, abort) })()
	reviews := time.NewTicker(reviewEvery)
	defer reviews.Stop()
	for ctx.Err() == nil {
		select {
		case <-reviews.C:
			s.Review(writing)
		default:
		}
		began := time.Now()
		switch retryIn, idle := s.Step(writing); {
		case idle:
			select {
			case <-s.queue.Ready():
			case <-reviews.C:
				s.Review(writing)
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
	tookAll := false
	if s.batch.finished() {
		full, err := s.batch.fill(s.queue, s.to, s.limit)
		count := len(s.batch.entries)
		switch {
		case err != nil:
			return s.failed(err), false
		case count == 0:
			s.batch.shrink()
			return 0, true
		case full:
			s.limit.results = count // or the outbox would decode far more than fits, each time
		}
		tookAll = count < s.limit.results
	}
	err := errors.Join(s.attempt(ctx), s.settle())
	if err == nil {
		s.caughtUp = tookAll && s.batch.finished()
		return 0, false
	}
	if !s.batch.worthKeeping() {
		s.batch.clear()
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return firstRetry, false
	}
	return s.failed(err), false
}

func (s *Sender) write(ctx context.Context, records []byte) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	return s.to.Write(ctx, records)
}

// attempt sends some of the batch, and notes the verdicts. It fails if the next attempt should wait.
func (s *Sender) attempt(ctx context.Context) error {
	body, sent := s.batch.request(s.atOnce)
	if len(sent) == 0 {
		return nil
	}
	began := time.Now()
	err := s.write(ctx, body)
	verdicts := verdictsOf(err, len(sent))
	var stored, refused int
	var refusal error
	for i, verdict := range verdicts {
		s.batch.entries[sent[i]].verdict = verdict
		if verdict.Stored {
			stored++
		} else if verdict.Refusal != nil {
			refused, refusal = refused+1, verdict.Refusal
		}
	}
	if stored > 0 {
		s.recovered()
	} else if refused == len(sent) {
		s.backoff.Reset()
		s.health.failing("it accepts nothing; weir keeps the results, and sends them once it does: "+s.describe(refusal), true)
	}
	if err == nil {
		s.atOnce = min(2*s.atOnce, s.to.limit.results)
	}
	if stored > 0 && time.Since(began) < s.timeout/3 {
		s.limit.results = min(2*s.limit.results, s.to.limit.results)
	}
	switch {
	case err == nil:
	case !asFailure(err).blamesResults():
		if errors.Is(err, context.DeadlineExceeded) {
			s.limit.results = max(len(sent)/2, 1) // the link may be too slow for a whole batch
			s.atOnce = s.limit.results
		}
		return err
	case stored+refused == 0:
		s.atOnce = len(sent) / 2
		if asFailure(err).Cause == TooLarge {
			s.limit.bytes = max(len(body)/2, smallestCeiling)
		}
	}
	return nil
}

// verdictsOf says what the outcome of a write means for each of its records. It may say nothing.
func verdictsOf(err error, records int) []Verdict {
	if err == nil {
		return slices.Repeat([]Verdict{{Stored: true}}, records)
	}
	f := asFailure(err)
	var verdicts []Verdict
	if f.Verdicts != nil {
		verdicts = f.Verdicts(records)
	}
	if records == 1 && f.blamesResults() && !slices.ContainsFunc(verdicts, Verdict.given) {
		return []Verdict{{Refusal: err}}
	}
	return verdicts
}

// settle has the queue consume the results that have a verdict, as far as they run without a gap.
func (s *Sender) settle() error {
	judged, reasons, leftOut := s.batch.judged(), map[int]string{}, 0
	var refusal error
	var reason string
	for i, e := range judged {
		if e.verdict.Stored {
			leftOut += e.leftOut
			continue
		}
		if e.verdict.Refusal != refusal { //nolint:errorlint // one error often stands for thousands
			refusal, reason = e.verdict.Refusal, s.describe(e.verdict.Refusal)
		}
		reasons[i] = reason
	}
	if len(reasons) > 0 {
		if err := s.queue.Refuse(reasons); err != nil {
			return fmt.Errorf("set refused results aside: %w", err)
		}
		s.health.setAside(reason)
		s.report.setAside(len(reasons), reason)
	}
	s.queue.Done(len(judged)-len(reasons), len(reasons))
	s.batch.settled += len(judged)
	s.health.leftOut(leftOut)
	return nil
}

// Review does what no new result prompts. It sees that the receiver still has what it acknowledged, and tries
// one of the results set aside. If that is accepted, the fault has been mended, and they all go back in line.
func (s *Sender) Review(ctx context.Context) {
	if s.to.confirm != nil {
		attempt, cancel := context.WithTimeout(ctx, s.timeout)
		doubted, err := s.to.confirm(attempt)
		cancel()
		if err != nil {
			s.failed(err)
		} else if doubted {
			s.recovered()
		}
	}
	s.sinceSample++
	if s.sinceSample < s.sampleEvery && s.Health().Error == "" {
		return
	}
	s.sinceSample = 0
	var record []byte
	var writable bool
	some, err := s.queue.Sample(func(r *stream.Result) {
		var unwritable error
		record, unwritable = s.to.encode(nil, r)
		writable = unwritable == nil
	})
	switch {
	case err != nil: // Step reports an outbox that cannot be read
	case !some:
		s.sampleEvery = 1
		s.health.noneSetAside()
	case writable && len(record) == 0: // a later revision has been accepted, so the rest may be too
		s.queue.Retry()
	case writable && s.write(ctx, record) == nil:
		s.sampleEvery = 1
		s.recovered()
		s.queue.Retry()
	default:
		s.sampleEvery = min(2*s.sampleEvery, rarestSample)
	}
}

// smallestCeiling keeps one oversize result from shrinking all later batches to nothing.
const smallestCeiling = 16 << 10

func asFailure(err error) *Failure {
	if f, ok := errors.AsType[*Failure](err); ok {
		return f
	}
	return &Failure{Err: err}
}

func (s *Sender) failed(err error) (retryIn time.Duration) {
	f := asFailure(err)
	retryIn = max(s.backoff.NextBackOff(), min(f.RetryAfter, longestWait))
	if f.Cause == Misconfigured {
		retryIn = max(retryIn, slowestRetry)
	}
	text := s.describe(err)
	s.health.failing(text, false)
	s.report.failed(f.Cause, text, retryIn)
	return retryIn
}

const longestError = 700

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

func (s *Sender) recovered() {
	s.backoff.Reset()
	s.health.delivered()
	s.report.recovered()
}

// Health returns how the upstream is doing.
func (s *Sender) Health() Health { return s.health.now(s.name, s.queue.LastDrop()) }

// Close drops the sender's connections. Run must have returned.
func (s *Sender) Close() {
	if s.to.close != nil {
		s.to.close()
	}
}
