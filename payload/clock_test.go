package payload_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"weir/payload"
	"weir/stream"
)

const berlin = `topic: s, time: {field: t, zone: Europe/Berlin`

func timeOf(d *payload.Decoder, text string, arrival int64) (at time.Time, fellBack bool) {
	outcome := d.Decode([]byte("s"), []byte(`{"t":`+text+`,"v":1}`), arrival, func(r *stream.Reading) { at = r.Time.UTC() })
	return at, outcome.TimeFallbacks == 1 && at.UnixNano() == arrival
}

func TestTimeForms(t *testing.T) {
	const fallback = ""
	for _, tc := range []struct{ settings, text, want string }{
		{"", `1741942801`, "09:00:01"},
		{"", `1741942801.31`, "09:00:01.31"},
		{"", `"1741942801250"`, "09:00:01.25"},
		{"", `1741942801000001`, "09:00:01.000001"},
		{"", `1741942801123456789`, "09:00:01.123456789"},
		{"", `1.7419428015e12`, "09:00:01.5"},
		{", unit: ms", `1741942801000.5`, "09:00:01.0005"},
		{", unit: µs", `1741942801000000`, "09:00:01"},
		{", unit: s", `1741942801000`, fallback},
		{", unit: ms", `1741942801`, fallback},
		{"", `"2025-03-14T09:00:01.1234567891Z"`, "09:00:01.123456789"},
		{"", `"2025-03-14t14:30:01+05:30"`, "09:00:01"},
		{"", `"2025-03-14 04:00:01,5 -0500"`, "09:00:01.5"},
		{"", `"2025-03-14 11:00+02"`, "09:00:00"},
		{"", `"2025-03-14 09:00:01 UTC"`, "09:00:01"},
		{"", `"2025-03-14 10:00:01 +0100 CET"`, "09:00:01"},
		{"", `"2025-03-14T10:00:01+01:00[Europe/Berlin]"`, "09:00:01"},
		{"", `"20250314T090001Z"`, "09:00:01"},
		{"", `"2025/3/14 9:00:01"`, "08:00:01"},
		{"", `"2025-03-15"`, "23:00:00"},
		{`, layout: "%d.%m.%Y %H:%M:%S.%f"`, `"14.3.2025 10:00:01.5"`, "09:00:01.5"},
		{`, layout: "%Y_%m_%d"`, `"2025_03_15"`, "23:00:00"},
		{`, layout: "%d_%m_%Y_%H_%M"`, `"14_03_2025_10_00"`, "09:00:00"},
		{`, layout: "%FT%T.%f%:z"`, `"2025-03-14T09:00:01.123456789Z"`, "09:00:01.123456789"},
		{`, layout: "%FT%T.000Z"`, `"2025-03-14T09:00:01.250Z"`, "09:00:01.25"},
		{`, layout: "%a, %e %b %Y %T %Z"`, `"Fri, 14 Mar 2025 10:00:01 CET"`, "09:00:01"},
		{`, layout: "%Y-%j %H"`, `"2025-073 10"`, "09:00:00"},
		{`, layout: "%d.%m.%Y"`, `"30.02.2025"`, fallback},
		{`, layout: "%Y%m%d%H%M%S"`, `20250314100001`, "09:00:01"},
		{`, layout: "%m/%d/%y %I:%M %p %z"`, `"03/14/25 1:00 PM +0400"`, "09:00:00"},
		{`, layout: "%d/%m/%Y %H:%MZ"`, `"14/03/2025 09:00Z"`, "09:00:00"},
		{`, layout: "02 Jan 2006 15:04 MST"`, `"14 Mar 2025 10:00 CET"`, "09:00:00"},
		{`, layout: "02 Jan 2006 15:04 MST"`, `"14 Mar 2025 09:00 GMT"`, "09:00:00"},
		{`, layout: "02 Jan 2006 15:04 MST"`, `"14 Mar 2025 09:00 PST"`, fallback},
		{"", `"2025-02-30T09:00:00Z"`, fallback},
		{"", `"2025-03-14 09:00:00 PM"`, fallback},
		{"", `"14/03/2025 09:00"`, fallback},
		{"", `"1970-01-01T00:00:41"`, fallback},
		{"", `"2000-01-01T00:00:41"`, fallback},
		{"", `86400`, fallback},
		{"", `-1741942801`, fallback},
		{"", `99999999999999999999999`, fallback},
		{"", `null`, fallback},
		{"", `true`, fallback},
	} {
		at, fellBack := timeOf(decoder(t, berlin+tc.settings+"}", everything), tc.text, arrival.UnixNano())
		if got := at.Format("2006-01-02 15:04:05.999999999"); fellBack != (tc.want == fallback) || !fellBack && got != "2025-03-14 "+tc.want {
			t.Errorf("%s%s: got %s (fell back: %v), want %q", tc.text, tc.settings, got, fellBack, tc.want)
		}
	}
}

