package discover

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"weir/configs"
	"weir/mqtt/topics"
)

// maxGroups bounds the search for a group to merge with.
const maxGroups = 500

// group is messages that one pipeline can read: one format, and topics of one depth.
type group struct {
	format   string     // empty: none that weir knows
	levels   [][]string // the different texts at each level, up to two
	names    map[string]bool
	messages []message
}

// groupTopics starts with a group for each first and last level, then merges groups that have
// one of the two in common and measure the same things, and then those that would share topics.
func groupTopics(messages []message) []*group {
	formats := map[string]string{} // a topic's format is that of its first message that has one
	for _, m := range messages {
		if formats[m.topic] == "" {
			formats[m.topic] = formatOf(m)
		}
	}
	var groups []*group
	byKey := map[string]*group{}
	for _, m := range messages {
		format, levels := formats[m.topic], strings.Split(m.topic, "/")
		first, last := unlessID(levels[0]), unlessID(levels[len(levels)-1])
		if format == configs.FormatValue && len(levels) > 1 {
			last = ""
		}
		key := strings.Join([]string{format, strconv.Itoa(len(levels)), first, last}, "/")
		if byKey[key] == nil {
			byKey[key] = &group{format: format, levels: make([][]string, len(levels)), names: map[string]bool{}}
			groups = append(groups, byKey[key])
		}
		byKey[key].add(m)
	}
	return merge(merge(groups, (*group).resembles), (*group).sharesTopics)
}

func merge(groups []*group, belong func(a, b *group) bool) []*group {
	var merged []*group
	for _, g := range groups {
		i := slices.IndexFunc(merged[:min(len(merged), maxGroups)], func(other *group) bool {
			return g.format == other.format && len(g.levels) == len(other.levels) && belong(g, other)
		})
		if i < 0 {
			merged = append(merged, g)
			continue
		}
		for _, m := range g.messages {
			merged[i].add(m)
		}
	}
	return merged
}

func (g *group) add(m message) {
	levels := strings.Split(m.topic, "/")
	for i, level := range levels {
		if len(g.levels[i]) < 2 && !slices.Contains(g.levels[i], level) {
			g.levels[i] = append(g.levels[i], level)
		}
	}
	if g.format == configs.FormatValue {
		g.names[levels[len(levels)-1]] = true
	} else if g.format == configs.FormatJSON && len(g.messages) < 20 {
		for _, path := range jsonTable([]message{m}, "").paths {
			if !isTimeName(path) {
				g.names[path] = true
			}
		}
	}
	g.messages = append(g.messages, m)
}

func (g *group) resembles(other *group) bool {
	last, common := len(g.levels)-1, 0
	for name := range g.names {
		if other.names[name] {
			common++
		}
	}
	sameFirst, sameLast := g.levels[0][0] == other.levels[0][0], g.levels[last][0] == other.levels[last][0]
	if !sameFirst && strings.HasPrefix(g.levels[0][0]+other.levels[0][0], "$") || !sameFirst && strings.HasPrefix(other.levels[0][0], "$") {
		return false // no wildcard matches such a first level
	}
	return (sameFirst || sameLast || g.format == configs.FormatValue) && 2*common > min(len(g.names), len(other.names))
}

func (g *group) sharesTopics(other *group) bool {
	return filterOf(g.topicPattern(-1, false)) == filterOf(other.topicPattern(-1, false))
}

func filterOf(pattern string) string {
	parsed, _ := topics.Parse(pattern)
	return parsed.Filter()
}

func (g *group) topics() []string {
	seen := map[string]bool{}
	for _, m := range g.messages {
		seen[m.topic] = true
	}
	delete(seen, "")
	return slices.Collect(maps.Keys(seen))
}

func (g *group) hasTopics() bool { return g.messages[0].topic != "" }

// looksLikeID reports whether a level, such as d17 or 02:AB:00, seems to name one thing of many. A version does not.
func looksLikeID(level string) bool {
	isVersion := len(level) == 2 && level[0] == 'v'
	return strings.ContainsFunc(level, unicode.IsDigit) && !isVersion && !strings.HasPrefix(level, "$") &&
		!slices.Contains([]string{"co2", "pm1", "pm10", "pm25", "pm2_5", "pm2.5", "no2", "so2", "o2", "o3"}, strings.ToLower(level))
}

func unlessID(level string) string {
	if looksLikeID(level) {
		return ""
	}
	return level
}

func (g *group) varies(level int) bool { return len(g.levels[level]) > 1 }

// fieldLevel returns the level that names a bare value, or -1.
func (g *group) fieldLevel() int {
	last := len(g.levels) - 1
	if g.format != configs.FormatValue {
		return -1
	}
	if isGeneric := slices.Contains([]string{"value", "state"}, g.levels[last][0]); isGeneric && !g.varies(last) && last > 1 {
		last-- // as in kitchen/temperature/state
	}
	allIDs := !slices.ContainsFunc(g.levels[last], func(level string) bool { return !looksLikeID(level) })
	if last == 0 || allIDs && last == 1 && !g.varies(0) && !looksLikeID(g.levels[0][0]) { // as in temperature/d17
		return -1
	}
	return last
}

// deviceLevel returns the last level that varies, or else the last that looks like an id. With
// one device and no digits it is a guess, by where devices usually are.
func (g *group) deviceLevel() (level int, sure bool) {
	field, guess := g.fieldLevel(), -1
	for i := len(g.levels) - 1; i >= 0; i-- {
		switch {
		case i == field:
		case g.varies(i):
			return i, true
		case guess < 0 && looksLikeID(g.levels[i][0]):
			guess = i
		}
	}
	switch {
	case guess >= 0:
		return guess, true
	case field > 1:
		return field - 1, false
	case field < 0 && len(g.levels) > 1:
		return max(len(g.levels)-2, 1), false
	}
	return -1, false
}

// topicPattern makes a label of each level that varies. With no device level given it finds
// one, unless the device is in the payload.
func (g *group) topicPattern(device int, inPayload bool) string {
	if !g.hasTopics() {
		return "readings/#"
	}
	if device < 0 && !inPayload {
		device, _ = g.deviceLevel()
	}
	levels := make([]string, len(g.levels))
	for i := range levels {
		switch text := g.levels[i][0]; {
		case i == device:
			levels[i] = "{device}"
		case i == g.fieldLevel():
			levels[i] = "{field}"
		case g.varies(i):
			levels[i] = "{level_" + strconv.Itoa(i+1) + "}"
		case strings.ContainsAny(text, "+#{}") || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl):
			levels[i] = "+"
		default:
			levels[i] = text
		}
	}
	return strings.Join(levels, "/")
}
