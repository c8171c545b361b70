//go:build faults

package faults

import (
	"encoding/json"
	"sync"
	"testing"
	"time"
)

// result is what a consumer needs of weir's JSON.
type result struct {
	Pipeline    string
	Key         struct{ Device string }
	Start       time.Time
	N, Revision int64
	Fields      struct {
		Count int64   `json:"serial_count"`
		Sum   float64 `json:"serial_sum"`
	}
}

func (r result) window() window { return window{r.Pipeline, r.Key.Device, r.Start.UnixMilli()} }
func (r result) tally() tally   { return tally{r.Fields.Count, int64(r.Fields.Sum)} }

type part struct {
	window
	n int64
}

// A consumer follows the manual: it keeps the highest revision of each part of a window.
type consumer struct {
	t      *testing.T
	lock   sync.Mutex
	latest map[part]result
}

func newConsumer(t *testing.T) *consumer { return &consumer{t: t, latest: map[part]result{}} }

func (c *consumer) take(text []byte) (r result) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if err := json.Unmarshal(text, &r); err != nil {
		c.t.Errorf("%v in %q", err, text)
		return r
	}
	id := part{r.window(), r.N}
	switch held, seen := c.latest[id]; {
	case !seen || r.Revision > held.Revision:
		c.latest[id] = r
	case r.Revision == held.Revision && r.tally() != held.tally():
		c.t.Errorf("%+v was sent again as %+v", held, r)
	}
	return r
}

func (c *consumer) stored() map[window]tally {
	c.lock.Lock()
	defer c.lock.Unlock()
	all := map[window]tally{}
	for id, r := range c.latest {
		all[id.window] = all[id.window].plus(r.tally())
	}
	return all
}
