package status

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// Census counts the devices in each state. One that several pipelines hear counts once, and may be in several states.
type Census struct {
	Total   int `json:"total"`
	OK      int `json:"ok"`
	Silent  int `json:"silent"`
	Late    int `json:"late"`
	Skewed  int `json:"skewed"`
	Untimed int `json:"untimed"`

	Quiet    Seconds `json:"-"` // since any device was heard
	readings uint64  // that had come when it was taken
}

func (c *Census) add(d *Device) {
	if c.Total == 0 || d.SilentFor < c.Quiet {
		c.Quiet = d.SilentFor
	}
	c.Total++
	t := d.trouble()
	if t == 0 {
		c.OK++
	}
	for i, count := range [...]*int{&c.Silent, &c.Late, &c.Skewed, &c.Untimed} {
		if t&(silent>>i) != 0 {
			*count++
		}
	}
}

func (c *Census) summary() string {
	text := fmt.Sprintf("%s: %s silent, %s late, %s skewed", count(c.Total), count(c.Silent), count(c.Late), count(c.Skewed))
	if c.Untimed > 0 {
		text += fmt.Sprintf(", %s untimed", count(c.Untimed))
	}
	return text
}

const (
	// censusLife is the least time that a census serves for. A long one serves censusRest times its own length.
	censusLife = 2 * time.Second
	censusRest = 100
	// censusWait is how long a question waits for a new census before it makes do with the last.
	censusWait = 500 * time.Millisecond
)

// censusTaker keeps a recent census, so that however often /metrics and /healthz are read, they cost
// a hundredth of the agent's time at most, and answer promptly. It does nothing while nobody asks.
type censusTaker struct {
	source Source

	mu       sync.Mutex
	latest   *Census // nil before the first
	expires  time.Time
	underWay chan struct{} // closed as a census ends; nil between them
}

// get takes the readings that have come so far.
func (t *censusTaker) get(readings uint64) *Census {
	t.mu.Lock()
	if t.underWay == nil && !time.Now().Before(t.expires) {
		t.underWay = make(chan struct{})
		go t.take(readings)
	}
	underWay := t.underWay
	t.mu.Unlock()
	if underWay != nil {
		select {
		case <-underWay:
		case <-time.After(censusWait):
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.latest
}

func (t *censusTaker) take(readings uint64) {
	ctx, cancel := context.WithTimeout(context.Background(), scanTime)
	defer cancel()
	census := &Census{readings: readings}
	var began time.Time // not before the first visit: waiting for a turn costs the agent nothing
	err := eachDevice(ctx, t.source, func(*Device) {
		if began.IsZero() {
			began = time.Now()
		}
	}, census.add)

	t.mu.Lock()
	defer t.mu.Unlock()
	life := censusLife
	if !began.IsZero() {
		life = max(life, censusRest*time.Since(began))
	}
	if err == nil {
		t.latest = census
	}
	close(t.underWay)
	t.expires, t.underWay = time.Now().Add(life), nil
}
