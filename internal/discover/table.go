package discover

import (
	"slices"

	"weir/payload"
	"weir/payload/document"
	"weir/payload/jsonformat"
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
	var parser jsonformat.Parser
	for i, m := range messages {
		doc, err := parser.Parse(payload.TrimText(m.payload), document.MaxNesting)
		if err != nil {
			continue
		}
		root := doc.Root()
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
func findRecords(v *document.Node) (path string) {
	if v.Kind != document.Object {
		return ""
	}
	members, devices := v.Len(), 0
	for member := range v.Children() {
		key := string(member.Key)
		if looksLikeID(key) && (member.Kind == document.Object || isObjectList(member)) {
			devices++
		}
		switch {
		case path != "":
		case isObjectList(member) && hasIdentity(member.First()) && !isRadioList(key):
			path = key
		case member.Kind == document.Object:
			if inner := findRecords(member); inner != "" && inner != deviceKeys {
				path = key + "." + inner
			}
		}
	}
	if devices == members && devices > 1 {
		return deviceKeys
	}
	return path
}

func isObjectList(v *document.Node) bool {
	return v.Kind == document.Array && v.First() != nil && v.First().Kind == document.Object
}

// hasIdentity reports whether an object has a time, a device or a value's name.
func hasIdentity(object *document.Node) bool {
	item := &table{}
	item.addRow("")
	item.flatten("", object)
	return slices.ContainsFunc(item.paths, isTimeName) || item.named(deviceNames) != "" || item.named(valueNames) != ""
}

// isRadioList reports whether a list is of the receivers that heard a message, and not of its readings.
func isRadioList(key string) bool {
	return slices.Contains([]string{"gateways", "rxinfo", "rxmetadata", "hotspots"}, normalize(key))
}

func (t *table) recordsIn(root *document.Node) (records []*document.Node) {
	add := func(v *document.Node) {
		if isObjectList(v) {
			records, t.inList = slices.AppendSeq(records, v.Children()), true
		} else {
			records = append(records, v)
		}
	}
	if t.records == deviceKeys && root.Kind == document.Object {
		for member := range root.Children() {
			add(member)
		}
	} else if v := root.Find(splitPath(t.records)...); v != nil {
		add(v)
	}
	return records
}

func (t *table) flatten(path string, v *document.Node) {
	switch {
	case v.IsBlank():
	case v.Kind == document.Object:
		if path != "" {
			path += "."
		}
		for member := range v.Children() {
			t.flatten(path+string(member.Key), member)
		}
	case v.Kind == document.Array:
		if first := v.First(); first != nil && first.IsNumber() {
			t.longest = max(t.longest, v.Len())
		}
	default:
		t.set(path, string(v.AppendScalar(nil)))
	}
}
