package discover

import (
	"slices"
	"strconv"

	"weir/payload/document"
)

const (
	maxRows    = 20_000
	maxColumns = 500
)

// table is a group's records, flattened: a column for each path.
type table struct {
	shape
	inList  bool // messages hold several records
	unnamed bool // the columns' names say nothing
	paths   []string
	rows    []row
	longest int             // array of numbers
	used    map[string]bool // columns that have been given a role

	timeColumns []string // which together hold a row's time
	list        string   // the path of the records that another pipeline reads
	valueColumn string   // the only one that is read, if rows have a name and a value
	columns     map[string][]string
}

type row struct {
	*message
	cells map[string]string
}

// addRow reports whether there was room.
func (t *table) addRow(from *message) bool {
	if len(t.rows) == maxRows {
		return false
	}
	t.rows = append(t.rows, row{from, map[string]string{}})
	return true
}

func (t *table) set(path, text string) {
	if text == "" {
		return
	}
	if t.columns[path] == nil {
		if len(t.paths) == maxColumns {
			return
		}
		t.paths = append(t.paths, path)
	}
	if t.columns == nil {
		t.columns = map[string][]string{}
	}
	if cells := t.rows[len(t.rows)-1].cells; cells[path] == "" {
		cells[path], t.columns[path] = text, append(t.columns[path], text)
	}
}

// column returns the cells that are there.
func (t *table) column(path string) []string { return t.columns[path] }

// distinct returns the different texts, sorted.
func distinct(cells []string) []string { return slices.Compact(slices.Sorted(slices.Values(cells))) }

// spread returns at most so many of the items, at even distances.
func spread[T any](items []T, most int) []T {
	if len(items) <= most {
		return items
	}
	picked := make([]T, most)
	for i := range picked {
		picked[i] = items[i*len(items)/most]
	}
	return picked
}

// jsonTable finds the messages' records. With a list given, each message is instead one record, less that list.
func jsonTable(messages []message, list string) *table {
	t := &table{list: list}
	hasShape := list != ""
	for i := range messages {
		root := t.parse(messages[i].payload)
		if root == nil {
			continue
		}
		if !hasShape {
			t.records, hasShape = findRecords(root), true
		}
		records := t.recordsIn(root, splitPath(t.records))
		for _, record := range records[:min(len(records), max(maxRows/len(messages), 10))] {
			if !t.addRow(&messages[i]) {
				return t
			}
			t.flattenRecord(record)
			if record != root {
				t.flatten("", root) // as in the decoder, a path that the record lacks is looked for around it
			}
		}
	}
	return t
}

// tableOf returns a table of one record.
func tableOf(record *document.Node) *table {
	t := &table{}
	t.addRow(&message{})
	t.flattenRecord(record)
	return t
}

// flattenRecord also takes a record that is an array, such as a pair of a time and a value.
func (t *table) flattenRecord(record *document.Node) {
	if !isTimedArray(record) {
		t.flatten("", record)
		return
	}
	for i, item := range slices.Collect(record.Children()) {
		t.flatten(strconv.Itoa(i), item)
	}
	t.unnamed = true
}

func (t *table) flatten(path string, v *document.Node) {
	switch {
	case v.IsBlank(), path != "" && path == t.list:
	case v.Kind == document.Object:
		if path != "" {
			path += "."
		}
		for member := range v.Children() {
			if t.records == "" || !isTimeKey(member.Key) {
				t.flatten(path+string(member.Key), member)
			}
		}
		t.findNames(path, v)
	case v.Kind == document.Array:
		t.noteArray(path, v)
	case path != "":
		t.set(path, string(v.AppendScalar(nil)))
	}
}
