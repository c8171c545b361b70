package payload

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
)

// label is a label that comes from the payload.
type label struct {
	Label
	slot    int
	choices [][]path // the first whose paths are all present, joined by slashes
	missing error
	buffer  []byte
}

func (d *Decoder) newLabel(settings Label) label {
	l := label{Label: settings, slot: d.slot(settings.Name)}
	text := cmp.Or(l.Path, l.Name)
	for choice := range strings.SplitSeq(text, "|") {
		var joined []path
		for part := range strings.SplitSeq(choice, " + ") {
			joined = append(joined, parsePath(part))
		}
		l.choices = append(l.choices, joined)
	}
	l.missing = fmt.Errorf("nothing usable at %q for the label %s; correct the path, or list the label under labels as optional", text, l.Name)
	return l
}

// readLabels sets the record's labels, and returns one that it must have and lacks.
func (d *Decoder) readLabels() (missing *label) {
	labels := d.shape.labels
	if d.topic == nil {
		labels = d.shape.bareLabels
	}
	for i := range labels {
		l := &labels[i]
		d.labels[l.slot] = d.readLabel(l)
		if len(d.labels[l.slot]) > 0 {
			continue
		}
		for level, value := range d.captured { // the topic's label of that name stands in
			if d.shape.topicSlots[level] == l.slot {
				d.labels[l.slot] = value
			}
		}
		if len(d.labels[l.slot]) == 0 && !l.Optional {
			missing = l
		}
	}
	return missing
}

func (d *Decoder) readLabel(l *label) []byte {
nextChoice:
	for _, joined := range l.choices {
		l.buffer = l.buffer[:0]
		for i, p := range joined {
			v := d.json.take(p)
			if v == nil {
				continue nextChoice
			}
			if i > 0 {
				l.buffer = append(l.buffer, '/')
			}
			l.buffer = appendScalar(l.buffer, v)
		}
		if len(l.buffer) > maxDeviceBytes {
			d.refuse(errLongLabels)
			l.buffer = nil
		}
		if l.Split == "" {
			return l.buffer
		}
		return l.cut(l.slot == d.fieldSlot)
	}
	return nil
}

// cut returns the parts First to Last of the buffer. In a field's name, underscores join them.
func (l *label) cut(isField bool) []byte {
	separator, rest, kept := []byte(l.Split), l.buffer, l.buffer[:0]
	for part, more := 1, true; more && (l.Last == 0 || part <= l.Last); part++ {
		var text []byte
		text, rest, more = bytes.Cut(rest, separator)
		switch {
		case part < l.First:
			continue
		case part > max(l.First, 1) && isField:
			kept = append(kept, '_')
		case part > max(l.First, 1):
			kept = append(kept, l.Split...)
		}
		kept = append(kept, text...)
	}
	return kept
}
