package sim

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"weir/agent"
	"weir/mqtt"
	"weir/source"
)

// A broker with something to send, or with acknowledgements to read, is not slower than this.
const (
	slowestSend = 300 * time.Millisecond
	slowestRead = 2 * time.Second
)

// broker keeps one persistent session with the habits of some real broker, and is the agent's mqtt.Transport.
type broker struct {
	habits
	random       *rand.Rand
	clock        agent.Clock
	time, uptime time.Duration // when the clock was last read
	window       int
	kept
	lastSave *kept

	session, subscribed bool
	connected           bool
	started             bool
	lastSent            time.Duration // when the agent last got a message
	notices             []func(mqtt.Events)
	acksOnTheWire       []ackWrite
	ackOnDelivery       bool // sabotage: as if the agent acknowledged before its sync
}

// kept is what a save holds.
type kept struct {
	lastID    uint16
	published int
	filters   []string
	queue     []*queued // not yet acknowledged, in the order of sending
}

type queued struct {
	mqtt.Publish
	number     int // among all that were published
	filter     string
	backlog    bool // it was queued before this connection, and has not been read on it
	sent, read bool // on this connection, or since the last resend
	sentAt     time.Duration
}

// forSubscribe is the number of a retained message that no device has just published.
const forSubscribe = -1

type ackWrite struct {
	ids     []uint16
	confirm bool
}

func newBroker(random *rand.Rand, clock agent.Clock, s sabotage) *broker {
	b := &broker{random: random, clock: clock, ackOnDelivery: s.ackBeforeSync}
	b.become(mosquitto)
	return b
}

func (b *broker) become(h habits) {
	b.habits, b.window, b.lastID = h, h.windows[b.random.IntN(len(h.windows))], 0
	b.session = h.ids == countUp && !h.greeting.Mosquitto // only an old session has high ids
	if h.ids == countUp {
		// Most runs see the ids wrap, but not in the first window: a resent id 1 with none known before it could be RabbitMQ's.
		b.lastID = uint16(65500 - b.random.IntN(150))
	}
}

func (b *broker) publish(topic, payload string, retained bool) {
	b.published++
	for _, filter := range b.filters {
		if !strings.HasPrefix(topic, strings.TrimRight(filter, "+#")) {
			continue
		}
		q := &queued{number: b.published, filter: filter, Publish: mqtt.Publish{Message: source.Message{
			Topic: []byte(topic), Payload: []byte(payload), Size: len(payload), Retained: retained,
		}}}
		if b.ids == countUp && b.order != shuffled {
			b.number(q) // as it is queued, and not as it is sent
		}
		b.queue = append(b.queue, q)
		if !b.copiesOverlap {
			return
		}
	}
}

func (b *broker) number(q *queued) {
	inUse := func(id uint16) bool { return slices.ContainsFunc(b.queue, func(o *queued) bool { return o.ID == id }) }
	inFlight := func(o *queued) bool { return o.ID != 0 }
	if b.ids == lowestFree || b.ids == fromOneWhenIdle && !slices.ContainsFunc(b.queue, inFlight) {
		b.lastID = 0
	}
	for b.lastID = b.lastID%65535 + 1; inUse(b.lastID); {
		b.lastID = b.lastID%65535 + 1
	}
	q.ID = b.lastID
}

// drop ends the connection. Only some of the acknowledgements under way arrive.
func (b *broker) drop() {
	arrive := b.random.IntN(len(b.acksOnTheWire) + 1)
	if arrive < len(b.acksOnTheWire) && b.ids != fromRandomEachConnection { // aedes reads each write whole
		torn := &b.acksOnTheWire[arrive]
		torn.ids = torn.ids[:b.random.IntN(len(torn.ids)+1)]
		arrive++
	}
	b.acksOnTheWire = b.acksOnTheWire[:arrive]
	b.hangUp(errors.New("link dropped"))
}

func (b *broker) hangUp(why error) {
	b.takeAcks()
	if b.connected {
		b.fillWindow()
		b.notices = []func(mqtt.Events){func(to mqtt.Events) { to.Lost(why) }}
	}
	b.connected = false
}

// abandon is the death of the agent.
func (b *broker) abandon() {
	b.drop()
	b.started, b.notices = false, nil
}

// losePower takes the broker back to its last save. Devices publish again what the agent has not acknowledged.
func (b *broker) losePower() {
	if b.lastSave == nil {
		return
	}
	lost := b.kept
	b.kept = *b.lastSave.clone()
	saved := b.published
	b.published = lost.published
	for _, q := range lost.queue {
		if q.number > saved {
			b.publish(string(q.Topic), string(q.Payload), q.Retained)
		}
	}
	b.lastSave = b.clone()
}

func (k kept) clone() *kept {
	k.queue = slices.Clone(k.queue)
	for i, q := range k.queue {
		k.queue[i] = new(*q)
	}
	return &k
}

func (b *broker) takeAcks() {
	for _, write := range b.acksOnTheWire {
		b.queue = slices.DeleteFunc(b.queue, func(q *queued) bool { return slices.Contains(write.ids, q.ID) })
		if write.confirm && len(write.ids) > 0 {
			b.notices = append(b.notices, func(to mqtt.Events) { to.Confirmed(write.ids[len(write.ids)-1]) })
		}
	}
	b.acksOnTheWire = nil
}

