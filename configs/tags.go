package configs

import (
	"cmp"
	"slices"

	"weir/stream"
)

// HostTag names the tag that holds the gateway's name.
const HostTag = "host"

// AddsHostTag reports whether points get the gateway's name as the tag host, which keeps gateways
// from overwriting each other. Only `tags: []` or a host of the user's own leaves it out.
func (cfg *Config) AddsHostTag() bool {
	return cfg.Tags == nil || len(cfg.Tags) > 0 && !slices.Contains(namesOf(cfg.Tags), HostTag)
}

// tagNames lists the tags on a pipeline's points: the gateway's, and its own.
func (cfg *Config) tagNames(p *Pipeline) []string {
	names := namesOf(slices.Concat(cfg.Tags, p.Tags))
	if cfg.AddsHostTag() {
		names = append(names, HostTag)
	}
	return names
}

func namesOf(tags []Tag) (names []string) {
	for _, tag := range tags {
		names = append(names, tag.Name)
	}
	return names
}

// labelsOf returns the tags that have a value, by name.
func labelsOf(tags []Tag) (labels []stream.Label) {
	for _, t := range tags {
		if t.Value != "" {
			labels = append(labels, stream.Label(t))
		}
	}
	slices.SortFunc(labels, func(a, b stream.Label) int { return cmp.Compare(a.Name, b.Name) })
	return labels
}

func (cfg *Config) checkTags(c checker) {
	checkTagList(c.at("tags"), cfg.Tags, cfg.Pipelines)
	written := len(cfg.Tags)
	cfg.Tags = slices.DeleteFunc(cfg.Tags, func(tag Tag) bool { return tag.Name == "" || tag.Value == "" })
	if len(cfg.Tags) == 0 && written > 0 {
		cfg.Tags = nil // the user did not write [], so the host tag stays
	}
	everywhere := cfg.tagNames(new(Pipeline))
	for i, p := range cfg.Pipelines {
		at := c.at("pipelines").index(i).at("tags")
		checkTagList(at, p.Tags, cfg.Pipelines[i:i+1])
		for k, tag := range p.Tags {
			if slices.Contains(everywhere, tag.Name) {
				at.index(k).at("name").fail("every point of the gateway has a tag %q already; rename this one, or change the tags at the top of the config", tag.Name)
			}
		}
	}
}

// checkTagList checks tags that are put on the points of those pipelines.
func checkTagList(c checker, tags []Tag, pipelines []Pipeline) {
	for i, tag := range tags {
		name, value := c.index(i).at("name"), c.index(i).at("value")
		name.name(tag.Name)
		if slices.Contains(namesOf(tags[:i]), tag.Name) {
			name.fail("there are two tags named %q; keep one", tag.Name)
		}
		for _, p := range pipelines {
			if slices.Contains(p.ResultLabels(), tag.Name) || slices.Contains(p.DeviceLabels(), tag.Name) {
				name.fail("pipeline %q has a label named %q too, and a point holds each tag once; rename one", p.Name, tag.Name)
			}
			if len(p.Alarms) > 0 && slices.Contains(alarmTags, tag.Name) {
				name.fail("the events of alarms have a tag %s of their own; rename this one", tag.Name)
			}
		}
		if tag.Value == "" {
			value.fail("InfluxDB stores no empty tag; give it a value")
		} else if !isPlainText(tag.Value) {
			value.fail("the value has a backslash or a control character, which InfluxDB would misread; remove it")
		}
	}
}

// mayShareSeries reports whether two pipelines' points can have the same measurement and tags.
func (p *Pipeline) mayShareSeries(other *Pipeline) bool {
	namesIn := func(p *Pipeline) []string {
		return slices.Sorted(slices.Values(slices.Concat(p.ResultLabels(), namesOf(p.Tags))))
	}
	return p.Output.Measurement == other.Output.Measurement && slices.Equal(namesIn(p), namesIn(other)) && !p.tagsDiffer(other)
}

// tagsDiffer reports whether two pipelines give one tag different values.
func (p *Pipeline) tagsDiffer(other *Pipeline) bool {
	return slices.ContainsFunc(p.Tags, func(mine Tag) bool {
		return slices.ContainsFunc(other.Tags, func(theirs Tag) bool { return mine.Name == theirs.Name && mine.Value != theirs.Value })
	})
}
