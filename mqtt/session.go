package mqtt

import (
	"log/slog"
	"slices"
	"time"

	"weir/source"
)

const resubscribeAfter = 30 * time.Second

// Session is the source.Source for an MQTT broker.
type Session struct {
	transport Transport
	log       *slog.Logger
	spec      Spec
	health    source.Health

	receipts receipts
	held     subscription
	progress entries // the changes to both since the last commit

	wanted      []string
	asked       []string      // what the broker has been asked for and has not answered
	subscribeAt time.Duration // when wanted is next to be asked for
	subscribe   bool

	replaying  bool // the broker may still be sending what was counted before
	replayFrom int  // the receipt after the last one that matched
	acks       []uint16
	cadence    cadence

	now     time.Duration
	deliver func(*source.Message)
}

// NewSession returns a session over transport, which connects to the broker that c names.
func NewSession(c Spec, transport Transport, log *slog.Logger) *Session {
	return &Session{transport: transport, spec: c, log: log}
}

// Start implements source.Source.
func (s *Session) Start() { s.transport.Start() }

// Ready implements source.Source.
func (s *Session) Ready() <-chan struct{} { return s.transport.Ready() }

// Close implements source.Source.
func (s *Session) Close() { s.transport.Close() }

// Publish implements source.Publisher.
func (s *Session) Publish(topic string, payload []byte) { s.transport.Publish(topic, payload) }

// Health implements source.Source.
func (s *Session) Health() source.Health {
	h := s.health
	h.AtLeastOnce = s.spec.AtLeastOnce || s.receipts.unreliable()
	return h
}

// Subscribe implements source.Source.
func (s *Session) Subscribe(filters []string) {
	if !slices.Equal(filters, s.wanted) {
		s.wanted = filters
		s.requestSubscription(0)
	}
}

// requestSubscription stores the filters first: one that the broker holds and weir has forgotten could never be removed.
func (s *Session) requestSubscription(at time.Duration) {
	s.subscribe, s.subscribeAt = true, at
	s.hold(s.held.Session, slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.held.Filters, s.wanted)))))
}

func (s *Session) hold(session string, filters []string) {
	if session != s.held.Session || !slices.Equal(filters, s.held.Filters) {
		s.held = subscription{Session: session, Filters: filters}
		s.progress.bytes = appendSubscription(s.progress.bytes, s.held)
	}
}

func (s *Session) canSubscribe() bool { return s.subscribe && s.health.Connected && s.asked == nil }

// Poll implements source.Source.
func (s *Session) Poll(now time.Duration, deliver func(*source.Message)) {
	s.now, s.deliver = now, deliver
	s.transport.Poll(s)
}

// CommitBy implements source.Source.
func (s *Session) CommitBy() (time.Duration, bool) {
	switch {
	case s.canSubscribe() && s.subscribeAt <= s.now:
		return s.now, true
	case s.cadence.pending > 0 || len(s.progress.bytes) > 0:
		return s.cadence.commitBy(), true
	}
	return s.subscribeAt, s.canSubscribe()
}

// Committed implements source.Source.
func (s *Session) Committed(now time.Duration) {
	s.progress = entries{bytes: s.progress.bytes[:0]}
	s.transport.Pace(s.cadence.commit(now))
	if len(s.acks) > 0 {
		s.transport.Acknowledge(s.acks)
		s.acks = s.acks[:0]
	}
	if s.canSubscribe() && s.subscribeAt <= now {
		s.subscribe, s.asked = false, append([]string{}, s.wanted...)
		s.transport.Pace(0)
		s.transport.Subscribe(s.asked, slices.DeleteFunc(slices.Clone(s.held.Filters), func(f string) bool {
			return slices.Contains(s.asked, f)
		}))
	}
}

// Connected implements Events.
func (s *Session) Connected(sessionPresent bool) {
	name := s.spec.URL + " " + s.spec.ClientID
	s.log.Info("connected to the broker", "client_id", s.spec.ClientID, "resumed", sessionPresent)
	s.health.Connected, s.health.Error = true, ""
	s.health.Connections++
	if !sessionPresent && s.held.Session == name {
		s.health.SessionsLost++
		s.log.Warn("the broker has lost weir's session, and any messages that it had queued; turn on its persistence")
	}
	if sessionPresent {
		// Under another URL it may be the same broker, and a receipt from a different one cannot match.
		s.hold(name, s.held.Filters)
	} else {
		s.forgetReceipts()
		s.hold(name, nil)
	}
	s.replaying, s.replayFrom = true, 0
	s.cadence.connected()
	s.requestSubscription(0)
}

// Subscribed implements Events.
func (s *Session) Subscribed(err error) {
	asked := s.asked
	s.asked = nil
	if err != nil {
		s.fail("cannot subscribe", err)
		s.requestSubscription(s.now + resubscribeAfter)
		return
	}
	s.health.Error = ""
	s.log.Info("subscribed", "filters", asked)
	if !s.subscribe {
		s.hold(s.held.Session, asked)
	}
}

// Lost implements Events.
func (s *Session) Lost(err error) {
	s.fail("no connection to the broker; retrying", err)
	s.health.Connected = false
	s.acks, s.asked = s.acks[:0], nil
}

func (s *Session) fail(what string, err error) {
	if s.health.Error == "" {
		s.health.FailingSince = s.now
	}
	s.health.Error = err.Error()
	s.log.Error(what, "error", err)
}

// Received implements Events.
func (s *Session) Received(p *Publish) {
	s.cadence.arrived(s.now, p.ID != 0)
	if p.ID == 0 {
		s.health.AtMostOnce++
		s.deliver(&p.Message)
		return
	}
	s.acks = append(s.acks, p.ID)
	r := receiptOf(p)
	if s.replaying && s.isRepeat(r, p.Dup) {
		s.health.Redelivered++
		return
	}
	trusted := !s.receipts.unreliable()
	s.health.SkippedIDs += uint64(s.receipts.add(r))
	if trusted && s.receipts.unreliable() {
		s.log.Warn("the broker reuses packet ids at once, so repeats cannot be told from new messages; a restart may count some twice, unless the pipeline has dedup")
	}
	s.progress.addReceipt(r)
	s.deliver(&p.Message)
}

// isRepeat applies the redelivery rule. The first message that is not a repeat ends the replay.
func (s *Session) isRepeat(r receipt, dup bool) bool {
	if dup && !s.Health().AtLeastOnce {
		if at := s.receipts.find(r, s.replayFrom); at >= 0 {
			s.replayFrom = at + 1
			return true
		}
	}
	s.replaying = false
	if s.replayFrom == 0 {
		s.forgetReceipts() // the broker has every acknowledgement, and its ids may have rewound
	}
	return false
}

func (s *Session) forgetReceipts() {
	if s.receipts.count > 0 {
		s.receipts.clear()
		s.progress.bytes = append(s.progress.bytes, clearTag)
	}
}
