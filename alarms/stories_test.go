package alarms_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	second, minute, hour = time.Second, time.Minute, time.Hour
	day                  = 24 * hour

	warm      = `{name: warm, raise: "t > 8", for: 15m}`
	dead      = `{name: dead, silent: 10m}`
	hot, cool = `"t":9`, `"t":4`
)

func only(alarms ...string) string { return "alarms: [" + strings.Join(alarms, ", ") + "]" }

func TestAnAlarmFallsDueWithoutAnotherReading(t *testing.T) {
	eitherWay(t, only(`{name: open, raise: "door == 'open'", for: 5m, message: "{device}: {door}, says {by}"}`), func(s *site) {
		s.send("a", 0, `"door":"open","by":"reed"`)
		s.waitUntil(5*minute + 5*second)
		s.expect()
		s.waitUntil(5*minute + 6*second)
		if got := s.events[0].Event.Message; got != "a: open, says reed" {
			s.t.Errorf("the message is %q", got)
		}
		s.expect("a open raised 5m0s since 0s door=open by=reed")
		// It had been shut in time, but an event is never taken back.
		s.send("a", 4*minute, `"door":"shut"`)
		s.waitUntil(6 * minute)
		s.expect("a open cleared 5m0.000000001s since 4m0s door=shut")
	})
}

func TestOnlyTimeInWhichWeirCouldHearCounts(t *testing.T) {
	eitherWay(t, only(warm, dead), func(s *site) {
		s.send("a", 0, hot)
		s.waitUntil(4 * minute)
		s.outage(hour + 4*minute)
		s.waitUntil(hour + 10*minute - second)
		s.expect()
		s.waitUntil(hour + 10*minute + second)
		s.expect("a dead raised 10m0s since 0s")
		s.waitUntil(hour + 15*minute + 6*second)
		s.expect("a warm raised 15m0s since 0s t=9")
		s.send("a", s.running, `"t":9`)
		s.expect("a dead cleared 1h15m6s since 1h15m6s")
	})
}

func TestABacklogStampedOnArrivalRaisesNothingFalse(t *testing.T) {
	eitherWay(t, `topic: "{device}", `+only(warm), func(s *site) {
		s.publish("a", "{"+hot+"}")
		s.publish("b", "{"+hot+"}")
		s.waitUntil(minute)
		s.outage(hour)
		s.publish("a", "{"+hot+"}")
		s.publish("a", "{"+cool+"}") // at any time in the outage
		s.publish("b", "{"+hot+"}")
		s.waitUntil(hour + 13*minute)
		s.expect()
		s.waitUntil(2 * hour)
		s.expect("b warm raised 15m0s since 0s t=9")
	})
}

func TestAWrongClockRaisesNothing(t *testing.T) {
	for _, offset := range []time.Duration{20 * minute, 5 * hour, 400 * day, -30 * minute, -5 * hour, -400 * day} {
		for _, lasts := range []time.Duration{10 * second, 20 * second, 5 * minute} {
			t.Run(fmt.Sprint(offset, " for ", lasts), func(t *testing.T) {
				s := newSite(t, only(warm), lasts == 20*second)
				s.every(10*second, minute, 0, cool)
				s.every(10*second, 3*minute, 0, hot)
				s.every(10*second, 3*minute+lasts, offset, hot)
				s.every(10*second, 13*minute, 0, hot)
				s.every(10*second, 20*minute, 0, cool)
				s.expect()
			})
		}
	}
}

func TestAWrongClockHidesNothing(t *testing.T) {
	// Each gives a reading's stamp from the true time.
	clocks := map[string]func(time.Duration) time.Duration{"stuck": func(at time.Duration) time.Duration { return min(at, 2*minute) }}
	for _, offset := range []time.Duration{20 * minute, 5 * hour, 400 * day, -30 * minute, -hour, -400 * day} {
		for _, wrong := range [][2]time.Duration{{0, day}, {2 * minute, day}, {5 * minute, day}, {9 * minute, day}, {0, 9 * minute}, {2 * minute, 130 * second}} {
			clocks[fmt.Sprint(offset, " in ", wrong)] = func(at time.Duration) time.Duration {
				if wrong[0] <= at && at < wrong[1] {
					return at + offset
				}
				return at
			}
		}
	}
	for name, stamp := range clocks {
		s := newSite(t, only(warm), strings.Contains(name, "[5m"))
		for ; s.running < 32*minute; s.waitUntil(s.running + 10*second) {
			if 5*minute <= s.running && s.running < 30*minute {
				s.send("a", stamp(s.running), hot)
			} else {
				s.send("a", stamp(s.running), cool)
			}
		}
		events := s.events
		near := func(e delivered, at time.Duration) bool { return e.at >= at && e.at <= at+11*second }
		if len(events) != 2 || !near(events[0], 20*minute) || !near(events[1], 30*minute) || events[0].Point >= events[1].Point {
			t.Errorf("with a clock that is %s: %q", name, s.take())
		}
	}
}

