package fleet

import (
	"fmt"
	"testing"

	"weir/internal/testing/rig"
)

// A node is a gateway or the hub: an agent and the broker that it reads.
type node struct {
	broker *rig.Server
	agent  *rig.Agent
}

// newNode returns once the broker keeps messages for the agent.
func newNode(t *testing.T, job string) *node {
	n := &node{broker: rig.Mosquitto(t), agent: rig.NewAgent(t)}
	n.agent.Forbidden = []string{"refused a message", "damaged"}
	n.configure(job)
	n.agent.Start()
	return n
}

func (n *node) configure(job string) {
	n.agent.Configure(fmt.Sprintf("state_dir: state\nstatus: {listen: \"off\"}\nmqtt: {url: %q}\n"+
		"checkpoint: {interval: 400ms, min_pause: 50ms}\n%s", n.broker.URL, job))
}

func (n *node) crash() {
	n.agent.ExpectSound()
	n.agent.Kill()
	n.agent.Launch()
}
