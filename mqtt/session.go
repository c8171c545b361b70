package mqtt

import (
	"log/slog"
	"slices"
	"time"

	"weir/source"
)

// wideWindow is asked of a broker whose own window is small. It is the size of mosquitto's stock
// queue: messages are stranded there by a window that is wider than the queue.
const wideWindow = 1000

// Session is the source.Source for an MQTT broker.
type Session struct {
	transport Transport
	log       *slog.Logger
	spec      Spec
	health    source.Health
	trouble   trouble
	remarks   []string // what the broker has done that someone should know

	redelivery redelivery
	saved      *saved // the redelivery's, which the subscriber shares
	subscriber subscriber
	window     uint16 // that the transport asks for

	// Of the connection:
	greeting  Greeting
	denied    bool // the broker says that it has no session, and has not yet been believed
	delivered bool // a message has been handed over
	backlog   backlog
	acks      []uint16
	lastAck   uint16
	cadence   postponement
	heard     time.Duration

	now     time.Duration
	deliver func(*source.Message)
}

// NewSession returns a session over transport, which connects to the broker that c names.
func NewSession(c Spec, transport Transport, log *slog.Logger) *Session {
	s := &Session{transport: transport, spec: c, log: log}
	s.redelivery.off, s.saved = c.AtLeastOnce, &s.redelivery.saved
	s.subscriber.saved = s.saved
	return s
}

// Restore implements source.Source.
func (s *Session) Restore(progress []byte) error { return s.saved.restore(progress) }

// AppendProgress implements source.Source.
func (s *Session) AppendProgress(b []byte, whole bool) []byte {
	if len(s.acks) > 0 {
		s.saved.endBatch(s.acks[len(s.acks)-1])
	}
	if whole {
		return s.saved.appendWhole(b)
	}
	return append(b, s.saved.changes.bytes...)
}

// Start implements source.Source.
func (s *Session) Start() {
	if s.saved.held.Session == s.name() {
		s.fitWindow()
	}
	s.transport.Start()
}

func (s *Session) name() string { return s.spec.URL + " " + s.spec.ClientID }

// fitWindow has the transport ask for the window that suits the broker, and reports whether that is a change.
func (s *Session) fitWindow() (changed bool) {
	var window uint16
	if s.saved.habits.has(smallWindow) {
		window = wideWindow
	}
	if window == s.window {
		return false
	}
	s.window = window
	s.transport.SetWindow(window)
	return true
}

// Ready implements source.Source.
func (s *Session) Ready() <-chan struct{} { return s.transport.Ready() }

// Publish implements source.Publisher.
func (s *Session) Publish(topic string, payload []byte) { s.transport.Publish(topic, payload) }

// Probe implements source.Prober.
func (s *Session) Probe() { s.transport.Ping() }

// Heard implements source.Prober.
func (s *Session) Heard() time.Duration { return s.heard }

// Close implements source.Source.
func (s *Session) Close() {
	if s.transport.Close() && s.health.Connected {
		s.saved.confirm(s.lastAck)
		s.health.Settled = s.delivered && len(s.acks) == 0
	}
	s.health.Connected = false
}

// Health implements source.Source.
func (s *Session) Health() source.Health {
	h := s.health
	h.SkippedIDs, h.Guarantee = s.redelivery.skipped, s.saved.habits.guarantee()
	if s.spec.AtLeastOnce {
		h.Guarantee = source.AtLeastOnce
	}
	if err := s.trouble.gravest(); err != nil {
		h.Error, h.FailingSince = err.Error(), s.trouble.since
	}
	h.Advice = append(adviceOn(s.greeting), s.remarks...)
	return h
}

// Subscribe implements source.Source.
func (s *Session) Subscribe(filters []string) {
	if !slices.Equal(filters, s.subscriber.wanted) {
		s.subscriber.want(filters)
	}
}

// Poll implements source.Source.
func (s *Session) Poll(now time.Duration, deliver func(*source.Message)) {
	s.now, s.deliver = now, deliver
	s.transport.Poll(s)
	s.backlog.poll(now)
	s.look(len(s.acks) == 0)
}

