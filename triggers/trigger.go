// Package triggers decides when a window fires before its end.
//
// A trigger is a tree of any and all over small conditions. A condition that is met stays met
// until the window fires, and every firing, for whatever reason, starts them all afresh.
package triggers

import (
	"math"
	"slices"

	"weir/configs"
	"weir/state"
	"weir/state/wire"
	"weir/windows"
)

type kind uint8

const (
	count kind = iota
	every
	timeout
	delta
	when
)

type condition struct {
	kind      kind
	amount    int64
	threshold float64
	input     int // an index into Fields or Expressions
}

type group struct {
	all        bool
	conditions uint64 // a bit for each
	groups     []group
}

func (g *group) met(met uint64) bool {
	if g.all {
		return met&g.conditions == g.conditions && !slices.ContainsFunc(g.groups, func(g group) bool { return !g.met(met) })
	}
	return met&g.conditions != 0 || slices.ContainsFunc(g.groups, func(g group) bool { return g.met(met) })
}

// Trigger is the rules, shared by all windows of a pipeline.
type Trigger struct {
	Purge       bool
	Fields      []string // what its delta conditions watch
	Expressions []string // its when conditions

	conditions []condition
	root       group
}

// New compiles a trigger of at most configs.MaxConditions conditions.
func New(c *configs.Trigger) *Trigger {
	t := &Trigger{Purge: c.Purge}
	t.root = t.compile(c)
	return t
}

func (t *Trigger) compile(c *configs.Trigger) (g group) {
	add := func(c condition) {
		g.conditions |= 1 << len(t.conditions)
		t.conditions = append(t.conditions, c)
	}
	for i, amount := range []int64{count: int64(c.Count), every: int64(c.Every), timeout: int64(c.Timeout)} {
		if amount > 0 {
			add(condition{kind: kind(i), amount: amount})
		}
	}
	if c.Delta != nil {
		add(condition{kind: delta, threshold: c.Delta.Threshold, input: len(t.Fields)})
		t.Fields = append(t.Fields, c.Delta.Field)
	}
	if c.When != "" {
		add(condition{kind: when, input: len(t.Expressions)})
		t.Expressions = append(t.Expressions, c.When)
	}
	for i := range c.Any {
		g.groups = append(g.groups, t.compile(&c.Any[i]))
	}
	if len(c.All) > 0 {
		all := group{all: true}
		for i := range c.All {
			all.groups = append(all.groups, t.compile(&c.All[i]))
		}
		g.groups = append(g.groups, all)
	}
	return g
}

// State is one window's progress. The zero value is a window with no readings.
type State struct {
	Unreported int64 // readings since the last firing
	since      int64 // running time at which the first of them arrived
	met        uint64
	memory     []int64 // by condition: the next tick, or the bits of the reference; unset until a reading gives one
}

const unset = state.Never // also the bits of a NaN

// Reading is what conditions look at.
type Reading struct {
	Time, Now int64
	Count     int64     // 1, unless it is a merged window
	Fields    []float64 // as Trigger.Fields, NaN where missing
}

// OnReading reports whether the window fires. holds evaluates one of Expressions over the window, reading included.
func (t *Trigger) OnReading(s *State, r Reading, holds func(expression int) bool) bool {
	if s.Unreported == 0 {
		s.since = r.Now
	}
	s.Unreported += r.Count
	for len(s.memory) < len(t.conditions) {
		s.memory = append(s.memory, unset)
	}
	for i, c := range t.conditions {
		met := false
		switch memory := &s.memory[i]; c.kind {
		case count:
			met = s.Unreported >= c.amount
		case every:
			if *memory == unset {
				*memory = windows.Floor(r.Time, c.amount) + c.amount
			}
		case delta:
			v := r.Fields[c.input]
			met = math.Abs(v-math.Float64frombits(uint64(*memory))) > c.threshold
			if met || *memory == unset && !math.IsNaN(v) {
				*memory = int64(math.Float64bits(v))
			}
		case when:
			met = holds(c.input)
		}
		if met {
			s.met |= 1 << i
		}
	}
	return t.root.met(s.met)
}

// NextTick is the event time that the mark must pass for OnMark to have work.
func (t *Trigger) NextTick(s *State) int64 {
	next := int64(state.Never)
	for i, tick := range s.memory {
		if i < len(t.conditions) && t.conditions[i].kind == every {
			next = min(next, tick)
		}
	}
	return next
}

// OnMark passes the ticks before mark, and reports whether the window fires.
// Ticks that come together would give identical results, so they count as one.
func (t *Trigger) OnMark(s *State, mark int64) bool {
	for i, c := range t.conditions {
		if c.kind == every && i < len(s.memory) && s.memory[i] < mark {
			s.memory[i] = windows.Floor(mark-1, c.amount) + c.amount
			if s.Unreported > 0 {
				s.met |= 1 << i
			}
		}
	}
	return t.root.met(s.met)
}

// NextTimeout is the running time at which OnTime next has work.
func (t *Trigger) NextTimeout(s *State) int64 {
	next := int64(state.Never)
	for i, c := range t.conditions {
		if c.kind == timeout && s.Unreported > 0 && s.met&(1<<i) == 0 {
			next = min(next, s.since+c.amount)
		}
	}
	return next
}

// OnTime reports whether the window fires at running time now.
func (t *Trigger) OnTime(s *State, now int64) bool {
	for i, c := range t.conditions {
		if c.kind == timeout && s.Unreported > 0 && s.since+c.amount <= now {
			s.met |= 1 << i
		}
	}
	return t.root.met(s.met)
}

// Fired starts the conditions afresh. Ticks and references carry on.
func (s *State) Fired() { s.Unreported, s.met = 0, 0 }

// Forget drops what belonged to the conditions of another trigger.
func (s *State) Forget() { s.met, s.memory = 0, s.memory[:0] }

// Absorb merges the state of a later session into s.
func (t *Trigger) Absorb(s, later *State) {
	if s.Unreported == 0 || later.Unreported > 0 && later.since < s.since {
		s.since = later.since
	}
	s.Unreported += later.Unreported
	s.met |= later.met
	for i, memory := range later.memory {
		switch {
		case i >= len(s.memory):
			s.memory = append(s.memory, memory)
		case i < len(t.conditions) && t.conditions[i].kind == every:
			s.memory[i] = min(s.memory[i], memory)
		case memory != unset:
			s.memory[i] = memory
		}
	}
}

// Code writes or reads the state.
func (s *State) Code(c *wire.Codec) {
	if c.Int(&s.Unreported); s.Unreported > 0 {
		c.Running(&s.since)
	}
	met := int64(s.met)
	c.Int(&met)
	s.met = uint64(met)
	for i := range wire.List(c, &s.memory) {
		wrapped := s.memory[i] - unset
		c.Int(&wrapped)
		s.memory[i] = wrapped + unset
	}
}
