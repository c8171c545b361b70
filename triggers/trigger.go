// Package triggers decides when a window fires before its end.
//
// A trigger is a tree of any and all over small conditions. A condition that is met stays met
// until the window fires, and every firing, for whatever reason, starts them all afresh.
package triggers

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"weir/state/wire"
	"weir/stream"
)

// MaxConditions bounds the conditions of one trigger, nested ones included.
const MaxConditions = 64

// Spec describes a trigger. It is met when any of the parts that are set is.
type Spec struct {
	Count   int
	Every   time.Duration
	Timeout time.Duration
	Delta   *Delta
	When    string // an expression over the window's aggregates
	Any     []Spec
	All     []Spec
}

// Delta compares a field with a reference value.
type Delta struct {
	Field     string
	Threshold float64
}

// Trigger is the rules, shared by all windows of a pipeline.
type Trigger struct {
	Expressions []string // its when conditions

	conditions []condition
	root       group
}

// group is met when any, or all, of its conditions and groups are.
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

// New compiles a trigger of at most MaxConditions conditions.
func New(spec Spec) *Trigger {
	t := new(Trigger)
	t.root = t.compile(spec)
	return t
}

func (t *Trigger) compile(spec Spec) (g group) {
	add := func(c condition) {
		g.conditions |= 1 << len(t.conditions)
		t.conditions = append(t.conditions, c)
	}
	if spec.Count > 0 {
		add(count(spec.Count))
	}
	if spec.Every > 0 {
		add(every(spec.Every))
	}
	if spec.Timeout > 0 {
		add(timeout(spec.Timeout))
	}
	if spec.Delta != nil {
		add(delta(*spec.Delta))
	}
	if spec.When != "" {
		add(when{len(t.Expressions), spec.When})
		t.Expressions = append(t.Expressions, spec.When)
	}
	for _, inner := range spec.Any {
		g.groups = append(g.groups, t.compile(inner))
	}
	if len(spec.All) > 0 {
		all := group{all: true}
		for _, inner := range spec.All {
			all.groups = append(all.groups, t.compile(inner))
		}
		g.groups = append(g.groups, all)
	}
	return g
}

// Fingerprint is the same for triggers that can read each other's State.
func (t *Trigger) Fingerprint() string {
	var b strings.Builder
	for _, c := range t.conditions {
		b.WriteString(c.String() + "; ")
	}
	return fmt.Sprint(&b, t.root)
}

// Element is what conditions look at: a reading, or a merged window from below.
type Element struct {
	Time    stream.Time
	Now     stream.Running
	Count   int64           // its readings
	Reading *stream.Reading // nil for a merged window
	Window  Window
}

// Window is the window that an element has just been added to.
type Window interface {
	// Holds evaluates one of the trigger's Expressions.
	Holds(expression int) bool
}

// OnElement reports whether the window fires.
func (t *Trigger) OnElement(s *State, e Element) bool {
	if s.Unreported == 0 {
		s.since = e.Now
	}
	s.Unreported += e.Count
	for len(s.memory) < len(t.conditions) {
		s.memory = append(s.memory, unset)
	}
	for i, c := range t.conditions {
		if c.onElement(&s.memory[i], s.Unreported, e) {
			s.met |= 1 << i
		}
	}
	return t.root.met(s.met)
}

// NextTick is the event time that the mark must pass for OnMark to have work.
func (t *Trigger) NextTick(s *State) stream.Time {
	next := stream.EndOfTime
	for i, tick := range s.memory[:min(len(s.memory), len(t.conditions))] {
		if _, ticks := t.conditions[i].(every); ticks {
			next = min(next, stream.Time(tick))
		}
	}
	return next
}

// OnMark passes the ticks before mark, and reports whether the window fires.
// Ticks that come together would give identical results, so they count as one.
func (t *Trigger) OnMark(s *State, mark stream.Time) bool {
	for i, tick := range s.memory[:min(len(s.memory), len(t.conditions))] {
		c, ticks := t.conditions[i].(every)
		if !ticks || stream.Time(tick) >= mark {
			continue
		}
		s.memory[i] = c.after(mark - 1)
		if s.Unreported > 0 {
			s.met |= 1 << i
		}
	}
	return t.root.met(s.met)
}

// NextTimeout is the running time at which OnTime next has work.
func (t *Trigger) NextTimeout(s *State) stream.Running {
	next := stream.Never
	for i := range t.conditions {
		next = min(next, t.timeoutOf(s, i))
	}
	return next
}

// OnTime reports whether the window fires at running time now.
func (t *Trigger) OnTime(s *State, now stream.Running) bool {
	for i := range t.conditions {
		if t.timeoutOf(s, i) <= now {
			s.met |= 1 << i
		}
	}
	return t.root.met(s.met)
}

func (t *Trigger) timeoutOf(s *State, condition int) stream.Running {
	wait, times := t.conditions[condition].(timeout)
	if !times || s.Unreported == 0 || s.met&(1<<condition) != 0 {
		return stream.Never
	}
	return s.since.Add(time.Duration(wait))
}

// Absorb merges the state of a later session into s.
func (t *Trigger) Absorb(s, later *State) {
	if s.Unreported == 0 || later.Unreported > 0 && later.since < s.since {
		s.since = later.since
	}
	s.Unreported += later.Unreported
	s.met |= later.met
	for i, memory := range later.memory[:min(len(later.memory), len(t.conditions))] {
		_, ticks := t.conditions[i].(every)
		switch {
		case i >= len(s.memory):
			s.memory = append(s.memory, memory)
		case ticks:
			s.memory[i] = min(s.memory[i], memory)
		case memory != unset:
			s.memory[i] = memory
		}
	}
}

// State is one window's progress. The zero value is a window with no readings.
type State struct {
	Unreported int64          // readings since the last firing
	since      stream.Running // when the first of them arrived
	met        uint64
	memory     []int64 // by condition: the next tick, or the bits of the reference; unset until a reading gives one
}

const unset = int64(stream.EndOfTime) // also the bits of a NaN

// Fired starts the conditions afresh. Ticks and references carry on.
func (s *State) Fired() { s.Unreported, s.met = 0, 0 }

// Forget drops what belonged to the conditions of another trigger.
func (s *State) Forget() { s.met, s.memory = 0, s.memory[:0] }

// Code writes or reads the state.
func (s *State) Code(c *wire.Codec) {
	c.Int(&s.Unreported)
	if s.Unreported > 0 {
		c.Running(&s.since)
	}
	met := int64(s.met)
	c.Int(&met)
	s.met = uint64(met)
	for i := range wire.List(c, &s.memory) {
		wrapped := s.memory[i] - unset // so that unset takes one byte
		c.Int(&wrapped)
		s.memory[i] = wrapped + unset
	}
}
