package mqtt

import (
	"bytes"
	"errors"
	"io"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/source"
)

// script is a Transport that a test feeds by hand.
type script struct {
	Transport
	next           func(Events)
	acked          []uint16
	added, removed []string
	window         uint16
}

func (s *script) Start()                           {}
func (s *script) Poll(to Events)                   { s.next(to) }
func (s *script) Acknowledge(ids []uint16, _ bool) { s.acked = append(s.acked, ids...) }
func (s *script) Subscribe(add, remove []string)   { s.added, s.removed = add, remove }
func (s *script) Pace(time.Duration)               {}
func (s *script) SetWindow(window uint16)          { s.window = window }

// The greetings of brokers that say little, of mosquitto, and of the others that have version 5.
var (
	plain     = Greeting{}
	mosquitto = Greeting{Version5: true, Mosquitto: true}
	modern    = Greeting{Version5: true}
)

type harness struct {
	*Session
	script  *script
	broker  Greeting
	clock   time.Duration
	counted []string
	journal [][]byte
}

func newHarness(t *testing.T, journal ...[]byte) *harness {
	h := &harness{script: new(script), journal: journal, broker: mosquitto}
	h.Session = NewSession(Spec{URL: "tcp://broker", ClientID: "me"}, h.script, slog.New(slog.DiscardHandler))
	for _, progress := range journal {
		if err := h.Restore(progress); err != nil {
			t.Fatal(err)
		}
	}
	return h
}

func (h *harness) happen(event func(Events)) {
	h.script.next = event
	h.Poll(h.clock, func(m *source.Message) { h.counted = append(h.counted, string(m.Payload)) })
}

func (h *harness) pass(d time.Duration) {
	h.clock += d
	h.happen(func(Events) {})
}

func (h *harness) lose(err error) { h.happen(func(to Events) { to.Lost(err) }) }

func (h *harness) connect(present bool) {
	h.broker.SessionPresent = present
	h.happen(func(to Events) { to.Connected(h.broker) })
}

type delivery struct {
	id      uint16
	payload string
	dup     bool
}

func (h *harness) receive(all ...delivery) {
	for _, d := range all {
		h.happen(func(to Events) {
			to.Received(&Publish{ID: d.id, Dup: d.dup, Message: source.Message{Topic: []byte("t"), Payload: []byte(d.payload), Size: len(d.payload)}})
		})
	}
}

func (h *harness) commit() {
	h.journal = append(h.journal, h.AppendProgress(nil, false))
	h.Committed(h.clock)
}

func TestRedeliveryRule(t *testing.T) {
	before := []delivery{{65534, "a", false}, {65535, "b", false}, {1, "c", false}}
	for _, tc := range []struct {
		name    string
		present bool
		after   []delivery
		want    []string
	}{
		{"repeats are dropped across a wrap", true, []delivery{{65535, "b", true}, {1, "c", true}, {2, "d", false}}, []string{"d"}},
		{"DUP alone does not mean counted", true, []delivery{{1, "c", true}, {2, "c", true}}, []string{"c"}},
		{"without DUP it is new", true, []delivery{{1, "c", false}}, []string{"c"}},
		{"another payload under a known id is new", true, []delivery{{1, "x", true}}, []string{"x"}},
		{"ids that go back void the receipts", true, []delivery{{65534, "x", true}, {1, "c", true}}, []string{"x", "c"}},
		{"repeats may come in any order", true, []delivery{{1, "c", true}, {2, "d", false}, {65535, "b", true}}, []string{"d"}},
		{"a rollback gives old ids to new messages", true, []delivery{{65534, "a", true}, {65535, "b", false}, {1, "c", false}}, []string{"b", "c"}},
		{"QoS 0 does not end the replay", true, []delivery{{0, "z", false}, {1, "c", true}}, []string{"z"}},
		{"a new session has no repeats", false, []delivery{{1, "c", true}}, []string{"c"}},
	} {
		first := newHarness(t)
		first.connect(false)
		first.receive(before...)
		first.commit()
		for from, journal := range map[string][][]byte{"journal": first.journal, "checkpoint": {first.AppendProgress(nil, true)}} {
			h := newHarness(t, journal...)
			h.connect(tc.present)
			h.receive(tc.after...)
			if !slices.Equal(h.counted, tc.want) {
				t.Errorf("%s, from the %s: counted %q, want %q", tc.name, from, h.counted, tc.want)
			}
			if lost := h.Health().SessionsLost == 1; lost == tc.present {
				t.Errorf("%s: session reported lost = %v", tc.name, lost)
			}
		}
	}
}