// look decides what the connection's age and its silences call for. idle is whether the broker could have sent more by now.
func (s *Session) look(idle bool) {
	if !s.health.Connected {
		return
	}
	s.backlog.observe(s.now, idle)
	s.trouble.lasted(s.backlog.age)
	if s.denied && s.backlog.over(forDeniedSession) {
		s.startAfresh()
	}
	if s.backlog.over(forUnheard) {
		s.subscriber.doubtUnheard()
	}
	if s.backlog.over(forResends) {
		s.saved.setDoubt(source.NotResent)
	}
}

// CommitBy implements source.Source.
func (s *Session) CommitBy(resultsWait bool) (time.Duration, bool) {
	by := never
	if s.cadence.pending > 0 || s.saved.due {
		by = s.cadence.commitBy(resultsWait)
	}
	if s.health.Connected {
		by = min(by, s.subscribeBy(), s.lookBy())
	}
	return by, by != never
}

// lookBy returns when look has something to decide, even if nothing comes.
func (s *Session) lookBy() time.Duration {
	switch {
	case s.denied:
		return s.backlog.overBy(forDeniedSession)
	case s.saved.doubt != source.NotResent:
		return s.backlog.overBy(forResends)
	}
	return never
}

// subscribeBy returns when the broker is to be asked for the wanted filters.
func (s *Session) subscribeBy() time.Duration {
	if !s.subscriber.mayAsk() || s.denied {
		return never
	}
	by := max(s.subscriber.retry, s.now)
	// In 3.1.1 the backlog goes first: a change of filters may lose it, or mix retained messages into it.
	if s.greeting.Version5 || s.redelivery.connection.isNew || !s.subscriber.changes() {
		return by
	}
	w := forBacklog
	if s.saved.habits.mayResendLate() && s.subscriber.swaps() {
		w = forLateResends
	}
	if s.backlog.over(w) {
		return by
	}
	return max(by+1, s.backlog.overBy(w))
}

// Committed implements source.Source.
func (s *Session) Committed(now time.Duration) {
	s.saved.committed()
	s.transport.Pace(s.cadence.commit(now))
	mustSubscribe := s.health.Connected && s.subscribeBy() <= s.now
	// If a wait has run out unseen, the agent is not polling, as it waits for its disk. So that was no silence.
	if len(s.acks) > 0 || min(s.lookBy(), s.subscribeBy()) <= now {
		s.backlog.active = now
	}
	s.backlog.discountStall(now)
	if len(s.acks) > 0 {
		s.transport.Acknowledge(s.acks, len(s.saved.unconfirmed.list) > 0)
		s.lastAck, s.acks = s.acks[len(s.acks)-1], s.acks[:0]
	}
	switch {
	case s.health.Connected && s.fitWindow():
		s.subscriber.needed = false // until the connection that follows
	case mustSubscribe:
		s.ask()
	}
	s.now = now
	s.look(false)
}

func (s *Session) ask() {
	add, remove := s.subscriber.ask()
	if len(add)+len(remove) == 0 {
		s.Subscribed(1, nil)
		return
	}
	s.transport.Pace(0)
	s.transport.Subscribe(add, remove)
}

// Connected implements Events.
func (s *Session) Connected(g Greeting) {
	s.log.Info("connected to the broker", "client_id", s.spec.ClientID, "resumed", g.SessionPresent, "protocol", g.protocol())
	if advice := adviceOn(g); !slices.Equal(advice, adviceOn(s.greeting)) {
		for _, line := range advice {
			s.log.Warn(line)
		}
	}
	s.health.Connected, s.trouble.connection = true, nil
	s.health.Connections++
	s.greeting, s.delivered, s.lastAck, s.heard = g, false, 0, s.now
	s.backlog = backlog{connected: s.now, active: s.now}
	s.cadence.connected(g)
	held := s.saved.held
	if !g.SessionPresent || held.Session != s.name() {
		held.Confirmed = nil
		s.saved.hold(held)
	}
	// A denial outlasts its connection, which has made a new session if there was none.
	s.denied = s.denied || !g.SessionPresent && !g.Version5 && held.Session == s.name()
	switch {
	case s.denied:
	case g.SessionPresent:
		s.resume()
	default:
		s.startAfresh()
	}
}

// resume goes on with the session. Under another URL it may be the same broker, and a receipt from a different one cannot match.
func (s *Session) resume() { s.begin(s.saved.habits, false) }

