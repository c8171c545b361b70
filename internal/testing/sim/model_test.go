package sim

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// job is one pipeline to simulate, and what the model knows of it.
type job struct {
	name string
	keys string // its config, as the inside of a YAML flow mapping
	// With size set, the model puts each reading in its windows of that many seconds, one for each slide.
	size, slide int64
	once        bool // the bounds are not modelled, but each reading is in one point
	oneKey      bool
	plain       bool // it reads the payloads that have no time
	keep        func(message) bool
	// With timing set, when messages arrive may change the points, so a run need not equal an undisturbed one.
	timing bool
	parent string // the name of the job that feeds it
}

var jobs = []job{
	{name: "tumbling", keys: "window: {type: tumbling, size: 10s}", size: 10},
	{name: "count_or_end", keys: "window: {type: tumbling, size: 20s}, trigger: {count: 3}", size: 20},
	{name: "count_purged", keys: "window: {type: tumbling, size: 20s}, trigger: {count: 3, purge: true}", size: 20},
	{name: "timeout_purged", keys: "window: {type: tumbling, size: 20s}, trigger: {count: 4, timeout: 2s, purge: true}", size: 20, timing: true},
	{name: "global_timeout", keys: "window: {type: global}, trigger: {count: 5, timeout: 3s, purge: true}", once: true, timing: true},
	{name: "every", keys: "window: {type: tumbling, size: 20s}, trigger: {every: 5s}", size: 20},
	{name: "nested", size: 20, keys: `window: {type: tumbling, size: 20s},
	  trigger: {purge: true, any: [{when: "v_sum > 40"}, {all: [{count: 2}, {delta: {field: v, threshold: 5}}]}]}`},
	{name: "lateness", keys: "window: {type: tumbling, size: 10s}, allowed_lateness: 5s"},
	{name: "sliding", keys: "window: {type: sliding, size: 20s, slide: 5s}", size: 20, slide: 5},
	{name: "cumulate", keys: "window: {type: cumulate, size: 20s, slide: 5s}"},
	{name: "having", keys: `window: {type: tumbling, size: 10s}, having: "count > 2"`},
	{name: "session", keys: "window: {type: session, gap: 3s}", once: true},
	{name: "batches", keys: "window: {type: count, size: 4}", once: true},
	{name: "last_n", keys: "window: {type: count, size: 5, slide: 2}", timing: true},
	{name: "running", keys: "window: {type: global}, trigger: {count: 1}"},
	{name: "calendar", keys: "window: {type: tumbling, size: 1d, zone: UTC}", size: 86400},
	{name: "adaptive", keys: "window: {type: adaptive, target: 4, min_size: 2s, max_size: 32s}", once: true},
	{name: "raw", keys: "window: {type: none}"},
	{name: "site", keys: "window: {type: tumbling, size: 10s}, key: []", size: 10, oneKey: true, timing: true},
	{name: "evict_count", keys: "window: {type: tumbling, size: 20s}, evictor: {count: 3}"},
	{name: "evict_age", keys: "window: {type: sliding, size: 20s, slide: 10s}, evictor: {age: 5s}"},
	{name: "evict_delta", keys: "window: {type: tumbling, size: 20s}, evictor: {delta: {field: v, threshold: 6}}"},
	{name: "dedup", keys: "window: {type: tumbling, size: 10s}, dedup: {sequence: n}", size: 10},
	{name: "filtered", keys: `window: {type: tumbling, size: 10s}, filter: "v >= 5"`, size: 10, keep: func(m message) bool { return m.value >= 5 }},
	{name: "statistics", size: 20, keys: `window: {type: tumbling, size: 20s}, weight: w,
	  aggregates: [count, sum, mean, min, max, first, last, stddev, rms, weighted_mean, median, p95, distinct]`},
	// v is no real counter, so it adds up alike before and after an upgrade only if every fall is a reset.
	{name: "sensor", size: 10, keys: `window: {type: tumbling, size: 10s}, fields: [{name: v, counter: {resets: always}}],
	  aggregates: [count, sum, time_mean, integral, increase, rate]`},
	{name: "meter", size: 10, keys: "window: {type: tumbling, size: 10s}, aggregates: [count, sum, increase, rate]"},
	{name: "held", size: 10, keys: "window: {type: tumbling, size: 10s}, hold: 30s, aggregates: [count, sum, time_mean]", timing: true},
	{name: "top", keys: "window: {type: tumbling, size: 10s}, top: {n: 2, by: v_sum}", timing: true},
	{name: "minute", keys: "window: {type: tumbling, size: 1m}", size: 60, parent: "tumbling", timing: true},
	{name: "arrival", keys: "window: {type: tumbling, size: 10s}", once: true, plain: true, timing: true},
}

