package upstream

import (
	"context"
	"log/slog"
	"time"
)

const logEvery = time.Minute

// A reporter logs each kind of trouble at most once in logEvery, however an upstream flaps.
type reporter struct {
	log                *slog.Logger
	failures, refusals throttle
	saidFailing        bool
}

type throttle struct {
	last  time.Time
	count int
}

// due counts an event. If it is time to log, it returns how many there were since the last entry.
func (t *throttle) due() (events int) {
	t.count++
	if t.last.IsZero() || time.Since(t.last) >= logEvery {
		events, *t = t.count, throttle{last: time.Now()}
	}
	return events
}

func (r *reporter) failed(cause Cause, text string, retryIn time.Duration) {
	attempts := r.failures.due()
	if attempts == 0 {
		return
	}
	level := slog.LevelWarn
	if cause == Misconfigured {
		level = slog.LevelError
	}
	r.saidFailing = true
	r.log.Log(context.Background(), level, "cannot deliver; results are kept",
		"error", text, "attempts", attempts, "retry_in", retryIn.Round(time.Millisecond))
}

func (r *reporter) recovered() {
	if r.saidFailing {
		r.saidFailing = false
		r.log.Info("delivering again")
	}
}

func (r *reporter) setAside(reason string) {
	if count := r.refusals.due(); count > 0 {
		r.log.Warn("set aside results that the upstream will never take", "results", count, "reason", reason)
	}
}
