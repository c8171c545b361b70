package mqtt

import (
	"bytes"
	"errors"
	"log/slog"
	"slices"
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
}

func (s *script) Poll(to Events)                 { s.next(to) }
func (s *script) Acknowledge(ids []uint16)       { s.acked = append(s.acked, ids...) }
func (s *script) Subscribe(add, remove []string) { s.added, s.removed = add, remove }
func (s *script) Pace(time.Duration)             {}

type harness struct {
	*Session
	script  *script
	counted []string
	journal [][]byte
}

func newHarness(t *testing.T, journal ...[]byte) *harness {
	h := &harness{script: new(script), journal: journal}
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
	h.Poll(0, func(m *source.Message) { h.counted = append(h.counted, string(m.Payload)) })
}

func (h *harness) connect(present bool) { h.happen(func(to Events) { to.Connected(present) }) }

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
	h.Committed(0)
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
		{"the first new message ends the replay", true, []delivery{{65534, "x", true}, {1, "c", true}}, []string{"x", "c"}},
		{"repeats come in order", true, []delivery{{1, "c", true}, {65535, "b", true}}, []string{"b"}},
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
	for id := 1; id <= idCycle; id++ {
		h.receive(delivery{uint16(id), "21.5", false})
	}
	h.connect(true)
	h.receive(delivery{idCycle, "21.5", true}, delivery{1, "21.5", true})
	if got := len(h.counted); got != idCycle+1 || h.Health().SkippedIDs != 0 {
		t.Errorf("counted %d, want %d; %+v", got, idCycle+1, h.Health())
	}
}

func TestQuickIDReuseSwitchesTheRuleOff(t *testing.T) {
	first := newHarness(t)
	first.connect(false)
	for range quickReuses + 1 {
		first.receive(delivery{1, "on", false})
	}
	first.commit()
	h := newHarness(t, first.journal...)
	h.connect(true)
	h.receive(delivery{1, "on", true})
	if len(h.counted) != 1 || !h.Health().AtLeastOnce {
		t.Errorf("a message that may be new was dropped: %+v", h.Health())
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
		{"a", false, nil}, {"b", false, []string{"a"}}, {"c", true, []string{"a", "b"}}, {"c", true, nil},
	} {
		h := newHarness(t, journal...)
		h.Subscribe([]string{run.wanted})
		h.connect(journal != nil)
		h.commit()
		if !slices.Equal(h.script.added, []string{run.wanted}) || !slices.Equal(h.script.removed, run.removed) {
			t.Errorf("wanting %q: added %q, removed %q", run.wanted, h.script.added, h.script.removed)
		}
		if run.confirmed {
			h.happen(func(to Events) { to.Subscribed(nil) })
			h.commit()
		}
		journal = h.journal
	}
}

func FuzzProgress(f *testing.F) {
	sample := entries{bytes: appendSubscription(nil, subscription{Session: "s", Filters: []string{"a"}})}
	sample.addReceipt(receipt{id: 7})
	f.Add(sample.bytes)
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
