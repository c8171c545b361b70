package live

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"weir/internal/testing/rig"
	"weir/internal/testing/rig/browser"
)

// awaitVerdict keeps the traffic going until /healthz gives a cause, or ok, and sees that all else says the same.
func (o operator) awaitVerdict(traffic func(), cause string) {
	o.Helper()
	badge, code, exit, metric := "unhealthy", http.StatusServiceUnavailable, 1, cause
	if cause == "ok" {
		badge, code, exit, metric = "healthy", http.StatusOK, 0, "\nweir_healthy 1\n"
	}
	rig.Eventually(o, "/healthz to say "+cause, func() bool {
		traffic()
		got, body := o.get("/healthz")
		return got == code && strings.Contains(body, cause)
	})
	_, metrics := o.get("/metrics")
	o.expect(metrics, metric)
	o.expect(o.status(exit, "--check"), cause)
	o.expect(strings.ToLower(o.status(0)), ": "+badge)
	o.Await(fmt.Sprintf(`document.title === "weir: %s"`, badge))
	if cause != "ok" {
		o.AwaitText("#notes", cause)
	}
}

// sparkplug is a payload with one metric, a double whose alias is 1. Only a birth gives its name.
func sparkplug(name string) string {
	metric := protowire.AppendFixed64([]byte{2 << 3, 1, 4 << 3, 10, 13<<3 | 1}, 0)
	if name != "" {
		metric = protowire.AppendString(append(metric, 1<<3|2), name)
	}
	return string(protowire.AppendBytes([]byte{2<<3 | 2}, metric))
}

// write puts a line in the database, as another of its users might.
func write(t *testing.T, influx *rig.InfluxServer, line string) {
	t.Helper()
	response, err := http.Post(influx.URL+"/write?db="+rig.Database, "", strings.NewReader(line))
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
}

func TestOutagesShowEverywhereAlike(t *testing.T) {
	g := newGateway(t)
	influx := rig.Influx(t)
	g.broker.Stop()
	config := fmt.Sprintf(`upstreams: [{name: db, type: influxdb, url: %q, database: %s}]
pipelines: [%s, {name: plant, topic: "spBv1.0/#", format: sparkplug, window: {type: none}}]`, influx.URL, rig.Database, env)
	g.configure(config)
	g.agent.Launch()
	g.agent.AwaitLog("started")
	if code, body := g.get("/healthz"); code != http.StatusServiceUnavailable {
		t.Errorf("before the broker is connected: %d %s", code, body)
	}
	o, nothing := g.openPage(), func() {}
	o.awaitVerdict(nothing, "connection refused")
	g.broker.Start()
	g.agent.AwaitSubscription()
	g.devices = rig.Publisher(t, g.broker.URL)
	o.awaitVerdict(nothing, "ok")
	o.AwaitText("#upstreams .badge", "untried")

	at := time.Now()
	reading := func() {
		at = at.Add(time.Second)
		g.send("a", at)
	}
	g.devices.Publish("sensors/a/env", "one stray {") // which must not count against it below
	write(t, influx, `env temperature_mean="text"`)
	o.awaitVerdict(reading, "field type conflict")
	o.AwaitText("#upstreams .badge", "failing")
	influx.Query("DROP MEASUREMENT env")
	o.awaitVerdict(reading, "ok")
	o.AwaitText("#upstreams .badge", "ok")

	influx.Kill()
	data := func() {
		reading()
		g.devices.Publish("spBv1.0/plant/NDATA/press", sparkplug(""))
	}
	o.awaitVerdict(data, "connection refused")
	influx.Start()
	o.awaitVerdict(data, "birth")
	o.AwaitText("#notes", `refused every message from "spBv1.0/plant/NDATA/press"`)
	g.devices.Publish("spBv1.0/plant/NBIRTH/press", sparkplug("pressure"))
	o.awaitVerdict(data, "ok")

	g.agent.Signal(syscall.SIGSTOP)
	// The page's own timers fire in order, however busy the machine is.
	shown := browser.Value[string](o.Page, `new Promise(done => setTimeout(() => done(document.body.innerText), 5000))`)
	g.expect(shown, "no answer", "These figures are old. The agent has not answered since")
	if strings.Contains(shown, "just now") || strings.Contains(shown, "messages/s") {
		t.Errorf("old figures pass for live ones:\n%s", shown)
	}
	g.agent.Signal(syscall.SIGCONT)
	o.awaitVerdict(nothing, "ok")
}
