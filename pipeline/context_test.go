package pipeline_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/configs"
	"weir/stream"
)

const (
	onLine  = `topic: "line/{device}", time: {field: ts}, `
	changes = `labels: [{name: order, identity: false}], `
	output  = `fields: [{name: run, expr: '(state == "RUN") / 60', aggregates: [integral]}, {name: good, aggregates: [increase]}], window: {type: tumbling, size: 8h}`
)

func TestAChangingLabelLeavesOneMachine(t *testing.T) {
	for key, want := range map[string][]string{
		"key: [device], ": {"p[{device m1}] 0s: run_integral=50 good_increase=500"},
		"":                {"p[{device m1} {order A}] 0s: run_integral=30 good_increase=300", "p[{device m1} {order B}] 0s: run_integral=20 good_increase=200"},
	} {
		for _, storage := range storages {
			b := newBench(t, settingsOf(t, onLine+changes+key+output), storage)
			for i, said := range []string{"A RUN", "A RUN", "B RUN", "B RUN", "A RUN", "A IDLE"} {
				order, state, _ := strings.Cut(said, " ")
				b.say("line/m1", time.Duration(i)*10*time.Minute, fmt.Sprintf(`"order":%q,"state":%q,"good":%d`, order, state, 1000+100*i))
			}
			b.graph.Finish()
			b.expectPoints(want...)
		}
	}
}

func TestTheConfigMustSayWhatALabelIs(t *testing.T) {
	for labels, asks := range map[string]bool{
		"labels: [order], " + output:                                    true,
		"key: [device, order], " + output:                               true,
		"labels: [{name: order, identity: true}], " + output:            false,
		"labels: [order], window: {type: tumbling, size: 1m}":           false,
		"labels: [order], window: {type: tumbling, size: 1m}, hold: 1h": true,
	} {
		_, err := configs.Parse("weir.yaml", []byte("pipelines: [{name: p, "+onLine+labels+"}]"), configs.ForReplay)
		if asked := err != nil && strings.Contains(err.Error(), "identity: false") && strings.Contains(err.Error(), "identity: true"); asked != asks || !asks && err != nil {
			t.Errorf("%s: %v", labels, err)
		}
	}
}

func TestTheMachinesWatermarkClosesTheWindowOfAnOrderThatItHasLeft(t *testing.T) {
	b := newBench(t, settingsOf(t, onLine+changes+"window: {type: tumbling, size: 1m}"), inMemory)
	b.say("line/m1", 0, `"order":"A","v":1`)
	b.say("line/m1", 30*time.Second, `"order":"B","v":1`)
	b.say("line/m1", 70*time.Second, `"order":"B","v":1`)
	if len(b.results) != 2 || b.results[0].Pane != stream.Final || b.results[1].Pane != stream.Final {
		t.Errorf("got %v, want the final results of both orders", b.results)
	}
}

func TestCarryJoinsTopicsInEventTime(t *testing.T) {
	job := `topic: "line/{device}/volts", time: {field: ts}, also: [{topic: "line/{device}/+", time: {field: ts}}], ` + changes +
		`carry: [order, volts], fields: [{name: watts, expr: "volts * amps * price"}], aggregates: [sum], window: {type: tumbling, size: 1h}, ` +
		lookupOf(t, "order,customer,price\n7,acme,1\nB,bolt,10\n", "by: [order], labels: [customer], values: [price]")
	for _, storage := range storages {
		b := newBench(t, settingsOf(t, job), storage)
		b.say("line/m/amps", 2*time.Second, `"amps":1`) // before the values that it needs
		b.say("line/m/volts", time.Second, `"volts":200`)
		b.say("line/m/order", 2*time.Second, `"order":7`)
		b.say("line/m/volts", 3*time.Second, `"volts":100`)
		b.wait(time.Minute)
		b.say("line/m/order", 50*time.Second, `"order":"B"`)
		b.say("line/m/amps", 60*time.Second, `"amps":2`)
		b.wait(time.Minute)
		b.say("line/m/amps", 10*time.Second, `"amps":3`) // a straggler gets the values of its own time
		b.say("line/m/volts", 120*time.Second, `"volts":null`)
		b.say("line/m/amps", 121*time.Second, `"amps":4`)
		b.wait(2 * time.Hour)
		b.expectPoints("p[{device m} {order 7} {customer acme}] 0s: watts_sum=500", "p[{device m} {order B} {customer bolt}] 0s: watts_sum=2000")
	}
}

