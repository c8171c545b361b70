package triggers

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"weir/state/wire"
	"weir/stream"
)

// aboveFive is a window whose one expression holds if the latest value is above 5.
type aboveFive float64

func (v aboveFive) Holds(int) bool { return v > 5 }

// play runs events through a trigger, and marks with ! each that fires it. An event is a reading such as 3s=7,
// which arrives at its own time, the mark as m10s, or running time as t10s. The state is saved and read after each.
func play(t *testing.T, spec Spec, events string) string {
	trigger, s := New(spec), new(State)
	words := strings.Fields(strings.ReplaceAll(events, "!", ""))
	for i, word := range words {
		when, value, _ := strings.Cut(strings.TrimLeft(word, "mt"), "=")
		at, err := time.ParseDuration(when)
		if err != nil {
			t.Fatal(err)
		}
		var fires bool
		switch word[0] {
		case 'm':
			fires = trigger.NextTick(s) < stream.Time(at) && trigger.OnMark(s, stream.Time(at))
		case 't':
			fires = trigger.NextTimeout(s) <= stream.Running(at) && trigger.OnTime(s, stream.Running(at))
		default:
			r := new(stream.Reading)
			v, err := strconv.ParseFloat(value, 64)
			if err == nil {
				r.Fields = []stream.Field{{Name: "v", Value: stream.Float(v)}}
			}
			fires = trigger.OnElement(s, Element{Time: stream.Time(at), Now: stream.Running(at), Count: 1, Reading: r, Window: aboveFive(v)})
		}
		if fires {
			words[i] += "!"
			s.Fired()
		}
		var c wire.Codec
		s.Code(&c)
		c.Read(c.Bytes())
		s = new(State)
		s.Code(&c)
	}
	return strings.Join(words, " ")
}

func TestTriggers(t *testing.T) {
	const s = time.Second
	for _, tc := range []struct {
		name   string
		spec   Spec
		events string
	}{
		{"count starts again after a firing", Spec{Count: 2}, "1s 2s! 3s 4s!"},
		{"a tick fires once the mark is past it", Spec{Every: 10 * s}, "3s m10s m11s! 12s m21s!"},
		{"a tick with nothing new is left out", Spec{Every: 10 * s}, "3s m11s! m21s 22s m30s m31s!"},
		{"ticks that come together are one", Spec{Every: 10 * s}, "3s m55s! 56s m60s m61s!"},
		{"a timeout runs from the first unreported reading", Spec{Timeout: 5 * s}, "1s 4s t5s t6s! t20s 21s t25s t26s!"},
		{"delta moves its reference only when it fires", Spec{Delta: &Delta{"v", 2}}, "1s=10 2s=12 3s=12.5! 4s=11 5s=10!"},
		{"delta waits for its field", Spec{Delta: &Delta{"v", 2}}, "1s 2s=10 3s 4s=13!"},
		{"when fires at each reading while it is true", Spec{When: "v > 5"}, "1s=5 2s=6! 3s=7! 4s=1"},
		{"several keys mean any", Spec{Count: 3, Timeout: 5 * s}, "1s t6s! 7s 8s 9s! t20s"},
		{"all remembers what was met", Spec{All: []Spec{{When: "v > 5"}, {Count: 3}}}, "1s=9 2s=0 3s=0! 4s=0 5s=0 6s=0 7s=9!"},
		{"groups nest", Spec{Any: []Spec{{Count: 4}, {All: []Spec{{Count: 2}, {Timeout: 5 * s}}}}}, "1s t6s 7s! 8s 9s 10s 11s!"},
	} {
		if got := play(t, tc.spec, tc.events); got != tc.events {
			t.Errorf("%s:\n got %s\nwant %s", tc.name, got, tc.events)
		}
	}
}

func TestMergedSessionsAddTheirCountsAndKeepTheEarlierTimeout(t *testing.T) {
	trigger := New(Spec{Count: 3, Timeout: 5})
	var first, later State
	trigger.OnElement(&first, Element{Now: 20, Count: 1})
	trigger.OnElement(&later, Element{Now: 10, Count: 1})
	trigger.Absorb(&first, &later)
	if due := trigger.NextTimeout(&first); due != 15 || !trigger.OnElement(&first, Element{Now: 21, Count: 1}) {
		t.Errorf("the timeout is at %d, and %d readings are unreported", due, first.Unreported)
	}
}

func TestFingerprintsTellTriggersApart(t *testing.T) {
	seen := map[string]bool{}
	for _, spec := range []Spec{
		{Count: 2}, {Count: 3}, {Every: 2}, {Timeout: 2}, {When: "2"}, {Delta: &Delta{"v", 2}}, {Delta: &Delta{"w", 2}},
		{Any: []Spec{{Count: 2}, {Timeout: 2}}}, {All: []Spec{{Count: 2}, {Timeout: 2}}},
	} {
		fingerprint := New(spec).Fingerprint()
		if seen[fingerprint] || fingerprint != New(spec).Fingerprint() {
			t.Errorf("%+v has the fingerprint %q", spec, fingerprint)
		}
		seen[fingerprint] = true
	}
}