func TestAnIDFromThePreviousCycleIsNew(t *testing.T) {
	h := newHarness(t)
	h.connect(false)
	for id := 1; id <= lastID; id++ {
		h.receive(delivery{uint16(id), "21.5", false})
	}
	h.connect(true)
	h.receive(delivery{lastID, "21.5", true}, delivery{1, "21.5", true})
	if got := len(h.counted); got != lastID+1 || h.Health().SkippedIDs != 0 {
		t.Errorf("counted %d, want %d; %+v", got, lastID+1, h.Health())
	}
}

// Every payload is the same, so only the broker's habits can tell a repeat.
func TestIDsAreTrustedOnlyWhereTheyTell(t *testing.T) {
	ids := func(dup bool, all ...uint16) (d []delivery) {
		for _, id := range all {
			d = append(d, delivery{id, "on", dup})
		}
		return d
	}
	for _, tc := range []struct {
		name          string
		broker        Greeting
		before, after []delivery
		counted       int // of after
		guarantee     source.Guarantee
	}{
		{"mosquitto resends its very first message", mosquitto, ids(false, 1, 2), ids(true, 1, 2, 3), 1, source.Exact},
		{"ids are kept", plain, ids(false, 1, 2, 3), ids(true, 2, 3, 4), 1, source.Exact},
		{"nothing has been resent", plain, ids(false, 1, 2), ids(false, 3), 1, source.Unproven},
		{"ids start from 1 on each connection", modern, ids(false, 1, 2, 3), ids(true, 1, 2, 3), 3, source.ExactIfStamped},
		{"an id is reused at once", modern, ids(false, 1, 1), ids(true, 1), 1, source.ExactIfStamped},
		{"freed ids are reused behind a resend", modern, ids(false, 1, 2, 3), ids(true, 3, 1, 2), 2, source.Exact},
		{"a resend has no DUP", modern, ids(false, 1, 2, 3), ids(false, 2, 3, 4), 1, source.Exact},
		{"what may be mosquitto has rolled back", plain, ids(false, 1, 2, 3), ids(false, 2, 3, 4), 3, source.Unproven},
		{"ids start at random, and a batch is resent", plain, ids(false, 500, 501), ids(false, 500, 501, 9), 1, source.Exact},
		{"new messages come amid the resend, one of them twice", plain, ids(false, 500, 501), ids(false, 9000, 500, 9001, 501, 9000), 2, source.Exact},
		{"a random id falls within a batch", plain, ids(false, 500, 501, 502), ids(false, 501, 502), 2, source.Unproven},
	} {
		first := newHarness(t)
		first.broker = tc.broker
		first.connect(false)
		first.receive(tc.before...)
		first.commit()
		for from, journal := range map[string][][]byte{"journal": first.journal, "checkpoint": {first.AppendProgress(nil, true)}} {
			h := newHarness(t, journal...)
			h.broker = tc.broker
			h.connect(true)
			h.receive(tc.after...)
			remembered := newHarness(t, h.AppendProgress(nil, true)).Health().Guarantee
			if len(h.counted) != tc.counted || remembered != tc.guarantee {
				t.Errorf("%s, from the %s: counted %d, and the guarantee is %v", tc.name, from, len(h.counted), remembered)
			}
		}
	}
}

func TestGapsInIDsMeanAnOverflowOnlyOnMosquitto(t *testing.T) {
	h := newHarness(t)
	h.broker = plain
	h.connect(false)
	h.receive(delivery{1, "a", false}, delivery{9, "b", false})
	if skipped := h.Health().SkippedIDs; skipped != 0 {
		t.Errorf("%d ids were reported", skipped)
	}
}

func TestASessionThatIsDeniedAndThenDeliveredIsNotLost(t *testing.T) {
	for _, delivers := range []bool{true, false} {
		h := newHarness(t)
		h.broker = plain
		h.connect(false)
		h.receive(delivery{1, "a", false}, delivery{2, "a", false})
		h.commit()
		h.connect(false)
		if delivers {
			h.receive(delivery{2, "a", true})
		}
		h.pass(time.Second)
		if lost := h.Health().SessionsLost == 1; lost == delivers || len(h.counted) != 2 {
			t.Errorf("delivers = %v: counted %q; %+v", delivers, h.counted, h.Health())
		}
	}
}

func TestOnlyABrokerWithASmallWindowIsAskedForAWideOne(t *testing.T) {
	for own, want := range map[int]uint16{0: 0, 20: wideWindow, 512: 0} {
		h := newHarness(t)
		h.broker.Window = own
		h.connect(false)
		h.commit()
		restarted := newHarness(t, h.journal...)
		restarted.Start()
		if h.script.window != want || restarted.script.window != want {
			t.Errorf("its own is %d: asked for %d, and after a restart for %d", own, h.script.window, restarted.script.window)
		}
	}
}

