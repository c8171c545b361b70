package agent_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/internal/testing/families"
)

const plant = `{name: plant, preset: sparkplug-b, window: {type: none}}`

func pipelines(list ...string) string { return "pipelines: [" + strings.Join(list, ",") + "]\n" }

func (g *gateway) newNode(group string) *families.EdgeNode {
	return &families.EdgeNode{Group: group, Name: "n", Now: func() time.Time { return time.Unix(0, g.Wall()) }, Publish: g.broker.publish}
}

// Publish makes a session a source.Publisher. As a broker does, it also gives the agent its own message.
func (s *session) Publish(topic string, payload []byte) { s.publish(topic, string(payload)) }

func (g *gateway) expectRequests(want int) {
	g.t.Helper()
	g.step()
	got := 0
	for _, m := range g.broker.messages {
		if strings.Contains(string(m.Topic), "/NCMD/") && families.AsksRebirth(m.Payload) {
			got++
		}
	}
	if got != want {
		g.t.Fatalf("%d rebirths were asked for, want %d", got, want)
	}
}

func TestANodeThatIgnoresRequestsIsAskedEverMoreRarely(t *testing.T) {
	g := newGateway(t, 1, pipelines(plant, `{name: other, preset: sparkplug-b, fields: [temperature], window: {type: none}}`))
	node := g.newNode("g")
	for range 1200 {
		node.Data(1, 2)
		g.pass(time.Second)
	}
	g.expectRequests(8) // after 0, 10, 30, 70, 150, 310, 610 and 910 s
	if got := g.published(); len(got) > 0 {
		t.Errorf("aliases with no birth, or weir's own commands, gave %q", got)
	}
	g.cutPower(pipelines(plant)) // which steps the journal again
	g.expectRequests(8)
}

func TestManyUnknownNodesAreAskedAFewAtATime(t *testing.T) {
	g := newGateway(t, 1, pipelines(plant))
	for _, want := range []int{10, 20, 25} {
		for i := range 25 {
			g.newNode(fmt.Sprint(i)).Data(1, 2)
		}
		g.pass(time.Second)
		g.expectRequests(want)
	}
}

func TestRebirthCanBeForbidden(t *testing.T) {
	g := newGateway(t, 1, pipelines(strings.Replace(plant, "window", "rebirth: false, window", 1)))
	g.newNode("g").Data(1, 2)
	g.expectRequests(0)
}

func TestEditsKeepTheBirths(t *testing.T) {
	of := func(name, group string) string {
		return fmt.Sprintf(`{name: %s, preset: sparkplug-b, topic: "spBv1.0/%s/#", fields: [temperature], window: {type: none}}`, name, group)
	}
	for name, after := range map[string][]string{
		"renamed": {of("first", "a"), of("renamed", "b")},
		"added":   {of("first", "a"), of("second", "b"), strings.Replace(of("added", "b"), "fields", "skip: [x], fields", 1)},
		"joined":  {of("joined", "+")},
	} {
		for _, how := range []string{"reload", "checkpoint and stop", "power cut"} {
			g := newGateway(t, 1, pipelines(of("first", "a"), of("second", "b")))
			nodes := []*families.EdgeNode{g.newNode("a"), g.newNode("b")}
			for _, node := range nodes {
				node.Birth(0, 0)
			}
			g.pass(time.Second)
			switch how {
			case "reload":
				must(t, g.Reconfigure(g.parse(pipelines(after...))))
			case "checkpoint and stop":
				must(t, g.Checkpoint())
				fallthrough
			default:
				g.cutPower(pipelines(after...))
			}
			nodes[1].Data(21, 7)
			g.pass(time.Second)
			isNew := func(line string) bool {
				return strings.HasPrefix(line, name+" b ") && strings.HasSuffix(line, " temperature=21")
			}
			if got := g.published(); !slices.ContainsFunc(got, isNew) {
				t.Errorf("%s, with a %s: got %q", name, how, got)
			}
			g.expectRequests(0)
		}
	}
}

func TestAnEditOrAPowerCutKeepsWhichSignalHasAName(t *testing.T) {
	const plugs = `{name: plugs, preset: esphome, window: {type: none}}`
	for _, checkpoints := range []int{0, 1, 2} { // the second finds the names as they are stored
		g := newGateway(t, 1, pipelines(plugs))
		g.broker.publish("d/sensor/power/state", "1800")
		g.pass(time.Second)
		for range checkpoints {
			must(t, g.Checkpoint())
		}
		g.cutPower(pipelines(strings.Replace(plugs, "plugs", "renamed", 1)))
		g.broker.publish("d/switch/power/state", "ON")
		g.pass(time.Second)
		if got := g.published(); len(got) != 2 || !strings.HasSuffix(got[1], " power_switch=1") {
			t.Errorf("after %d checkpoints: got %q", checkpoints, got)
		}
	}
}
