package status

import "fmt"

// grace is how long the broker or an upstream may fail before the agent is unhealthy,
// so that a reconnection or one retry raises no alarm.
const grace Seconds = 10

// problems lists what has been failing. A healthy agent has none.
func problems(s *Snapshot) []string {
	found := []string{}
	add := func(what string, f Fault, patience Seconds) {
		if f.Error != "" && f.FailingFor >= patience {
			found = append(found, fmt.Sprintf("%s has been failing for %v: %s", what, f.FailingFor, f.Error))
		}
	}
	add("the connection to the broker", s.Broker.Fault, grace)
	add("the disk", s.Disk.Fault, 0)
	for _, u := range s.Upstreams {
		add("upstream "+u.Name, u.Fault, grace)
	}
	return found
}
