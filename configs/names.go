package configs

import (
	"strings"
	"time"
	_ "time/tzdata" // small gateways often ship no zone files
	"unicode"
	"unicode/utf8"
)

// name reports whether every InfluxDB stores value, unchanged, as a measurement, tag or field name.
func (c checker) name(value string) bool {
	switch {
	case strings.TrimSpace(value) == "":
		c.fail("a name is needed; write one")
	case !isPlainText(value):
		c.fail("the name %q has a backslash or a control character, which InfluxDB would misread; remove it", value)
	case value != strings.TrimSpace(value):
		c.fail("the name %q starts or ends with a space; remove it", value)
	case value[0] == '#':
		c.fail("InfluxDB takes a name that starts with # for a comment; rename %q", value)
	case value[0] == '_':
		c.fail("InfluxDB reserves names that start with _; rename %q", value)
	case value == "time":
		c.fail(`InfluxDB reserves the name "time"; choose another`)
	default:
		return true
	}
	return false
}

func isPlainText(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return r == '\\' || unicode.IsControl(r) })
}

// zone fails unless name is empty or a time zone.
func (c checker) zone(name string) {
	if _, err := time.LoadLocation(name); err != nil {
		c.fail("%q is not a time zone; write a name such as Europe/Berlin or UTC", name)
	}
}
