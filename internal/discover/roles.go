package discover

import (
	"slices"
	"strings"
	"unicode"

	"weir/payload/clock"
)

// The usual names of each role, normalized, the likeliest first.
const (
	timeNames     = "ts timestamp time t datetime measuredat eventtime epoch unixtime date"
	deviceNames   = "device deviceid devid deveui devicename sensorid nodeid meterid stationid machineid assetid entityid clientid mac serial serialnumber sn imei sensor node meter station machine asset hostname host id name"
	placeNames    = "location room zone place site"
	valueNames    = "value v val"
	fieldNames    = "metric tag tagname variable field measurement parameter key name n type"
	qualityNames  = "quality q"
	rateNames     = "samplerate sampleratehz samplingrate ratehz fs rate hz"
	intervalNames = "intervalms intervalus intervalns intervals periodms periodus dtms dtus sampleinterval interval period dt"
)

// maxIndexedArray is the longest array whose items may each be a field.
const maxIndexedArray = 16

func splitPath(path string) []string {
	if path == "" {
		return nil
	}
	return strings.Split(path, ".")
}

// normalize makes device_id, deviceId and Device ID the same.
func normalize(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

func lastKey(path string) string { return normalize(path[strings.LastIndexByte(path, '.')+1:]) }

func isTimeName(path string) bool {
	key := lastKey(path)
	return slices.Contains(strings.Fields(timeNames), key) || strings.Contains(key, "time") ||
		strings.HasSuffix(path, "_at") || strings.HasSuffix(path, "At") || strings.HasSuffix(path, "_ts") || strings.HasPrefix(path, "ts_")
}

// candidates returns the free columns that have one of the names, the likeliest first.
func (t *table) candidates(names string) []string {
	var paths []string
	for name := range strings.FieldsSeq(names) {
		for _, path := range t.paths {
			if (lastKey(path) == name || normalize(path) == name) && !t.used[path] && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// named returns the likeliest such column that every row has, or "".
func (t *table) named(names string) string {
	for _, path := range t.candidates(names) {
		if len(t.column(path)) == len(t.rows) {
			return path
		}
	}
	return ""
}

func (t *table) use(path string) string {
	if t.used == nil {
		t.used = map[string]bool{}
	}
	t.used[path] = true
	return path
}

// holdsTimes reports whether most of a column's cells are times. Many numbers would pass for
// one, and a date alone for a reading's time, so these need more.
func (t *table) holdsTimes(path, layout string) bool {
	cells, good := t.column(path), 0
	for _, text := range cells {
		if clock.IsTime(text, layout) && (strings.Contains(text, ":") || isNumber(text) && (isTimeName(path) || t.unnamed)) {
			good++
		}
	}
	return 2*good > len(cells)
}

// timeKey finds the time, which devices on the same topics may keep under different names.
func (t *table) timeKey() string {
	paths := t.candidates(timeNames)
	for _, path := range t.paths {
		// One that never changes is a date of manufacture or of the last reset.
		if cells := t.column(path); !slices.Contains(paths, path) && (len(cells) < 3 || len(slices.Compact(cells)) > 1) {
			paths = append(paths, path)
		}
	}
	layouts := []string{"", "%d.%m.%Y %H:%M:%S", "%d.%m.%Y %H:%M", "%a, %d %b %Y %H:%M:%S %Z", "%a %b %e %H:%M:%S %Y"}
	// Unless a day past the 12th tells, whether 03/04 is in March or in April is for the user to say.
	slashed := slices.DeleteFunc([]string{"%d/%m/%Y %H:%M:%S", "%m/%d/%Y %H:%M:%S"}, func(layout string) bool {
		cells := t.column(t.named(timeNames))
		return cells == nil || slices.ContainsFunc(cells, func(text string) bool { return !clock.IsTime(text, layout) })
	})
	if len(slashed) == 1 {
		layouts = append(layouts, slashed[0])
	}
	for _, layout := range layouts {
		var chosen []string
		for _, path := range paths {
			fillsGap := slices.ContainsFunc(t.rows, func(r row) bool {
				return r.cells[path] != "" && !slices.ContainsFunc(chosen, func(other string) bool { return r.cells[other] != "" })
			})
			if fillsGap && t.holdsTimes(path, layout) {
				chosen = append(chosen, t.use(path))
				t.timeColumn = chosen[0]
			}
		}
		switch field := quote(strings.Join(chosen, "|")); {
		case chosen == nil:
		case layout == "":
			return "time: {field: " + field + "}"
		default:
			return "time: {field: " + field + ", layout: " + quote(layout) + "}"
		}
	}
	if unread := t.named(timeNames); unread != "" && !isNumber(t.column(unread)[0]) {
		if t.rows[0].topic == "" { // a file's rows have no arrival to fall back on
			return "time: {field: " + quote(unread) + "}  # add the layout of " + summarize(t.column(unread)[:1], 1) + `, such as layout: "%d/%m/%Y %H:%M:%S"`
		}
		return "# Readings are stamped on arrival. For their own time, such as " + summarize(t.column(unread)[:1], 1) +
			", add this with its layout: time: {field: " + quote(unread) + `, layout: "%d/%m/%Y %H:%M:%S"}`
	}
	return "# No time was found in the payload, so readings are stamped on arrival."
}

// rowKeys recognises rows of name, value and quality. It returns the name's path, and the other keys.
func (t *table) rowKeys() (field string, keys []string) {
	if quality := t.named(qualityNames); quality != "" {
		for _, text := range t.column(quality) {
			if slices.Contains([]string{"true", "good", "ok", "192"}, strings.ToLower(text)) {
				keys = append(keys, "quality: {path: "+quote(t.use(quality))+", good: "+quoteList([]string{text})+"}")
				break
			}
		}
	}
	value := t.candidates(valueNames)
	if field = t.named(fieldNames); field == "" && t.inList {
		field = t.named("id sensor")
	}
	if value == nil || field == "" {
		return "", keys
	}
	return t.use(field), append(keys, "values: "+quote(t.use(value[0])))
}

// deviceColumn returns the path of the device where the topic does not tell it, or else the topic's
// level that the payload confirms, or -1.
func (t *table) deviceColumn(g *group) (path string, level int) {
	if path = t.named(deviceNames); path == "" && t.unnamed {
		if i := slices.IndexFunc(t.paths, func(p string) bool { return !t.used[p] && !hasNumber(t.column(p)) }); i >= 0 {
			path = t.paths[i]
		}
	}
	if _, inTopic := g.deviceLevel(); path == "" && !inTopic {
		if path = t.named(placeNames); path == "" {
			path = t.namesInTurn()
		}
	}
	if path == "" || t.records == deviceKeys {
		return "", -1
	}
	for level := range g.levels {
		if !slices.ContainsFunc(t.rows, func(r row) bool { return strings.Split(r.topic, "/")[level] != r.cells[path] }) {
			return "", level
		}
	}
	byTopic, distinct, shared := map[string]string{}, map[string]bool{}, false
	for _, r := range t.rows {
		shared = shared || byTopic[r.topic] != "" && byTopic[r.topic] != r.cells[path]
		byTopic[r.topic], distinct[r.cells[path]] = r.cells[path], true
	}
	_, inTopic := g.deviceLevel()
	countsMessages := normalize(path) == "id" && len(distinct) == len(t.rows) && !t.inList && (len(t.rows) > 20 || inTopic)
	if countsMessages || inTopic && !shared {
		return "", -1
	}
	return t.use(path), -1
}

// namesInTurn returns a column of texts that tells apart rows of the same time, or "". Without it, such rows would be averaged.
func (t *table) namesInTurn() string {
	for _, path := range t.paths {
		cells := t.column(path)
		if t.used[path] || t.timeColumn == "" || len(cells) < len(t.rows) || hasNumber(cells) {
			continue
		}
		nameAt := map[string]string{}
		for _, r := range t.rows {
			if other := nameAt[r.cells[t.timeColumn]]; other != "" && other != r.cells[path] {
				return path
			}
			nameAt[r.cells[t.timeColumn]] = r.cells[path]
		}
	}
	return ""
}

func (t *table) samplesKey() []string {
	rate, interval := t.named(rateNames), t.named(intervalNames)
	switch {
	case t.longest < 2:
		return nil
	case rate != "":
		return []string{"samples: {rate_from: " + quote(t.use(rate)) + "}"}
	case interval != "":
		unit, comment := "ms", "  # check the unit"
		for _, suffix := range []string{"s", "ms", "us", "ns"} {
			if strings.HasSuffix(lastKey(interval), suffix) {
				unit, comment = suffix, ""
			}
		}
		return []string{"samples: {interval_from: " + quote(t.use(interval)) + ", unit: " + unit + "}" + comment}
	case t.longest > maxIndexedArray:
		return []string{"samples: {interval: 1ms}  # a guess: write the time between two items of an array"}
	}
	return nil
}

// unusedColumns returns the names of the numbers that are ids or times, and so not worth a mean.
func (t *table) unusedColumns() []string {
	var names []string
	for _, path := range t.paths {
		isID := lastKey(path) == "id" || strings.HasSuffix(path, "_id") || strings.HasSuffix(path, "Id") ||
			slices.Contains([]string{"mac", "serial", "serialnumber", "sn", "imei", "deveui"}, lastKey(path))
		if !t.used[path] && hasNumber(t.column(path)) && (isID || t.holdsTimes(path, "")) {
			names = append(names, strings.ReplaceAll(path, ".", "_"))
		}
	}
	return names
}
