package discover

import (
	"slices"
	"strings"
	"unicode"
)

// The usual names of each role, normalized, the likeliest first.
const (
	timeNames   = "ts timestamp time t datetime measuredat eventtime lastchanged epoch unixtime zeitstempel zeit date datum"
	deviceNames = "device deviceid devid deveui devicename sensorid nodeid meterid stationid machineid assetid entityid clientid idx mac serial serialnumber sn imei ean mpan " +
		"sensor node meter station machine asset entity client " + vagueNames
	// vagueNames may as well be a gateway's, or number the messages.
	vagueNames    = "hostname host id name"
	placeNames    = "location room zone place site"
	valueNames    = "value v val measurementvalue sensorvalue reading"
	fieldNames    = "metric tag tagname variable field measurement parameter key name n type datatype sensortype measurementtype quantity"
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
	if t.names != "" {
		return t.names, append(keys, "values: "+quote(t.namedValues))
	}
	if value == nil || field == "" || hasOnlyNumbers(t.column(field)) && lastKey(field) == "n" {
		return "", keys
	}
	t.valueColumn = value[0]
	return t.use(field), append(keys, "values: "+quote(value[0]))
}

func (t *table) samplesKey() []string {
	rate, interval := t.named(rateNames), t.named(intervalNames)
	switch {
	case t.longest < 2, t.times != "", t.names != "":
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
		isID := lastKey(path) == "id" || isIDName(path) ||
			slices.Contains([]string{"mac", "serial", "serialnumber", "sn", "imei", "deveui"}, lastKey(path))
		isTime := t.holdsTimes(path, "") || t.isUptime(path)
		if !t.used[path] && hasNumber(t.column(path)) && (isID || isTime || t.numbersRows(path)) {
			name, isRead := strings.CutPrefix(path, t.values()+".")
			if isRead || t.values() == "" {
				names = append(names, strings.ReplaceAll(name, ".", "_"))
			}
		}
	}
	return names
}

// numbersRows reports whether a column is the row's number, by its name.
func (t *table) numbersRows(path string) bool {
	isNamed := path == "#" || slices.Contains([]string{"index", "row", "record", "no", "nr", "unnamed0", "entryid"}, normalize(path))
	cells := t.column(path)
	return isNamed && t.neverRepeats(path) && hasOnlyIntegers(cells[len(cells)/2:]) // the first rows may hold units
}
