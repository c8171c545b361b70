package mqtt

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"weir/internal/testing/rig"
	"weir/source"
)

// live is a Session on a real broker, stepped as the agent would step it.
type live struct {
	*Session
	t       *testing.T
	started time.Time
	heard   []string
	logged  strings.Builder
}

func startLive(t *testing.T, spec Spec, progress []byte, filters ...string) *live {
	l := &live{t: t, started: time.Now()}
	l.Session = NewSession(spec, NewTransport(spec, 1<<20), slog.New(slog.NewTextHandler(&l.logged, nil)))
	if err := l.Restore(progress); err != nil {
		t.Fatal(err)
	}
	l.Subscribe(filters)
	l.Start()
	t.Cleanup(l.Close)
	return l
}

func (l *live) subscribed() bool { return strings.Contains(l.logged.String(), "msg=subscribed") }

func (l *live) until(what string, done func() bool) {
	l.t.Helper()
	rig.Eventually(l.t, what, func() bool {
		l.Poll(time.Since(l.started), func(m *source.Message) { l.heard = append(l.heard, string(m.Payload)) })
		l.Committed(time.Since(l.started))
		return done()
	})
}

func TestASessionPublishesOnItsOwnConnection(t *testing.T) {
	broker := rig.Mosquitto(t)
	heard := make(chan string, 2)
	rig.Publisher(t, broker.URL).Subscribe("#", func(topic, payload string) { heard <- topic + " " + payload })
	l := startLive(t, Spec{URL: broker.URL, ClientID: "me"}, nil, "in")
	var publisher source.Publisher = l.Session
	publisher.Publish("out", []byte("before the connection"))
	l.until("the connection", func() bool { return l.Health().Connected })
	publisher.Publish("out", []byte("rebirth"))
	l.until("the message", func() bool { return len(heard) > 0 })
	if got := <-heard; got != "out rebirth" {
		t.Errorf("heard %q", got)
	}
}
