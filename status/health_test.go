package status

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestJudgement(t *testing.T) {
	streak := func(messages uint64, began, paused, longestPause Seconds) func(*Snapshot) {
		return func(s *Snapshot) {
			s.Pipelines[0].Streaks = []Streak{{"sensors/a/env", messages, began, paused, longestPause, Refusal{Reason: "not JSON"}}}
		}
	}
	allSilent := func(quiet Seconds, readings uint64) func(*Snapshot) {
		return func(s *Snapshot) { s.Census = &Census{Total: 3, Silent: 3, Quiet: quiet, readings: readings} }
	}
	for _, tc := range []struct {
		name   string
		change func(*Snapshot)
		want   string
	}{
		{"all is well", func(*Snapshot) {}, "ok"},
		{"not connected yet", func(s *Snapshot) { s.Broker = Broker{Fault: Fault{"no answer yet", 1}} }, "broker has been failing for 1s: no answer yet"},
		{"one retry", func(s *Snapshot) { s.Upstreams[0].Fault = Fault{"503", 2} }, "ok"},
		{"an upstream that never worked", func(s *Snapshot) { s.Upstreams[0].Fault, s.Upstreams[0].LastDelivery = Fault{"400", 1}, time.Time{} }, "db has been failing for 1s: 400"},
		{"an upstream that hangs", func(s *Snapshot) { s.Upstreams[0].OldestAge = 31 }, "for 31s: it does not answer"},
		{"results set aside", func(s *Snapshot) { s.Upstreams[0].Fault, s.Upstreams[0].Stranded = Fault{"400", 1}, true }, "not every result is reaching upstream db: 400"},
		{"a backlog that drains", func(s *Snapshot) { s.Upstreams[0].OldestAge, s.Upstreams[0].LastDelivery = 9000, noon }, "ok"},
		{"a stray message", streak(1, 20, 20, 0), "ok"},
		{"a burst of noise, just now", streak(50, 1, 0, 0.1), "ok"},
		{"a burst of noise, long ago", streak(50, 60, 59, 0.1), "ok"},
		{"a whole device", streak(3, 25, 5, 10), `env has refused every message from "sensors/a/env" for 25s: not JSON`},
		{"an hourly one, between its messages", streak(3, 10000, 2800, 3600), "not JSON"},
		{"it has been unplugged", streak(90, 1000, 100, 10), "ok"},
		{"no message has a reading", func(s *Snapshot) { s.Pipelines[0].Readings = Readings{} }, "no pipeline has found a reading"},
		{"every device is silent", allSilent(600, 12340), "no reading has come for 10m: every device is silent"},
		{"for a moment", allSilent(40, 12340), "ok"},
		{"and one has spoken since the census", allSilent(600, 12339), "ok"},
	} {
		s := healthySite().snapshot
		tc.change(&s)
		s.assess()
		if got := s.Verdict(); !strings.HasSuffix(got, tc.want+"\n") && (tc.want == "ok" || !strings.Contains(got, tc.want)) {
			t.Errorf("%s: %q, want %q", tc.name, got, tc.want)
		}
		var metrics strings.Builder
		writeMetrics(&metrics, &s)
		if isHealthy := strings.Contains(metrics.String(), "\nweir_healthy 1\n"); isHealthy != (tc.want == "ok") ||
			isHealthy == strings.Contains(metrics.String(), "weir_problem{") {
			t.Errorf("%s: the metrics disagree:\n%s", tc.name, &metrics)
		}
	}
}

func TestADeviceInSeveralPipelinesIsOneDevice(t *testing.T) {
	s := healthySite()
	for fridge := range 30 {
		for _, pipeline := range []string{"cold", "door", "power", "daily"} {
			s.add(func(d *Device) {
				d.Pipeline = pipeline
				if fridge == 7 && pipeline == "door" {
					quiet(d)
				} else if fridge == 7 && pipeline == "power" {
					straggling(d)
				}
			}, fmt.Sprint("f", fridge))
		}
	}
	list, err := listDevices(t.Context(), s, "", 50)
	if err != nil {
		t.Fatal(err)
	}
	first := list.Devices[0]
	if got, want := fmt.Sprintln(list.summary(), list.OK, list.Found, first.Name, first.Pipeline, first.States, first.Pipelines),
		"30: 1 silent, 1 late, 0 skewed 29 30 f7 door [silent late] [cold door power daily]\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// time.zone moves every clock of its pipeline, so it is no cure for one among many.
func TestOneDeviceInAnotherZone(t *testing.T) {
	s := healthySite().add(localTime(0, 0), "a").add(localTime(0, 3600), "b").add(localTime(0, 0), "c")
	list, err := listDevices(t.Context(), s, "", 0)
	if err != nil {
		t.Fatal(err)
	}
	expectAdvice(t, "b", list.Advice, "as if it were in another zone. Its readings are counted, at the times that it gives: set its clock.")
}
