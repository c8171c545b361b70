package pipeline

import (
	"weir/payload"
	"weir/source"
)

// Refuse accounts for a message that must not be stepped. It looks only at the topic.
func (r *router) Refuse(m *source.Message, reason error) {
	r.ledger.Received++
	r.ledger.Refused++
	for _, in := range r.inputs {
		if _, matches := topicLabels(in.Patterns, m.Topic); !matches {
			continue
		}
		for i := range in.consumers {
			r.settle(&in.consumers[i], m, payload.Outcome{Verdict: payload.Refused, Reason: reason})
		}
	}
}
