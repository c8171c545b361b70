package upstream

import (
	"fmt"
	"sync"
	"time"
)

// lately is how long a loss stays in an upstream's Health.
const lately = 15 * time.Minute

// Health is how an upstream is doing.
type Health struct {
	LastDelivery time.Time
	// Error says why nothing is being accepted, in the receiver's words and with the likely fix.
	Error        string
	FailingSince time.Time // zero while it is well
	// Loss says that results were lately set aside or dropped, why, and what to do.
	Loss        string
	LosingSince time.Time
	// TextLeftOut counts the text values of this run's delivered results that the receiver cannot store.
	TextLeftOut uint64
}

// healthRecord is written by a sender's goroutine, and read by any.
type healthRecord struct {
	mu     sync.Mutex
	health Health

	refusal       string // the latest
	refusedAt     time.Time
	refusingAll   bool // Error is about refusals, and not about reaching the receiver
	lastLossKnown time.Time
}

func (h *healthRecord) failing(text string, refusingAll bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.health.Error, h.refusingAll = text, refusingAll
	if h.health.FailingSince.IsZero() {
		h.health.FailingSince = time.Now()
	}
}

func (h *healthRecord) delivered() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.health.Error, h.health.FailingSince, h.health.LastDelivery, h.refusingAll = "", time.Time{}, time.Now(), false
}

func (h *healthRecord) leftOut(values int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.health.TextLeftOut += uint64(values)
}

func (h *healthRecord) setAside(reason string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.refusal, h.refusedAt = reason, time.Now()
	h.noteLoss(h.refusedAt)
}

func (h *healthRecord) noteLoss(at time.Time) {
	if at.Sub(h.lastLossKnown) >= lately {
		h.health.LosingSince = at
	}
	if at.After(h.lastLossKnown) {
		h.lastLossKnown = at
	}
}

// noneSetAside forgets the refusals, as their results have been delivered or dropped since.
func (h *healthRecord) noneSetAside() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.refusedAt = time.Time{}
	if h.refusingAll {
		h.health.Error, h.health.FailingSince, h.refusingAll = "", time.Time{}, false
	}
}

func (h *healthRecord) now(upstream string, droppedAt time.Time) Health {
	h.mu.Lock()
	defer h.mu.Unlock()
	var loss string
	switch {
	case !droppedAt.IsZero() && time.Since(droppedAt) < lately:
		h.noteLoss(droppedAt)
		loss = "results were dropped, as the outbox was full or damaged; bring the upstream back, or raise outbox.max_size"
	case !h.refusedAt.IsZero() && time.Since(h.refusedAt) < lately:
		loss = fmt.Sprintf("results were set aside, which `weir outbox show %s` lists: %s", upstream, h.refusal)
	}
	health := h.health
	if health.Loss = loss; loss == "" {
		health.LosingSince = time.Time{}
	}
	return health
}
