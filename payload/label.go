package payload

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// labelPath reads a label from a record.
type labelPath struct {
	Label
	slot       slot
	choices    [][]path // the first whose paths are all present, joined by slashes
	joint      string   // between the parts that Split leaves
	whyMissing error
	buffer     []byte
}

// newLabelPaths finds the labels that come from the payload: those listed, and those of the key that
// nothing else provides. A bare row must also hold those that its topic and format would have given.
func newLabelPaths(spec *Spec, from *Source, topicLabels []string, records []recordPath, labels *labelSet) (usual, bare []labelPath) {
	var inPayload []slot
	for _, step := range slices.Concat(records...) {
		inPayload = append(inPayload, step.slot)
	}
	for _, l := range from.Labels {
		usual = append(usual, newLabelPath(l, labels))
		inPayload = append(inPayload, labels.slot(l.Name))
	}
	provided := slices.Concat(inPayload, labels.ofFormat, labels.ofLevels, []slot{labels.ofTopic})
	for _, name := range spec.Key {
		if !slices.Contains(provided, labels.slot(name)) {
			usual = append(usual, newLabelPath(Label{Name: name}, labels))
		}
	}
	bare = slices.Clone(usual)
	for _, name := range slices.Concat(topicLabels, from.FormatLabels, []string{from.TopicLabel}) {
		if name != "" && !slices.Contains(inPayload, labels.slot(name)) {
			bare = append(bare, newLabelPath(Label{Name: name, Optional: !slices.Contains(spec.Key, name)}, labels))
		}
	}
	return usual, bare
}

func newLabelPath(settings Label, labels *labelSet) labelPath {
	l := labelPath{Label: settings, slot: labels.slot(settings.Name), joint: settings.Split}
	if l.slot == labels.fieldSlot() {
		l.joint = "/" // which a name turns into an underscore
	}
	text := cmp.Or(l.Path, l.Name)
	l.choices = parseJoins(text)
	l.whyMissing = fmt.Errorf("nothing usable at %q for the label %s; correct the path, or list the label under labels as optional", text, l.Name)
	return l
}

// joinSign stands between the paths of values that are joined.
const joinSign = " + "

// parseJoins reads choices, each of which is one path or several that are joined.
func parseJoins(text string) (choices [][]path) {
	for choice := range strings.SplitSeq(text, "|") {
		var joined []path
		for part := range strings.SplitSeq(choice, joinSign) {
			joined = append(joined, parsePath(part))
		}
		choices = append(choices, joined)
	}
	return choices
}

// read returns the label's value, or nothing. It lasts until the next call.
func (l *labelPath) read(record *scope) ([]byte, error) {
	for _, parts := range l.choices {
		switch found := l.join(parts, record); {
		case len(l.buffer) > maxDeviceBytes:
			l.buffer = nil
			if found {
				return nil, errLongLabels
			}
		case found && l.Split != "":
			return l.cut(), nil
		case found:
			return l.buffer, nil
		}
	}
	return nil, nil
}

// join fills the buffer, and reports whether every part was present.
func (l *labelPath) join(parts []path, record *scope) bool {
	l.buffer = l.buffer[:0]
	for i, p := range parts {
		node := record.take(p)
		if node == nil {
			return false
		}
		if i > 0 {
			l.buffer = append(l.buffer, '/')
		}
		l.buffer = node.AppendScalar(l.buffer)
	}
	return true
}

// cut returns the parts First to Last of the buffer.
func (l *labelPath) cut() []byte {
	separator, rest, kept := []byte(l.Split), l.buffer, l.buffer[:0]
	for part, more := 1, true; more && (l.Last == 0 || part <= l.Last); part++ {
		var text []byte
		text, rest, more = bytes.Cut(rest, separator)
		if part < l.First {
			continue
		}
		if part > max(l.First, 1) {
			kept = append(kept, l.joint...)
		}
		kept = append(kept, text...)
	}
	return kept
}
