package configs

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"weir/aggregates"
	"weir/hub"
	"weir/payload"
	"weir/pipeline"
	"weir/stages"
	"weir/stream"
	"weir/watermark"
)

// Job is the part of a config that decides the results. It is stored with the state, as JSON,
// so that recovery makes the same results again even if the file has been edited since.
type Job struct {
	Pipelines   []Pipeline `json:"pipelines"`
	Needs       []Needs    `json:"needs"` // by pipeline; may be short
	Limits      Limits     `json:"limits"`
	StateTTL    Duration   `json:"state_ttl"`
	MemoryLimit Size       `json:"memory_limit"`
	Tags        []Tag      `json:"tags"`
	History     History    `json:"history"`
	// IDs has, by name, those of the pipelines whose ID is not their name.
	IDs  map[string]string `json:"ids,omitempty"`
	Zone string            `json:"zone,omitempty"` // the machine's, as package zone writes it
}

const defaultHistory Size = 128 << 20

// ofFormat1 reports that the job was stored before there was history. What is left of its journal is stepped
// to the very results that it gave then, since some of those have been sent.
func (j *Job) ofFormat1() bool { return j.History.MaxSize == 0 }

// Job returns the config's job on a gateway of that name.
func (cfg *Config) Job(host string) Job {
	j := Job{Pipelines: cfg.Pipelines, Limits: cfg.Limits, StateTTL: cfg.StateTTL, MemoryLimit: cfg.MemoryLimit, Tags: cfg.Tags, History: cfg.History, Zone: cfg.Zone}
	if cfg.AddsHostTag() {
		j.Tags = append(slices.Clone(cfg.Tags), Tag{Name: HostTag, Value: host})
	}
	for i := range cfg.Pipelines {
		var needs Needs
		for k := range cfg.Upstreams {
			if u := &cfg.Upstreams[k]; cfg.Pipelines[i].SendsTo(u.Name) {
				needs.Increments = needs.Increments || u.Needs().Increments
				needs.Accumulators = needs.Accumulators || u.Needs().Accumulators
			}
		}
		j.Needs = append(j.Needs, needs)
	}
	return j
}

// Graph returns a new spec of the job. origin names its state to a hub.
func (j *Job) Graph(origin string) (pipeline.Spec, error) {
	spec := pipeline.Spec{
		Origin: origin, Tags: labelsOf(j.Tags), TTL: time.Duration(j.StateTTL),
		MaxKeyBytes: int64(j.Limits.StateSize),
		MemoryLimit: int64(j.MemoryLimit), MaxMessage: int64(j.Limits.MessageSize), MaxHistory: int64(cmp.Or(j.History.MaxSize, defaultHistory)),
	}
	parts, err := j.parts()
	if err != nil {
		return spec, err
	}
	for _, p := range parts {
		spec.Pipelines = append(spec.Pipelines, p.spec())
	}
	spec.Inputs = inputsFor(parts, j.Limits)
	return spec, nil
}

// part is a pipeline in its place among the others, with its expressions compiled.
type part struct {
	*Pipeline
	id          string
	limits      Limits
	memoryLimit Size
	needs       Needs
	tags        []stream.Label // the gateway's and its own
	lookup      *stages.Lookup
	below       *part
	feeds       bool // a pipeline above merges its windows
	ofFormat1   bool
	carry       *pipeline.CarrySpec
	selection   *aggregates.Selection
	refining    refining
	windowing   windowing
	alarming    alarming
}

func (j *Job) parts() (parts []*part, err error) {
	for i := range j.Pipelines {
		p := &part{Pipeline: j.Pipelines[i].inZone(j.Zone), id: j.ID(j.Pipelines[i].Name), limits: j.Limits, memoryLimit: j.MemoryLimit, ofFormat1: j.ofFormat1()}
		p.tags = labelsOf(slices.Concat(j.Tags, p.Tags))
		if i < len(j.Needs) {
			p.needs = j.Needs[i]
		}
		if err := p.compile(parts); err != nil {
			return nil, fmt.Errorf("pipeline %q: %w", p.Name, err)
		}
		parts = append(parts, p)
	}
	return parts, nil
}

func (p *part) compile(earlier []*part) error {
	var selectionBelow *aggregates.Selection
	if p.From != "" {
		i := slices.IndexFunc(earlier, func(e *part) bool { return e.Name == p.From })
		if i < 0 {
			return fmt.Errorf("no pipeline above it is named %q", p.From)
		}
		p.below = earlier[i]
		p.below.feeds, selectionBelow = true, p.below.selection
	}
	if why := p.CannotFeed(); why != "" && p.needs.Accumulators {
		return fmt.Errorf("an upstream wants its accumulators, but %s; send it a plain tumbling pipeline", why)
	}
	p.selection = aggregates.NewSelection(p.selectionSpec(), selectionBelow)
	if !p.merges() {
		if err := p.compileStages(); err != nil {
			return err
		}
	}
	if err := p.windowing.compile(p.Pipeline, p.selection); err != nil {
		return err
	}
	return p.compileAlarms(p.tags)
}

func (p *Pipeline) isHub() bool  { return p.Format == FormatAccumulators }
func (p *Pipeline) merges() bool { return p.From != "" || p.isHub() }

// onHub reports whether the pipeline's readings come from gateways, through any cascade.
func (p *part) onHub() bool { return p.isHub() || p.below != nil && p.below.onHub() }

