package payload

import (
	"strings"

	"weir/payload/document"
)

// recordPath leads to a message's records.
type recordPath []recordStep

// recordStep takes one key of an object, or every key.
type recordStep struct {
	key   string
	every bool
	slot  slot // of the label that each key is the value of
}

// RecordLabel returns the label that a step of the records path captures, if it does.
func RecordLabel(step string) (string, bool) {
	name, opened := strings.CutPrefix(step, "{")
	name, closed := strings.CutSuffix(name, "}")
	return name, opened && closed && step != TimeStep
}

func parseRecordPaths(text string, labels *labelSet) []recordPath {
	var choices []recordPath
	for _, choice := range parsePath(text) {
		var steps recordPath
		for _, key := range choice.keys {
			step := recordStep{key: key, every: key == "*" || key == TimeStep, slot: noSlot}
			if name, ok := RecordLabel(key); ok {
				step.every, step.slot = true, labels.slot(name)
			}
			steps = append(steps, step)
		}
		choices = append(choices, steps)
	}
	return choices
}

// isRecordList reports whether n is an array of objects or arrays. An array of scalars is one record's values.
func isRecordList(n *document.Node) bool {
	if n.Kind != document.Array {
		return false
	}
	for item := range n.Children() {
		if item.IsContainer() {
			return true
		}
	}
	return false
}

// findRecords follows the first of the records paths whose start is present.
func (r *DocumentReader) findRecords(m *Message, doc *document.Document, n *document.Node) {
	if r.records == nil {
		r.follow(m, doc, n, nil)
	}
	for _, steps := range r.records {
		if len(steps) == 0 || steps[0].every || n.Child(steps[0].key) != nil {
			r.follow(m, doc, n, steps)
			return
		}
	}
}

func (r *DocumentReader) follow(m *Message, doc *document.Document, n *document.Node, steps recordPath) {
	switch {
	case r.builder.report.Refused():
		return
	case len(steps) == 0:
		r.readRecord(m, doc, n, OneRecord)
		return
	case n.Kind != document.Object:
		return
	}
	step, labels := steps[0], r.builder.labels
	// Where an inner object's keys name values, one called Status or Timestamp says nothing of the others.
	keysNameValues := step.every && step.slot == labels.fieldSlot()
	isOutermost := len(r.scope.nodes) == 0
	if isOutermost || !keysNameValues {
		r.scope.enter(n)
		defer r.scope.leave()
	}
	if !step.every {
		child := n.Child(step.key)
		if child != nil {
			r.embedded.open(child)
		}
		r.followEach(m, doc, child, steps[1:])
		return
	}
	isTime := step.key == TimeStep
	for member := n.First(); member != nil; member = member.Next() {
		labels.set(step.slot, member.Key)
		if isTime {
			r.times.setKey(member.Key)
		}
		r.followEach(m, doc, member, steps[1:])
	}
	labels.set(step.slot, nil)
	r.times.hasKey = r.times.hasKey && !isTime
}

// followEach goes on from each item of a list of records, or else from n itself, if it is there.
func (r *DocumentReader) followEach(m *Message, doc *document.Document, n *document.Node, steps recordPath) {
	switch {
	case n == nil:
	case isRecordList(n):
		for item := range n.Children() {
			r.follow(m, doc, item, steps)
		}
	default:
		r.follow(m, doc, n, steps)
	}
}