func (b *broker) Start()                 { b.started = true }
func (b *broker) Ready() <-chan struct{} { return nil }
func (b *broker) Publish(string, []byte) {}
func (b *broker) Pace(time.Duration)     {}

func (b *broker) Ping() {
	if b.connected {
		b.notices = append(b.notices, mqtt.Events.Answered)
	}
}

func (b *broker) SetWindow(uint16) { b.hangUp(nil) }

func (b *broker) Close() (confirmed bool) {
	confirmed = b.connected
	b.takeAcks()
	b.abandon()
	return confirmed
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
		b.accept(to)
	}
	now := b.now()
	if b.random.IntN(2) == 0 || now-b.lastSent > slowestRead {
		b.takeAcks()
	}
	// All that the window allows is sent, but the agent may die before it has read it.
	reading := b.random.IntN(min(b.window, 2*len(b.queue)) + 1)
	if now-b.lastSent > slowestSend {
		reading = max(reading, 1)
	}
	if now-b.lastSent > slowestRead {
		reading = b.window
	}
	for _, q := range b.fillWindow() {
		if !q.read && reading > 0 {
			q.read, q.backlog, b.lastSent, reading = true, false, now, reading-1
			if b.renumbers {
				q.sentAt = now // two copies under new ids that are read together would pass for pulses
			}
			to.Received(new(q.Publish))
			if b.ackOnDelivery {
				b.Acknowledge([]uint16{q.ID}, false)
			}
		}
	}
	if b.rollsBack && b.subscribed && b.random.IntN(8) == 0 {
		b.lastSave = b.clone()
	}
}

// now is the broker's own time, which goes on through the gateway's power cuts.
func (b *broker) now() time.Duration {
	b.time += max(b.clock.Uptime()-b.uptime, 0)
	b.uptime = b.clock.Uptime()
	return b.time
}

func (b *broker) fillWindow() []*queued {
	inFlight := b.queue[:min(b.window, len(b.queue))]
	for _, q := range inFlight {
		b.send(q)
	}
	return inFlight
}

func (b *broker) send(q *queued) {
	overdue := b.resendAfter > 0 && b.now()-q.sentAt >= b.resendAfter
	if q.sent && q.read && overdue {
		b.prepareResend(q)
	}
	if q.sent {
		return
	}
	if q.ID == 0 {
		b.number(q)
	}
	q.sent, q.sentAt = true, b.now()
}

func (b *broker) prepareResend(q *queued) {
	q.sent, q.read, q.Dup = false, false, !b.omitsDup
	if b.renumbers {
		q.ID = 0
	}
}

func (b *broker) accept(to mqtt.Events) {
	if b.queuesRetain {
		b.queue = slices.DeleteFunc(b.queue, func(q *queued) bool { return q.number == forSubscribe })
	}
	inFlight := 0
	for _, q := range b.queue {
		q.backlog, q.Retained = true, q.Retained || b.queuesRetain
		switch {
		case q.sent && b.resendsLate:
			q.read = true // nothing comes until it is overdue
		case q.sent:
			b.prepareResend(q)
			inFlight++
		}
	}
	switch resends := b.queue[:inFlight]; b.order {
	case byID:
		slices.SortStableFunc(resends, func(p, q *queued) int { return cmp.Compare(p.ID, q.ID) })
	case shuffled:
		b.random.Shuffle(inFlight, func(i, j int) { resends[i], resends[j] = resends[j], resends[i] })
	}
	switch b.ids {
	case fromOneEachConnection:
		b.lastID = 0
	case fromRandomEachConnection:
		b.lastID = uint16(2000 + b.random.IntN(30_000)) // a lower first id shows itself as random only later
	}
	greeting := b.greeting
	greeting.SessionPresent = b.session && !b.hidesSession
	to.Connected(greeting)
	b.connected, b.session, b.lastSent = true, b.session || !b.sessionIsFilters, b.now()
}

func (b *broker) Acknowledge(ids []uint16, confirm bool) {
	if b.connected {
		b.acksOnTheWire = append(b.acksOnTheWire, ackWrite{slices.Clone(ids), confirm})
	}
}

func (b *broker) Subscribe(add, remove []string) {
	if !b.connected {
		return
	}
	gone := func(filter string) bool { return slices.Contains(remove, filter) }
	b.filters = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(slices.Concat(b.filters, add)))), gone)
	if b.queuesByFilter {
		b.takeAcks()
		b.queue = slices.DeleteFunc(b.queue, func(q *queued) bool { return q.backlog && gone(q.filter) })
	}
	b.session, b.subscribed = true, true
	b.notices = append(b.notices, func(to mqtt.Events) { to.Subscribed(1, nil) })
	if slices.ContainsFunc(add, func(filter string) bool { return strings.HasPrefix(filter, "s/") }) {
		before := len(b.queue)
		b.publish("s/d0", `{"ts":1767225600000,"v":1000}`, true)
		for _, q := range b.queue[before:] {
			q.number = forSubscribe
		}
	}
}
