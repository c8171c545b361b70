//go:build faults

package faults

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"weir/internal/testing/rig"
)

const alarmPipeline = `  - name: fridge
    topic: "cold/{device}"
    time: {field: ts}
    watermark: {out_of_orderness: 1s}
    upstreams: [phone]
    alarms: [{name: warm, raise: "t > 8", for: 4s}, {name: dead, silent: 5s}]`

// phone is a webhook that drops repeats by their id.
type phone struct {
	sync.Mutex
	ids    map[string]bool
	events map[string][]string // by alarm and device
}

func (p *phone) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var event struct{ ID, Series, State string }
	body, _ := io.ReadAll(r.Body)
	if json.Unmarshal(body, &event) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	p.Lock()
	defer p.Unlock()
	if !p.ids[event.ID] {
		p.ids[event.ID], p.events[event.Series] = true, append(p.events[event.Series], event.State)
	}
}

func (p *phone) heard(series string) []string {
	p.Lock()
	defer p.Unlock()
	return slices.Clone(p.events[series])
}

// alarmsThroughOutages has outages that are longer than the alarms' waits.
func alarmsThroughOutages(s *site) {
	p := &phone{ids: map[string]bool{}, events: map[string][]string{}}
	hook := httptest.NewServer(p)
	s.Cleanup(hook.Close)
	s.upstreams = fmt.Sprintf(`, {name: phone, type: webhook, url: %q, body: '{"id": "{id}", "series": "{alarm} {device}", "state": "{state}"}'}`, hook.URL)
	s.pipelines, s.settings = alarmPipeline, frequentCheckpoints
	// report has every fridge send twice a second. Those that are named are warm.
	report := func(length time.Duration, warm ...string) {
		for range length / (second / 2) {
			for _, fridge := range []string{"well", "brief", "long"} {
				t := 4
				if slices.Contains(warm, fridge) {
					t = 9
				}
				s.sensors.Publish("cold/"+fridge, fmt.Sprintf(`{"ts":%d,"t":%d}`, time.Now().UnixMilli(), t))
			}
			s.sendFor(1, second/2)
		}
	}
	s.join()
	s.sensors.Publish("cold/lost", fmt.Sprintf(`{"ts":%d,"t":9}`, time.Now().UnixMilli()))
	report(second)
	report(2*second, "brief", "long")
	s.kill()
	report(7*second, "long") // so brief had cooled in time
	s.start()
	for range 3 {
		report(3*second, "long")
		s.kill()
		s.start()
	}
	s.stopBroker()
	time.Sleep(7 * second)
	s.startBroker()
	want := map[string][]string{"warm long": {"raised", "cleared"}, "warm lost": {"raised"}, "dead lost": {"raised"}}
	rig.Eventually(s, "the alarms", func() bool {
		report(second)
		return len(p.heard("warm long")) >= 2 && len(p.heard("warm lost")) >= 1 && len(p.heard("dead lost")) >= 1
	})
	for _, fridge := range []string{"well", "brief", "long", "lost"} {
		for _, series := range []string{"warm " + fridge, "dead " + fridge} {
			if got := p.heard(series); !slices.Equal(got, want[series]) {
				s.Errorf("%s has %q, and should have %q", series, got, want[series])
			}
		}
	}
}
