package configs

import (
	"slices"

	"weir/stages"
)

// A pipeline's labels come from its topic and payload, and from its lookup. Each list has the lookup's last.

// KeyLabels names the parts of a reading's Key. Where those decide the lookup's row, its labels come along.
func (p *Pipeline) KeyLabels() []string {
	labels := p.Key
	if labels == nil && p.From == "" {
		labels = p.ownLabels()
	}
	if p.rowFollowsFrom(labels) {
		return appendNew(slices.Clone(labels), p.Lookup.Labels...)
	}
	return labels
}

// DeviceLabels names the parts of a reading's Device.
func (p *Pipeline) DeviceLabels() []string {
	labels := p.identityLabels()
	if p.rowFollowsFrom(labels) {
		return slices.Concat(labels, p.Lookup.Labels)
	}
	return labels
}

// identityLabels names those that tell devices apart: every label of a message that does not change, and every payload path in the key.
// Unless one of them is called device or id, the topic's bare wildcards may be all that
// tells two devices apart, so they count too, as topic_<level>.
func (p *Pipeline) identityLabels() []string {
	if p.From != "" {
		return p.Key
	}
	labels := without(appendNew(p.ownLabels(), p.Key...), slices.Concat(p.lookupLabels(), p.changingLabels()))
	if namesDevice(labels) || p.TopicLabel != "" {
		return labels
	}
	for _, s := range p.Sources() {
		for _, name := range topicLabels(s.NamedTopic()) {
			if name != FieldLabel && !slices.Contains(p.changingLabels(), name) {
				labels = appendNew(labels, name)
			}
		}
	}
	return labels
}

// decodedLabels names those that the decoder gives a reading.
func (p *Pipeline) decodedLabels() []string {
	return slices.Concat(p.identityLabels(), p.changingLabels())
}

// supplied names the fields that the pipeline gives readings before any are derived, and that no decoder reads.
func (p *Pipeline) supplied() []string {
	names := p.changingLabels()
	if p.Lookup == nil {
		return names
	}
	if !p.rowFollowsFrom(p.identityLabels()) {
		names = append(names, p.Lookup.Labels...)
	}
	return append(names, p.Lookup.Values...)
}

// lookupStage returns nil without a lookup.
func (p *Pipeline) lookupStage() *stages.Lookup {
	if p.Lookup == nil {
		return nil
	}
	return stages.NewLookup(stages.LookupSpec{Table: p.Lookup.Table, Columns: p.lookupColumns(), OwnLabels: p.identityLabels()})
}
