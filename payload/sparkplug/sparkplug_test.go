package sparkplug_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"weir/configs"
	"weir/internal/testing/families"
	"weir/payload"
	"weir/stream"
)

// host is a decoder with an edge node, whose messages it keeps so that they can be sent again.
type host struct {
	*payload.Decoder
	node    families.EdgeNode
	now     time.Time
	sent    [][2]string
	outcome payload.Outcome
}

func newHost(t testing.TB, keys string) *host {
	cfg, err := configs.Parse("test.yaml", []byte("pipelines: [{name: p, preset: sparkplug-b, window: {type: none}, "+keys+"}]"), configs.ForReplay)
	if err != nil {
		t.Fatal(err)
	}
	h := &host{now: time.Unix(1741942800, 0)}
	if h.Decoder, err = payload.NewDecoder(cfg.Pipelines[0].DecoderSpec(cfg.Limits, payload.Wanted{All: true, Ends: true})); err != nil {
		t.Fatal(err)
	}
	h.node = families.EdgeNode{Group: "g", Name: "n", Now: func() time.Time { return h.now }, Publish: func(topic, body string) {
		h.sent, h.now = append(h.sent, [2]string{topic, body}), h.now.Add(time.Second)
		h.deliver(t, topic, body)
	}}
	return h
}

// deliver also restarts the decoder, which must change nothing.
func (h *host) deliver(t testing.TB, topic, body string) {
	h.outcome = h.Decode([]byte(topic), []byte(body), h.now.UnixNano(), func(*stream.Reading) {})
	state := h.AppendState(nil)
	if err := h.Restore(state); err != nil || !bytes.Equal(state, h.AppendState(nil)) {
		t.Fatalf("the state %x does not restore: %v", state, err)
	}
}

func (h *host) expectRequest(t *testing.T, when string, want bool) {
	t.Helper()
	r := h.outcome.Request
	if got := r != nil && string(r.Topic) == "spBv1.0/g/NCMD/n" && families.AsksRebirth(r.Payload); got != want {
		t.Fatalf("%s: a rebirth is asked for: %v, want %v", when, got, want)
	}
}

func TestUnknownBirthsAreAskedForAndTheRefusalSaysSo(t *testing.T) {
	h := newHost(t, "")
	h.node.Data(1, 2)
	h.expectRequest(t, "before any birth", true)
	if reason := h.outcome.Reason.Error(); h.outcome.Verdict != payload.Refused || !strings.Contains(reason, "edge node g/n") || !strings.Contains(reason, "publish to spBv1.0/g/NCMD/n") {
		t.Errorf("%v: %s", h.outcome.Verdict, reason)
	}
	h.node.Birth(1, 2)
	h.node.Data(1, 2)
	h.expectRequest(t, "after it", false)
}

func TestAGapOfAnySizeIsNoticedAndNoResendIsOne(t *testing.T) {
	for size := 1; size < 255; size += 23 {
		h := newHost(t, "")
		h.node.Birth(1, 2)
		for range 300 {
			h.node.Data(1, 2)
			h.expectRequest(t, "in order", false)
		}
		for _, m := range h.sent[len(h.sent)-size:] {
			h.deliver(t, m[0], m[1])
			h.expectRequest(t, "sent again", false)
		}
		h.node.Data(1, 2)
		h.expectRequest(t, "after a resend", false)
		for range size {
			h.node.Lose()
		}
		for range 2 {
			h.node.Data(1, 2)
			h.expectRequest(t, "after a gap", true)
		}
		h.node.Birth(1, 2)
		h.expectRequest(t, "born again", false)
	}
}

func TestOnlyAPipelineThatHearsAllOfANodeMindsGaps(t *testing.T) {
	for keys, want := range map[string]bool{
		`topic: "spBv1.0/g/#"`:       true,
		`topic: "spBv1.0/+/+/n/#"`:   true,
		`topic: "spBv1.0/g/+/n/d"`:   false,
		`topic: "spBv1.0/g/+/n/d/#"`: false,
		`exclude: ["#/another"]`:     false,
		`rebirth: false`:             false,
	} {
		h := newHost(t, keys)
		h.node.Birth(1, 2)
		h.node.Lose()
		h.node.Data(1, 2)
		h.expectRequest(t, keys, want)
	}
}

// FuzzMessages gives one message of any type to a host that knows a birth.
func FuzzMessages(f *testing.F) {
	topics := []string{"NBIRTH/n", "DBIRTH/n/d", "DDATA/n/d", "NDATA/n", "DDATA/other/d", "DDEATH/n/d", "NDEATH/n"}
	h := newHost(f, "")
	h.node.Birth(1, 2)
	born := h.AppendState(nil)
	h.node.Data(1, 2)
	for i := range topics {
		f.Add(uint8(i), h.sent[i%len(h.sent)][1])
	}
	f.Fuzz(func(t *testing.T, which uint8, body string) {
		if err := h.Restore(born); err != nil {
			t.Fatal(err)
		}
		h.deliver(t, "spBv1.0/g/"+topics[int(which)%len(topics)], body)
		if o := h.outcome; o.Verdict == payload.Refused && o.Reason == nil || (o.Verdict == payload.Decoded) != (o.Readings > 0) {
			t.Errorf("%+v", o)
		}
	})
}

// FuzzState checks that a state is either refused whole, or usable.
func FuzzState(f *testing.F) {
	h := newHost(f, "")
	h.node.Birth(1, 2)
	f.Add(h.AppendState(nil))
	h.node.Data(1, 2)
	f.Fuzz(func(t *testing.T, state []byte) {
		if h.Restore(state) != nil && len(h.AppendState(nil)) > 0 {
			t.Error("part of a damaged state was kept")
		}
		h.deliver(t, h.sent[2][0], h.sent[2][1])
	})
}
