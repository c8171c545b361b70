package discover

import (
	"cmp"
	"slices"
	"strings"

	"weir/payload"
)

const (
	// partNames are those of labels that tell a device's parts or its kinds apart.
	partNames = "series channel ch probe port phase address addr slave slaveid unitid model measurement"
	// stateNames change as a device runs, and so name nothing.
	stateNames = "state status mode quality q alarm error event result direction condition weather"
	// maxExtraLabels bounds the search.
	maxExtraLabels = 4
	// fewMessages may each be from another device.
	fewMessages = 20
)

// identity is what tells one series from another, beside the topic.
type identity struct {
	device string   // the path to it, unless the topic or the records path gives it
	level  int      // the topic's level that the payload confirms as the device, or -1
	others []string // the paths of further labels
	doubts []string // comments
}

// keys returns the labels key, with the path of the label field if there is one.
func (id identity) keys(field string) []string {
	var labels []string
	names := []string{"device", payload.FieldLabel}
	if id.device != "" {
		labels = append(labels, "{name: device, path: "+quote(id.device)+"}")
	}
	for _, path := range id.others {
		name := pipelineName(path[strings.LastIndexByte(path, '.')+1:])
		for slices.Contains(names, name) {
			name += "_2"
		}
		names, labels = append(names, name), append(labels, "{name: "+quote(name)+", path: "+quote(path)+", optional: true}")
	}
	if field != "" {
		labels = append(labels, "{name: field, path: "+quote(field)+"}")
	}
	if labels == nil {
		return nil
	}
	return []string{"labels: [" + strings.Join(labels, ", ") + "]"}
}

// identify chooses labels by their names, and then adds those that the rows show to be needed.
func (t *table) identify(g *group, field string) identity {
	id := identity{level: -1}
	if strings.Contains(t.records, "{") { // the rows lack the keys that tell them apart
		if !strings.Contains(t.records, deviceKeys) {
			id.device, id.level = t.deviceColumn(g)
		}
		return id
	}
	id.device, id.level = t.deviceColumn(g)
	s := series{table: t, labels: []string{field, id.device}}
	for len(id.others) < maxExtraLabels {
		path := cmp.Or(s.splitByName(), s.splitByClashes(), s.splitByCourse())
		if path == "" {
			break
		}
		id.others, s.labels = append(id.others, t.use(path)), append(s.labels, path)
	}
	id.doubts = s.doubts()
	_, inTopic := g.deviceLevel()
	isGateway := id.device != "" && isAmong(vagueNames, id.device) && len(distinct(t.column(id.device))) == 1
	needsDevice := id.device == "" && id.level < 0 && !inTopic || isGateway
	if needsDevice && id.others != nil && len(t.column(id.others[0])) == len(t.rows) {
		delete(t.used, id.device)
		id.device, id.others = id.others[0], id.others[1:]
	}
	return id
}

func isAmong(names, path string) bool { return slices.Contains(strings.Fields(names), lastKey(path)) }

func isIDName(path string) bool {
	for _, suffix := range []string{"_id", " id", "Id", "ID", "_no", "_nr", "_num", "_number", "Number"} {
		if strings.HasSuffix(path, suffix) {
			return true
		}
	}
	return false
}

// deviceColumn returns the path of the device where the topic does not tell it, or else the topic's
// level that the payload confirms, or -1.
func (t *table) deviceColumn(g *group) (path string, level int) {
	_, inTopic := g.deviceLevel()
	if path = t.likeliestDevice(inTopic); path == "" {
		return "", -1
	}
	for level := range g.levels {
		if !slices.ContainsFunc(t.rows, func(r row) bool { return strings.Split(r.topic, "/")[level] != r.cells[path] }) {
			return "", level
		}
	}
	if inTopic && !(series{table: t}).variesWithin(path) {
		return "", -1
	}
	return t.use(path), -1
}

func (t *table) likeliestDevice(inTopic bool) string {
	names := deviceNames
	if !inTopic {
		names += " " + placeNames
	}
	for _, path := range t.candidates(names) {
		if len(t.column(path)) == len(t.rows) && !t.countsMessages(path, inTopic) && !hasFractions(t.column(path)) {
			return path
		}
	}
	for _, path := range t.paths {
		if t.unnamed && !t.used[path] && !hasNumber(t.column(path)) && !t.countsMessages(path, inTopic) {
			return path
		}
	}
	return ""
}

func hasFractions(cells []string) bool {
	return hasOnlyNumbers(cells) && slices.ContainsFunc(cells, func(text string) bool { return strings.Contains(strings.TrimSuffix(text, ".0"), ".") })
}

func (t *table) neverRepeats(path string) bool {
	return len(distinct(t.column(path))) == len(t.column(path))
}

// countsMessages reports whether a column has a new value in every row, and is no list of devices at one time.
// A name that leaves no doubt is believed, as a short sample may hold one message from each device.
func (t *table) countsMessages(path string, inTopic bool) bool {
	cells := t.column(path)
	if !t.neverRepeats(path) || isAmong(deviceNames+" "+placeNames, path) && lastKey(path) != "id" && lastKey(path) != "idx" {
		return false
	}
	hasOwnTimes := (series{table: t}).clashes() < len(cells)/2
	byValue := func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }
	rises := len(cells) >= 3 && hasOnlyIntegers(cells) && slices.IsSortedFunc(cells, byValue)
	isUUID := len(cells) > 0 && len(cells[0]) >= 32
	return hasOwnTimes && (rises || isUUID || len(cells) > fewMessages || inTopic && !t.inList)
}
