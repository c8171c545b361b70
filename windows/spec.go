package windows

import (
	"fmt"

	"weir/aggregates"
	"weir/operator"
	"weir/triggers"
)

// Spec implements operator.Spec.
type Spec struct {
	Assigner    Assigner
	Selection   *aggregates.Selection
	Weight      string // the field that weighted_mean weighs by
	Trigger     *Trigger
	Evictor     Evictor
	MaxRows     int // that a window with an evictor keeps
	MaxKeyBytes int // past which a key leaves open windows to history; 0 is no limit
	Having      *aggregates.Condition
	Top         *Top
	Output      Output

	Fills  bool // a window with no readings has a result if a value stood in it
	Judged bool // something further on, such as an alarm, judges its results
	OnHub  bool // its readings come from gateways
}

// Trigger fires a window before its end.
type Trigger struct {
	*triggers.Trigger
	Conditions []*aggregates.Condition // one for each of its Expressions
	Purge      bool
}

// Top keeps the N keys of each window with the greatest By.
type Top struct {
	N         int
	By        aggregates.Reference
	Ascending bool
}

// Output says where results go, and what is wanted of them.
type Output struct {
	Measurement string
	Upstreams   []string // nil: all
	AtEnd       bool     // a time window's point stands at its end
	Increments  bool     // an upstream cannot overwrite a point
	Partials    bool     // a pipeline or a hub above merges the windows
	Audience    uint32   // rises with each edit that brings in an upstream which wants increments or partials
}

// Fingerprint implements operator.Spec.
func (s *Spec) Fingerprint() string {
	return fmt.Sprintf("window %s, evictor %v, top %t, at end %t", s.Assigner.Traits().Fingerprint, s.Evictor, s.Top != nil, s.Output.AtEnd)
}

// Scope implements operator.Spec. Keys are ranked within a window that they share.
func (s *Spec) Scope() operator.Scope {
	if s.Top != nil {
		return operator.Whole
	}
	return operator.PerKey
}

// Slices reports whether the windows overlap and share slices.
func (s *Spec) Slices() bool {
	grid, _ := s.Assigner.(*Grid)
	return grid != nil && grid.Traits().Overlap > 1 && s.Apart() == ""
}

// judges reports that a result depends on all of its window, so that a supplement would mislead.
func (s *Spec) judges() bool {
	return s.Having != nil || s.Top != nil || s.Selection.Computes() || s.Judged
}

// Apart says why each of the overlapping windows needs a pane of its own. It is empty if they can share slices.
func (s *Spec) Apart() string {
	switch {
	case s.Trigger != nil:
		return "a trigger"
	case s.Evictor != nil:
		return "an evictor"
	case s.Top != nil:
		return "top"
	case s.Output.Increments:
		return "an upstream that cannot overwrite a point"
	case s.OnHub:
		return "accumulators from gateways"
	}
	return ""
}