type total struct{ count, sum float64 }

type window struct {
	device string
	start  int64 // ms
}

// expect works out a job's totals from the messages alone.
func (j *job) expect(feed []message) map[window]total {
	want := map[window]total{}
	add := func(w window, v float64) { want[w] = total{want[w].count + 1, want[w].sum + v} }
	for _, m := range feed {
		if m.bad || m.timed == j.plain || j.keep != nil && !j.keep(m) {
			continue
		}
		if j.oneKey {
			m.device = ""
		}
		if j.once {
			add(window{device: m.device}, m.value)
			continue
		}
		step := j.size * 1000
		if j.slide > 0 {
			step = j.slide * 1000
		}
		for start := m.ms - m.ms%step; start+j.size*1000 > m.ms; start -= step {
			add(window{m.device, start}, m.value)
		}
	}
	return want
}

// verify compares the database with the model, as a query that groups by window would.
func (j *job) verify(feed []message, points map[point]map[string]float64) error {
	if j.size == 0 && !j.once {
		return nil
	}
	got := map[window]total{}
	for p, fields := range points {
		if p.measurement != j.name || fields["v_count"] == 0 {
			continue
		}
		w := window{device: p.device}
		if !j.once {
			w.start = p.time / 1e9 * 1000 // n is under a second
		}
		got[w] = total{got[w].count + fields["v_count"], got[w].sum + fields["v_sum"]}
	}
	if want := j.expect(feed); !maps.Equal(got, want) {
		for w := range want {
			if got[w] == want[w] {
				delete(got, w)
				delete(want, w)
			}
		}
		return fmt.Errorf("%s: totals differ from the model's:\n got %v\nwant %v", j.name, got, want)
	}
	return nil
}

// compare checks every field of every point against an undisturbed run.
func (j *job) compare(got, undisturbed map[point]map[string]float64) error {
	got, undisturbed = j.standing(got), j.standing(undisturbed)
	near := func(a, b float64) bool { return math.Abs(a-b) <= 1e-9*math.Abs(b) }
	for _, points := range []map[point]map[string]float64{got, undisturbed} {
		for p := range points {
			if !maps.EqualFunc(got[p], undisturbed[p], near) {
				return fmt.Errorf("%s: point %v is %v, but %v in an undisturbed run", j.name, p, got[p], undisturbed[p])
			}
		}
	}
	return nil
}

// standing returns the job's points but for superseded ones, with each time's n counted from 0 in order.
// Previews depend on timing, and one can leave a superseded point, or make a later one skip an n.
func (j *job) standing(points map[point]map[string]float64) map[point]map[string]float64 {
	kept := map[point]map[string]float64{}
	for _, p := range slices.SortedFunc(maps.Keys(points), func(a, b point) int { return cmp.Compare(a.time, b.time) }) {
		fields := points[p]
		if count, counts := fields["v_count"]; counts && count == 0 || strings.TrimSuffix(p.measurement, "_late") != j.name {
			continue
		}
		for p.time -= p.time % 1e6; kept[p] != nil; {
			p.time++
		}
		kept[p] = fields
	}
	return kept
}
