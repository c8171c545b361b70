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

// due counts events. If it is time to log, it returns how many there were since the last entry.
func (t *throttle) due(added int) (events int) {
	t.count += added
	if t.last.IsZero() || time.Since(t.last) >= logEvery {
		events, *t = t.count, throttle{last: time.Now()}
	}
	return events
}

func (r *reporter) failed(cause Cause, text string, retryIn time.Duration) {
	attempts := r.failures.due(1)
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

func (r *reporter) setAside(results int, reason string) {
	if count := r.refusals.due(results); count > 0 {
		r.log.Warn("set aside results that the upstream refuses; see `weir outbox`", "results", count, "reason", reason)
	}
}
