package alarms_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// measured is one reading of a fridge. Some have no temperature.
type measured struct {
	stamp, arrives time.Duration
	t              int
	hasT           bool
}

// limits is the alarm under test: raised above high, and cleared below low.
type limits struct {
	high, low     int
	on, off, wait time.Duration
}

func (l limits) config() string {
	return fmt.Sprintf(`watermark: {out_of_orderness: %v}, alarms: [{name: warm, raise: "t > %d", for: %v, clear: "t < %d", clear_for: %v}]`,
		l.wait, l.high, l.on, l.low, l.off)
}

// model is the plain definition, over readings in order of time. It reports what has fallen due by the end.
func (l limits) model(readings []measured, end time.Duration) (events []string) {
	readings = slices.DeleteFunc(slices.Clone(readings), func(r measured) bool { return !r.hasT })
	raised, last := false, time.Duration(-1)
	for i := 0; i < len(readings); {
		holds, delay, state := func(t int) bool { return t > l.high }, l.on, "raised"
		if raised {
			holds, delay, state = func(t int) bool { return t < l.low }, l.off, "cleared"
		}
		if !holds(readings[i].t) {
			i++
			continue
		}
		since := readings[i].stamp
		for i < len(readings) && readings[i].stamp <= since+delay && holds(readings[i].t) {
			i++
		}
		if i < len(readings) && readings[i].stamp < since+delay || since+delay > end {
			continue
		}
		raised, last = !raised, max(since+delay, last+1)
		events = append(events, fmt.Sprintf("a warm %s %v since %v t=%d", state, last, since, readings[i-1].t))
	}
	return events
}

func randomLimits(random *rand.Rand) limits {
	seconds := func(choices ...time.Duration) time.Duration { return choices[random.IntN(len(choices))] * time.Second }
	return limits{high: 8, low: 9 - 3*random.IntN(2), on: seconds(0, 3, 20, 90), off: seconds(0, 0, 7, 30), wait: seconds(0, 5, 30)}
}

// wander returns readings from a time on, whose temperature stays put for a while and then jumps.
func wander(random *rand.Rand, from time.Duration, count int) (readings []measured) {
	t, stride := 4, 1+random.IntN(12)
	for range count {
		from += time.Duration(1+random.IntN(stride)) * time.Second
		if random.IntN(6) == 0 {
			t = 3 + random.IntN(10)
		}
		readings = append(readings, measured{stamp: from, arrives: from, t: t, hasT: random.IntN(10) > 0})
	}
	return readings
}

func (s *site) sendMeasured(r measured) {
	if r.hasT {
		s.send("a", r.stamp, fmt.Sprintf(`"t":%d`, r.t))
	} else {
		s.send("a", r.stamp, `"rh":40`)
	}
}

func TestEventsAreThoseOfTheSortedReadings(t *testing.T) {
	episodes := 0
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 1))
		l, sorted := randomLimits(random), wander(random, 0, 150)
		arriving := slices.Clone(sorted)
		for i := range arriving {
			arriving[i].arrives += time.Duration(random.Int64N(int64(l.wait) + 1))
		}
		slices.SortStableFunc(arriving, func(a, b measured) int { return cmp.Compare(a.arrives, b.arrives) })

		s := newSite(t, l.config(), seed%8 == 0)
		for i := 0; i < len(arriving); i++ {
			s.waitUntil(max(s.running, arriving[i].arrives))
			s.sendMeasured(arriving[i])
			if random.IntN(40) == 0 { // the broker keeps the next few, and hands them over together
				s.outage(arriving[min(i+random.IntN(30), len(arriving)-1)].arrives)
			}
		}
		s.waitUntil(s.running + time.Hour)
		want := l.model(sorted, s.running)
		episodes += len(want) / 2
		s.expect(want...)
		if t.Failed() {
			t.Fatalf("seed %d: %s", seed, l.config())
		}
	}
	if episodes < 300 {
		t.Errorf("only %d episodes were tried", episodes)
	}
}

func TestABacklogAddsItsOwnEpisodesAndChangesNoOther(t *testing.T) {
	episodes := 0
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 2))
		l := randomLimits(random)
		// The fridge is cool when it goes out of reach, and when it comes back.
		before := append(wander(random, 0, 30), measured{stamp: 10 * time.Minute, t: 3, hasT: true}, measured{stamp: 12 * time.Minute, t: 3, hasT: true})
		backlog := wander(random, 13*time.Minute, 80)
		live := slices.Concat(before, []measured{{stamp: time.Hour, t: 3, hasT: true}}, wander(random, time.Hour, 60))
		end := time.Duration(0)
		for _, r := range backlog {
			if r.hasT {
				end = r.stamp
			}
		}
		wantLate := l.model(backlog, end)
		wantLate = wantLate[:len(wantLate)/2*2]
		episodes += len(wantLate) / 2

		random.Shuffle(len(backlog), func(i, j int) { backlog[i], backlog[j] = backlog[j], backlog[i] })
		s, comesAfter := newSite(t, l.config(), seed%8 == 0), len(before)+random.IntN(30)
		for i, r := range live {
			s.waitUntil(r.stamp)
			s.sendMeasured(r)
			for k := 0; i == comesAfter && k < len(backlog); k++ {
				s.sendMeasured(backlog[k])
			}
		}
		s.waitUntil(s.running + time.Hour)

		var gotLive, gotLate []string
		for _, event := range s.take() {
			if event, isLate := strings.CutSuffix(event, " late"); isLate {
				gotLate = append(gotLate, event)
			} else {
				gotLive = append(gotLive, event)
			}
		}
		if wantLive := l.model(live, s.running); !slices.Equal(gotLive, wantLive) || !slices.Equal(gotLate, wantLate) {
			t.Fatalf("seed %d: %s\nlive: %q\nwant: %q\nlate: %q\nwant: %q", seed, l.config(), gotLive, wantLive, gotLate, wantLate)
		}
	}
	if episodes < 50 {
		t.Errorf("only %d late episodes were tried", episodes)
	}
}
