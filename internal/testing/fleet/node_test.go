package fleet

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"weir/internal/testing/rig"
)

// A node is a gateway or the hub: an agent and the broker that it reads.
type node struct {
	t      *testing.T
	broker *rig.Server
	config string
	agent  *rig.Process
}

// newNode returns once the broker keeps messages for the agent.
func newNode(t *testing.T, job string) *node {
	n := &node{t: t, broker: rig.Mosquitto(t), config: filepath.Join(t.TempDir(), "weir.yaml")}
	n.configure(job)
	n.start()
	n.awaitLog("subscribed")
	return n
}

func (n *node) configure(job string) {
	write(n.t, n.config, fmt.Sprintf("state_dir: state\nstatus: {listen: \"off\"}\nmqtt: {url: %q}\n"+
		"checkpoint: {interval: 400ms, min_pause: 50ms}\n%s", n.broker.URL, job))
}

func (n *node) start() {
	n.agent = rig.Run(n.t, exec.Command(rig.Weir(n.t), "run", "--config", n.config))
}

func (n *node) crash() {
	n.expectAlive()
	n.agent.Kill()
	n.start()
}

func (n *node) expectAlive() {
	if log := n.agent.Log(); n.agent.Exited() || strings.Contains(log, "refused a message") || strings.Contains(log, "damaged") {
		n.t.Fatalf("an agent has exited, or lost something:\n%s", log)
	}
}

func (n *node) awaitLog(text string) {
	rig.Eventually(n.t, fmt.Sprintf("%q in an agent's log", text), func() bool {
		n.expectAlive()
		return strings.Contains(n.agent.Log(), text)
	})
}

func write(t *testing.T, path, text string) {
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}
