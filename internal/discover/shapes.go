package discover

import (
	"cmp"
	"slices"
	"strings"

	"weir/payload"
	"weir/payload/clock"
	"weir/payload/document"
	"weir/payload/jsonformat"
)

// The steps of a records path whose keys are devices, or the names of values.
const (
	deviceKeys = "{device}"
	fieldKeys  = "{field}"
)

// shape is where a message's records and values lie.
type shape struct {
	records            string
	embedded           []string // the texts that hold JSON
	times              string   // an array of times
	names, namedValues string   // an array of names, and that of their values
}

// values returns the text whose JSON holds the values, or "".
func (s *shape) values() string {
	if s.records != "" || len(s.embedded) == 0 {
		return ""
	}
	return s.embedded[0]
}

// parse returns a message's tree, with the JSON inside its texts opened, or nil.
func (t *table) parse(text []byte) *document.Node {
	root := parseJSON(text)
	if root != nil {
		t.openEmbedded("", root)
	}
	return root
}

func parseJSON(text []byte) *document.Node {
	doc, err := new(jsonformat.Parser).Parse(payload.TrimText(text), document.MaxNesting)
	if err != nil {
		return nil
	}
	return doc.Root()
}

func (t *table) openEmbedded(path string, v *document.Node) {
	if payload.Embeds(v) {
		text, _ := payload.AppendEmbedded(nil, v.Text) // what is left of bad base64 is no JSON
		inner := parseJSON(text)
		if inner == nil || inner.Kind != document.Object && !isObjectList(inner) {
			return
		}
		v.SetContent(inner)
		if path != "" && !slices.Contains(t.embedded, path) {
			t.embedded = append(t.embedded, path)
		}
		return
	}
	for member := range v.Children() {
		if v.Kind == document.Object {
			t.openEmbedded(joinPath(path, string(member.Key)), member)
		} else {
			t.openEmbedded(path, member)
		}
	}
}

func joinPath(outer, inner string) string {
	if outer == "" || inner == "" {
		return outer + inner
	}
	return outer + "." + inner
}

// findRecords returns the path to items that have times or names of their own, if there are any.
func findRecords(v *document.Node) (path string) {
	if v.Kind != document.Object {
		return ""
	}
	if hasTimeKeys(v) {
		return payload.TimeStep
	}
	members := slices.Collect(v.Children())
	isDevice := func(m *document.Node) bool {
		return looksLikeID(string(m.Key)) && (m.Kind == document.Object || isObjectList(m))
	}
	if step := findSeriesKeys(members); step != "" {
		return step
	}
	if len(members) > 1 && count(members, isDevice) == len(members) {
		return deviceKeys
	}
	for _, member := range members {
		key := string(member.Key)
		if isObjectList(member) && hasIdentity(member) && !isRadioList(key) || isTimedList(member) {
			return key
		}
		if inner := findRecords(member); inner != "" && inner != deviceKeys {
			return key + "." + inner
		}
	}
	return ""
}

// findSeriesKeys returns the records path of an object whose members are each a series through time.
func findSeriesKeys(members []*document.Node) string {
	keyed, paired := count(members, hasTimeKeys), count(members, isTimedList)
	i := slices.IndexFunc(members, hasTimeKeys)
	switch {
	case keyed > 0 && !members[i].First().IsContainer():
		return fieldKeys + "." + payload.TimeStep
	case keyed > 1:
		return deviceKeys + "." + payload.TimeStep
	case paired > 1:
		return fieldKeys
	}
	return ""
}

func count[T any](items []T, holds func(T) bool) (n int) {
	for _, item := range items {
		if holds(item) {
			n++
		}
	}
	return n
}

// isTimeKey takes no number that is long enough to be a serial number as well.
func isTimeKey(key []byte) bool {
	text := string(key)
	isEpoch := (len(text) == 10 || len(text) == 13) && text[0] == '1'
	return (isEpoch || strings.ContainsAny(text, ":-")) && clock.IsTime(text, "")
}