type said struct {
	topic, members string
	at, arrival    time.Duration
}

// randomLine is two machines that change their orders. With apart, orders come on a topic of their own, no later than carry waits.
func randomLine(random *rand.Rand, apart bool) (all []said) {
	for _, machine := range []string{"a", "b"} {
		at, parts, order := time.Duration(0), 5000, ""
		for range 100 {
			at += time.Duration(1+random.Int64N(pick[int64](random, 20e3, 90e3, 400e3))) * time.Millisecond
			parts += 1 + random.IntN(9)
			members := fmt.Sprintf(`"parts":%d,"v":%d`, parts, random.IntN(50))
			if order == "" || random.IntN(5) == 0 {
				order = pick(random, "A", "B", "C")
				if apart {
					before := at - pick(random, 0, time.Millisecond)
					all = append(all, said{"line/" + machine, `"order":"` + order + `"`, before, before + pick(random, 0, 4*time.Second)})
				}
			}
			if !apart {
				members += `,"order":"` + order + `"`
			}
			all = append(all, said{"line/" + machine, members, at, at + pick(random, 0, 0, 0, 3*time.Second, 3*time.Minute, 40*time.Minute)})
		}
	}
	return all
}

// withoutEmptied leaves out what only says that a key had nothing. InfluxDB cannot delete the point of an order whose time has moved.
func withoutEmptied(points map[string]map[string]float64) map[string]map[string]float64 {
	for id, fields := range points {
		for name, value := range fields {
			if value > -1e-6 && value < 1e-6 {
				delete(fields, name)
			}
		}
		if len(fields) == 0 {
			delete(points, id)
		}
	}
	return points
}

func TestOrdersEndAsIfTheReadingsHadComeSorted(t *testing.T) {
	table := lookupOf(t, "order,worth\nA,1\nB,2\nC,3\n", "by: [order], values: [worth]")
	for seed := range seeds(40) {
		random := rand.New(rand.NewPCG(seed, 9))
		apart := random.IntN(2) == 0
		job := onLine + changes + table + `, fields: [{name: parts, aggregates: [increase, count]}, {name: v, expr: "v * worth", aggregates: [integral, sum]}], ` +
			pick(random, "", "", "key: [order], ", "hold: 10m, ") +
			pick(random, "window: {type: tumbling, size: 5m}", "window: {type: tumbling, size: 1h}", "window: {type: sliding, size: 15m, slide: 5m}")
		if apart {
			job += ", carry: [order]"
		}
		messages := randomLine(random, apart)
		play := func(storage storage, arrival func(said) time.Duration) map[string]map[string]float64 {
			b := newBench(t, settingsOf(t, job), storage)
			for _, m := range slices.SortedStableFunc(slices.Values(messages), func(a, b said) int { return cmp.Compare(arrival(a), arrival(b)) }) {
				b.wait(arrival(m) - b.now)
				b.say(m.topic, m.at, m.members)
			}
			b.wait(48 * time.Hour)
			return withoutEmptied(database(b.results))
		}
		storage := pick(random, inMemory, inMemory, restarting, evicting)
		want, got := play(inMemory, func(m said) time.Duration { return m.at }), play(storage, func(m said) time.Duration { return m.arrival })
		if wrong := differences(got, want); len(wrong) > 0 || len(want) == 0 {
			t.Errorf("seed %d, %v, %s: %d of %d points differ: %s", seed, storage, job, len(wrong), len(want), wrong[:min(len(wrong), 2)])
		}
	}
}
