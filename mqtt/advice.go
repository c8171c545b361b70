package mqtt

import "fmt"

const (
	grantedQoS2 = "The broker granted QoS 2 where weir asked for QoS 1, which MQTT forbids. " +
		"weir acknowledges each message as its QoS requires, so nothing needs to be set."
	unnumbered = "The broker sent a QoS 1 message with packet id 0, which MQTT forbids. weir counts and acknowledges such " +
		"messages, but knows a repeat of one only if it carries its own time. Update the broker."
	rolledBack = "mosquitto's packet ids went back: it has crashed and gone back to its last save. Readings that it had queued " +
		"since are lost, and those with no time of their own may have counted twice. A shorter autosave_interval narrows that."
)

// adviceOn says what a broker's greeting calls for.
func adviceOn(g Greeting) (advice []string) {
	switch {
	case g.Expires && g.Expiry == 0:
		advice = append(advice, "The broker ends weir's session with each connection, so readings are lost whenever weir is away. Raise its limit on session expiry.")
	case g.Expires:
		advice = append(advice, fmt.Sprintf("The broker has cut the session's expiry to %v: if weir is away for longer, "+
			"its queue is lost. If that can happen, raise the broker's limit on session expiry.", g.Expiry))
	}
	return advice
}

func (g Greeting) protocol() Protocol {
	if g.Version5 {
		return Version5
	}
	return Version311
}
