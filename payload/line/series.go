package line

import (
	"strings"

	"weir/stream"
)

// SplitSeries takes apart a line's series, and appends its tags. It copies only text that has escapes.
func SplitSeries(tags []stream.Label, series string) (measurement string, _ []stream.Label) {
	measurement, series = cutEscaped(series)
	for series != "" {
		var tag stream.Label
		tag.Name, series = cutEscaped(series)
		tag.Value, series = cutEscaped(series)
		tags = append(tags, tag)
	}
	return measurement, tags
}

// cutEscaped undoes appendEscaped, as far as the next separator.
func cutEscaped(series string) (text, rest string) {
	var unescaped []byte
	for {
		i := strings.IndexAny(series, `,=\`)
		if i >= 0 && series[i] == '\\' && i+1 < len(series) {
			unescaped, series = append(append(unescaped, series[:i]...), series[i+1]), series[i+2:]
			continue
		}
		if text = series; i >= 0 {
			text, rest = series[:i], series[i+1:]
		}
		if unescaped != nil {
			text = string(unescaped) + text
		}
		return text, rest
	}
}