func TestFaultsThatANewConnectionDoesNotCure(t *testing.T) {
	for _, tc := range []struct {
		name  string
		err   error
		times int
		says  string
		cure  func(*harness)
	}{
		{"a named takeover", &Refusal{Code: takenOver}, 1, `taken over the client id "me"`, func(h *harness) { h.pass(rivalReturns) }},
		{"a takeover in 3.1.1", io.EOF, briefInARow, `taking over the client id "me"`, func(h *harness) { h.pass(lasting) }},
		{"no SUBACK", errNoSuback, 1, "no SUBACK", func(h *harness) { h.happen(func(to Events) { to.Subscribed(1, nil) }) }},
	} {
		h := newHarness(t)
		h.Subscribe([]string{"t"})
		for range tc.times {
			h.connect(true)
			h.lose(tc.err)
		}
		h.connect(true)
		h.commit()
		h.pass(time.Second)
		if health := h.Health(); !strings.Contains(health.Error, tc.says) || health.FailingSince != 0 {
			t.Errorf("%s: %+v", tc.name, health)
		}
		tc.cure(h)
		if health := h.Health(); health.Error != "" {
			t.Errorf("%s, once it is over: %+v", tc.name, health)
		}
	}
}

func TestOdditiesAreBorneAndNamed(t *testing.T) {
	h := newHarness(t)
	h.broker.Expires, h.broker.Expiry = true, 24*time.Hour
	h.Subscribe([]string{"t"})
	h.connect(false)
	h.commit()
	h.happen(func(to Events) {
		to.Subscribed(2, nil)
		to.Received(&Publish{Unnumbered: true})
		to.Received(&Publish{Unnumbered: true})
	})
	h.commit()
	health := h.Health()
	if health.Error != "" || len(h.counted) != 2 || !slices.Equal(h.script.acked, []uint16{0, 0}) {
		t.Errorf("counted %q and acknowledged %v; %+v", h.counted, h.script.acked, health)
	}
	for _, name := range []string{"expiry to 24h", "granted QoS 2", "packet id 0"} {
		if !strings.Contains(strings.Join(health.Advice, " "), name) {
			t.Errorf("nothing says %q: %q", name, health.Advice)
		}
	}
}

func subscribedIn311(t *testing.T, filters ...string) *harness {
	h := newHarness(t)
	h.broker = plain
	h.Subscribe(filters)
	h.connect(false)
	h.commit()
	h.happen(func(to Events) { to.Subscribed(1, nil) })
	return h
}

func TestAResumedSessionIn311SubscribesOnlyToFiltersThatStaySilent(t *testing.T) {
	h := subscribedIn311(t, "quiet/+", "t")
	h.script.added = nil
	h.connect(true)
	h.receive(delivery{1, "a", false})
	h.commit()
	if h.script.added != nil {
		t.Errorf("subscribed again to %q", h.script.added)
	}
	h.pass(forUnheard.age)
	h.commit()
	if !slices.Equal(h.script.added, []string{"quiet/+"}) {
		t.Errorf("after a silence, subscribed to %q", h.script.added)
	}
}

func TestAFilterIsReplacedIn311OnlyOnceLateResendsHaveHadTheirTime(t *testing.T) {
	for name, spend := range map[string]func(*harness){
		"after a prompt resend": func(h *harness) { h.receive(delivery{2, "a", true}); h.commit(); h.pass(20 * time.Second) },
		"waiting for the disk":  func(h *harness) { h.clock += time.Minute; h.commit() },
	} {
		h := subscribedIn311(t, "t")
		h.receive(delivery{1, "a", false}, delivery{2, "a", false})
		h.connect(true)
		h.Subscribe([]string{"#"})
		spend(h)
		if h.commit(); len(h.script.removed) > 0 {
			t.Errorf("%s, %q is removed at once", name, h.script.removed)
		}
		h.pass(forLateResends.age)
		if h.commit(); !slices.Equal(h.script.removed, []string{"t"}) {
			t.Errorf("%s, %q is removed in the end", name, h.script.removed)
		}
	}
}

// The broker may have rolled back to the old filter, which then brings what seems to prove the new one.
func TestAFilterIsAskedForAgainWhenOneThatOverlapsItIsRemoved(t *testing.T) {
	h := subscribedIn311(t, "#")
	h.connect(true)
	h.receive(delivery{1, "a", false})
	h.Subscribe([]string{"#", "t"})
	h.Subscribe([]string{"#"})
	h.pass(forLateResends.age)
	h.script.added = nil
	h.commit()
	if !slices.Equal(h.script.added, []string{"#"}) || !slices.Equal(h.script.removed, []string{"t"}) {
		t.Errorf("added %q, and removed %q", h.script.added, h.script.removed)
	}
}

