package status

import (
	"context"
	"time"
)

const (
	// passCost is how many times its own length a pass over all devices is charged,
	// so that no number of onlookers takes more than a fifth of the agent's time.
	passCost = 5
	// passCredit is how much may be owed before passes wait, so that typing a search does not.
	passCredit = 8 * time.Second
)

// paced is a Source whose passes over all devices take turns, and rest once they have run up a debt.
type paced struct {
	Source
	turn chan time.Time // holds, while no pass runs or rests, the time by which all so far are paid for
}

func newPaced(source Source) paced {
	p := paced{source, make(chan time.Time, 1)}
	p.turn <- time.Time{}
	return p
}

func (p paced) Devices(ctx context.Context, visit func(*Device)) error {
	var paidBy time.Time
	select {
	case paidBy = <-p.turn:
	case <-ctx.Done():
		return ctx.Err()
	}
	var began time.Time // not before the first visit: waiting for the agent costs it nothing
	err := p.Source.Devices(ctx, func(d *Device) {
		if began.IsZero() {
			began = time.Now()
		}
		visit(d)
	})
	var owed time.Duration
	if !began.IsZero() {
		took := time.Since(began)
		// The cap lets the next question be answered before its asker gives up.
		owed = min(max(paidBy.Sub(began), 0)+passCost*took-took, passCredit+scanTime/2)
		paidBy = time.Now().Add(owed)
	}
	time.AfterFunc(owed-passCredit, func() { p.turn <- paidBy })
	return err
}
