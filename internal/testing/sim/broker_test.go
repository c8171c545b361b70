package sim

import (
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"weir/mqtt"
	"weir/source"
)

// broker keeps one persistent session as mosquitto does, and is the agent's mqtt.Transport.
type broker struct {
	random *rand.Rand
	window int
	lastID uint16
	queue  []*queued // not yet acknowledged, oldest first

	session, subscribed bool
	connected           bool
	started             bool
	notices             []func(mqtt.Events)
	acksOnTheWire       []uint16
	ackOnDelivery       bool // sabotage: as if the agent acknowledged before its sync
}

type queued struct {
	mqtt.Publish
	sent bool // on this connection
	read bool // by the agent, on this connection
}

func (b *broker) publish(topic, payload string, retained bool) {
	b.lastID = b.lastID%65535 + 1
	b.queue = append(b.queue, &queued{Publish: mqtt.Publish{ID: b.lastID, Message: source.Message{
		Topic: []byte(topic), Payload: []byte(payload), Size: len(payload), Retained: retained,
	}}})
}

// drop ends the connection. Only some of the acknowledgements under way arrive.
func (b *broker) drop() {
	b.acksOnTheWire = b.acksOnTheWire[:b.random.IntN(len(b.acksOnTheWire)+1)]
	b.takeAcks()
	for _, q := range b.queue {
		q.Dup = q.Dup || q.sent
		q.sent, q.read = false, false
	}
	if b.connected {
		b.notices = []func(mqtt.Events){func(to mqtt.Events) { to.Lost(errors.New("link dropped")) }}
	}
	b.connected = false
}

func (b *broker) takeAcks() {
	b.queue = slices.DeleteFunc(b.queue, func(q *queued) bool { return slices.Contains(b.acksOnTheWire, q.ID) })
	b.acksOnTheWire = nil
}

func (b *broker) Start()                 { b.started = true }
func (b *broker) Ready() <-chan struct{} { return nil }
func (b *broker) Publish(string, []byte) {}
func (b *broker) Pace(time.Duration)     {}

func (b *broker) Close() {
	b.drop()
	b.started, b.notices = false, nil
}

func (b *broker) Poll(to mqtt.Events) {
	for _, notice := range b.notices {
		notice(to)
	}
	b.notices = nil
	if !b.connected {
		if !b.started || b.random.IntN(3) == 0 {
			return
		}
		to.Connected(b.session)
		b.connected, b.session = true, true
	}
	if b.random.IntN(2) == 0 {
		b.takeAcks()
	}
	// All that the window allows is sent, but the agent may die before it has read it.
	reading := b.random.IntN(b.window + 1)
	for _, q := range b.queue[:min(b.window, len(b.queue))] {
		q.sent = true
		if !q.read && reading > 0 {
			q.read, reading = true, reading-1
			to.Received(&q.Publish)
			if b.ackOnDelivery {
				b.acksOnTheWire = append(b.acksOnTheWire, q.ID)
			}
		}
	}
}

func (b *broker) Acknowledge(ids []uint16) {
	if b.connected {
		b.acksOnTheWire = append(b.acksOnTheWire, ids...)
	}
}

func (b *broker) Subscribe(_, _ []string) {
	if b.connected {
		b.subscribed = true
		b.notices = append(b.notices, func(to mqtt.Events) { to.Subscribed(nil) })
		b.publish("s/d0", `{"ts":1767225600000,"v":1000}`, true)
	}
}
