package agent_test

import (
	"errors"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"weir/source"
)

const firstSum = "sums a 0s final v_sum=3"

// closeAWindow sends three messages, which give firstSum and leave 4 in the next window.
func (g *gateway) closeAWindow() {
	g.send("a", 1, 1)
	g.send("a", 2, 2)
	g.send("a", 10, 4)
}

func TestNothingIsAcknowledgedOrPublishedBeforeTheSync(t *testing.T) {
	g := newGateway(t, 1, usual)
	g.broker.patience = 300 * time.Millisecond
	operations := g.disk.Operations()
	g.closeAWindow()
	if sleep := g.step(); sleep != g.broker.patience || g.disk.Operations() != operations {
		t.Errorf("the agent made %d disk operations, and sleeps for %v", g.disk.Operations()-operations, sleep)
	}
	g.expect(0)
	g.pass(g.broker.patience)
	g.expect(3, firstSum)
}

// The write and the sync each fail in turn.
func TestAFailedCommitShowsNothingAndIsTriedAgain(t *testing.T) {
	for operation := 1; operation <= 2; operation++ {
		g := newGateway(t, 1, usual)
		g.closeAWindow()
		g.disk.FailAt(operation)
		g.step()
		g.expect(0)
		g.pass(time.Second)
		g.expect(3, firstSum)
		g.cutPower(usual)
		g.expect(3, firstSum)
	}
}

func TestAPowerCutAtAnyWriteCountsEachReadingOnce(t *testing.T) {
	for seed := range uint64(20) {
		for operation, killed := 1, true; killed; operation++ {
			g := newGateway(t, seed, usual)
			g.disk.KillAt(operation)
			g.closeAWindow()
			_, _ = g.Step() // any of these may meet the kill
			_ = g.Checkpoint()
			g.send("a", 11, 8)
			_, _ = g.Step()
			killed = g.disk.Dead()
			if operation == 1 && !killed {
				t.Fatal("nothing was written")
			}
			g.send("a", 20, 16)
			g.cutPower(usual)
			g.expect(5, firstSum, "sums a 10s final v_sum=12")
		}
	}
}

func TestRecoveryRepeatsWhatTheClockDecided(t *testing.T) {
	const onArrival = `pipelines: [{name: plain, topic: "s/{device}", fields: [v], aggregates: [sum],
	  window: {type: tumbling, size: 10s}, trigger: {timeout: 2s}}]`
	g := newGateway(t, 1, onArrival)
	for second := range 40 {
		if second%7 < 2 {
			g.send("a", 0, second)
		}
		g.pass(time.Second)
	}
	g.pass(source.SyncEvery)
	before := g.published()
	if len(before) < 6 {
		t.Fatalf("there are too few results to compare: %q", before)
	}
	g.uptime += 48 * time.Hour // the wall clock has moved on, and weir was not running
	g.cutPower(onArrival)
	g.expect(len(g.broker.messages), before...)
}

func TestRecoveryUsesTheSettingsOfTheTime(t *testing.T) {
	g := newGateway(t, 1, usual)
	g.closeAWindow()
	g.step()
	g.cutPower(strings.Replace(usual, "fields: [v]", `fields: [v], filter: "v > 1"`, 1))
	g.send("a", 11, 1)
	g.send("a", 20, 2)
	g.step()
	g.expect(5, firstSum, "sums a 10s final v_sum=4")
}

func TestDeliveredResultsAreNotSentAgain(t *testing.T) {
	g := newGateway(t, 1, usual)
	g.closeAWindow()
	g.step()
	g.Store.Outbox().Queue("db").Done(len(g.published()), 0)
	g.pass(source.SyncEvery)
	g.cutPower(usual)
	g.expect(3)
}

func TestStopCommitsWhatWasTaken(t *testing.T) {
	g := newGateway(t, 1, usual)
	g.broker.patience = time.Second
	g.closeAWindow()
	g.step()
	must(t, g.Stop())
	g.expect(3, firstSum)
	g.cutPower(usual)
	g.expect(3, firstSum)
}

func TestAReloadEmitsEditedWindowsAndOutlastsAPowerCut(t *testing.T) {
	edited := strings.NewReplacer("size: 10s", "size: 1h", "s/{device}", "t/{device}").Replace(usual)
	g := newGateway(t, 1, usual)
	g.closeAWindow()
	g.step()
	must(t, g.Reconfigure(g.parse(edited)))
	g.expect(3, firstSum)
	g.step()
	g.expect(3, firstSum, "sums a 10s final v_sum=4")
	if !slices.Equal(g.broker.filters, []string{"t/+"}) {
		t.Errorf("the filters are %q", g.broker.filters)
	}
	g.cutPower(edited)
	g.expect(3, firstSum, "sums a 10s final v_sum=4")
}

func TestAFailedReloadChangesNothing(t *testing.T) {
	edited := strings.NewReplacer("size: 10s", "size: 1h", "s/{device}", "t/{device}").Replace(usual)
	for name, reload := range map[string]func(*gateway) error{
		"the new source cannot be made": func(g *gateway) error {
			g.noSource = errNoSource
			defer func() { g.noSource = nil }()
			return g.Reconfigure(g.parse(edited + `mqtt: {url: "tcp://127.0.0.1:1"}`))
		},
		"a pipeline does not compile": func(g *gateway) error {
			cfg := g.parse(edited)
			cfg.Pipelines[0].Filter = "v >"
			return g.Reconfigure(cfg)
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGateway(t, 1, usual)
			g.send("a", 1, 1)
			g.step()
			if reload(g) == nil {
				t.Fatal("the reload did not fail")
			}
			g.send("a", 2, 2)
			g.send("a", 10, 4)
			g.step()
			g.expect(3, firstSum)
			if !slices.Equal(g.broker.filters, []string{"s/+"}) {
				t.Errorf("the filters are %q", g.broker.filters)
			}
			g.cutPower(usual)
			g.expect(3, firstSum)
		})
	}
}

func TestAFullDiskLeavesMessagesWithTheBroker(t *testing.T) {
	g := newGateway(t, 1, usual)
	g.disk.SetFull(true)
	g.closeAWindow()
	g.step()
	g.send("a", 20, 8)
	for range 20 {
		sleep := g.step()
		if sleep <= 0 || sleep > time.Second || g.Ready() != nil {
			t.Fatalf("the agent sleeps for %v, and listens to %v", sleep, g.Ready())
		}
		g.uptime += sleep
	}
	g.expect(0)
	if taken := g.Summary().Received; taken != 3 {
		t.Errorf("%d messages were taken into memory, want only the 3 from before the failure", taken)
	}
	g.disk.SetFull(false)
	g.pass(time.Minute)
	g.step()
	g.expect(4, firstSum, "sums a 10s final v_sum=4")
	g.cutPower(usual)
	g.expect(4, firstSum, "sums a 10s final v_sum=4")
}

func TestAStopOnAFullDiskSaysSo(t *testing.T) {
	g := newGateway(t, 1, usual)
	g.disk.SetFull(true)
	g.closeAWindow()
	g.step()
	if err := g.Stop(); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("Stop returns %v", err)
	}
	g.expect(0)
}
