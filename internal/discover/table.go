package discover

import (
	"bytes"
	"slices"

	"github.com/valyala/fastjson"
)

const (
	maxRows    = 2000
	maxColumns = 500
	// deviceKeys is the records path of a message whose keys are devices.
	deviceKeys = "{device}"
)

// table is a group's records, flattened: a column for each path.
type table struct {
	records    string
	inList     bool // messages hold several records
	unnamed    bool // the columns' names say nothing
	paths      []string
	timeColumn string
	rows       []row
	longest    int             // array of numbers
	used       map[string]bool // columns that have been given a role
}

type row struct {
	topic string
	cells map[string]string
}

func (t *table) addRow(topic string) bool {
	if len(t.rows) == maxRows {
		return false
	}
	t.rows = append(t.rows, row{topic, map[string]string{}})
	return true
}

func (t *table) set(path, text string) {
	if text == "" {
		return
	}
	if !slices.Contains(t.paths, path) {
		if len(t.paths) == maxColumns {
			return
		}
		t.paths = append(t.paths, path)
	}
	if cells := t.rows[len(t.rows)-1].cells; cells[path] == "" {
		cells[path] = text
	}
}

// column returns the cells that are there.
func (t *table) column(path string) []string {
	var cells []string
	for _, r := range t.rows {
		if text := r.cells[path]; text != "" {
			cells = append(cells, text)
		}
	}
	return cells
}

func jsonTable(messages []message) *table {
	t := &table{}
	var parser fastjson.Parser
	for i, m := range messages {
		root, err := parser.ParseBytes(bytes.TrimRight(m.payload, "\x00"))
		if err != nil {
			continue
		}
		if i == 0 {
			t.records = findRecords(root)
		}
		for _, record := range t.recordsIn(root) {
			if !t.addRow(m.topic) {
				return t
			}
			t.flatten("", record)
			if record != root {
				t.flatten("", root) // as in the decoder, a path that the record lacks is looked for around it
			}
		}
	}
	return t
}

// findRecords returns the path to a list whose items have times or names of their own, if there is one.
func findRecords(v *fastjson.Value) (path string) {
	members, devices := 0, 0
	v.GetObject().Visit(func(key []byte, member *fastjson.Value) {
		if members++; looksLikeID(string(key)) && (member.Type() == fastjson.TypeObject || member.GetObject("0") != nil) {
			devices++
		}
		item := &table{}
		item.addRow("")
		item.flatten("", member.Get("0"))
		hasIdentity := slices.ContainsFunc(item.paths, isTimeName) || item.named(deviceNames) != "" || item.named(valueNames) != ""
		switch {
		case path != "":
		case member.Type() == fastjson.TypeArray && member.GetObject("0") != nil && hasIdentity && !isRadioList(string(key)):
			path = string(key)
		case member.Type() == fastjson.TypeObject:
			if inner := findRecords(member); inner != "" && inner != deviceKeys {
				path = string(key) + "." + inner
			}
		}
	})
	if devices == members && devices > 1 {
		return deviceKeys
	}
	return path
}

// isRadioList reports whether a list is of the receivers that heard a message, and not of its readings.
func isRadioList(key string) bool {
	return slices.Contains([]string{"gateways", "rxinfo", "rxmetadata", "hotspots"}, normalize(key))
}

func (t *table) recordsIn(root *fastjson.Value) (records []*fastjson.Value) {
	add := func(v *fastjson.Value) {
		if v != nil && v.Type() == fastjson.TypeArray && v.GetObject("0") != nil {
			records, t.inList = append(records, v.GetArray()...), true
		} else if v != nil {
			records = append(records, v)
		}
	}
	if t.records == deviceKeys {
		root.GetObject().Visit(func(_ []byte, member *fastjson.Value) { add(member) })
	} else {
		add(root.Get(splitPath(t.records)...))
	}
	return records
}

func (t *table) flatten(path string, v *fastjson.Value) {
	switch {
	case v == nil || v.Type() == fastjson.TypeNull:
	case v.Type() == fastjson.TypeObject:
		if path != "" {
			path += "."
		}
		v.GetObject().Visit(func(key []byte, member *fastjson.Value) { t.flatten(path+string(key), member) })
	case v.Type() == fastjson.TypeArray:
		if first := v.Get("0"); first != nil && first.Type() == fastjson.TypeNumber {
			t.longest = max(t.longest, len(v.GetArray()))
		}
	case v.Type() == fastjson.TypeString:
		t.set(path, string(v.GetStringBytes()))
	default:
		t.set(path, v.String())
	}
}
