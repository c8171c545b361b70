package agent_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestTheLedgerAccountsForEveryMessageAndReading(t *testing.T) {
	strict := strings.Replace(usual, "fields: [v]", `fields: [v], filter: "v > 0", dedup: {}, allowed_lateness: 0s`, 1)
	g := newGateway(t, 1, strict+"limits: {message_size: 1KiB}")
	g.send("a", 30, 1)
	g.send("a", 30, 1) // a duplicate
	g.send("a", 31, 0) // filtered
	g.send("a", 1, 1)  // too late
	g.broker.publish("s/broken", `{"ts":`)
	g.broker.publish("s/huge", strings.Repeat(" ", 2000))
	g.broker.publish("elsewhere", "1")
	g.send("a", 32, 1)
	g.broker.messages[7].Retained = true
	g.step()

	s := g.Summary()
	p := s.Pipelines[0]
	for name, count := range map[string]struct{ got, want uint64 }{
		"acknowledged": {uint64(g.broker.acknowledged), 8},
		"received":     {s.Received, 8}, "decoded": {s.Decoded, 4}, "refused": {s.Refused, 2},
		"ignored": {s.Ignored, 2}, "unmatched": {s.Unmatched, 1}, "retained": {s.Retained, 1},
		"readings": {p.Intake.Readings, 4}, "counted": {p.Counted, 1}, "filtered": {p.Intake.Filtered, 1},
		"duplicates": {p.Duplicates, 1}, "too late": {p.TooLate, 1},
	} {
		if count.got != count.want {
			t.Errorf("%s: %d, want %d", name, count.got, count.want)
		}
	}
}

func TestTheLedgerLeavesOutWhatRecoverySteps(t *testing.T) {
	g := newGateway(t, 1, usual)
	g.closeAWindow()
	g.broker.publish("s/broken", `{"ts":`)
	g.step()
	g.send("a", 11, 1)
	g.cutPower(usual)
	if s := g.Summary(); s.Received != 1 || s.Pipelines[0].Counted != 1 || len(s.Refusals) > 0 {
		t.Errorf("after a restart and one message: %+v", s)
	}
}

func TestOneBrokenSensorDoesNotHideAnother(t *testing.T) {
	g := newGateway(t, 1, usual)
	g.broker.publish("s/rare", `{"ts":`)
	for i := range 100 {
		g.broker.publish("s/noisy", fmt.Sprintf(`{"ts":%d,`, i))
	}
	g.step()
	var got []string
	for _, r := range g.Summary().Refusals {
		got = append(got, r.Topic+" "+r.Payload)
	}
	if want := []string{`s/rare {"ts":`, `s/noisy {"ts":99,`}; !slices.Equal(got, want) {
		t.Errorf("the refusals are %q, want %q", got, want)
	}
}
