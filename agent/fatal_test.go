package agent_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"weir/pipeline"
	"weir/stream"
)

const (
	fatalValue = 666
	mebibyte   = 1 << 20
)

// onFatalValue has do called while the reading with that value is in hand, from the next start on.
func (g *gateway) onFatalValue(do func()) {
	g.hooks.Screen = func(_ *pipeline.PipelineSpec, r *stream.Reading) error {
		if r.Value("v").Float() == fatalValue {
			do()
		}
		return nil
	}
}

// kill ends the process as SIGKILL does: nothing that it does afterwards reaches the disk.
func (g *gateway) kill() {
	g.disk.KillAt(1)
	panic("killed")
}

// restartUntilItRuns is systemd. It gives up after so many deaths, and returns how many there were.
func (g *gateway) restartUntilItRuns(most int) (deaths int) {
	runs := func() (survived bool) {
		defer func() { survived = recover() == nil }()
		g.disk.Restart()
		g.open(usual)
		g.step()
		return true
	}
	for deaths < most && !runs() {
		deaths++
	}
	return deaths
}

func (g *gateway) files(prefix string) []string {
	names, err := g.disk.List()
	must(g.t, err)
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) })
}

func (g *gateway) sendAFatalMessageAmongOthers() {
	g.send("a", 1, 1)
	g.send("a", 2, fatalValue)
	g.send("a", 3, 2)
	g.send("a", 10, 4)
}

func TestAMessageThatEndsTheProcessTwiceIsSetAside(t *testing.T) {
	ends := map[string]func(*gateway){
		"a panic":           func(*gateway) { panic("a bug") },
		"a kill for memory": func(g *gateway) { g.seeHeap(200 * mebibyte); g.kill() },
	}
	for cause, end := range ends {
		for _, journaled := range []bool{false, true} {
			g := newGateway(t, 1, usual)
			g.sendAFatalMessageAmongOthers()
			if journaled {
				g.step()
			}
			g.onFatalValue(func() { end(g) })
			if deaths := g.restartUntilItRuns(10); deaths != 2 {
				t.Fatalf("%s, journaled %t: %d deaths", cause, journaled, deaths)
			}
			g.expect(4, firstSum)
			summary, kept := g.Summary(), g.files("fatal-message-")
			if summary.Refused != 1 || len(kept) != 1 {
				t.Fatalf("%s, journaled %t: %d refused, and the files %q", cause, journaled, summary.Refused, kept)
			}
			refusal := summary.Refusals[0]
			says := refusal.Reason.Error()
			if refusal.Topic != "s/a" || !strings.Contains(refusal.Payload, "666") || !strings.Contains(says, cause) || !strings.Contains(says, kept[0]) {
				t.Errorf("%s, journaled %t: the refusal is %v", cause, journaled, refusal)
			}

			g.pass(time.Hour / 2)
			g.cutPower(usual) // each later recovery skips it too
			g.send("a", 20, 0)
			g.step()
			g.expect(5, firstSum, "sums a 10s final v_sum=4")
		}
	}
}

func TestEachOfSeveralFatalMessagesIsSetAside(t *testing.T) {
	g := newGateway(t, 1, usual)
	g.send("b", 1, fatalValue)
	g.sendAFatalMessageAmongOthers()
	g.onFatalValue(func() { g.seeHeap(200 * mebibyte); g.kill() })
	if deaths := g.restartUntilItRuns(10); deaths != 4 || len(g.files("fatal-message-")) != 2 {
		t.Errorf("%d deaths, and the files %q", deaths, g.files(""))
	}
	g.expect(5, firstSum)
}

func TestNoOtherDeathSetsAMessageAside(t *testing.T) {
	const deaths = 20
	for name, meet := range map[string]func(g *gateway, time int){
		"each kill comes while it is in hand": func(g *gateway, _ int) { g.kill() },
		"it is large, but within the limits":  func(g *gateway, _ int) { g.seeHeap(50 * mebibyte); g.kill() },
		"it panics once, among kills": func(g *gateway, time int) {
			if time == 3 {
				panic("a flipped bit")
			}
			g.kill()
		},
	} {
		for _, journaled := range []bool{false, true} {
			g := newGateway(t, 1, usual)
			g.sendAFatalMessageAmongOthers()
			if journaled {
				g.step()
			}
			times := 0
			g.onFatalValue(func() {
				if times++; times <= deaths {
					meet(g, times)
				}
			})
			if got := g.restartUntilItRuns(2 * deaths); got != deaths {
				t.Errorf("%s, journaled %t: %d deaths", name, journaled, got)
			}
			g.expect(4, "sums a 0s final v_sum=669")
			if left := g.files("deaths"); slices.Contains(left, "deaths.json") {
				t.Errorf("%s, journaled %t: it is still suspected", name, journaled)
			}
		}
	}
}

func TestASwellingThatEndsIsNoDeath(t *testing.T) {
	g := newGateway(t, 1, usual)
	g.sendAFatalMessageAmongOthers()
	g.onFatalValue(func() { g.seeHeap(200 * mebibyte) })
	for range 5 {
		g.cutPower(usual)
		g.expect(4, "sums a 0s final v_sum=669")
	}
}

func TestAnEqualMessageEarlierInTheJournalStillCounts(t *testing.T) {
	g := newGateway(t, 1, usual)
	g.send("a", 2, fatalValue)
	g.sendAFatalMessageAmongOthers()
	g.step()
	times := 0
	g.onFatalValue(func() {
		if times++; times%2 == 0 {
			panic("a bug that depends on the state")
		}
	})
	if deaths := g.restartUntilItRuns(10); deaths != 2 {
		t.Errorf("%d deaths", deaths)
	}
	g.expect(5, "sums a 0s final v_sum=669")
}
