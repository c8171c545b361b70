package live

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode"

	"weir/internal/testing/rig"
	"weir/status"
)

func TestAdviceFromRealTraffic(t *testing.T) {
	g := newGateway(t)
	g.start(onScreen + "pipelines: [" + env + "]")
	now := time.Now()
	for i := range 30 {
		at := now.Add(time.Duration(i) * 100 * time.Millisecond)
		g.send("messy", at)
		g.send("messy", at.Add(-12*time.Second))
		g.send("truck", now.Add(-time.Duration(min(i, 1))*time.Minute+at.Sub(now))) // one live reading, and then a backlog
	}
	g.devices.Publish("sensors/broken/env", "{")
	sent := 91
	rig.Eventually(t, "a steady clock, which takes several uploads to tell", func() bool {
		g.send("berlin", time.Now().Add(time.Hour))
		sent++
		g.awaitMessages(sent)
		report, err := g.client.Device(t.Context(), "berlin")
		return err == nil && report.Devices[0].Steady && len(report.Devices[0].Recent) > 0
	})

	overview := g.status(0)
	g.expect(overview, fmt.Sprintf("%d received = %d decoded + 0 ignored + 1 refused", sent, sent-1), "1 late, 1 skewed",
		`"berlin" is a steady 1h ahead`, `"messy" sent 30 readings up to 12s out of order`, "out_of_orderness: 15s")
	if strings.Contains(overview, `"truck"`) || !strings.Contains(g.status(0, "truck"), "26 from a backlog") {
		t.Errorf("a backlog is taken for trouble:\n%s", overview)
	}
	g.expect(g.status(0, "berlin"), "berlin in pipeline env: skewed", "set its clock", "WINDOW START", "(final)")
	g.expect(g.status(1, "broken"), "on sensors/broken/env: not valid JSON")
	g.expect(g.status(1, "berl"), "SIMILAR NAMES - berlin")
}

func TestUnwantedTopicsAreRemembered(t *testing.T) {
	g := newGateway(t)
	// Filters that overlap are subscribed to as one that covers both, which lets other topics in.
	g.start(onScreen + "pipelines: [" + env + `, {name: hall, topic: "sensors/hall/{device}", window: {type: none}}]`)
	for i := range 30 {
		g.devices.Publish(fmt.Sprintf("sensors/d%d/Env", i), "1")
		g.devices.Publish("sensors/chatty/state", "1")
	}
	topics := g.awaitMessages(60).Unmatched
	if len(topics) != 20 || topics[0] != "sensors/chatty/state" || topics[1] != "sensors/d29/Env" || topics[19] != "sensors/d11/Env" {
		t.Errorf("unmatched = %q", topics)
	}
	g.expect(g.status(1, "d20"), "NO PIPELINE MATCHES - sensors/d20/Env")
}

func TestOddNamesStayText(t *testing.T) {
	g := newGateway(t)
	g.start(onScreen + `pipelines: [{name: env, topic: "things", key: [id], window: {type: tumbling, size: 1h}}]`)
	names := []string{"\x1b[2J\x1b]0;title\a", "a\nb", "\u202egpj.exe", "<b>&amp;", "küche 温度", "-rf", "a/b?c=d&e#f%20+", " x ", strings.Repeat("long", 50)}
	for _, name := range names {
		id, _ := json.Marshal(name)
		g.devices.Publish("things", fmt.Sprintf(`{"id":%s,"v":1}`, id))
	}
	g.devices.Publish("things", "\x1b[2J\xff")
	g.awaitMessages(len(names) + 1)
	shown := g.status(0)
	for _, name := range names {
		var report status.DeviceReport
		text := g.status(0, "--json", "--", name)
		if err := json.Unmarshal([]byte(text), &report); err != nil || report.Found != 1 || report.Devices[0].Name != name || len(report.Devices[0].Windows) != 1 {
			t.Errorf("%q: %v in %s", name, err, text)
		}
		shown += strings.TrimSpace(text) + g.status(0, "--", name)
	}
	if strings.ContainsFunc(shown, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		t.Errorf("the terminal got %q", shown)
	}
}

// Passes pause for the intake, which meanwhile changes, evicts and checkpoints what they are visiting.
func TestListingManyDevicesDuringIntake(t *testing.T) {
	const devices, rounds = 15_000, 3
	g := newGateway(t)
	g.start(onScreen + `memory_limit: 2MiB
pipelines:
  - {name: env, topic: "sensors/{device}/env", time: {field: ts}, window: {type: tumbling, size: 1h}}
  - {name: site, topic: "sensors/{device}/env", key: [], time: {field: ts}, window: {type: tumbling, size: 1h}}`)
	for round := range rounds {
		for i := range devices {
			g.send(fmt.Sprint("d", i), time.Now())
		}
		if round > 0 {
			if list, err := g.client.Devices(t.Context(), 10); err != nil || list.Total != devices {
				t.Fatalf("round %d: %+v, %v", round, list, err)
			}
		}
		s := g.awaitMessages((round + 1) * devices)
		if s.Pipelines[0].Readings.Counted != s.Messages.Received || s.Pipelines[0].Keys != devices {
			t.Fatalf("round %d: %+v", round, s.Pipelines[0])
		}
	}
	g.expect(g.status(0, "d14999"), "d14999 in pipeline env", "d14999 in pipeline site", "readings 3,")
}
