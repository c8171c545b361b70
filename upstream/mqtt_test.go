package upstream

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"weir/internal/testing/rig"
	"weir/results"
	"weir/stream"
)

// listen returns a function that waits for the next messages on a broker, as "topic payload".
func listen(t *testing.T, broker *rig.Server) func(count int) []string {
	var mu sync.Mutex
	var heard []string
	rig.Publisher(t, broker.URL).Subscribe("#", func(topic, payload string) {
		mu.Lock()
		defer mu.Unlock()
		heard = append(heard, topic+" "+payload)
	})
	return func(count int) (next []string) {
		rig.Eventually(t, "messages", func() bool {
			mu.Lock()
			defer mu.Unlock()
			if len(heard) >= count {
				next, heard = heard, nil
			}
			return next != nil
		})
		return next
	}
}

func TestMQTTFormatsAndTopics(t *testing.T) {
	broker := rig.Mosquitto(t)
	next := listen(t, broker)
	r := minute("a/b+#", 0, 1)
	r.Tags, r.Accumulators = []stream.Label{{Name: "host", Value: "$gw"}}, []byte("\x00\xff\n")
	keyless := minute("", 0, 1)
	keyless.Key = nil
	for keys, want := range map[string][]string{
		"format: json": {"weir/env/a%2Fb%2B%23 " + string(results.AppendJSON(nil, r)), "weir/env " + string(results.AppendJSON(nil, keyless))},
		"format: line, topic: '{host}/x/{device}/{pane}'": {
			"%24gw/x/a%2Fb%2B%23/final env,device=a/b+#,host=$gw v_count=1i 1767225600000000000\n", "/x//final env v_count=1i 1767225600000000000\n",
		},
		"format: accumulators, topic: hub": {"hub \x00\xff\n"},
	} {
		routeTo(t, "type: mqtt, url: '%s', %s", broker.URL, keys).send(r, keyless)
		if got := next(len(want)); !slices.Equal(got, want) {
			t.Errorf("%s: heard %q, want %q", keys, got, want)
		}
	}

	names := append(slices.Collect(maps.Keys(oddNames())), "\u0085", "\uffff", "\ufdd0", "\U0001fffe", "\xed\xa0\x80", "a/b", "a%2Fb")
	route := routeTo(t, "type: mqtt, url: '%s', topic: 'out/{device}/x'", broker.URL)
	route.send(append(named(names), minute(strings.Repeat("x", 70000), 0, 1))...)
	topics := map[string]bool{}
	for _, message := range next(len(names)) {
		topic, _, _ := strings.Cut(message, ` {"pipeline"`)
		topics[topic] = strings.Count(topic, "/") == 2
	}
	if len(topics) != len(names) || slices.Contains(slices.Collect(maps.Values(topics)), false) || len(route.aside) != 1 {
		t.Errorf("%d names gave %v, with %d set aside", len(names), topics, len(route.aside))
	}
}

func TestMQTTOutage(t *testing.T) {
	broker := rig.Mosquitto(t)
	r := routeTo(t, "type: mqtt, url: '%s'", broker.URL)
	r.send(minute("d1", 0, 1))
	var backlog []*stream.Result
	var want []string
	for i := range 3000 {
		backlog = append(backlog, minute("d1", i, 1))
		want = append(want, "weir/env/d1 "+string(results.AppendJSON(nil, backlog[i])))
	}
	var next func(int) []string
	r.outage(broker.Kill, func() { broker.Start(); next = listen(t, broker) }, backlog...)
	if got := next(len(want)); !slices.Equal(got, want) {
		t.Errorf("heard %d messages, not the backlog in order", len(got))
	}
}

func TestMQTTRefusedLoginIsRetriedSlowly(t *testing.T) {
	broker := rig.Mosquitto(t, "allow_anonymous false")
	r := routeTo(t, "type: mqtt, url: '%s'", broker.URL)
	r.put(minute("d1", 0, 1))
	if err := Probe(t.Context(), configured(t, "type: mqtt, url: '%s'", broker.URL)); err == nil || r.fails("check username") < slowestRetry {
		t.Errorf("the probe said %v, or the retry is quick", err)
	}
}
