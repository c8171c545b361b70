package status

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

func (s Seconds) abs() Seconds { return max(s, -s) }

// String gives the two largest units, as in 1h5m.
func (s Seconds) String() string {
	switch {
	case s < 0:
		return "-" + (-s).String()
	case s == 0:
		return "0s"
	case s < 0.00995:
		return fmt.Sprintf("%.1fms", s*1000)
	case s < 0.9995:
		return fmt.Sprintf("%.0fms", s*1000)
	}
	whole := int64(math.Round(float64(s)))
	units := []struct {
		name string
		size int64
	}{{"y", 365 * 86400}, {"d", 86400}, {"h", 3600}, {"m", 60}, {"s", 1}}
	for whole < units[0].size {
		units = units[1:]
	}
	text := fmt.Sprint(whole/units[0].size, units[0].name)
	if len(units) > 1 {
		if rest := whole % units[0].size / units[1].size; rest > 0 {
			text += fmt.Sprint(rest, units[1].name)
		}
	}
	return text
}

func count[N int | uint64](n N) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", count(n/1000), n%1000)
}

func counted[N int | uint64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return count(n) + " " + noun
}

func size[N int64 | uint64](bytes N) string {
	if bytes < 1024 {
		return fmt.Sprint(bytes, " B")
	}
	value, prefixes := float64(bytes)/1024, "KMGT"
	for value >= 1024 && len(prefixes) > 1 {
		value, prefixes = value/1024, prefixes[1:]
	}
	return fmt.Sprintf("%.1f %ciB", value, prefixes[0])
}

// Printable escapes whatever a terminal would obey rather than show, and bytes that are not UTF-8.
func Printable(text string) string {
	var b strings.Builder
	for len(text) > 0 {
		r, width := utf8.DecodeRuneInString(text)
		if unicode.IsGraphic(r) && (r != utf8.RuneError || width > 1) {
			b.WriteString(text[:width])
		} else {
			quoted := strconv.Quote(text[:width])
			b.WriteString(quoted[1 : len(quoted)-1])
		}
		text = text[width:]
	}
	return b.String()
}

func appendLower(b, text []byte) []byte {
	for len(text) > 0 {
		r, width := utf8.DecodeRune(text)
		b, text = utf8.AppendRune(b, unicode.ToLower(r)), text[width:]
	}
	return b
}
