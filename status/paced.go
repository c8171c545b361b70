package status

import (
	"context"
	"time"

	"weir/stream"
)

const (
	// passCost is how many times its own length a pass over all devices is charged,
	// so that no number of onlookers takes more than a fifth of the agent's time.
	passCost = 5
	// passCredit is how much may be owed before passes wait, so that typing a search does not.
	passCredit = 8 * time.Second
)

// paced is a Source whose long jobs take turns, and rest once they have run up a debt.
type paced struct {
	Source
	passes, plots turn
}

// A turn holds, while no job runs or rests, the time by which all so far are paid for.
type turn chan time.Time

func newPaced(source Source) paced {
	p := paced{source, make(turn, 1), make(turn, 1)}
	p.passes <- time.Time{}
	p.plots <- time.Time{}
	return p
}

func (p paced) Devices(ctx context.Context, visit func(*Device)) error {
	return p.passes.take(ctx, func(working func()) error {
		return p.Source.Devices(ctx, func(d *Device) {
			working()
			visit(d)
		})
	})
}

func (p paced) History(ctx context.Context, q HistoryQuery, visit func(*stream.Result) bool) error {
	return p.plots.take(ctx, func(working func()) error {
		return p.Source.History(ctx, q, func(r *stream.Result) bool {
			working()
			return visit(r)
		})
	})
}

// take runs a job, and charges it from when it first calls working: waiting for the agent costs that nothing.
func (t turn) take(ctx context.Context, job func(working func()) error) error {
	var paidBy time.Time
	select {
	case paidBy = <-t:
	case <-ctx.Done():
		return ctx.Err()
	}
	var began time.Time
	err := job(func() {
		if began.IsZero() {
			began = time.Now()
		}
	})
	var owed time.Duration
	if !began.IsZero() {
		took := time.Since(began)
		// The cap lets the next question be answered before its asker gives up.
		owed = min(max(paidBy.Sub(began), 0)+passCost*took-took, passCredit+scanTime/2)
		paidBy = time.Now().Add(owed)
	}
	time.AfterFunc(owed-passCredit, func() { t <- paidBy })
	return err
}
