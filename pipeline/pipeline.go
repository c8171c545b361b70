package pipeline

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"weir/aggregates"
	"weir/configs"
	"weir/state"
	"weir/state/wire"
	"weir/stream"
	"weir/triggers"
	"weir/windows"
)

const (
	never = state.Never

	defaultRawReadings = 100_000
	keptSlides         = 16 // closed sliding windows that a straggler corrects in place, each with a result
)

// pipeline is one configured pipeline, compiled.
type pipeline struct {
	configs.Pipeline
	core   *Core
	needs  configs.Needs
	limits configs.Limits
	ttl    int64
	shape  string // pipelines of one shape can read each other's keys

	keyLabels, deviceLabels []string
	parent                  *pipeline
	children                []*pipeline

	grid       *windows.Grid // tumbling, sliding and cumulate windows only
	bounded    bool          // the windows have a start and an end
	sliced     bool          // overlapping windows share slices
	merges     bool          // the input is accumulators
	shelves    bool          // closed windows are kept, out of memory, for the state's TTL
	keepsFresh bool          // someone wants the readings that a window has not yet passed on
	oneClock   bool          // scope: pipeline

	disorder  int64 // how far the mark trails the newest time
	patience  int64 // silence after a window's end, before its preview
	retention int64 // how long after its end a closed window is kept

	trigger       *triggers.Trigger
	triggerID     uint32
	whens         []*condition
	having        *condition
	rankBy        reference
	batch         int64 // count windows fire at this many readings
	rawLimit      int
	slidesByCount bool

	fieldRules
	progress
	keys, shelf *state.Space
	stats       Stats
	scratch
}

// scratch is memory that steps reuse.
type scratch struct {
	in         input
	stirred    stirred
	codec      wire.Codec
	result     stream.Result
	increment  []stream.Field
	folded     aggregates.Set
	view       pane // a sliced window, while it is emitted
	spareKeys  []*key
	sparePanes []*pane
	ranking    []ranked
	labels     []string
	name       []byte
	message    message
	outgoing   []byte
	solo       [1]*device
}

func (c *Core) compile(s Settings) ([]*pipeline, error) {
	pipelines := make([]*pipeline, len(s.Pipelines))
	for i := range s.Pipelines {
		p := &pipeline{Pipeline: s.Pipelines[i], core: c, limits: s.Limits, ttl: cmp.Or(int64(s.StateTTL), never)}
		if i < len(s.Needs) {
			p.needs = s.Needs[i]
		}
		if err := p.compile(pipelines[:i]); err != nil {
			return nil, fmt.Errorf("pipeline %q: %w", p.Name, err)
		}
		pipelines[i] = p
	}
	return pipelines, nil
}

func (p *pipeline) compile(earlier []*pipeline) error {
	p.limits.Keys, p.limits.Fields = cmp.Or(p.limits.Keys, math.MaxInt), cmp.Or(p.limits.Fields, math.MaxInt)
	p.keyLabels, p.deviceLabels = p.KeyLabels(), p.DeviceLabels()
	if p.Format == "accumulators" {
		p.merges, p.shelves, p.deviceLabels = true, true, []string{"origin", "key"}
	}
	if p.From != "" {
		i := slices.IndexFunc(earlier, func(e *pipeline) bool { return e.Name == p.From })
		if i < 0 {
			return fmt.Errorf("no pipeline above it is named %q", p.From)
		}
		parent := earlier[i]
		p.parent = parent
		p.merges, p.shelves, p.deviceLabels = true, parent.shelves, parent.keyLabels
		parent.children, parent.keepsFresh = append(parent.children, p), true
	}
	if why := p.CannotFeed(); why != "" && p.needs.Accumulators {
		return fmt.Errorf("an upstream wants its accumulators, but %s; send it a plain tumbling pipeline", why)
	}
	p.keepsFresh = p.needs.Accumulators || p.needs.Increments
	if err := p.compileWindow(); err != nil {
		return err
	}
	shape, err := json.Marshal([]any{p.From, p.merges, p.keyLabels, p.Window, p.Evictor, p.Top != nil, p.Output.Timestamp})
	if p.shape = string(shape); err != nil {
		return err
	}
	if p.Trigger != nil {
		written, err := json.Marshal(p.Trigger)
		if err != nil {
			return err
		}
		p.trigger, p.triggerID = triggers.New(p.Trigger), digest(string(written))
	}
	return p.compileFields()
}

func (p *pipeline) compileWindow() (err error) {
	w := &p.Window
	p.oneClock = p.Watermark.Scope == configs.PipelineScope
	p.patience = int64(p.Watermark.OutOfOrderness + p.Watermark.IdleTimeout)
	if !p.merges { // marks that come with accumulators have waited already
		p.disorder = int64(p.Watermark.OutOfOrderness)
	}
	switch w.Type {
	case configs.Tumbling, configs.Sliding, configs.Cumulate:
		if p.grid, err = windows.NewGrid(*w); err != nil {
			return err
		}
		size, slide := p.grid.Lengths()
		p.bounded, p.retention = true, slide*min(p.grid.Overlap(), keptSlides)
		p.sliced = size > slide && p.Trigger == nil && p.Evictor == nil && p.Top == nil && !p.needs.Increments && !p.shelves
	case configs.Session:
		p.bounded, p.retention = true, int64(cmp.Or(w.Gap, p.Watermark.IdleTimeout))
	case configs.Adaptive:
		p.bounded, p.retention = true, int64(w.MinSize)
	case configs.Count:
		p.batch = int64(cmp.Or(w.Slide.Readings, w.Size.Readings))
		p.slidesByCount = p.batch != int64(w.Size.Readings)
	}
	if p.AllowedLateness != nil {
		p.retention = int64(*p.AllowedLateness)
	}
	p.rawLimit = cmp.Or(p.limits.RawReadings, defaultRawReadings)
	if p.Evictor != nil && p.Evictor.Count > 0 {
		p.rawLimit = max(p.rawLimit, p.Evictor.Count*3/2+4)
	}
	return nil
}
