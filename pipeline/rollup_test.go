package pipeline_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"weir/configs"
	"weir/stream"
)

const fleetAggregates = "aggregates: [count, mean, stddev, min, p95], "

func newGateway(t testing.TB, site string) *bench {
	s := settingsOf(t, "window: {type: tumbling, size: 10m}")
	s.Needs, s.Tags = []configs.Needs{{Accumulators: true}}, []configs.Tag{{Name: "region", Value: "eu"}}
	b := newBench(t, s, inMemory)
	b.origin = site
	b.open()
	return b
}

func newHub(t testing.TB, storage storage) *bench {
	return newBench(t, settingsOf(t, `topic: "fleet/+", format: accumulators, key: [region], `+fleetAggregates+"window: {type: tumbling, size: 30m}",
		"from: p, "+fleetAggregates+"window: {type: tumbling, size: 2h}"), storage)
}

func lastAtEachPoint(emitted []stream.Result) map[string][]stream.Field {
	points := map[string][]stream.Field{}
	for _, r := range emitted {
		points[fmt.Sprint(r.Pipeline, time.Duration(int64(r.Point)-epoch))] = r.Fields
	}
	return points
}

func TestAHubEqualsOneWeirFedEverything(t *testing.T) {
	for _, storage := range []storage{inMemory, restarting, evicting} {
		random := rand.New(rand.NewPCG(uint64(storage), 4))
		hub, gateways := newHub(t, storage), []*bench{newGateway(t, "n"), newGateway(t, "s"), newGateway(t, "w")}
		whole := newBench(t, settingsOf(t, "key: [], "+fleetAggregates+"window: {type: tumbling, size: 30m}, watermark: {out_of_orderness: 1d}",
			"from: p, "+fleetAggregates+"window: {type: tumbling, size: 2h}"), inMemory)
		deliver := func(g *bench) {
			for i := max(0, g.shown-random.IntN(3)); i < len(g.results); i++ { // some are sent again
				must(t, hub.merge(g.results[i].Accumulators))
				hub.stepped()
			}
			g.shown = len(g.results)
		}
		for step := range 400 {
			const stride = 5 * time.Minute
			hub.wait(stride)
			for i, g := range gateways {
				g.wait(stride)
				device, at := fmt.Sprint(i, "/", random.IntN(2)), epoch+int64(g.now)-random.Int64N(pick[int64](random, 1, 1, 1500e9))
				v := stream.Field{Name: "v", Value: stream.Float(20 + 10*float64(i) + random.Float64())}
				g.add(reading(&g.settings.Pipelines[0], device, at, v))
				whole.add(reading(&whole.settings.Pipelines[0], device, at, v))
				if offline := i == 2 && step > 50 && step < 350; !offline {
					deliver(g)
				}
			}
		}
		for _, g := range gateways {
			g.wait(time.Hour)
			deliver(g)
		}
		hub.wait(5 * time.Hour)
		whole.graph.Finish()
		got, want := lastAtEachPoint(hub.results), lastAtEachPoint(whole.results)
		if len(got) != len(want) {
			t.Errorf("%v: %d points, not %d", storage, len(got), len(want))
		}
		for point, fields := range want {
			for i, f := range fields {
				if len(got[point]) != len(fields) || math.Abs(got[point][i].Value.Float()-f.Value.Float()) > 1e-9 {
					t.Fatalf("%v: %s is %v, not %v", storage, point, got[point], fields)
				}
			}
		}
	}
}

func oneMessage(t testing.TB, size string) []byte {
	g := newGateway(t, "n")
	g.settings.Pipelines = settingsOf(t, "aggregates: [median, distinct, increase], window: {type: tumbling, size: "+size+"}").Pipelines
	g.open()
	g.play("a 1s v=1\na 2s v=2")
	g.graph.Finish()
	return g.results[0].Accumulators
}

func TestAHubSaysWhyItRefusesAMessage(t *testing.T) {
	newer := oneMessage(t, "10m")
	newer[len("weir")+1] += 2
	for want, message := range map[string][]byte{"does not fit": oneMessage(t, "1h"), "not a message": []byte(`{"v":1}`), "newer weir": newer} {
		if err := newHub(t, inMemory).merge(message); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzMerge(f *testing.F) {
	f.Add(oneMessage(f, "10m"))
	settings := newHub(f, inMemory).settings
	f.Fuzz(func(t *testing.T, message []byte) {
		hub := newBench(t, settings, restarting)
		err := hub.merge(message)
		hub.stepped()
		if hub.graph.Finish(); err != nil && len(hub.results) > 0 {
			t.Errorf("a refused message gave %v", hub.results)
		}
	})
}
