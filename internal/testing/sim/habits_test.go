package sim

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/mqtt"
)

// habits are how one make of broker behaves.
type habits struct {
	name     string
	greeting mqtt.Greeting
	windows  []int // one is picked for each seed
	ids      numbering
	order    resendOrder

	renumbers        bool          // a resend gets a new id
	omitsDup         bool          // and is not marked
	resendAfter      time.Duration // it resends on a live link too
	resendsLate      bool          // and only then, behind newer messages
	hidesSession     bool          // Session Present is always 0
	sessionIsFilters bool          // it has no session until it has a subscription
	queuesRetain     bool          // a queued message keeps its retain flag, and one sent for a SUBSCRIBE is not queued
	copiesOverlap    bool          // a copy for each filter that matches
	queuesByFilter   bool          // removing a filter loses its backlog
	rollsBack        bool          // it shares the gateway's power cuts

	atLeastOnce bool // is all that can hold of equal payloads with no time
}

type numbering int

const (
	countUp numbering = iota
	fromOneEachConnection
	fromRandomEachConnection
	fromOneWhenIdle
	lowestFree
)

type resendOrder int

const (
	inOrder resendOrder = iota
	byID
	shuffled
)

const unlimited = 1000

var (
	version5  = mqtt.Greeting{Version5: true}
	anyWindow = []int{1, 5, 20, unlimited}
	mosquitto = habits{name: "mosquitto", greeting: mqtt.Greeting{Version5: true, Mosquitto: true, Window: 20}, windows: anyWindow, copiesOverlap: true}
)

var makes = []habits{
	mosquitto,
	{name: "mosquitto on 3.1.1", windows: anyWindow},
	{name: "mosquitto, rolling back", greeting: mosquitto.greeting, windows: anyWindow, copiesOverlap: true, rollsBack: true},
	{name: "mosquitto on 3.1.1, rolling back", windows: anyWindow, rollsBack: true},
	{name: "RabbitMQ 4", greeting: version5, windows: []int{10}, ids: fromOneEachConnection, renumbers: true, atLeastOnce: true},
	{name: "RabbitMQ 3, rolling back", windows: []int{10}, ids: fromOneEachConnection, renumbers: true, rollsBack: true},
	{name: "FlashMQ", greeting: mqtt.Greeting{Version5: true, Window: 512}, windows: []int{512}, omitsDup: true, copiesOverlap: true},
	{name: "aedes", windows: []int{unlimited}, ids: fromRandomEachConnection, omitsDup: true, queuesRetain: true, sessionIsFilters: true},
	{name: "NATS 2.15", windows: []int{unlimited}, resendAfter: 30 * time.Second, resendsLate: true, copiesOverlap: true, queuesByFilter: true},
	{
		name: "NATS 2.9", windows: []int{unlimited}, ids: fromOneWhenIdle, resendAfter: 30 * time.Second, resendsLate: true,
		copiesOverlap: true, queuesByFilter: true, atLeastOnce: true,
	},
	{name: "ActiveMQ", windows: []int{100}, order: shuffled, hidesSession: true, copiesOverlap: true},
	{name: "NanoMQ", greeting: version5, windows: []int{unlimited}, resendAfter: time.Second}, // really 10 s, which few batches wait for
	{name: "EMQX and VerneMQ", greeting: mqtt.Greeting{Version5: true, Window: 32}, windows: []int{20, 32}, order: byID, resendAfter: 2 * time.Second},
	{name: "HiveMQ", greeting: mqtt.Greeting{Version5: true, Window: 10}, windows: []int{50}, ids: lowestFree, atLeastOnce: true},
	{name: "AWS IoT and Azure", greeting: version5, windows: []int{100}, order: shuffled, renumbers: true, resendAfter: 5 * time.Second, atLeastOnce: true},
}

// makeOf picks a seed's broker. A quarter of the seeds get mosquitto, which most users have.
func makeOf(seed uint64) habits {
	random := rand.New(rand.NewPCG(seed, 4))
	if random.IntN(4) == 0 {
		return mosquitto
	}
	return makes[random.IntN(len(makes))]
}

func (h habits) keepsOrder() bool {
	return h.order == inOrder && !h.resendsLate
}

// carries leaves out what no client can count rightly on this broker. After a rollback, a new message has the id of an
// old one, so if the two are equal and a second fault follows at once, nothing tells them apart.
func (h habits) carries(feed []message) []message {
	return slices.DeleteFunc(feed, func(m message) bool { return h.rollsBack && !m.timed })
}

// verify holds a job to the guarantee that this broker allows.
func (h habits) verify(j *job, feed []message, points map[point]map[string]float64) error {
	if !j.plain || !h.atLeastOnce {
		return j.verify(feed, points)
	}
	counted := map[string]float64{}
	for p, fields := range points {
		if p.measurement == j.name {
			counted[p.device] += fields["v_count"]
		}
	}
	for w, want := range j.expect(feed) {
		if counted[w.device] < want.count {
			return fmt.Errorf("%s: totals differ: %v of %s's %v readings were counted", j.name, counted[w.device], w.device, want.count)
		}
	}
	return nil
}

// widening is a session whose filters change with the config, as they do when a topic is edited.
type widening struct {
	*mqtt.Session
	of *world
}

func (s widening) Subscribe(filters []string) {
	if s.of.config != s.of.configs[0] {
		filters = strings.Fields(strings.ReplaceAll(strings.Join(filters, " "), "+", "#"))
	}
	s.Session.Subscribe(filters)
}

// stop ends the agent as SIGTERM does. The next step starts it again.
func (w *world) stop() error {
	if w.checkpoint != nil {
		w.agent.Checkpointed(w.checkpoint.Commit())
	}
	err := w.agent.Stop()
	if err == nil {
		err = w.agent.Checkpoint()
	}
	w.agent, w.checkpoint, w.sleep = nil, nil, 0
	w.disk.Restart()
	return err
}

func TestCleanStopsAndEditsAreExactOnEveryBroker(t *testing.T) {
	for i, h := range makes {
		if h.renumbers {
			h.resendAfter = 0 // nothing is that slow in a calm run, and such a resend is new to all appearances
		}
		for seed := range uint64(6) {
			seed += uint64(i) * 6
			chosen, variants, err := scenario(seed)
			must(t, err)
			w := newWorld(seed, variants, sabotage{})
			w.broker.become(h)
			w.journalRoom = 1 << 30
			feed := newFeed(seed, true)
			for steps := 0; !w.broker.subscribed; steps++ {
				if steps == 100 {
					t.Fatalf("%s, seed %d: the agent has not subscribed", h.name, seed)
				}
				must(t, w.step())
				w.pass(200 * time.Millisecond)
			}
			for _, m := range feed {
				w.pass(200 * time.Millisecond)
				w.broker.publish(m.topic, m.payload, false)
				must(t, w.step())
				switch w.random.IntN(12) {
				case 0:
					must(t, w.stop())
					w.config = variants[w.random.IntN(2)]
				case 1:
					w.config = variants[w.random.IntN(2)]
					must(t, w.agent.Reconfigure(w.config))
				}
			}
			must(t, w.live(nil, false))
			for _, j := range chosen {
				if err := j.verify(feed, w.database.points); err != nil {
					t.Errorf("%s, seed %d: %v", h.name, seed, err)
				}
			}
		}
	}
}