func TestTheGatewaysClockMayBePutRight(t *testing.T) {
	eitherWay(t, `topic: "{device}", `+only(warm, dead), func(s *site) {
		s.wallSkew = -400 * day
		s.publish("b", "{"+cool+"}")
		for ; s.running < 14*minute; s.waitUntil(s.running + minute) {
			s.publish("a", "{"+hot+"}")
			s.wallSkew = 0
		}
		s.expect("b dead raised 10m0s since 0s")
		s.waitUntil(16 * minute)
		s.expect("a warm raised 15m0s since 0s t=9")
	})
}

func TestAnEditClearsOnlyTheAlarmThatItTouches(t *testing.T) {
	const quick, changed = `{name: quick, raise: "t > 8"}`, `{name: quick, raise: "t > 7"}`
	eitherWay(t, only(warm, quick), func(s *site) {
		s.send("a", 0, hot)
		s.waitUntil(minute)
		s.expect("a quick raised 0s since 0s t=9")
		s.edit(`window: {type: tumbling, size: 1h}, output: {measurement: other}, ` + only(changed, warm))
		if got := s.events[0].Measurement; got != "p_alarms" {
			s.t.Errorf("it was cleared in %s, where it had not been raised", got)
		}
		s.expect("a quick cleared 1m0s since 1m0s t=9 as the alarm was changed")
		s.send("a", 58*second, hot)
		s.waitUntil(16 * minute)
		s.expect("a quick raised 1m0.000000001s since 58s t=9", "a warm raised 15m0s since 0s t=9")
		s.edit(only(changed))
		s.expect("a warm cleared 15m58s since 15m58s t=9 as the alarm was removed")
		if got := s.graph.Alarms(0); len(got) != 1 || got[0].Raised != 1 || describe(&got[0].Listed[0]) != "a quick raised 1m0.000000001s since 58s t=9" {
			s.t.Errorf("the status is %+v", got)
		}
		if got := s.graph.Episodes(0, "\x01a", epoch, epoch.Add(day)); len(got) != 1 || got[0].Cleared != 0 {
			s.t.Errorf("the episodes are %+v", got)
		}
	})
}

func TestAnEditOfTheMessageRestartsNothingAndMixesUpNoValue(t *testing.T) {
	with := func(message string) string {
		return only(`{name: warm, raise: "t > 8", for: 15m, message: "` + message + `"}`)
	}
	for _, messages := range [][2]string{{"{rh}", "{lux}"}, {"{rh} {lux}", "hot"}, {"hot", "{rh} {lux}"}} {
		eitherWay(t, with(messages[0]), func(s *site) {
			s.every(minute, 3*minute, 0, `"t":9,"rh":40,"lux":7`)
			s.edit(with(messages[1]))
			s.waitUntil(hour)
			s.expect("a warm raised 15m0s since 0s t=9")
		})
	}
}

func TestANewSilenceAlarmCoversDevicesThatAreDeadAlready(t *testing.T) {
	eitherWay(t, only(warm), func(s *site) {
		s.send("a", 0, cool)
		s.waitUntil(hour)
		s.edit(only(warm, dead))
		s.waitUntil(2 * hour)
		s.expect("a dead raised 1h10m0s since 1h0m0s")
	})
}

