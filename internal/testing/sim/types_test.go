package sim

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
	"time"

	"weir/configs"
)

const typedPipelines = `upstreams: [{name: db, type: stdout}]
pipelines:
  - name: states
    topic: "s/{device}"
    time: {field: ts}
    window: {type: tumbling, size: 10s}
    types: keep
    dedup: {sequence: n}
    fields: [{name: "s*", aggregates: [time_in, transitions]}, {name: n, type: integer, aggregates: [increase]}]
`

// typedSite is machines that change state and count past 2^53, once a second or two. Some of their messages
// come late, and some twice. It returns them with each machine's own totals.
func typedSite(seed uint64) (feed []message, totals map[string]float64) {
	const seconds = 100
	random := rand.New(rand.NewPCG(seed, 4))
	totals = map[string]float64{}
	var late []message
	var states [devices]string
	var counts [devices]int64
	for second := range int64(seconds) {
		for d := range devices {
			name := fmt.Sprint("d", d)
			if second == 0 || random.IntN(4) > 0 || second%10 == 0 {
				state, rise := []string{"RUN", "RUN", "STOP", "NO PARTS"}[random.IntN(4)], 1+random.Int64N(3)
				if second > 0 {
					totals[name+" n_increase"] += float64(rise)
				}
				if second > 0 && state != states[d] {
					totals[name+" state_transitions"]++
				}
				states[d], counts[d] = state, counts[d]+rise
				m := message{topic: "s/" + name, payload: fmt.Sprintf(`{"ts":%d,"state":%q,"n":%d}`, epoch/1e9+second, state, 1<<60+counts[d])}
				feed, late = sendOrDelay(random, feed, late, m)
			}
			totals[name+" state_time_in_"+states[d]]++
		}
	}
	return append(feed, late...), totals
}

func sendOrDelay(random *rand.Rand, feed, late []message, m message) (_, _ []message) {
	switch random.IntN(12) {
	case 0:
		return feed, append(late, m)
	case 1:
		return append(feed, m, m), late
	case 2:
		return append(append(feed, m), late...), nil
	}
	return append(feed, m), late
}

func TestStatesAndIntegersSurviveKills(t *testing.T) {
	crashes := 0
	for seed := *first; seed < *first+max(*seeds/100, 2); seed++ {
		config, err := configs.Parse("types.yaml", []byte(typedPipelines), configs.ForRun)
		if err != nil {
			t.Fatal(err)
		}
		config.Checkpoint.Interval = configs.Duration(10 * time.Second)
		if seed%2 == 0 {
			config.MemoryLimit = 2 << 10 // devices keep leaving memory
		}
		feed, want := typedSite(seed)
		w := newWorld(seed, []*configs.Config{config}, sabotage{})
		if err := w.live(feed, true); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		got := map[string]float64{}
		for p, fields := range w.database.points {
			for name, value := range fields {
				got[p.device+" "+name] += value
			}
		}
		if !maps.Equal(got, want) {
			t.Errorf("seed %d:\n got %v\nwant %v", seed, got, want)
		}
		crashes += w.crashes
	}
	if crashes == 0 {
		t.Error("nothing was killed")
	}
}
