package agent

import (
	"fmt"
	"slices"

	"weir/configs"
	"weir/expression/refine"
	"weir/mqtt/topics"
	"weir/payload"
	"weir/pipeline"
	"weir/source"
	"weir/state"
	"weir/stream"
)

// engine takes messages through decoding and into the core. Running, replaying and recovery all use it.
type engine struct {
	core      *pipeline.Core
	settings  settings
	inputs    []*input
	tags      []stream.Label
	now       pipeline.Now
	ledger    Ledger
	unmatched latestTopics
	refused   func(Refusal)                 // told of each refusal, if set
	decoded   func(*input, *stream.Reading) // told of each reading that passes its filter, if set
}

// input is the front of one pipeline that has a topic.
type input struct {
	Intake
	index    int // among the pipelines
	config   *configs.Pipeline
	decoder  *payload.Decoder // nil for another weir's accumulators
	patterns []topics.Pattern
	refiner  *refine.Refiner
	accept   func(*stream.Reading)
	rejected int   // readings of the current message that the core refused
	reason   error // why
}

func openEngine(s settings, stored state.Reader, emit func(*stream.Result)) (*engine, error) {
	e := new(engine)
	inputs, err := e.newInputs(s)
	if err != nil {
		return nil, err
	}
	e.settings, e.inputs, e.tags = s, inputs, s.labels()
	e.core, err = pipeline.Open(s.core(), stored, func(r *stream.Result) {
		r.Tags = e.tags
		emit(r)
	})
	return e, err
}

// reconfigure changes nothing if it fails. Windows that it closes go out with the old tags.
func (e *engine) reconfigure(s settings) error {
	inputs, err := e.newInputs(s)
	if err != nil {
		return err
	}
	if err := e.core.Reconfigure(s.core()); err != nil {
		return err
	}
	stats := e.core.Stats()
	for _, in := range inputs {
		if old := e.input(in.config.Name); old != nil {
			in.Intake = old.Intake
			if in.decoder != nil && old.decoder != nil && in.config.Format == old.config.Format {
				_ = in.decoder.Restore(old.decoder.AppendState(nil)) // its own encoding always decodes
			}
		}
		if in.decoder != nil { // the core may have counted accumulators under a name that now takes readings
			in.Readings = in.Filtered + stats[in.index].Offered()
		}
	}
	e.settings, e.inputs, e.tags = s, inputs, s.labels()
	return nil
}

func (e *engine) input(name string) *input {
	if i := slices.IndexFunc(e.inputs, func(in *input) bool { return in.config.Name == name }); i >= 0 {
		return e.inputs[i]
	}
	return nil
}

func (e *engine) newInputs(s settings) ([]*input, error) {
	var inputs []*input
	for i := range s.Pipelines {
		p := &s.Pipelines[i]
		if p.From != "" {
			continue
		}
		in := &input{index: i, config: p, patterns: p.Patterns()}
		inputs = append(inputs, in)
		if p.Format == configs.FormatAccumulators {
			continue
		}
		var err error
		if in.refiner, err = refine.New(p); err == nil {
			in.decoder, err = payload.NewDecoder(p.DecoderSpec(s.Limits, in.refiner.Wanted()))
		}
		if err != nil {
			return nil, fmt.Errorf("pipeline %q: %w", p.Name, err)
		}
		in.accept = func(r *stream.Reading) { e.add(in, r) }
	}
	return inputs, nil
}

func (e *engine) add(in *input, r *stream.Reading) {
	in.Readings++
	if !in.refiner.Apply(r) {
		in.Filtered++
		return
	}
	if e.decoded != nil {
		e.decoded(in, r)
	}
	if err := e.core.Add(in.index, r); err != nil {
		in.rejected++
		in.reason = err
	}
}

func (e *engine) advance(now pipeline.Now) {
	e.now = now
	e.core.Advance(now)
}

