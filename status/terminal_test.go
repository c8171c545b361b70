package status

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func overview(t *testing.T, s *site) Overview {
	t.Helper()
	list, err := listDevices(t.Context(), s, "", 5)
	if err != nil {
		t.Fatal(err)
	}
	return Overview{&s.snapshot, list}
}

func TestOverview(t *testing.T) {
	const want = `weir 1.2.3, up 1h5m: healthy

broker    tcp://broker:1883 connected, last message 2s ago
messages  12,345 received = 12,340 decoded + 3 ignored + 2 refused
devices   2: 1 silent, 0 late, 0 skewed
disk      3.0 MiB written, checkpoint 1m ago, outbox 0 B of 100.0 MiB

PIPELINE  COUNTED  FILTERED  DUPLICATE  TOO LATE  REFUSED  OPEN  RESULTS
env       12,300   30        10         0         0        4     205

UPSTREAM  STATE  DELIVERED  WAITING  SET ASIDE  DROPPED  LAST DELIVERY
db        ok     204        1        0          0        1m ago

ADVICE
- "cellar" was last heard 10m ago: it usually reports every 10s, and counts as
  silent after 30s. Check its power and its link to the broker, and look for it
  among the refusals. A device that is gone for good leaves the list after
  state_ttl.

DEVICE  PIPELINE  STATE   HEARD    CLOCK  READINGS
cellar  env       silent  10m ago  0s     1,000
`
	o := overview(t, healthySite().add(nil, "attic").add(quiet, "cellar"))
	if got := o.Text(80, nil); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	earlier := healthySite().snapshot
	earlier.Uptime -= 2
	earlier.Messages.Received -= 5
	earlier.Pipelines[0].Readings.Counted -= 4000
	earlier.Upstreams[0].Results.Delivered++ // as after a restart
	o.Advice = []string{"a", "b", "c"}
	live := o.Text(80, &earlier)
	for _, want := range []string{"12,345 received (2.5/s)", "12,300 (2,000/s)", "204 (-)", "attic", "has 3 more"} {
		if !strings.Contains(live, want) {
			t.Errorf("no %q in\n%s", want, live)
		}
	}
}

func FuzzTextStaysText(f *testing.F) {
	for _, text := range []string{"\x1b[2J\x1b]0;title\a", "a\nb\tc\r", "\u009b31m\x9b", "\u202egpj.exe", "%s%!", "\xff\xfe", "温度", "\x7f\U000e0041"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s := healthySite().add(offBy(3600), text)
		s.snapshot.Refusals = []Refusal{{Topic: text, Payload: text, Reason: text}}
		s.snapshot.Unmatched, s.snapshot.Problems = []string{text}, []string{text}
		report, err := reportDevice(t.Context(), s, text)
		if err != nil || report.Found != 1 {
			t.Fatalf("report = %v, %v", report, err)
		}
		shown := overview(t, s).Text(80, nil) + report.Text(80, noon)
		var encoded strings.Builder
		var decoded DeviceReport
		if err := errors.Join(WriteJSON(&encoded, report), json.Unmarshal([]byte(encoded.String()), &decoded)); err != nil ||
			utf8.ValidString(text) && decoded.Name != text {
			t.Errorf("%q came back from JSON as %q, %v", text, decoded.Name, err)
		}
		shown += encoded.String()
		if !utf8.ValidString(shown) || strings.ContainsFunc(shown, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) ||
			strings.Contains(Printable(text), "\n") {
			t.Errorf("%q is shown as %q", text, shown)
		}
	})
}

func TestSeconds(t *testing.T) {
	for s, want := range map[Seconds]string{0: "0s", 0.0021: "2.1ms", 0.25: "250ms", 0.9999: "1s", 59.6: "1m", -3600: "-1h", 3659: "1h", 90061: "1d1h"} {
		if got := s.String(); got != want {
			t.Errorf("%g seconds = %q, want %q", float64(s), got, want)
		}
	}
}
