package discover

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"weir/configs"
	"weir/payload"
	"weir/payload/csv"
	"weir/stream"
)

// formatOf returns the first format whose own decoder finds a reading in the message, or "".
func formatOf(m message) string {
	if strings.Contains(m.topic, "spBv1.0/") {
		return configs.FormatSparkplug
	}
	for _, format := range []string{configs.FormatValue, configs.FormatSenML, configs.FormatJSON, configs.FormatLine, configs.FormatCBOR} {
		// Short text can happen to be CBOR, and an array of {"v": 1} to be SenML.
		if format == configs.FormatCBOR && utf8.Valid(m.payload) || format == configs.FormatSenML && utf8.Valid(m.payload) && !hasSenMLKeys(m.payload) {
			continue
		}
		p := &configs.Pipeline{Source: configs.Source{Topic: "probe", Format: format}}
		d, err := payload.NewDecoder(p.DecoderSpec(configs.Limits{}, payload.Wanted{All: true}))
		if err == nil && d.Decode([]byte("probe"), m.payload, 0, func(*stream.Reading) {}).Readings > 0 {
			return format
		}
	}
	// What follows has its numbers inside texts, if it has any.
	if root := parseJSON(m.payload); root != nil && (root.IsContainer() || payload.Embeds(root)) {
		return configs.FormatJSON
	}
	text := string(payload.TrimText(m.payload))
	hasKeyedParts := partsOf(text) != "" && strings.ContainsAny(text, "=:") && !strings.Contains(text, "\n")
	if hasKeyedParts || decimalComma().MatchString(text) || spacedUnit().MatchString(text) {
		return configs.FormatValue
	}
	if rows, _ := csvRows(m.payload); slices.ContainsFunc(rows, hasNumber) && utf8.Valid(m.payload) && !bytes.ContainsAny(m.payload, "{[") {
		return configs.FormatCSV
	}
	return ""
}

func hasSenMLKeys(body []byte) bool {
	return bytes.Contains(body, []byte(`"bn"`)) || bytes.Contains(body, []byte(`"n"`)) && bytes.Contains(body, []byte(`"u"`))
}

// csvRows splits a payload at the first separator that gives it several columns.
func csvRows(body []byte) (rows [][]string, separator rune) {
	for _, separator := range "\t;|," {
		if rows := evenRows(body, byte(separator)); len(rows) > 0 && len(rows[0]) > 1 {
			return rows, separator
		}
	}
	return nil, 0
}

// evenRows returns the rows as the decoder will cut them, or none if their widths differ.
func evenRows(body []byte, separator byte) (rows [][]string) {
	var row csv.Row
	for body = payload.TrimPadding(body); len(body) > 0; {
		body = row.Cut(body, separator)
		switch {
		case row.Blank():
		case len(rows) > 0 && len(row.Cells) != len(rows[0]):
			return nil
		default:
			rows = append(rows, row.Strings(nil))
		}
	}
	return rows
}

func hasNumber(row []string) bool { return slices.ContainsFunc(row, isNumber) }

func hasOnlyNumbers(cells []string) bool {
	return !slices.ContainsFunc(cells, func(text string) bool { return !isNumber(text) })
}

func hasOnlyIntegers(cells []string) bool {
	return !slices.ContainsFunc(cells, func(text string) bool { return strings.Trim(text, "0123456789") != "" })
}

func isNumber(text string) bool {
	_, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(text), ",", ".", 1), 64)
	return err == nil
}

// csvTable names the columns after the first header, or else by their places. It also returns the csv key.
func csvTable(messages []message) (*table, string) {
	var header, first []string
	separator := ','
	for _, m := range messages {
		rows, found := csvRows(m.payload)
		if rows != nil && first == nil {
			first, separator = rows[0], found
		}
		if rows != nil && header == nil && !hasNumber(rows[0]) {
			header = rows[0]
		}
	}
	comment := ""
	if header == nil {
		comment = "  # no header was heard: give the columns their names"
		for i := range first {
			header = append(header, "column_"+strconv.Itoa(i+1))
		}
	}
	for i := range header {
		header[i] = strings.TrimSpace(header[i])
	}
	t := &table{unnamed: comment != ""}
	for i := range messages {
		rows, _ := csvRows(messages[i].payload)
		for _, row := range rows {
			if len(row) == len(header) && hasNumber(row) && t.addRow(&messages[i]) {
				for i, text := range row {
					t.set(header[i], strings.TrimSpace(text))
				}
			}
		}
	}
	key := "csv: {columns: " + quoteList(header)
	if separator != ',' {
		key += ", separator: " + quote(string(separator))
	}
	return t, key + "}" + comment
}
