package recording

import (
	"regexp"
	"strings"
	"sync"

	"weir/payload/clock"
)

// zoneAbbreviations leaves out those that several countries use, such as CST and IST.
// A logger that says CET, EET or WET changes with summer time, as those zones of the tz database do.
const zoneAbbreviations = "CET=CET MEZ=CET EET=EET WET=WET CEST=UTC+2 MESZ=UTC+2 EEST=UTC+3 EST=UTC-5 EDT=UTC-4 CDT=UTC-5 " +
	"MST=UTC-7 MDT=UTC-6 PST=UTC-8 PDT=UTC-7 JST=UTC+9 AEST=UTC+10 AEDT=UTC+11 NZST=UTC+12 NZDT=UTC+13"

var zonePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:Africa|America|Asia|Atlantic|Australia|Europe|Pacific|Etc|US)/[\w/+-]+|` +
		`(?i:utc|gmt)(?: ?[+-] ?\d{1,2}(?::?\d\d)?)?|[+-]\d\d:\d\d|[A-Z]{3,}`)
})

// ZoneIn returns the zone that a column's name states, as time.zone takes it, or "".
func ZoneIn(name string) string {
	for _, found := range zonePattern().FindAllString(strings.ReplaceAll(name, "\u2212", "-"), -1) {
		zone := found
		switch start := strings.ToUpper(found[:3]); {
		case start == "UTC", start == "GMT":
			zone = "UTC" + strings.ReplaceAll(found[3:], " ", "")
		case found[0] == '+', found[0] == '-':
			zone = "UTC" + found
		case !strings.Contains(found, "/"):
			_, rest, _ := strings.Cut(" "+zoneAbbreviations, " "+found+"=")
			zone, _, _ = strings.Cut(rest, " ")
		}
		if _, err := clock.LoadZone(zone); err == nil && zone != "" {
			return zone
		}
	}
	return ""
}
