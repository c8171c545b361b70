// Package pipeline is the graph of a config's pipelines: messages and time go in, results come out.
//
// A message is routed by its topic and decoded once. Each pipeline that reads it runs its stages on the
// readings, follows their devices, and hands them to its operators, whose keys it stores and wakes.
//
// The graph reads no clock and starts no goroutine. Its only I/O is through the state.Reader that it is given,
// for keys that have left memory. The same state and inputs give the same results in the same order, whether
// or not a save and restore came between. A Graph is for one goroutine, and emit must not call it.
package pipeline

import (
	"fmt"
	"slices"
	"time"

	"weir/mqtt/topics"
	"weir/operator"
	"weir/payload"
	"weir/relabel"
	"weir/series"
	"weir/stages"
	"weir/stream"
	"weir/watermark"
)

// Spec is what a Graph runs. Its stages and operators have caches, so it serves one graph at a time.
type Spec struct {
	Inputs    []InputSpec
	Pipelines []PipelineSpec // each after the one that feeds it

	Tags        []stream.Label // the gateway's
	Origin      string         // names this state to a hub
	TTL         time.Duration  // of a silent device or key
	MemoryLimit int64          // for resident keys; 0 is none
	MaxHistory  int64          // bytes, shared equally by the operators and trackers
	MaxKeyBytes int64          // on disk, past which new devices are refused; 0 is no limit
	MaxMessage  int64          // bytes; 0 is no limit
}

// InputSpec is some topics, and the pipelines that read them.
type InputSpec struct {
	Format    string
	Patterns  []topics.Pattern
	Decoder   *payload.Spec // nil for the accumulators of gateways
	Consumers []Consumer
}

// Consumer is a pipeline that reads an input.
type Consumer struct {
	Pipeline int
	// Reads is the names that it asked for, where the decoder reads more for others. Otherwise it is nil.
	Reads []string
}

// PipelineSpec is one pipeline.
type PipelineSpec struct {
	ID           string // names its state, and outlives its name
	Name         string
	From         string // the ID of the pipeline whose windows it merges, whose keys are then its devices
	Measurement  string
	Timing       string // how it reads a reading's time, as text to compare
	KeyLabels    []string
	DeviceLabels []string
	LabelSources []string       // where each of those comes from, whatever it is called
	MaxDevices   int            // 0 is no limit
	Tags         []stream.Label // on its results
	Merges       bool
	HasMeters    bool // it books moves from one reading to the next
	ToHub        bool // its windows also go out as messages of accumulators
	// OfFormat1 says that it is stepping the rest of a journal of format 1, which had history only on a hub.
	OfFormat1, NoHistory bool

	Carry        *CarrySpec     // nil without carry
	Changing     *ChangingSpec  // nil unless the key has labels that change
	Lookup       *stages.Lookup // one of the stages, or nil
	Stages       []stages.Stage
	DeviceStages []stages.DeviceStage
	KeyBy        stages.DeviceStage // nil on a hub, whose messages name their keys
	Watermark    watermark.Strategy
	Series       *series.Tracker // nil unless an aggregate depends on a reading's neighbours
	Operators    []operator.Spec
	Relabeller   *relabel.Relabeller // nil if results leave as their operators make them
}

// Fingerprint is the same for pipelines that can read each other's stored devices.
func (p *PipelineSpec) Fingerprint() string {
	return fmt.Sprintf("devices %q from %q, merging %t", p.ownLabels(), p.From, p.Merges)
}

// FingerprintOf is the same for operators that can read each other's stored keys.
func (p *PipelineSpec) FingerprintOf(op operator.Spec) string {
	labels := p.KeyLabels
	if op.Scope() == operator.PerDevice {
		labels = p.DeviceLabels
	}
	fingerprint := fmt.Sprintf("%s; by %q from %q, merging %t", op.Fingerprint(), labels, p.From, p.Merges)
	if p.Changing != nil && op.Scope() != operator.PerDevice {
		fingerprint += ", changing"
	}
	return fingerprint
}

// KeysAreDevices reports whether each of an operator's keys is one device, so that the two share a record.
func (p *PipelineSpec) KeysAreDevices(op operator.Spec) bool {
	byOwnLabels := op.Scope() == operator.PerKey && p.KeyBy != nil && slices.Equal(p.KeyLabels, p.DeviceLabels)
	return byOwnLabels || op.Scope() == operator.PerDevice
}