// A device reports every ten minutes for a year. Its wall clock alone repeats an hour and skips one.
func TestLocalTimesThroughBothChanges(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"Europe/Berlin", "America/New_York", "Australia/Sydney", "Asia/Kolkata"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		keys := "topic: s, time: {field: t, zone: " + name + "}"
		live, recorded := decoder(t, keys, everything), decoder(t, keys, everything)
		for want := time.Date(2025, 1, 1, 0, 0, 7, 0, time.UTC); want.Year() == 2025; want = want.Add(10 * time.Minute) {
			text := want.In(zone).Format(`"2006-01-02T15:04:05"`)
			delay := time.Duration(random.IntN(58)-14) * time.Minute // a fast clock, or a queue
			if got, _ := timeOf(live, text, want.Add(delay).UnixNano()); !got.Equal(want) {
				t.Fatalf("%s %s, %v late: got %v, want %v", name, text, delay, got, want)
			}
			if got, _ := timeOf(recorded, text, 0); !got.Equal(want) {
				t.Fatalf("%s %s, with no arrival time: got %v, want %v", name, text, got, want)
			}
		}
	}
}

func TestHourlyRecordingsFillBothPassesOfTheRepeatedHour(t *testing.T) {
	zone, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range []time.Duration{time.Hour, -time.Hour} { // some exports have the newest first
		d := decoder(t, `topic: "{device}", time: {field: t, zone: Europe/Berlin}`, everything)
		for i := -4; i <= 4; i++ {
			want := time.Date(2025, 10, 26, 0, 0, 0, 0, time.UTC).Add(time.Duration(i) * step)
			for _, device := range []string{"a", "b"} {
				var got int64
				d.Decode([]byte(device), []byte(want.In(zone).Format(`{"t":"2006-01-02 15:04","v":`)+"1}"), 0, func(r *stream.Reading) { got = int64(r.Time) })
				if got != want.UnixNano() {
					t.Errorf("%s, by %v: got %v, want %v", device, step, time.Unix(0, got).UTC(), want)
				}
			}
		}
	}
}

func TestASkippedValueIsNoRefusal(t *testing.T) {
	got := decoder(t, "topic: s", everything).Decode([]byte("s"), []byte(`{"v":1,"mode":"auto"}`), 1, func(*stream.Reading) {})
	if want := (payload.Outcome{Verdict: payload.Decoded, Readings: 1, Skipped: 1}); got != want {
		t.Errorf("got %+v", got)
	}
}

func TestSkippedHourIsWinterTime(t *testing.T) {
	got, _ := timeOf(decoder(t, berlin+"}", everything), `"2025-03-30 02:30:00"`, arrival.UnixNano())
	if want := time.Date(2025, 3, 30, 1, 30, 0, 0, time.UTC); !got.Equal(want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func FuzzTimesAgreeWithTheStandardLibrary(f *testing.F) {
	f.Add("2025-03-14T09:00:01.5+01:00")
	f.Add("2024-02-29T23:59:59Z")
	f.Add("1741942801.5e3")
	d := decoder(f, berlin+"}", everything)
	f.Fuzz(func(t *testing.T, text string) {
		got, _ := timeOf(d, fmt.Sprintf("%q", text), 0)
		var want time.Time
		if want.UnmarshalText([]byte(text)) == nil && want.Format(time.RFC3339Nano) == text && want.Year() > 2001 && want.Year() < 2199 {
			if _, offset := want.Zone(); offset < 24*3600 && offset > -24*3600 && !got.Equal(want) {
				t.Errorf("%s: got %v", text, got)
			}
		}
	})
}
