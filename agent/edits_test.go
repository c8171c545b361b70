package agent_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/hub"
	"weir/stream"
)

// meters has a meter, an alarm and a pipeline above, by the names that it is given.
func meters(name, above string) string {
	return fmt.Sprintf(`pipelines:
- {name: %s, topic: "s/{device}", time: {field: ts}, fields: [v], aggregates: [increase], window: {type: tumbling, size: 10s},
   watermark: {out_of_orderness: 0s, idle_timeout: 1h}, alarms: [{name: high, raise: "v > 1005", clear: "v > 1500"}]}
- {name: %s, from: %[1]s, aggregates: [increase], window: {type: tumbling, size: 40s}}
`, name, above)
}

func (g *gateway) reload(config string) {
	g.t.Helper()
	must(g.t, g.Reconfigure(g.parse(config)))
	g.step()
}

func TestARenameChangesNothingButTheName(t *testing.T) {
	story := func(edit func(*gateway)) []string {
		g := newGateway(t, 1, meters("old", "over"))
		for second := range 60 {
			if second == 35 {
				edit(g)
				g.send("a", 3, 1003) // to a window that only history has
			}
			if second != 3 {
				g.send("a", second, 1000+second+second/50*500)
			}
			g.pass(time.Second)
		}
		return g.published()
	}
	untouched := story(func(*gateway) {})
	for how, edit := range map[string]func(*gateway){
		"a reload":    func(g *gateway) { g.reload(meters("new", "above")) },
		"a power cut": func(g *gateway) { g.cutPower(meters("new", "above")) },
		"a stop":      func(g *gateway) { must(t, g.Checkpoint()); g.cutPower(meters("new", "above")) },
		"both":        func(g *gateway) { g.reload(meters("between", "old")); g.cutPower(meters("new", "above")) },
		"and a return": func(g *gateway) {
			g.reload(meters("new", "above"))
			must(t, g.Checkpoint())
			g.cutPower(meters("new", "above"))
		},
	} {
		renamed := story(edit)
		if !slices.ContainsFunc(renamed, func(line string) bool { return strings.HasPrefix(line, "above a") }) {
			t.Errorf("%s: nothing came under the new name: %q", how, renamed)
		}
		for i := range renamed {
			renamed[i] = strings.NewReplacer("new ", "old ", "above ", "over ").Replace(renamed[i])
		}
		if !slices.Equal(renamed, untouched) {
			t.Errorf("%s: got %q\nwant %q", how, renamed, untouched)
		}
	}
}

func TestARenamedPipelineIsTheSameToAHub(t *testing.T) {
	g := newGateway(t, 1, usual)
	toHub := func(config string) {
		cfg := g.parse(config)
		cfg.Upstreams[0].Type, cfg.Upstreams[0].Format = "mqtt", "accumulators"
		must(t, g.Reconfigure(cfg))
	}
	toHub(usual)
	g.closeAWindow()
	g.step()
	toHub(strings.Replace(usual, "sums", "totals", 1))
	g.send("a", 20, 0)
	g.step()
	var origins []string
	_, err := g.Store.Outbox().Queue("db").Peek(10, func(r *stream.Result) {
		var m hub.Message
		must(t, m.Decode(r.Accumulators))
		origins = append(origins, strings.Clone(m.Origin))
	})
	if must(t, err); len(origins) != 2 || origins[0] != origins[1] {
		t.Errorf("the origins are %q", origins)
	}
}

func TestRecoveryKeepsToTheZoneThatTheMachineHad(t *testing.T) {
	for _, zone := range []string{"Europe/Berlin", "CET-1CEST,M3.5.0,M10.5.0/3"} {
		t.Setenv("TZ", zone)
		g := newGateway(t, 1, usual)
		g.broker.publish("s/a", `{"ts":"2026-01-01 01:00:01","v":1}`)
		g.step()
		t.Setenv("TZ", "UTC")
		g.cutPower(usual)
		g.broker.publish("s/a", `{"ts":"2026-01-01 00:00:02","v":2}`)
		g.send("a", 10, 4)
		g.step()
		g.expect(3, firstSum)
	}
}

func TestThePlanSaysWhatAnEditWillDo(t *testing.T) {
	const keepsAll = "keeps its 1 open window, its history, its meters' last values and the state of 1 alarm"
	config := meters("old", "over")
	edited := func(from, to string) string { return strings.Replace(config, from, to, 1) }
	for _, tc := range []struct {
		config, says string
		emits        bool
	}{
		{config, `pipeline "old" ` + keepsAll + "\n", false},
		{meters("new", "over"), `pipeline "old" is renamed to "new", and ` + keepsAll + `; new points go to the measurement "new"`, false},
		{edited("10s", "20s"), `"old" emits its 1 open window early; loses its history; keeps its meters' last values and the state of 1 alarm`, true},
		{edited("{device}", "{id}"), "early; loses its history and the state of 1 alarm; keeps its meters' last values", true},
		{edited("s/{device}", "{site}/{device}"), "loses its history, its meters' last values and", true},
		{usual + "#", `pipeline "over" is removed, and emits its 1 open window early`, true},
	} {
		g := newGateway(t, 1, config)
		for second := range 35 {
			g.send("a", second, second)
		}
		g.step()
		before, operations := g.published(), g.disk.Operations()
		plan, err := g.PlanEdit(g.parse(tc.config))
		must(t, err)
		g.step()
		waiting := fmt.Sprintf(`upstream "db" keeps its %d waiting results`, len(before))
		if !strings.Contains(plan, tc.says) || !strings.Contains(plan, waiting) || g.disk.Operations() != operations {
			t.Errorf("after %d disk operations, the plan lacks %q:\n%s", g.disk.Operations()-operations, tc.says, plan)
		}
		g.reload(tc.config)
		if emitted := len(g.published()) > len(before); emitted != tc.emits {
			t.Errorf("the edit emitted windows: %t, after the plan\n%s", emitted, plan)
		}
	}
}