func TestARaisedDeviceDoesNotExpire(t *testing.T) {
	eitherWay(t, only(warm), func(s *site) {
		s.send("a", 0, hot)
		s.send("b", 0, cool)
		s.waitUntil(30 * day)
		if keys := s.graph.Stats()[0].Keys; keys != 1 {
			s.t.Errorf("%d keys are left", keys)
		}
		s.send("a", 30*day, cool)
		s.waitUntil(31 * day)
		s.expect("a warm raised 15m0s since 0s t=9", "a warm cleared 720h0m0s since 720h0m0s t=4")
	})
}

func TestARepeatIsASignOfLife(t *testing.T) {
	eitherWay(t, "dedup: {}, "+only(dead), func(s *site) {
		for ; s.running < hour; s.waitUntil(s.running + 9*minute) {
			s.send("a", 0, cool)
		}
		s.expect()
	})
}

func TestABacklogThatComesAgainIsNotReportedAgain(t *testing.T) {
	eitherWay(t, only(`{name: warm, raise: "t > 8"}`), func(s *site) {
		for range 2 {
			s.send("a", hour, cool)
			s.send("a", minute, hot)
			s.send("a", 2*minute, cool)
			s.waitUntil(s.running + minute)
		}
		s.expect("a warm raised 1m0s since 1m0s t=9 late", "a warm cleared 2m0s since 2m0s t=4 late")
	})
}

func TestStragglersAmongLiveReadingsMakeNoEpisode(t *testing.T) {
	eitherWay(t, only(warm), func(s *site) {
		s.every(minute, hour, 0, cool)
		s.send("a", 10*minute+second, hot)
		s.send("a", 40*minute+second, cool)
		s.waitUntil(2 * hour)
		s.expect()
	})
}

func TestAlarmsChangeNoResult(t *testing.T) {
	const window = `window: {type: tumbling, size: 1m}, fields: [t], aggregates: [count, time_mean]`
	run := func(inside string) *site {
		s := newSite(t, inside, false)
		s.results = []string{}
		for ; s.running < 10*minute; s.waitUntil(s.running + 50*second) {
			s.send("a", s.running, cool)
			s.send("a", s.running+20*second, `"door":1`)
		}
		s.graph.Finish()
		return s
	}
	without, with := run(window), run(window+", "+only(`{name: open, raise: "door == 1"}`, dead))
	with.expect("a open raised 20s since 20s door=1")
	if len(with.results) == 0 || !slices.Equal(with.results, without.results) {
		t.Errorf("with alarms the results are\n%q\nand without\n%q", with.results, without.results)
	}
}

const shaking = `window: {type: tumbling, size: 1m}, trigger: {count: 1}, alarms: [{name: shaking, watch: results, raise: "t_mean > 8"}]`

func TestOnlyWholeResultsAreJudged(t *testing.T) {
	eitherWay(t, shaking, func(s *site) {
		s.send("a", 0, hot)
		s.waitUntil(3 * minute) // an early result and a preview have come
		s.send("a", 30*second, cool)
		s.send("a", 70*second, hot)
		s.send("a", 130*second, cool)
		s.expect("a shaking raised 2m0s since 2m0s t_mean=9")
		s.waitUntil(20 * minute) // the device has died, so the preview is all that there will be
		s.expect("a shaking cleared 3m0s since 3m0s t_mean=4")
		s.send("a", 20*minute, hot)
		s.edit(strings.Replace(shaking, "size: 1m", "size: 2m", 1))
		s.waitUntil(hour)
		s.expect()
	})
}

func TestACorrectionOfTheLatestResultIsJudged(t *testing.T) {
	eitherWay(t, shaking, func(s *site) {
		s.send("a", 0, hot)
		s.send("a", 70*second, cool)
		s.send("a", 10*second, cool)
		s.waitUntil(second)
		s.expect("a shaking raised 1m0s since 1m0s t_mean=9", "a shaking cleared 1m0.000000001s since 1m0s t_mean=6.5")
	})
}

func TestAConditionWithoutValuesIsReported(t *testing.T) {
	s := newSite(t, `window: {type: count, size: 1}, `+only(warm, `{name: wet, raise: "rh > 80"}`, `{name: damp, watch: results, raise: "rh_max > 80"}`), false)
	s.send("a", 0, cool)
	want := []string{`raise of alarm "wet" has never had a value, as no reading had rh`, `raise of alarm "damp" has never had a value, as no reading had rh_max`}
	if got := s.graph.Stats()[0].Valueless; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
