package agent

import (
	"slices"
	"time"

	"weir/configs"
	"weir/pipeline"
	"weir/stream"
	"weir/upstream"
)

// coverage follows which windows of one pipeline a recording holds whole.
type coverage struct {
	config *configs.Pipeline
	root   *configs.Pipeline // whose readings reach it, through any cascade
	places []int             // of its key's labels among the root's
	keys   map[string]*extent
	key    stream.Labels
}

func newCoverage(p *configs.Pipeline, all map[string]*configs.Pipeline) *coverage {
	c := &coverage{config: p, root: rootOf(p, all), keys: map[string]*extent{}}
	for _, label := range p.KeyLabels() {
		c.places = append(c.places, slices.Index(c.root.KeyLabels(), label))
	}
	return c
}

func rootOf(p *configs.Pipeline, all map[string]*configs.Pipeline) *configs.Pipeline {
	for p.From != "" {
		p = all[p.From]
	}
	return p
}

// extent is the stretch of time that a recording has of one key.
type extent struct {
	readings              int
	first, latest, newest stream.Time
	rose                  bool          // the recording is not newest first
	disorder              time.Duration // as seen, up to out_of_orderness
	closed                stream.Time   // the end of the last window that the key's watermark passed
}

// add keeps stragglers, whose neighbours came before the recording began, out of the stretch.
func (e *extent) add(t stream.Time, maxDisorder time.Duration) {
	const strayGaps, run = 10, 3
	e.readings++
	switch {
	case e.readings == 1:
		e.first, e.newest = t, t
	case e.readings == run && t > e.latest && e.latest.Sub(e.first)/strayGaps > t.Sub(e.latest):
		e.first = e.latest
	case e.readings > run && !e.rose:
		e.first = min(e.first, t)
	}
	if behind := e.newest.Sub(t); e.rose && behind <= maxDisorder {
		e.disorder = max(e.disorder, behind)
	}
	e.rose = e.rose || t > e.newest
	e.latest, e.newest = t, max(e.newest, t)
}

func (c *coverage) extent() *extent {
	e := c.keys[string(c.key)]
	if e == nil {
		e = &extent{closed: -stream.Forever}
		c.keys[string(c.key)] = e
	}
	return e
}

func (c *coverage) noteReading(r *stream.Reading) {
	c.key = c.key[:0]
	for _, place := range c.places {
		c.key = c.key.Append(r.Key.At(place))
	}
	c.extent().add(r.Time, time.Duration(c.root.Watermark.OutOfOrderness))
}

func (c *coverage) extentOf(r *stream.Result) *extent {
	c.key = c.key[:0]
	for _, label := range r.Key[:min(len(r.Key), len(c.places))] {
		c.key = c.key.AppendString(label.Value)
	}
	return c.extent()
}

// noteResult takes those that come before the recording's end closes every window.
func (c *coverage) noteResult(r *stream.Result) {
	if r.Shape != stream.Bounded || r.Pane != stream.Final && r.Pane != stream.Late {
		return
	}
	e := c.extentOf(r)
	if c.root.Format == configs.FormatAccumulators { // a hub sees no readings
		e.add(r.End-1, 0)
		e.newest = max(e.newest, r.End)
	}
	e.closed = max(e.closed, min(r.End, e.newest))
}

func (c *coverage) of(r *stream.Result) upstream.Coverage {
	p := c.config
	if p.Window.Type == configs.NoWindow {
		return upstream.Coverage{}
	}
	e := c.extentOf(r)
	from := e.first.Add(e.disorder)
	if p.LooksBack() {
		from++
	}
	return upstream.Coverage{From: from, To: e.closed, RunningTotal: p.IsRunningTotal()}
}

// FollowCoverage must come before the first message, if Coverage is to be asked.
func (t *Trial) FollowCoverage() {
	t.coverage = map[string]*coverage{}
	fed := map[string][]*coverage{}
	for name, p := range t.configs {
		c := newCoverage(p, t.configs)
		t.coverage[name] = c
		if p.Window.Type != configs.NoWindow {
			fed[c.root.Name] = append(fed[c.root.Name], c)
		}
	}
	t.graph.Hooks.Passed = func(p *pipeline.PipelineSpec, r *stream.Reading) {
		for _, c := range fed[p.Name] {
			c.noteReading(r)
		}
	}
}

// Coverage says which windows of a result's key the recording has held whole so far.
func (t *Trial) Coverage(r *stream.Result) upstream.Coverage { return t.coverage[r.Pipeline].of(r) }

// Grows reports whether a field of a pipeline's results can only be greater for more readings.
func (t *Trial) Grows(pipeline, field string) bool { return t.configs[pipeline].Grows(field) }
