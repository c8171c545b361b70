package sim

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"weir/configs"
)

var (
	seeds = flag.Uint64("seeds", defaultSeeds, "how many seeds to simulate")
	first = flag.Uint64("first", 1, "the first seed")
)

func (j *job) yaml() string {
	keys := []string{"name: " + j.name, strings.ReplaceAll(j.keys, "\n\t", "")}
	switch {
	case j.parent != "":
		keys = append(keys, "from: "+j.parent)
	case j.plain:
		keys = append(keys, `topic: "plain/{device}"`)
	default:
		keys = append(keys, `topic: "s/{device}", time: {field: ts}, watermark: {out_of_orderness: 2s, idle_timeout: 5s}`)
	}
	if j.parent == "" && !strings.Contains(j.keys, "fields") {
		keys = append(keys, "fields: [v]")
	}
	if !strings.Contains(j.keys, "aggregates") && !strings.Contains(j.keys, "type: none") {
		keys = append(keys, "aggregates: [count, sum, min, max]")
	}
	return "  - {" + strings.Join(keys, ", ") + "}\n"
}

// catalogue is a config with every job, parsed once.
var catalogue = sync.OnceValues(func() (*configs.Config, error) {
	text := "upstreams: [{name: db, type: stdout}]\npipelines:\n"
	for i := range jobs {
		text += jobs[i].yaml()
	}
	return configs.Parse("sim.yaml", []byte(text), configs.ForRun)
})

// scenario picks a seed's jobs. Its second config has one more pipeline, for reloads to add and remove.
func scenario(seed uint64) (chosen []*job, variants []*configs.Config, err error) {
	all, err := catalogue()
	if err != nil {
		return nil, nil, err
	}
	random := rand.New(rand.NewPCG(seed, 3))
	base, more := *all, *all
	base.Pipelines, more.Pipelines = nil, nil
	mine := &jobs[seed%uint64(len(jobs))]
	second, extra := jobs[random.IntN(len(jobs))], jobs[random.IntN(len(jobs))]
	for i := range jobs {
		j := &jobs[i]
		needed := j.plain || slices.Contains([]string{mine.name, mine.parent, second.name, second.parent}, j.name)
		if needed {
			chosen, base.Pipelines = append(chosen, j), append(base.Pipelines, all.Pipelines[i])
		}
		if needed || j.name == extra.name && j.parent == "" {
			more.Pipelines = append(more.Pipelines, all.Pipelines[i])
		}
	}
	base.Checkpoint.Interval = configs.Duration([]time.Duration{time.Second, 10 * time.Second, time.Hour}[random.IntN(3)])
	if random.IntN(4) == 0 {
		base.MemoryLimit = 2 << 10 // keys keep leaving memory
	}
	more.Checkpoint, more.MemoryLimit = base.Checkpoint, base.MemoryLimit
	return chosen, []*configs.Config{&base, &more}, nil
}

func simulate(seed uint64, s sabotage) (crashes int, err error) {
	chosen, variants, err := scenario(seed)
	if err != nil {
		return 0, err
	}
	tidy := seed/uint64(len(jobs))%2 == 0
	broker := makeOf(seed)
	feed := broker.carries(newFeed(seed, tidy))
	faulty := newWorld(seed, variants, s)
	faulty.broker.become(broker)
	if err := faulty.live(feed, true); err != nil {
		return 0, err
	}
	for _, j := range chosen {
		err = errors.Join(err, broker.verify(j, feed, faulty.database.points))
	}
	if err != nil || !tidy || !broker.keepsOrder() {
		return faulty.crashes, err
	}
	calm := newWorld(seed, variants, sabotage{})
	if err := calm.live(feed, false); err != nil {
		return 0, fmt.Errorf("undisturbed: %w", err)
	}
	for _, j := range chosen {
		if !j.timing {
			err = errors.Join(err, j.compare(faulty.database.points, calm.database.points))
		}
	}
	return faulty.crashes, err
}

func TestSimulation(t *testing.T) {
	crashes, failures := 0, 0
	for seed := *first; seed < *first+*seeds && failures < 10; seed++ {
		n, err := simulate(seed, sabotage{})
		if crashes += n; err != nil {
			failures++
			t.Errorf("seed %d, on %s: %v", seed, makeOf(seed).name, err)
		}
	}
	t.Logf("%d seeds, %d kills and power cuts", *seeds, crashes)
}

func TestSimulationNoticesSabotage(t *testing.T) {
	const tries = 30
	for name, s := range map[string]sabotage{
		"acknowledging before the sync": {ackBeforeSync: true},
		"no redelivery rule":            {noRedeliveryRule: true},
	} {
		caught := 0
		for seed := range uint64(tries) {
			if _, err := simulate(seed, s); err != nil && strings.Contains(err.Error(), "totals differ") {
				caught++
			}
		}
		if t.Logf("%s: wrong totals in %d of %d seeds", name, caught, tries); caught < tries/3 {
			t.Errorf("%s went almost unnoticed", name)
		}
	}
}

func TestASeedRepeatsItself(t *testing.T) {
	for seed := range uint64(len(jobs)) {
		var runs [2]string
		for i := range runs {
			_, variants, err := scenario(seed)
			if err != nil {
				t.Fatal(err)
			}
			w := newWorld(seed, variants, sabotage{})
			err = w.live(newFeed(seed, false), true)
			runs[i] = fmt.Sprint(err, w.crashes, w.disk.Operations(), w.database.points)
		}
		if runs[0] != runs[1] {
			t.Errorf("seed %d ran differently the second time", seed)
		}
	}
}