// startAfresh believes that the broker has no session. Its filters are still remembered, in case it has.
func (s *Session) startAfresh() {
	known := s.saved.habits
	switch {
	case s.saved.held.Session != s.name():
		known = 0
	case !known.has(hidesSession):
		s.health.SessionsLost++
		s.log.Warn("the broker says that it has lost weir's session, and so any messages that it had queued; turn on its persistence")
	}
	s.saved.forgetReceipts()
	// It may be another broker now, so whatever lets weir drop a message must be seen again.
	s.begin(known&(restartsIDs|reusesIDs|setsDup|hidesSession)|unusedSession, true)
}

func (s *Session) begin(known habits, isNew bool) {
	held := s.saved.held
	held.Session, s.denied = s.name(), false
	s.saved.hold(held)
	s.saved.learn(known.greeted(s.greeting))
	s.redelivery.connected(isNew)
	s.subscriber.connected(s.greeting.Version5)
}

// Subscribed implements Events.
func (s *Session) Subscribed(qos byte, err error) {
	request := s.subscriber.request
	switch {
	case request.fallback:
		s.subscriber.request = nil
	case err != nil:
		s.trouble.set(&s.trouble.subscription, err, s.now)
		s.log.Error("cannot subscribe", "error", err)
		if fallback := s.subscriber.refused(s.now, err); len(fallback) > 0 {
			s.transport.Subscribe(fallback, nil)
		}
	default:
		if qos > 1 {
			s.remark(grantedQoS2)
		}
		s.trouble.subscription = nil
		s.subscriber.granted(s.now)
		s.log.Info("subscribed", "filters", request.wanted)
	}
}

// Confirmed implements Events.
func (s *Session) Confirmed(id uint16) { s.saved.confirm(id) }

// Answered implements Events.
func (s *Session) Answered() { s.heard = s.now }

// Lost implements Events.
func (s *Session) Lost(err error) {
	if err != nil {
		s.log.Error("no connection to the broker; retrying", "error", s.trouble.lost(err, s.health.Connected, s.spec.ClientID, s.now))
	}
	s.health.Connected = false
	s.acks = s.acks[:0]
}

// Received implements Events.
func (s *Session) Received(p *Publish) {
	if s.denied { // weir has not subscribed yet, so this comes from the session
		s.saved.learn(s.saved.habits | hidesSession)
		s.health.SessionsLost = 0
		s.resume()
	}
	s.backlog.active, s.heard = s.now, s.now
	s.cadence.arrived(s.now, p.wantsAck(), p.MidRead)
	s.subscriber.heard(p.Topic)
	p.Digest, p.Resend = p.Hash(), source.NotResent
	forSubscribe := p.Retained && s.subscriber.fresh.match(p.Topic)
	if forSubscribe && !s.greeting.Version5 {
		p.Digest = 0 // it needs no receipt, and aedes leaves it out of a resend
	}
	if !p.wantsAck() {
		s.health.AtMostOnce++
	} else if s.isRepeat(p) {
		s.health.Redelivered++
		return
	}
	if s.saved.habits.queuesRetainFlag() {
		p.Retained = forSubscribe
	}
	p.Overlapped = s.subscriber.overlaps(s.now) && !s.spec.AtLeastOnce
	p.Reconnected, s.delivered = !s.delivered, true
	s.deliver(&p.Message)
}

// isRepeat judges a message that wants an acknowledgement, and reports what it has shown of the broker.
func (s *Session) isRepeat(p *Publish) bool {
	s.acks = append(s.acks, p.ID)
	told, rollbacks := s.saved.habits.idsTell(), s.redelivery.rollbacks
	repeat := s.redelivery.judge(p)
	switch {
	case p.Unnumbered:
		s.remark(unnumbered)
	case rollbacks != s.redelivery.rollbacks:
		s.remark(rolledBack)
	case told && !s.saved.habits.idsTell():
		s.log.Warn("the broker's packet ids do not identify messages", "guarantee", source.ExactIfStamped.Explain())
	}
	return repeat
}

func (s *Session) remark(text string) {
	if !slices.Contains(s.remarks, text) {
		s.remarks = append(s.remarks, text)
		s.log.Warn(text)
	}
}
