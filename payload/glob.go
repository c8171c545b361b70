package payload

import (
	"bytes"
	"strings"

	"weir/stream"
)

// exclusion is a pattern of topics to leave out.
type exclusion struct {
	levels []string
	needs  []byte // its longest literal text, which rules out most topics at little cost
}

func newExclusion(pattern string) exclusion {
	e := exclusion{levels: strings.Split(pattern, "/")}
	for text := range strings.FieldsFuncSeq(pattern, func(r rune) bool { return strings.ContainsRune("/+#*", r) }) {
		if len(text) > len(e.needs) {
			e.needs = []byte(text)
		}
	}
	return e
}

func (e *exclusion) matches(topic []byte) bool {
	return bytes.Contains(topic, e.needs) && matchLevels(e.levels, topic)
}

// matchLevels reports whether a topic fits an exclusion, whose levels are globs, + or #.
// Unlike in a filter, # may stand anywhere, for any number of levels.
func matchLevels(levels []string, topic []byte) bool {
	levelEnd := func(start int) int {
		if slash := bytes.IndexByte(topic[start:], '/'); slash >= 0 {
			return start + slash
		}
		return len(topic)
	}
	l, t, hash, resume := 0, 0, -1, 0
	for t <= len(topic) {
		end := levelEnd(t)
		switch {
		case l < len(levels) && levels[l] == "#":
			hash, resume = l, t
			l++
		case l < len(levels) && (levels[l] == "+" || stream.MatchGlob(levels[l], topic[t:end])):
			l, t = l+1, end+1
		case hash >= 0:
			resume = levelEnd(resume) + 1
			l, t = hash+1, resume
		default:
			return false
		}
	}
	for l < len(levels) && levels[l] == "#" {
		l++
	}
	return l == len(levels)
}

func matchesAny(globs []string, text []byte) bool {
	for _, glob := range globs {
		if stream.MatchGlob(glob, text) {
			return true
		}
	}
	return false
}