func hasTimeKeys(v *document.Node) bool {
	members := spread(slices.Collect(v.Children()), 20)
	times := count(members, func(m *document.Node) bool { return isTimeKey(m.Key) })
	return v.Kind == document.Object && times > 0 && 2*times >= len(members)
}

func isObjectList(v *document.Node) bool {
	return v.Kind == document.Array && v.First() != nil && v.First().Kind == document.Object
}

// isTimedArray reports whether v is a time and then values, as in [1741942800, 21.5].
func isTimedArray(v *document.Node) bool {
	if v.Kind != document.Array || v.Len() < 2 || v.First().IsContainer() {
		return false
	}
	return isTimeKey(v.First().AppendScalar(nil)) && !isTimeKey(v.First().Next().AppendScalar(nil))
}

func isTimedList(v *document.Node) bool {
	return v.Kind == document.Array && v.First() != nil && isTimedArray(v.First())
}

// hasIdentity reports whether a list's items have a time, a device or a name, and so are more than their places.
func hasIdentity(list *document.Node) bool {
	item := tableOf(list.First())
	isName := func(path string) bool { return !hasNumber(item.column(path)) || isIDName(path) }
	hasName := slices.ContainsFunc(item.paths, isName) && slices.ContainsFunc(item.paths, func(path string) bool { return !isName(path) })
	return hasName || slices.ContainsFunc(item.paths, isTimeName) || item.named(deviceNames+" "+partNames) != ""
}

// isRadioList reports whether a list is of the receivers that heard a message, and not of its readings.
func isRadioList(key string) bool {
	return slices.Contains([]string{"gateways", "rxinfo", "rxmetadata", "hotspots"}, normalize(key))
}

// recordsIn follows a records path, as the decoder does.
func (t *table) recordsIn(v *document.Node, steps []string) (records []*document.Node) {
	switch {
	case v == nil:
	case isObjectList(v) || isTimedList(v):
		t.inList = true
		for item := range v.Children() {
			records = append(records, t.recordsIn(item, steps)...)
		}
	case len(steps) == 0:
		return []*document.Node{v}
	case strings.HasPrefix(steps[0], "{"):
		for member := range v.Children() {
			records = append(records, t.recordsIn(member, steps[1:])...)
		}
	default:
		return t.recordsIn(v.Child(steps[0]), steps[1:])
	}
	return records
}

// noteArray finds samples, and the times that go with them.
func (t *table) noteArray(path string, array *document.Node) {
	first := array.First()
	if first == nil || first.IsContainer() {
		return
	}
	text := first.AppendScalar(nil)
	isNamed := isTimeName(strings.TrimSuffix(path, "s")) || isTimeName(path)
	switch {
	case isTimeKey(text) && (isNamed || first.Kind == document.Text) || isNamed && clock.IsTime(string(text), ""):
		t.times = cmp.Or(t.times, path)
	case first.IsNumber():
		t.longest = max(t.longest, array.Len())
	}
}

// findNames looks among an object's members for an array of names, and one of as many values.
func (t *table) findNames(prefix string, object *document.Node) {
	for names := range object.Children() {
		isNamed := slices.Contains(strings.Fields(fieldNames+" label column sensor channel header"), strings.TrimSuffix(normalize(string(names.Key)), "s"))
		if t.names != "" || !isNamed || names.Kind != document.Array || names.First() == nil || names.First().Kind != document.Text {
			continue
		}
		for values := range object.Children() {
			row := values
			if values.First() != nil && values.First().Kind == document.Array {
				row = values.First()
			}
			if row.Kind == document.Array && row.Len() == names.Len() && row.First().IsNumber() && prefix+string(values.Key) != t.times {
				t.names, t.namedValues = prefix+string(names.Key), prefix+string(values.Key)
			}
		}
	}
}
