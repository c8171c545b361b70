package upstream

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"weir/stream"
)

// backfillPatience is how long a backfill waits, in all, for one batch.
const backfillPatience = 20 * time.Second

// A Backfill sends results straight to an upstream, with no outbox.
type Backfill struct {
	ctx      context.Context
	name     string
	sender   *Sender
	held     heldResults
	patience time.Duration
	err      error
}

// NewBackfill returns a backfill of an upstream that ends with ctx.
func NewBackfill(ctx context.Context, spec Spec, log *slog.Logger) (*Backfill, error) {
	b := &Backfill{ctx: ctx, name: spec.Name, patience: backfillPatience}
	var err error
	if b.sender, err = NewSender(spec, &b.held, log); err != nil {
		return nil, err
	}
	return b, nil
}

// Add sends r, now or with a later batch, if r is meant for this upstream. An error is final.
func (b *Backfill) Add(r *stream.Result) error {
	if b.err != nil || r.Upstreams != nil && !slices.Contains(r.Upstreams, b.name) {
		return b.err
	}
	b.held.add(r)
	if len(b.held.results) >= b.sender.to.limit.results/2 {
		b.err = b.flush()
	}
	return b.err
}

func (b *Backfill) flush() error {
	var waited time.Duration
	for b.ctx.Err() == nil {
		retryIn, idle := b.sender.Step(b.ctx)
		if idle {
			b.held.results, b.held.next = b.held.results[:0], 0
			return nil
		}
		waited += retryIn
		if retryIn == 0 {
			waited = 0
		} else if waited > b.patience {
			return fmt.Errorf("upstream %q: gave up after %d results: %s", b.name, b.held.delivered, b.sender.Health().Error)
		}
		sleep(b.ctx, retryIn)
	}
	return b.ctx.Err()
}

// Close sends what is left. It fails if any result was not delivered.
func (b *Backfill) Close() error {
	defer b.sender.Close()
	if b.err == nil {
		b.err = b.flush()
	}
	if b.err == nil && b.held.refused > 0 {
		return fmt.Errorf("upstream %q took %d results and refused %d; the first: %s", b.name, b.held.delivered, b.held.refused, b.held.firstRefusal)
	}
	return b.err
}

// heldResults is a Queue in memory.
type heldResults struct {
	results            []stream.Result
	next               int
	delivered, refused int
	firstRefusal       string
	notes              map[uint64]string
}

// add copies r, into the slices of an earlier batch where it can.
func (h *heldResults) add(r *stream.Result) {
	h.results = slices.Grow(h.results, 1)[:len(h.results)+1]
	slot := &h.results[len(h.results)-1]
	own := *r
	own.Key, own.Tags = append(slot.Key[:0], r.Key...), append(slot.Tags[:0], r.Tags...)
	own.Fields, own.Increment = append(slot.Fields[:0], r.Fields...), append(slot.Increment[:0], r.Increment...)
	own.Accumulators = slices.Clone(r.Accumulators)
	if r.Event != nil {
		own.Event = new(*r.Event)
	}
	*slot = own
}

func (h *heldResults) Peek(limit int, visit func(*stream.Result)) (int, error) {
	count := min(limit, len(h.results)-h.next)
	for i := range count {
		visit(&h.results[h.next+i])
	}
	return count, nil
}

func (h *heldResults) Refuse(reasons map[int]string) error {
	if h.refused == 0 {
		h.firstRefusal = reasons[slices.Min(slices.Collect(maps.Keys(reasons)))]
	}
	return nil
}

func (h *heldResults) Done(delivered, setAside int) {
	h.next += delivered + setAside
	h.delivered += delivered
	h.refused += setAside
}

func (h *heldResults) Note(key uint64, value string) {
	if h.notes == nil {
		h.notes = map[uint64]string{}
	}
	h.notes[key] = value
}

func (h *heldResults) Noted(key uint64) string { return h.notes[key] }

// A backfill waits for nothing, drops nothing, and keeps nothing that was refused.

func (*heldResults) Ready() <-chan struct{}                    { return nil }
func (*heldResults) LastDrop() time.Time                       { return time.Time{} }
func (*heldResults) Sample(func(*stream.Result)) (bool, error) { return false, nil }
func (*heldResults) Retry()                                    {}
