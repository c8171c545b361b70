package payload_test

import (
	"testing"
	"time"

	"weir/payload"
)

func TestZoneOffsetIsKnownOnlyWhereTheZoneHasASay(t *testing.T) {
	for _, tc := range []struct {
		settings, sent string
		want           time.Duration // 0: it has none
	}{
		{"", `"2026-07-01 12:00:00"`, 2 * time.Hour},
		{"", `"2026-01-01T12:00:00"`, time.Hour},
		{`, layout: "02.01.2006 15:04"`, `"01.07.2026 12:00"`, 2 * time.Hour},
		{"", `"2026-07-01T12:00:00Z"`, 0},
		{"", `"2026-07-01T12:00:00+02:00"`, 0},
		{"", `1782907200`, 0},
		{"", `"1782907200"`, 0},
		{"", `"noon"`, 0},
	} {
		d := decoder(t, `topic: t, time: {field: ts, zone: Europe/Berlin`+tc.settings+`}`, payload.Wanted{})
		feed(d, `t {"v":1,"ts":`+tc.sent+`}`)
		if got, hasSay := d.ZoneOffset(arrival); got != tc.want || hasSay != (tc.want != 0) {
			t.Errorf("%s: %v, %t; want %v", tc.sent, got, hasSay, tc.want)
		}
	}
}
