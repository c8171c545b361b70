package mqtt

import "weir/source"

// habits are what weir has seen its broker do. They are stored with the session, and the values are part of the disk format.
type habits uint16

const (
	isMosquitto   habits = 1 << iota // by its greeting: it counts its ids up, keeps them, and marks each resend
	hasVersion5                      // it has greeted in version 5
	smallWindow                      // its own window is small, so weir asks for a wide one
	setsDup                          // it has marked a resend
	keepsIDs                         // it has resent a message under its first id
	continuesIDs                     // a connection's first id was not 1
	restartsIDs                      // it numbers each connection's messages from 1, as RabbitMQ does
	randomIDs                        // it starts each connection at a random id, as aedes does
	reusesIDs                        // it hands an id out again as soon as it is free, as HiveMQ does
	hidesSession                     // it has denied having a session and then sent its queue, as ActiveMQ does
	unusedSession                    // weir saw the session begin, and has had no message in it
)

// largestSmallWindow bounds the brokers that are asked for a wide window. One with a large window
// of its own gains nothing, and FlashMQ would cut its queue down to the size asked for.
const largestSmallWindow = 99

// has reports whether any of some is among h.
func (h habits) has(some habits) bool { return h&some != 0 }

func (h habits) with(some habits, on bool) habits {
	if on {
		return h | some
	}
	return h &^ some
}

// greeted adds what a greeting shows. One in 3.1.1 shows nothing, and may only follow a fault in the network.
func (h habits) greeted(g Greeting) habits {
	if !g.Version5 {
		return h
	}
	small := g.Window > 0 && g.Window <= largestSmallWindow
	return (h|hasVersion5).with(isMosquitto, g.Mosquitto).with(smallWindow, small)
}

// idsTell reports that nothing has shown the broker's ids to be useless for telling repeats.
func (h habits) idsTell() bool { return h.has(isMosquitto) || !h.has(restartsIDs|reusesIDs) }

// mayOmitDup reports that an id which comes again with no DUP flag may mean a resend. On mosquitto it
// means a rollback, and is a new message's, so the broker must have shown itself to be another.
func (h habits) mayOmitDup() bool {
	return h.idsTell() && !h.has(isMosquitto|setsDup) && h.has(hasVersion5|randomIDs)
}

// mayResendLate reports that messages of an earlier connection may come behind this one's backlog, as on NATS.
// A prompt resend does not rule that out: its time may just have come.
func (h habits) mayResendLate() bool { return !h.has(isMosquitto | randomIDs | hidesSession) }

// queuesRetainFlag reports that the broker is like aedes, whose queue keeps the retain flag that the device set.
func (h habits) queuesRetainFlag() bool {
	return h.has(randomIDs) && !h.has(setsDup|hasVersion5|hidesSession)
}

func (h habits) guarantee() source.Guarantee {
	switch {
	case !h.idsTell():
		return source.ExactIfStamped
	case h.has(isMosquitto | keepsIDs):
		return source.Exact
	}
	return source.Unproven
}
