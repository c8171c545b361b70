package status

import (
	"fmt"
	"strings"
	"testing"
)

// expectAdvice wants one piece of advice that contains want, or none if want is empty.
func expectAdvice(t *testing.T, name string, got []string, want string) {
	t.Helper()
	if want == "" && len(got) > 0 || want != "" && (len(got) != 1 || !strings.Contains(got[0], want)) {
		t.Errorf("%s: advice is %q, want %q", name, got, want)
	}
}

func TestAdviceOnDevices(t *testing.T) {
	for _, tc := range []struct {
		name    string
		devices int
		change  func(*Device)
		want    string
	}{
		{"all is well", 5, nil, ""},
		{"a steady hour off", 1, localTime(0, 3597), `"d0" is a steady 1h ahead of the gateway's. That looks like local time: set time.zone`},
		{"the same in epochs", 1, offBy(3597), "set its clock"},
		{"a fleet of those", 9, offBy(3597), "no setting of weir's undoes"},
		{"the wrong zone is set", 2, localTime(3600, -6*3600), "which is now UTC-05:00"},
		{"an unset clock", 3, func(d *Device) { d.TimeFault = "a time before 2001" }, `3 devices (such as "d0"): a time before 2001. Set its clock`},
		{"silence", 1, quiet, `"d0" was last heard 10m ago: it usually reports every 10s, and counts as silent after 30s. Check its power`},
		{"too late", 1, func(d *Device) { d.TooLate = 10 }, "past allowed_lateness. Remove"},
		{"allowed_lateness has since been removed", 1, func(d *Device) { d.TooLate, d.TakesAnyAge = 10, true }, ""},
		{"a fleet in India", 500, localTime(0, 19800), `500 devices (such as "d0") is a steady 5h30m ahead`},
		{"west of Greenwich", 1, offBy(-5 * 3600), "5h behind"},
		{"an hour behind, and catching up", 1, func(d *Device) { d.ClockOffset, d.Steady = -3600, false }, ""},
		{"no zone has this offset", 1, offBy(900), "set its clock"},
		{"a clock in 1970", 1, offBy(-56 * 365 * 86400), "56y behind"},
		{"the gateway is in 1970", 20, offBy(56 * 365 * 86400), "the gateway's own clock"},
		{"stamped on arrival", 1, func(d *Device) { d.ClockOffset, d.HasClock = 3600, false }, ""},
		{"many stragglers", 2, straggling, "100 readings up to 23s out of order, and the watermark allows 5s. Set watermark.out_of_orderness: 30s"},
		{"a rare straggler", 1, func(d *Device) { d.Stragglers, d.MaxDisorder = 4, 23 }, ""},
		{"the setting has since been raised", 1, func(d *Device) { straggling(d); d.OutOfOrderness = 30 }, ""},
		{"a backlog", 1, func(d *Device) { d.Backlog = 900 }, ""},
		{"backlogs, each begun by a few stragglers", 1, func(d *Device) { straggling(d); d.Backlog = 400 }, ""},
		{"an earlier pipeline's results", 1, func(d *Device) { straggling(d); d.Derived = true }, ""},
	} {
		s := healthySite()
		for i := range tc.devices {
			s.add(tc.change, fmt.Sprint("d", i))
		}
		list, err := listDevices(t.Context(), s, "finds nothing", 1)
		if err != nil {
			t.Fatal(err)
		}
		expectAdvice(t, tc.name, list.Advice, tc.want)
	}
}

func TestAdviceOnTheAgent(t *testing.T) {
	unheard := func(s *Snapshot) { s.Pipelines[0].Matched, s.Pipelines[0].Readings = 0, Readings{} }
	for _, tc := range []struct {
		name   string
		change func(*Snapshot)
		want   string
	}{
		{"all is well", func(*Snapshot) {}, ""},
		{"a tenth of the outbox in two hours", func(s *Snapshot) {
			s.Outbox.Bytes, s.Upstreams[0].OldestAge, s.Upstreams[0].Error = 10<<20, 7200, "refused"
		}, "10.0 MiB of 100.0 MiB used, about 18 hours left"},
		{"half of it is from before a restart", func(s *Snapshot) {
			u := &s.Upstreams[0]
			s.Outbox.Bytes, u.OldestAge, u.Error, u.Results.Waiting, u.Inherited = 10<<20, 7200, "refused", 100, 50
		}, "about 36 hours left"},
		{"a draining outbox", func(s *Snapshot) { s.Outbox.Bytes, s.Upstreams[0].OldestAge = 10<<20, 7200 }, ""},
		{"no topic", unheard, "env has matched no topic: nothing has come on sensors/{device}/env"},
		{"a near miss", func(s *Snapshot) { unheard(s); s.Unmatched = []string{"sensors/a/Env"} }, `"sensors/a/Env"`},
		{"no topic yet", func(s *Snapshot) { unheard(s); s.Uptime = 1 }, ""},
		{"no broker", func(s *Snapshot) { unheard(s); s.Broker.Connected = false }, ""},
		{"a cascade has no topic", func(s *Snapshot) { unheard(s); s.Pipelines[0].From = "minute" }, ""},
		{"nothing decodes", func(s *Snapshot) { s.Pipelines[0].Readings = Readings{} }, "found no reading in 12,342 messages"},
		{"nothing passes", func(s *Snapshot) { s.Pipelines[0].Readings = Readings{Received: 9, Filtered: 9} }, "filtered out all 9"},
		{"too late", func(s *Snapshot) { s.Pipelines[0].Readings.TooLate = 1 }, "1 reading past allowed_lateness"},
		{"at a limit", func(s *Snapshot) { s.Pipelines[0].Readings.Refused = 2 }, "under limits"},
		{"a misspelt field", func(s *Snapshot) { s.Pipelines[0].Valueless = []string{`field "godo" has never had a value`} }, `"godo"`},
		{"no times", func(s *Snapshot) { s.Pipelines[0].TimeFallbacks = 5000 }, "time.field"},
		{"a lost session", func(s *Snapshot) { s.Broker.SessionsLost = 1 }, "persistence"},
		{"skipped ids", func(s *Snapshot) { s.Broker.IDGaps = 40 }, "max_queued_messages"},
		{"QoS 0", func(s *Snapshot) { s.Broker.AtMostOnce = 40 }, "upgrade_outgoing_qos"},
		{"dropped", func(s *Snapshot) { s.Upstreams[0].Results.Dropped = 7 }, "outbox.max_size"},
		{"set aside", func(s *Snapshot) { s.Upstreams[0].Results.SetAside, s.Upstreams[0].Kept = 7, 7 }, "rejected 7 results"},
		{"and since sent again", func(s *Snapshot) { s.Upstreams[0].Results.SetAside = 7 }, ""},
		{"damage", func(s *Snapshot) { s.Disk.Damage = []string{"3 keys lost"} }, "3 keys lost"},
	} {
		s := healthySite().snapshot
		tc.change(&s)
		expectAdvice(t, tc.name, advise(&s), tc.want)
	}
}
