package pipeline

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"weir/mqtt/topics"
	"weir/payload"
	"weir/payload/document"
	"weir/source"
	"weir/state"
	"weir/stream"
)

// decoderPrefix, and then the name of its first pipeline, is the key of what a decoder remembers.
const decoderPrefix = "a/decoder/"

// input decodes the messages of some topics once, for all the pipelines that read them in the same way.
type input struct {
	*InputSpec
	name       string           // of its first pipeline
	readers    []string         // the IDs of all its pipelines
	decoder    *payload.Decoder // nil for the accumulators of gateways
	consumers  []consumer
	accept     func(*stream.Reading)
	timeFaults timeFaults
	stamper    stamper
}

type consumer struct {
	*pipeline
	reads          []string
	rejected       int           // readings of the message in hand that the pipeline refused
	reason         error         // why
	rejectedDevice stream.Labels // whose the last of those was

	refusedTopics, refusedDevices streaks
}

func (c *consumer) note(device stream.Labels, err error) {
	if err == nil || isTrimmed(err) {
		c.refusedDevices.end(device)
	} else {
		c.rejected++
		c.rejectedDevice = append(c.rejectedDevice[:0], device...)
	}
	if err != nil {
		c.reason = err
	}
}

func newInputs(spec Spec) ([]*input, error) {
	var inputs []*input
	for i := range spec.Inputs {
		in := &input{InputSpec: &spec.Inputs[i], timeFaults: timeFaults{}}
		for _, c := range in.Consumers {
			in.readers = append(in.readers, spec.Pipelines[c.Pipeline].ID)
		}
		in.name = spec.Pipelines[in.Consumers[0].Pipeline].Name
		if in.Decoder != nil {
			var err error
			if in.decoder, err = payload.NewDecoder(*in.Decoder); err != nil {
				return nil, fmt.Errorf("pipeline %q: %w", in.name, err)
			}
		}
		inputs = append(inputs, in)
	}
	return inputs, nil
}

func (in *input) connect(pipelines []*pipeline, hooks *Hooks) {
	in.consumers = nil
	for _, c := range in.Consumers {
		in.consumers = append(in.consumers, consumer{pipeline: pipelines[c.Pipeline], reads: c.Reads, refusedTopics: streaks{}, refusedDevices: streaks{}})
	}
	in.stamper = newStamper(in.consumers)
	in.accept = func(r *stream.Reading) {
		in.stamper.note(r)
		in.timeFaults.note(r)
		for i := range in.consumers {
			c, arrived := &in.consumers[i], r.Time
			var err error
			if hooks.Screen != nil {
				err = hooks.Screen(c.PipelineSpec, r)
			}
			if err == nil {
				err = c.take(r, c.reads)
			}
			c.note(r.Device, err)
			r.Time = arrived
		}
	}
}

// offer steps a message if it is on one of the input's topics. tooLarge is why it cannot be, if it cannot.
func (in *input) offer(m *source.Message, row *document.Document, arrival stream.Time, tooLarge error) payload.Outcome {
	switch {
	case in.decoder == nil, tooLarge != nil:
	case m.Topic != nil:
		return in.decoder.Decode(m.Topic, m.Payload, int64(arrival), in.accept)
	case row != nil:
		return in.decoder.DecodeRow(m.Payload, row, int64(arrival), in.accept)
	default:
		return in.decoder.DecodeBare(m.Payload, int64(arrival), in.accept)
	}
	labels, matches := topicLabels(in.Patterns, m.Topic)
	switch {
	case !matches && m.Topic != nil:
		return payload.Outcome{Verdict: payload.Unmatched}
	case tooLarge != nil:
		return payload.Outcome{Verdict: payload.Refused, Reason: tooLarge}
	}
	for i := range in.consumers {
		in.consumers[i].note(nil, in.consumers[i].mergeMessage(m.Payload, labels))
	}
	return payload.Outcome{Verdict: payload.Decoded, Readings: 1}
}

func topicLabels(patterns []topics.Pattern, topic []byte) (labels []stream.Label, matches bool) {
	for _, p := range patterns {
		if values, ok := p.Match(topic, nil); ok {
			for i, name := range p.Labels() {
				labels = append(labels, stream.Label{Name: name, Value: string(values[i])})
			}
			return labels, true
		}
	}
	return nil, false
}

// inheritDecoders hands on what decoders remember, since the devices will not tell it again. Each takes over
// from its predecessor, and then gathers from the others what they know of its topics, such as Sparkplug's births.
func inheritDecoders(next, old []*input) {
	old = slices.DeleteFunc(slices.Clone(old), func(o *input) bool { return o.decoder == nil })
	for _, in := range next {
		if in.decoder == nil {
			continue
		}
		if from := in.predecessor(old); from != nil {
			in.decoder.Succeed(from.decoder)
		}
		for _, o := range old {
			in.decoder.Inherit(o.decoder)
		}
	}
}

// predecessor returns the input of the same format that is most like this one, or nil if none shares a topic or a pipeline.
func (in *input) predecessor(old []*input) (best *input) {
	most := 0
	for _, o := range old {
		if likeness := in.likeness(o); o.Format == in.Format && likeness > most {
			best, most = o, likeness
		}
	}
	return best
}

func (in *input) likeness(other *input) int {
	overlaps := func(p topics.Pattern) bool { return slices.ContainsFunc(other.Patterns, p.Overlaps) }
	switch {
	case slices.ContainsFunc(in.readers, func(id string) bool { return slices.Contains(other.readers, id) }):
		return 3
	case reflect.DeepEqual(in.Patterns, other.Patterns):
		return 2
	case slices.ContainsFunc(in.Patterns, overlaps):
		return 1
	}
	return 0
}

func (r *router) restoreDecoders(stored state.Reader) (err error) {
	for _, in := range r.inputs {
		if in.decoder != nil && stored != nil {
			var unusable error
			failure := stored.Get([]byte(decoderPrefix+in.name), func(value []byte) { unusable = in.decoder.Restore(value) })
			err = errors.Join(err, failure, unusable)
		}
	}
	return err
}

// saveDecoders writes only what has changed, as most of what decoders learn stays as it is.
func (r *router) saveDecoders(w state.Writer, stored state.Reader) {
	changed := map[string][]byte{}
	for _, in := range r.inputs {
		if in.decoder == nil {
			continue
		}
		if remembered := in.decoder.AppendState(nil); len(remembered) > 0 {
			changed[decoderPrefix+in.name] = remembered
		}
	}
	if stored != nil { // if this fails, a stale record stays until the next checkpoint
		_ = stored.Scan([]byte(decoderPrefix), []byte(decoderPrefix+"\xff"), func(key, value []byte) bool {
			switch remembered, isKept := changed[string(key)]; {
			case !isKept:
				w.Delete(key)
			case bytes.Equal(remembered, value):
				delete(changed, string(key))
			}
			return true
		})
	}
	for _, key := range slices.Sorted(maps.Keys(changed)) {
		w.Put([]byte(key), changed[key])
	}
}
