//go:build brokers

package brokers

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"weir/internal/testing/rig"
	"weir/status"
)

func (s *site) status() (snapshot status.Snapshot) {
	out, _ := exec.Command(rig.Weir(s.t), "status", "--json", "--config", s.Config).Output() // it fails if the agent is unhealthy
	must(s.t, json.Unmarshal(out, &snapshot))
	return snapshot
}

// restartWith adds keys to the config's mqtt section.
func (s *site) restartWith(keys string) {
	s.Stop()
	text, err := os.ReadFile(s.Config)
	must(s.t, err)
	s.Configure(strings.Replace(string(text), "mqtt: {", "mqtt: {"+keys+", ", 1))
	s.Start()
}

func TestUntunedMosquitto(t *testing.T) {
	broker, influx := startServer(t, products[0]), rig.Influx(t)
	device := rig.Publisher(t, broker.url())

	t.Run("syncs", func(t *testing.T) {
		const messages, perSecond, mostSyncs = 10_000, 2000, 50
		s := newSite(t, broker, influx, "syncs", true)
		before := s.status().Disk.Commits.Count
		for began := time.Now(); s.sent < messages; time.Sleep(time.Millisecond) {
			s.publish(device, min(int(time.Since(began).Seconds()*perSecond), messages)-s.sent)
		}
		time.Sleep(time.Second)
		syncs := s.status().Disk.Commits.Count - before
		t.Logf("%d messages took %d syncs", messages, syncs)
		if syncs > mostSyncs {
			t.Errorf("that is more than %d", mostSyncs)
		}
		s.verify(true)
	})

	for _, protocol := range []string{"5", "3.1.1"} {
		t.Run("retained in "+protocol, func(t *testing.T) {
			s := newSite(t, broker, influx, "retained"+protocol[:1], false)
			s.restartWith("protocol: '" + protocol + "'")
			for i := range 5000 {
				device.Retain(fmt.Sprintf("%s/r%d/env", s.name, i), `{"v":1}`)
				s.sent++             // it comes live, as a reading
				if s.sent%500 == 0 { // or they would overflow the stock queue themselves
					rig.Eventually(t, "the readings", func() bool { all, _ := s.counts(); return all >= s.sent })
				}
			}
			s.underTraffic(func() {
				for range 3 {
					s.Stop()
					s.Start()
					pause()
				}
			})
			s.verify(true)
		})

		t.Run("takeover in "+protocol, func(t *testing.T) {
			var rivals []*site
			for range 2 {
				s := newSite(t, broker, influx, "takeover", true)
				s.restartWith("client_id: shared" + protocol[:1] + ", protocol: '" + protocol + "'")
				rivals = append(rivals, s)
			}
			for _, s := range rivals {
				rig.Eventually(t, "the takeover to be named", func() bool { return strings.Contains(s.status().Broker.Error, "over the client id") })
			}
		})
	}
}
