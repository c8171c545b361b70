package upstream

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"weir/internal/testing/rig"
	"weir/mqtt"
	"weir/results"
	"weir/stream"
)

func TestAMessageOverTheBrokersLimitHoldsUpAndRepeatsNoOther(t *testing.T) {
	for _, protocol := range []mqtt.Protocol{mqtt.Version311, mqtt.Version5} {
		broker := rig.Mosquitto(t, "max_packet_size 1000")
		next := listen(t, broker)
		o := outletIn(t, t.TempDir(), "type: mqtt, url: '%s', topic: out", broker.URL)
		o.to.Sink.(*publisher).broker.Protocol = protocol
		var all []*stream.Result
		var want []string
		for i := range 300 {
			r := minute("d1", i, 1)
			if i%100 == 50 {
				r.Key[0].Value = strings.Repeat("x", 2000)
			} else {
				want = append(want, "out "+string(results.AppendJSON(nil, r)))
			}
			all = append(all, r)
		}
		o.send(all...)
		o.expect(297, 3)
		if got := next(len(want)); !slices.Equal(got, want) || !strings.Contains(o.Health().Loss, "packet's size") {
			t.Errorf("%s: heard %d messages, and health is %+v", protocol, len(got), o.Health())
		}
	}
}

func TestAForbiddenTopicIsNotTakenForDelivered(t *testing.T) {
	acl := filepath.Join(t.TempDir(), "acl")
	if err := os.WriteFile(acl, []byte("topic readwrite weir/env/d1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	o := outletIn(t, t.TempDir(), "type: mqtt, url: '%s'", rig.Mosquitto(t, "acl_file "+acl).URL)
	o.send(minute("d1", 0, 1), minute("d1", 1, 1), minute("d2", 1, 1), minute("d1", 2, 1), minute("d2", 2, 1))
	o.expect(3, 2)
	if h := o.Health(); !strings.Contains(h.Loss, "not authorized") {
		t.Errorf("health is %+v", h)
	}
}

func TestOnlyTheLatestWindowIsRetained(t *testing.T) {
	broker, dir := rig.Mosquitto(t), t.TempDir()
	today := minute("d1", 5, 3)
	today.Pane = stream.Idle
	corrected := revised(today, stream.Late, 1)
	fromTheFuture, recovered := minute("d1", 5e7, 1), minute("d1", 6, 1)
	for _, tc := range []struct {
		name       string
		sent, want *stream.Result
	}{
		{"the first", today, today},
		{"a late final", minute("d1", 4, 1), today},
		{"a correction of an older window", revised(minute("d1", 3, 1), stream.Late, 1), today},
		{"a correction of the latest", corrected, corrected},
		{"a repeat of what it corrected", today, corrected},
		{"a supplement", supplement(minute("d1", 5, 1), 1), corrected},
		{"a wrong clock", fromTheFuture, fromTheFuture},
		{"the clock set right", recovered, recovered},
	} {
		o := outletIn(t, dir, "type: mqtt, url: '%s', retain: true", broker.URL) // each is another run of weir
		o.send(tc.sent)
		if err := o.store.Begin().Commit(); err != nil {
			t.Fatal(err)
		}
		o.store.Close()
		if got, want := listen(t, broker)(1)[0], "weir/env/d1 "+string(results.AppendJSON(nil, tc.want)); got != want {
			t.Errorf("after %s, retained is %s", tc.name, got)
		}
	}
}
