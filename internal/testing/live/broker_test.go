package live

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"

	"weir/internal/testing/rig"
	"weir/status"
)

func TestFollowingTheAdviceOnTheBroker(t *testing.T) {
	g := newGateway(t)
	g.broker = rig.Mosquitto(t, "persistence false")
	config := onScreen + "pipelines: [" + env + "]"
	g.start(config)
	restartBroker := func() {
		connections := strings.Count(g.agent.Log(), "connected to the broker")
		g.broker.Stop()
		g.broker.Start()
		g.agent.AwaitLogTimes("connected to the broker", connections+1)
	}
	sendAtQoS0 := func() {
		device := paho.NewClient(paho.NewClientOptions().AddBroker(g.broker.URL))
		device.Connect().Wait()
		device.Publish("sensors/a/env", 0, false, epoch(time.Now())).Wait()
		device.Disconnect(100)
	}
	restartBroker()
	settings := regexp.MustCompile(`persistence true|upgrade_outgoing_qos true`)
	said := g.awaitComplaints("advice on both settings", sendAtQoS0, func(said string) bool { return len(settings.FindAllString(said, -1)) == 2 })

	path := filepath.Join(g.broker.Dir, "mosquitto.conf")
	old, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, []byte(strings.Replace(string(old), "persistence false", strings.Join(settings.FindAllString(said, -1), "\n"), 1)), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	restartBroker()
	g.agent.Stop()
	g.agent.Launch()
	g.awaitComplaints("a message", sendAtQoS0, func(string) bool { return g.await("an answer", isAny).Messages.Received > 0 })

	restartBroker()
	before := g.await("an answer", isAny).Messages.Received
	g.awaitComplaints("no trouble", sendAtQoS0, func(said string) bool {
		return isNothing(said) && g.await("an answer", isAny).Messages.Received > before
	})
}

func isAny(*status.Snapshot) bool { return true }