func TestAResentRetainedMessageVoidsNoReceipt(t *testing.T) {
	h := subscribedIn311(t, "t")
	retained := func(dup bool) {
		h.happen(func(to Events) {
			to.Received(&Publish{ID: 2, Dup: dup, Message: source.Message{Topic: []byte("t"), Retained: true}})
		})
	}
	h.connect(true)
	retained(false) // for the last connection's subscription, so it gets a receipt
	h.receive(delivery{3, "a", false})
	h.connect(true)
	h.pass(forUnheard.age)
	h.commit()
	h.counted = nil
	retained(true)
	if h.receive(delivery{3, "a", true}); slices.Contains(h.counted, "a") {
		t.Error("the reading after it was counted again")
	}
}

func TestAFilterComesBackIfItsReplacementIsRefused(t *testing.T) {
	h := newHarness(t)
	h.Subscribe([]string{"a/b"})
	h.connect(false)
	h.commit()
	h.happen(func(to Events) { to.Subscribed(1, nil) })
	h.Subscribe([]string{"a/#"})
	h.commit()
	h.happen(func(to Events) { to.Subscribed(0, &refusedFilter{filter: "a/#"}) })
	h.happen(func(to Events) { to.Subscribed(1, nil) })
	if !slices.Equal(h.script.added, []string{"a/b"}) || !strings.Contains(h.Health().Error, `"a/#"`) {
		t.Errorf("subscribed to %q; %+v", h.script.added, h.Health())
	}
}

func TestAcknowledgementsWaitForTheCommitAndDieWithTheConnection(t *testing.T) {
	h := newHarness(t)
	h.connect(false)
	h.receive(delivery{1, "a", false})
	h.happen(func(to Events) { to.Lost(errors.New("reset")) })
	h.connect(true)
	h.receive(delivery{1, "a", true}, delivery{5, "b", false})
	if len(h.script.acked) > 0 {
		t.Fatal("acknowledged before the commit")
	}
	h.commit()
	if !slices.Equal(h.script.acked, []uint16{1, 5}) || h.Health().SkippedIDs != 3 {
		t.Errorf("acknowledged %v; %+v", h.script.acked, h.Health())
	}
}

func TestAFilterIsRememberedUntilItsRemovalIsConfirmed(t *testing.T) {
	var journal [][]byte
	for _, run := range []struct {
		wanted    string
		confirmed bool
		removed   []string
	}{
		{"a", false, nil}, {"b", false, []string{"a"}}, {"c", true, []string{"a", "b"}}, {"c", true, []string{"a", "b"}}, // again, in case the broker has rolled back

	} {
		h := newHarness(t, journal...)
		h.Subscribe([]string{run.wanted})
		h.connect(journal != nil)
		h.commit()
		if !slices.Equal(h.script.added, []string{run.wanted}) || !slices.Equal(h.script.removed, run.removed) {
			t.Errorf("wanting %q: added %q, removed %q", run.wanted, h.script.added, h.script.removed)
		}
		if run.confirmed {
			h.happen(func(to Events) { to.Subscribed(1, nil) })
			h.commit()
		}
		journal = h.journal
	}
}

func FuzzProgress(f *testing.F) {
	f.Add([]byte(format1Progress))
	f.Add([]byte(storedProgress))
	f.Fuzz(func(t *testing.T, progress []byte) {
		h := newHarness(t)
		if h.Restore(progress) != nil {
			return
		}
		saved := h.AppendProgress(nil, true)
		if again := newHarness(t, saved).AppendProgress(nil, true); !bytes.Equal(saved, again) {
			t.Errorf("saved %q, restored as %q", saved, again)
		}
	})
}

// BenchmarkMessage is what the session and the memory of stamps cost for each message.
func BenchmarkMessage(b *testing.B) {
	s, stamps := NewSession(Spec{}, new(script), slog.New(slog.DiscardHandler)), new(source.Stamps)
	s.deliver = func(m *source.Message) {
		if !stamps.Repeats(m, 0) {
			stamps.Add(m, source.OwnTime, 0)
		}
	}
	s.Connected(mosquitto)
	s.saved.receipts.add(receipt{id: lastID})
	p := &Publish{Message: source.Message{Topic: []byte("sensors/d0042/env"), Payload: []byte(`{"ts":1767225600000,"temperature":21.5,"humidity":40.25}`)}}
	for b.Loop() {
		p.ID = p.ID%lastID + 1
		s.Received(p)
		if len(s.acks) == source.BatchSize {
			s.transport.(*script).acked = s.transport.(*script).acked[:0]
			s.Committed(0)
		}
	}
}