func (p *part) selectionSpec() aggregates.SelectionSpec {
	s := aggregates.SelectionSpec{
		Aggregates: p.Aggregates, Naming: p.Output.Naming(), FloatCounts: p.Output.Counts == "float", ZeroCounts: p.Output.ZeroCounts,
		KeepsTypes: p.keepsTypes() || p.isHub(),
		MaxValues:  p.maxRows(), MaxFields: p.maxFields(), Supplied: p.supplied(),
	}
	for _, f := range p.Fields {
		s.Listed = append(s.Listed, aggregates.Listed{Name: f.Name, Type: f.Type.kind(), Aggregates: f.Aggregates, Hidden: f.Hidden})
	}
	if p.needs.Accumulators {
		s.Always |= aggregates.Moments | aggregates.Ends | aggregates.Quantiles
	}
	if p.Hold > 0 {
		s.Always |= aggregates.Level
	}
	if p.merges() {
		s.Merged = aggregates.Level // windows that hold filled stay filled
	}
	return s
}

// spec must wait until every pipeline is compiled, as those above add to what it keeps.
func (p *part) spec() pipeline.PipelineSpec {
	s := pipeline.PipelineSpec{
		ID: p.id, Name: p.Name, Measurement: p.Output.Measurement, LabelSources: p.labelSources(), Timing: p.timing(),
		KeyLabels: p.KeyLabels(), DeviceLabels: p.DeviceLabels(), MaxDevices: p.maxDevices(),
		Tags: p.tags, Lookup: p.lookup, Carry: p.carry, OfFormat1: p.ofFormat1, NoHistory: p.ofFormat1 && !p.onHub(),
		Merges: p.merges(), ToHub: p.needs.Accumulators, Watermark: p.strategy(), Relabeller: p.relabeller(),
		Stages: p.withCensus(p.refining.stages, p.alarming.subjects), DeviceStages: p.refining.deviceStages, Operators: append(p.operators(), p.alarming.operators...),
	}
	switch {
	case p.isHub():
		s.DeviceLabels = hub.DeviceLabels
		return s
	case p.below != nil:
		s.From, s.DeviceLabels, s.MaxDevices = p.below.id, p.below.KeyLabels(), 0
	}
	s.KeyBy, s.Changing = p.keying(&s)
	s.Series = p.tracker(s.KeysAreDevices(s.Operators[0]))
	s.HasMeters = s.Series != nil && p.selection.Parts()&aggregates.Credited&^aggregates.Spread != 0
	return s
}

func (p *Pipeline) strategy() watermark.Strategy {
	s := watermark.Strategy{
		OutOfOrderness: time.Duration(p.Watermark.OutOfOrderness), IdleTimeout: time.Duration(p.Watermark.IdleTimeout),
		AllowedLateness: (*time.Duration)(p.AllowedLateness), Shared: p.Watermark.Scope == PipelineScope,
	}
	if len(p.Carry) > 0 && !s.Shared { // its readings have waited already, and go on in order
		s.OutOfOrderness = 0
	}
	if p.merges() { // marks that come with accumulators have waited already
		s.OutOfOrderness, s.IdleTimeout = 0, s.Patience()
	}
	return s
}

// inputsFor gives the pipelines that read the same topics in the same way one decoder.
func inputsFor(parts []*part, limits Limits) (inputs []pipeline.InputSpec) {
	for i, p := range parts {
		if p.From != "" {
			continue
		}
		at := slices.IndexFunc(inputs, func(in pipeline.InputSpec) bool { return p.decodesAs(parts[in.Consumers[0].Pipeline]) })
		if at < 0 {
			at, inputs = len(inputs), append(inputs, pipeline.InputSpec{Format: p.Format, Patterns: p.Patterns()})
		}
		inputs[at].Consumers = append(inputs[at].Consumers, pipeline.Consumer{Pipeline: i})
	}
	for i := range inputs {
		in := &inputs[i]
		if first := parts[in.Consumers[0].Pipeline]; !first.isHub() {
			in.Decoder = new(first.DecoderSpec(limits, wantedByAll(in.Consumers, parts)))
		}
	}
	return inputs
}

// decodesAs reports whether one decoder can serve both pipelines. They may differ in their keys, and in the numbers that they list.
func (p *part) decodesAs(other *part) bool {
	mine, theirs := p.refining.wanted, other.refining.wanted
	sameWants := mine.All == theirs.All && mine.Empty == theirs.Empty && mine.Ends == theirs.Ends && slices.Equal(mine.Texts, theirs.Texts)
	sameWants = sameWants && slices.Equal(mine.Globs, theirs.Globs) && reflect.DeepEqual(mine.Types, theirs.Types)
	if mine.All || mine.Empty || mine.Globs != nil {
		sameWants = sameWants && slices.Equal(mine.Numbers, theirs.Numbers)
	}
	return sameWants && slices.Equal(p.decodedLabels(), other.decodedLabels()) && reflect.DeepEqual(p.decoding(), other.decoding())
}

type decoding struct {
	source Source
	paths  [][2]string
}

func (p *Pipeline) decoding() decoding {
	d := decoding{source: p.Source}
	d.source.Key = nil
	for _, f := range p.Fields {
		if f.Path != "" {
			d.paths = append(d.paths, [2]string{f.Name, f.Path})
		}
	}
	return d
}

// wantedByAll joins what a decoder's consumers read, and has each that reads less pick out its own.
func wantedByAll(consumers []pipeline.Consumer, parts []*part) payload.Wanted {
	all := parts[consumers[0].Pipeline].refining.wanted
	all.Numbers, all.Sequences = nil, nil
	for _, c := range consumers {
		all.Numbers = appendNew(all.Numbers, parts[c.Pipeline].refining.wanted.Numbers...)
		all.Sequences = appendNew(all.Sequences, parts[c.Pipeline].refining.wanted.Sequences...)
	}
	for i, c := range consumers {
		if own := parts[c.Pipeline].refining.wanted; len(own.Numbers) < len(all.Numbers) {
			consumers[i].Reads = append(append([]string{}, own.Numbers...), own.Texts...)
		}
	}
	return all
}
