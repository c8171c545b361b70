package pipeline

import (
	"fmt"
	"strings"

	"weir/mqtt/topics"
	"weir/payload"
	"weir/payload/document"
	"weir/source"
	"weir/stream"
)

// Hooks lets the graph's owner watch its intake. Any may be nil.
type Hooks struct {
	Refused func(Refusal)
	// Requested is told of each message that a decoder would like sent to a device.
	Requested func(*payload.Request)
	// Screen sees each reading before a pipeline does. It may change its time, or refuse it.
	Screen func(pipeline *PipelineSpec, r *stream.Reading) error
	// Passed is told of each reading that has passed a pipeline's stages.
	Passed func(pipeline *PipelineSpec, r *stream.Reading)
}

// router takes each message to the inputs whose topics it has, and accounts for it.
type router struct {
	Hooks  Hooks
	graph  *common
	inputs []*input
	ledger Ledger
	stamps source.Stamps

	byTopic topics.Index // of places in inputs
	all     []int
	matched []int // reused from message to message
}

func (r *router) connect(graph *common, inputs []*input, pipelines []*pipeline) {
	r.graph, r.inputs = graph, inputs
	r.byTopic, r.all = topics.Index{}, nil
	for i, in := range inputs {
		in.connect(pipelines, &r.Hooks)
		r.all = append(r.all, i)
		for _, p := range in.Patterns {
			r.byTopic.Add(p, i)
		}
	}
}

// candidates returns the places of the inputs that may want a topic. Each matches it again, for its labels.
func (r *router) candidates(topic []byte) []int {
	if topic == nil || len(r.inputs) == 1 {
		return r.all
	}
	r.matched = r.byTopic.Match(topic, r.matched)
	return r.matched
}

// Handle takes one message, with a nil topic for a bare row of a file, and reports whether it may have changed any state.
func (r *router) Handle(m *source.Message) (stepped bool) { return r.HandleRow(m, nil) }

// HandleRow is Handle for a table's row, whose cells are in a document. With none, the message's payload is decoded.
func (r *router) HandleRow(m *source.Message, row *document.Document) (stepped bool) {
	if r.stamps.Repeats(m, r.graph.now.Running.Duration()) {
		return false
	}
	r.ledger.Received++
	if m.Retained {
		r.ledger.Ignored++
		r.ledger.Retained++
		return false
	}
	tooLarge := r.checkSize(m)
	var verdicts verdictSet
	var stamp source.Stamp
	for _, place := range r.candidates(m.Topic) {
		in := r.inputs[place]
		outcome := in.offer(m, row, r.graph.now.Wall, tooLarge)
		if outcome.Verdict == payload.Unmatched {
			continue
		}
		stamp = max(stamp, in.stamper.take())
		if outcome.Request != nil && r.Hooks.Requested != nil {
			r.Hooks.Requested(outcome.Request)
		}
		for i := range in.consumers {
			verdicts.add(r.settle(&in.consumers[i], m, outcome))
		}
	}
	r.stamps.Add(m, stamp, r.graph.now.Running.Duration())
	r.ledger.count(verdicts, m.Topic)
	return verdicts != 0 && tooLarge == nil
}

func (r *router) checkSize(m *source.Message) error {
	limit := r.graph.spec.MaxMessage
	if m.Size <= len(m.Payload) && (limit == 0 || int64(m.Size) <= limit) {
		return nil
	}
	return fmt.Errorf("its %d bytes are past the limit of %d; send less at once, or raise limits.message_size", m.Size, limit)
}

// settle accounts for what one pipeline made of a message.
func (r *router) settle(c *consumer, m *source.Message, outcome payload.Outcome) payload.Verdict {
	intake := &c.progress.stats.Intake
	intake.Matched++
	intake.TimeFallbacks += uint64(outcome.TimeFallbacks)
	intake.Skipped += uint64(outcome.Skipped)
	if c.reason != nil {
		outcome.Reason = c.reason
		if c.rejected > 0 && c.rejected >= outcome.Readings {
			outcome.Verdict = payload.Refused
		}
		c.rejected, c.reason = 0, nil
	}
	if outcome.Reason != nil && outcome.Verdict != payload.Ignored {
		refusal := Refusal{At: r.graph.now.Wall, Pipeline: c.Name, Topic: Excerpt(m.Topic), Payload: Excerpt(m.Payload), Reason: outcome.Reason}
		if outcome.Verdict == payload.Refused {
			c.blame(m.Topic, refusal)
		}
		r.refuse(refusal)
		c.rejectedDevice = c.rejectedDevice[:0]
	}
	if outcome.Verdict != payload.Refused {
		c.refusedTopics.end(m.Topic)
	}
	return outcome.Verdict
}

func (r *router) refuse(refusal Refusal) {
	r.ledger.keep(refusal)
	if r.Hooks.Refused != nil {
		r.Hooks.Refused(refusal)
	}
}

// refuseWaiting names the device in place of the topic, since the message is gone.
func (r *router) refuseWaiting(p *pipeline, device string, reason error) {
	name := strings.Join(stream.SplitLabels(nil, device), "/")
	r.refuse(Refusal{At: r.graph.now.Wall, Pipeline: p.Name, Topic: Excerpt([]byte(name)), Reason: reason})
}

// Ledger returns the account of messages so far. It is valid until the next one.
func (r *router) Ledger() *Ledger { return &r.ledger }

// OnFirstSkip has tell called when a pipeline's decoder first skips a name for a reason.
func (r *router) OnFirstSkip(tell func(pipeline string, s payload.Skip)) {
	for _, in := range r.inputs {
		if in.decoder == nil {
			continue
		}
		in.decoder.OnFirstSkip(func(s payload.Skip) {
			for i := range in.consumers {
				tell(in.consumers[i].Name, s)
			}
		})
	}
}
