package payload

import (
	"strings"

	"weir/mqtt/topics"
)

// topicFilter says which topics are a source's.
type topicFilter struct {
	written    topics.Pattern
	named      topics.Pattern // with a label for each wildcard
	endsInHash bool
	exclusions []exclusion
	levels     [][]byte
}

func newTopicFilter(from *Source) (f topicFilter, err error) {
	if f.written, err = topics.Parse(from.Topic); err != nil {
		return f, err
	}
	if f.named, err = topics.Parse(from.NamedTopic); err != nil {
		return f, err
	}
	f.endsInHash = strings.HasSuffix(from.Topic, "#")
	for _, pattern := range from.Exclude {
		f.exclusions = append(f.exclusions, newExclusion(pattern))
	}
	return f, nil
}

// match returns the values of the named pattern's labels, which last until the next call.
func (f *topicFilter) match(topic []byte) (levels [][]byte, ok bool) {
	f.levels, ok = f.named.Match(topic, f.levels[:0])
	if ok || !f.endsInHash {
		return f.levels, ok
	}
	// Unlike a label, # also matches no level at all.
	if _, ok = f.written.Match(topic, f.levels[len(f.levels):]); ok {
		f.levels[len(f.levels)-1] = nil
	}
	return f.levels, ok
}

func (f *topicFilter) excludes(topic []byte) bool {
	for i := range f.exclusions {
		if f.exclusions[i].matches(topic) {
			return true
		}
	}
	return false
}
