package discover

import (
	"slices"
	"strings"

	"weir/configs"
)

// pipeline returns the first of the group's possible pipelines that gives readings.
func (g *group) pipeline() (Pipeline, bool) {
	for _, p := range g.proposals() {
		p.readTexts(g.messages)
		if p.try(g.messages) {
			p.review(g.messages)
			return p, true
		}
	}
	return Pipeline{}, false
}

// beside returns a pipeline for the values that lie outside another's list of records, if there are any.
func (g *group) beside(other *Pipeline) (Pipeline, bool) {
	list := other.config.Records
	if list == "" || strings.Contains(list, "{") || other.config.Preset != "" {
		return Pipeline{}, false
	}
	p := g.withTable(jsonTable(g.messages, list))
	if !p.try(g.messages) {
		return p, false
	}
	p.review(g.messages)
	return p, true
}

// proposals go from the most particular to the plainest.
func (g *group) proposals() []Pipeline {
	var all []Pipeline
	switch g.format {
	case "":
		return nil
	case configs.FormatLine:
		all = append(all, g.withPreset("line-protocol"))
	case configs.FormatSenML:
		all = append(all, g.withPreset("senml"))
	case configs.FormatSparkplug:
		prefix, _, _ := strings.Cut(g.messages[0].topic, "spBv1.0/")
		return []Pipeline{{Name: "sparkplug_b", Keys: []string{"preset: sparkplug-b", "topic: " + quote(prefix+"spBv1.0/#")}}}
	case configs.FormatCSV:
		t, settings := csvTable(g.messages)
		all = append(all, g.withTable(t, "format: csv", settings))
	case configs.FormatJSON:
		for _, f := range families {
			if slices.ContainsFunc(g.messages, f.marked) && (g.hasTopics() || !slices.Contains(deviceOnlyInTopic, f.preset)) {
				all = append(all, g.withPreset(f.preset))
			}
		}
		all = append(all, g.withTable(jsonTable(g.messages, "")))
	}
	plain := g.withTopic(-1, false)
	if g.format != configs.FormatJSON {
		plain.Keys = append(plain.Keys, "format: "+g.format)
	}
	return append(all, plain)
}

// withTopic starts a pipeline, named after the last fixed level of its topic.
func (g *group) withTopic(device int, inPayload bool) Pipeline {
	pattern, name := g.topicPattern(device, inPayload), ""
	for level := range strings.SplitSeq(pattern, "/") {
		if !strings.ContainsAny(level, "+#{") && level != "" && (name == "" || level != "state" && level != "value") {
			name = level
		}
	}
	key := "topic: " + quote(pattern)
	switch _, sure := g.deviceLevel(); {
	case !g.hasTopics():
		key += "  # the recording has no topics: for weir run, write the real one"
	case !sure && device < 0 && strings.Contains(pattern, "{device}"):
		key += "  # only one device was heard: check that {device} is at the right level"
	case strings.Contains(pattern, "{field}"):
		key += "  # {field} names the value; other labels become tags"
	case strings.Contains(pattern, "{"):
		key += "  # each {label} becomes a tag"
	}
	return Pipeline{Name: pipelineName(name), Keys: []string{key}}
}

// deviceOnlyInTopic lists the presets that would take all the rows of a file with no topics for one device.
var deviceOnlyInTopic = []string{"tasmota", "zigbee2mqtt", "shelly-gen2", "openmqttgateway", "ruuvi", "azure-array"}

// withPreset is for a known family on topics of the user's own.
func (g *group) withPreset(preset string) Pipeline {
	inTopic := slices.Contains(deviceOnlyInTopic, preset) || preset == "things-stack" || preset == "chirpstack"
	p := g.withTopic(-1, !inTopic)
	return Pipeline{Name: pipelineName(preset), Keys: append([]string{"preset: " + preset}, p.Keys...)}
}

// withTable reads the roles of a table's columns from their names and values.
func (g *group) withTable(t *table, formatKeys ...string) Pipeline {
	keys := slices.Clone(formatKeys)
	if t.records != "" {
		keys = append(keys, "records: "+quote(t.records))
	}
	timeKey := t.timeKey()
	field, valueKeys := t.rowKeys()
	if values := t.values(); values != "" && field == "" {
		valueKeys = append(valueKeys, "values: "+quote(values)+"  # JSON inside a text; what lies outside it is not read")
	}
	id := t.identify(g, field)
	keys = slices.Concat(keys, id.keys(field), valueKeys, []string{timeKey}, t.samplesKey())
	if unused := t.unusedColumns(); t.list != "" {
		items := strings.ReplaceAll(t.list, ".", "_") + "_*"
		keys = append(keys, "skip: "+quoteList(append(unused, items))+"  # the pipeline above reads the list")
	} else if unused != nil && field == "" {
		keys = append(keys, "skip: "+quoteList(unused)+"  # these look like ids or times")
	}
	p := g.withTopic(id.level, id.device != "" || strings.Contains(t.records, deviceKeys))
	p.Keys = slices.Concat(p.Keys, keys, id.doubts)
	return p
}