// handle takes one message, with a nil topic for a bare row of a file, and reports whether it may have changed any state.
func (e *engine) handle(m *source.Message) (stepped bool) {
	e.ledger.Received++
	if m.Retained {
		e.ledger.Ignored++
		e.ledger.Retained++
		return false
	}
	var decoded, refused, matched bool
	for _, in := range e.inputs {
		outcome := e.offer(in, m)
		if outcome.Verdict == payload.Unmatched {
			continue
		}
		in.Matched++
		matched = true
		decoded = decoded || outcome.Verdict == payload.Decoded
		refused = refused || outcome.Verdict == payload.Refused
		if outcome.Reason != nil && outcome.Verdict != payload.Ignored {
			e.refuse(in, m, outcome.Reason)
		}
	}
	switch {
	case decoded:
		e.ledger.Decoded++
	case refused:
		e.ledger.Refused++
	case matched:
		e.ledger.Ignored++
	default:
		e.ledger.Ignored++
		e.ledger.Unmatched++
		e.unmatched.add(m.Topic)
	}
	return matched && !e.tooLarge(m)
}

func (e *engine) tooLarge(m *source.Message) bool {
	return int64(m.Size) > int64(e.settings.Limits.MessageSize) || m.Size > len(m.Payload)
}

func (e *engine) offer(in *input, m *source.Message) payload.Outcome {
	if in.decoder == nil || e.tooLarge(m) {
		return e.offerUndecoded(in, m)
	}
	in.rejected = 0
	var outcome payload.Outcome
	if m.Topic == nil {
		outcome = in.decoder.DecodeBare(m.Payload, e.now.Wall, in.accept)
	} else {
		outcome = in.decoder.Decode(m.Topic, m.Payload, e.now.Wall, in.accept)
	}
	in.TimeFallbacks += uint64(outcome.TimeFallbacks)
	in.Skipped += uint64(outcome.Skipped)
	if in.rejected > 0 {
		outcome.Reason = in.reason
		if in.rejected == outcome.Readings {
			outcome.Verdict = payload.Refused
		}
	}
	return outcome
}

func (e *engine) offerUndecoded(in *input, m *source.Message) payload.Outcome {
	var err error
	switch {
	case m.Topic != nil && !in.matches(m.Topic):
		return payload.Outcome{Verdict: payload.Unmatched}
	case e.tooLarge(m):
		err = fmt.Errorf("its %d bytes are past the limit of %d; send less at once, or raise limits.message_size", m.Size, int64(e.settings.Limits.MessageSize))
	default:
		err = e.core.Merge(in.index, m.Payload, in.topicLabels(m.Topic)...)
	}
	if err != nil {
		return payload.Outcome{Verdict: payload.Refused, Reason: err}
	}
	return payload.Outcome{Verdict: payload.Decoded}
}

func (in *input) matches(topic []byte) bool {
	if in.decoder != nil {
		return in.decoder.Matches(topic)
	}
	return slices.ContainsFunc(in.patterns, func(p topics.Pattern) bool {
		_, ok := p.Match(topic, nil)
		return ok
	})
}

func (in *input) topicLabels(topic []byte) (labels []stream.Label) {
	for _, p := range in.patterns {
		if values, ok := p.Match(topic, nil); ok {
			for i, name := range p.Labels() {
				labels = append(labels, stream.Label{Name: name, Value: string(values[i])})
			}
			break
		}
	}
	return labels
}

func (e *engine) refuse(in *input, m *source.Message, reason error) {
	r := Refusal{At: e.now.Wall, Pipeline: in.config.Name, Topic: excerpt(m.Topic), Payload: excerpt(m.Payload), Reason: reason}
	e.ledger.keep(r)
	if e.refused != nil {
		e.refused(r)
	}
}

// resetCounts starts the ledger again, as what recovery stepped was received by an earlier process.
func (e *engine) resetCounts() {
	e.ledger = Ledger{}
	for _, in := range e.inputs {
		in.Intake = Intake{}
	}
	e.core.ResetStats()
}
