//go:build faults

package faults

import (
	"fmt"
	"maps"
	"net"
	"strings"
	"testing"
	"time"

	"weir/internal/testing/rig"
)

// A peer is what one row puts through an outage.
type peer struct {
	down, up func()
	stored   func() map[window]tally
	// expected picks from the ledger what the peer should hold. Without it, that is everything.
	expected func() map[window]tally
}

// Each row also has InfluxDB, which must get everything during the outage, and a webhook that never answers.
func TestUpstreams(t *testing.T) {
	for _, row := range []struct {
		name string
		open func(*site) peer
	}{
		{"MQTT", toAnotherBroker},
		{"MQTT on the broker that it reads", toOwnBroker},
		{"Redis", toRedis},
		{"webhook", toWebhook},
		{"stdout", toStdout},
		{"VictoriaMetrics", toVictoriaMetrics},
		{"Kafka", toKafka},
		{"Kafka as the source", fromKafka},
	} {
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.addUpstream(`{name: mute, type: webhook, url: "http://%s", timeout: 1h}`, muteServer(t))
			p := row.open(s)
			send := func() {
				s.sendSecond(50)
				s.send("d0", s.clock-s.random.Int64N(60_000)-20_000) // a correction or a supplement
			}
			s.join()
			s.killRepeatedly(12, send)
			p.down()
			s.killRepeatedly(6, send)
			s.settle()
			if got := s.score(s.ledger, s.inInflux()); !got.exact() {
				t.Errorf("InfluxDB, during the other's outage: %+v", got)
			}
			p.up()
			s.killRepeatedly(12, send)
			s.settle()
			s.expectAllAt(p)
		})
	}
}

// expectAllAt waits until the peer has what it should, and checks that a clean stop adds nothing to it.
func (s *site) expectAllAt(p peer) {
	expected := s.ledger
	if p.expected != nil {
		expected = p.expected()
	}
	for deadline := time.Now().Add(3 * time.Minute); !maps.Equal(expected, p.stored()) && time.Now().Before(deadline); {
		s.agent.ExpectSound()
		time.Sleep(second)
	}
	s.stop()
	got := s.score(expected, p.stored())
	if s.Logf("%d kills: %+v", s.kills, got); !got.exact() {
		s.Fail()
	}
}

// muteServer completes connections, and never reads from one.
func muteServer(t *testing.T) net.Addr {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener.Addr()
}

func (s *site) addUpstream(format string, args ...any) {
	s.upstreams += ", " + fmt.Sprintf(format, args...)
}

// refusesLoop expects the config as it stands to be refused, because weir would read its own results.
func (s *site) refusesLoop() {
	s.Helper()
	s.writeConfig()
	agent := rig.NewAgent(s)
	agent.Binary, agent.Config = s.agent.Binary, s.agent.Config
	agent.Launch()
	if status := agent.Wait(); status != 2 || !strings.Contains(agent.Log(), "its own results") {
		s.Errorf("a loop gave status %d: %s", status, agent.Log())
	}
}
