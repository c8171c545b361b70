package configs

import (
	"slices"
	"strings"

	"weir/aggregates"
)

const maxCarried = 64

// changingLabels names the payload's labels that do not tell devices apart.
func (p *Pipeline) changingLabels() (names []string) {
	for _, l := range p.changing() {
		names = append(names, l.Name)
	}
	return names
}

func (s *Source) changing() []Label {
	return slices.DeleteFunc(slices.Clone(s.Labels), func(l Label) bool { return l.Identity == nil || *l.Identity })
}

// labelsFor returns the labels to read on one of the pipeline's topics. Each reads the changing ones, and may lack those that are carried.
func (p *Pipeline) labelsFor(s *Source) []Label {
	labels := slices.Clone(s.Labels)
	for _, l := range p.changing() {
		isListed := slices.ContainsFunc(labels, func(own Label) bool { return own.Name == l.Name })
		if !isListed && s.format().hasPaths {
			labels = append(labels, l)
		}
	}
	for i := range labels {
		labels[i].Optional = labels[i].Optional || slices.Contains(p.Carry, labels[i].Name)
	}
	return labels
}

func (p *Pipeline) checkCarry(c checker) {
	switch {
	case len(p.Carry) > 0 && p.merges():
		c.fail("this pipeline merges accumulators and sees no readings; move carry to the one that does")
		return
	case len(p.Carry) > maxCarried:
		c.fail("there are %d, and the limit is %d; remove some", len(p.Carry), maxCarried)
		return
	}
	for i, name := range p.Carry {
		switch at := c.index(i); {
		case name == "" || strings.Contains(name, "*"):
			at.fail("the name of one field or label is needed; write each out")
		case slices.Index(p.Carry, name) < i:
			at.fail("%q is listed twice; remove one", name)
		case slices.Contains(p.identityLabels(), name):
			at.fail("%s tells devices apart, so no reading can lack it; if it changes on one device, list it as labels: [{name: %s, identity: false}]", name, name)
		case p.Lookup != nil && slices.Contains(slices.Concat(p.Lookup.Labels, p.Lookup.Values), name):
			at.fail("the lookup gives %s to every reading; remove it here", name)
		case slices.ContainsFunc(p.Fields, func(f Field) bool {
			return f.Name == name && f.Expr != "" && !slices.Contains(fieldsIn(f.Expr, nil), name)
		}):
			at.fail("%s is derived after values are carried; carry the fields that it is made from", name)
		}
	}
}

func (p *Pipeline) checkChangingLabels(c checker) {
	for i, l := range p.Labels {
		if l.Name == FieldLabel {
			c.at("labels").index(i).refuse("the label field names values, and no device", "identity")
		}
	}
	for i, s := range p.Also {
		for k := range s.Labels {
			c.at("also").index(i).at("labels").index(k).refuse("this belongs to the pipeline's own labels", "identity")
		}
	}
}

// soundsLikeDevice reports whether a label's name says that it names a device.
func soundsLikeDevice(label string) bool {
	name := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(label), "_id"), "_name")
	return slices.Contains([]string{"device", "id", "machine", "meter", "sensor", "asset"}, name)
}

// checkIdentities asks what a payload's label is, where another already names the device and the answer decides the results.
func (cfg *Config) checkIdentities(c checker) {
	if len(c.loader.problems) > 0 {
		return
	}
	job := cfg.Job("")
	parts, _ := job.parts() // it fails only for a mistake that has been reported
	for i, p := range parts {
		if !p.merges() && p.windowing.assigner != nil && p.selection.Parts()&aggregates.Credited != 0 {
			p.askIdentities(c.at("pipelines").index(i))
		}
	}
}

func (p *Pipeline) askIdentities(c checker) {
	labels := p.identityLabels()
	device := slices.IndexFunc(labels, soundsLikeDevice)
	if device < 0 {
		return
	}
	ask := func(at checker, name string) {
		if name != FieldLabel && !soundsLikeDevice(name) {
			at.fail("%s already names the device, and counters and time weighting need to know what %s is; "+
				"under labels, write {name: %[2]s, identity: false} if it changes on one device, as an order does, "+
				"or {name: %[2]s, identity: true} if each value is a device of its own, as a channel is", labels[device], name)
		}
	}
	preset, _ := presetYAML(p.Preset)
	for i, l := range p.Labels {
		isPresets := strings.Contains(string(preset), "{name: "+l.Name)
		if l.Identity == nil && !isPresets {
			ask(c.at("labels").index(i), l.Name)
		}
	}
	for i, name := range p.Key {
		if !slices.Contains(p.ownLabels(), name) && !slices.Contains(p.lookupLabels(), name) {
			ask(c.at("key").index(i), name)
		}
	}
}
