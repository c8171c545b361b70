package pipeline_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"weir/configs"
	"weir/stream"
)

// seeds is how many random cases a test runs; $WEIR_SEEDS overrides it.
func seeds(usual uint64) uint64 {
	n, _ := strconv.ParseUint(os.Getenv("WEIR_SEEDS"), 10, 64)
	return cmp.Or(n, usual)
}

// Reading i has a field that is one bit, so a result's sums tell exactly which readings it includes.
const bitsPerField, markedReadings = 50, 100

type readingSet [markedReadings / bitsPerField]uint64

func marker(i int) stream.Field {
	return stream.Field{Name: "b" + strconv.Itoa(i/bitsPerField), Value: stream.Float(math.Ldexp(1, i%bitsPerField))}
}

func setOf(fields []stream.Field) (set readingSet) {
	for _, f := range fields {
		if name := strings.TrimSuffix(f.Name, "_sum"); len(name) == 2 && name[0] == 'b' {
			set[name[1]-'0'] = uint64(f.Value.Float())
		}
	}
	return set
}

func (s readingSet) has(i int) bool { return s[i/bitsPerField]>>(i%bitsPerField)&1 == 1 }

type story struct {
	pipelines, edited []string
	needs             configs.Needs
	ttl               time.Duration
	steps             []step
}

type step struct {
	wait      time.Duration
	device    string
	at        int64
	onArrival bool
	edit      bool
	v         float64
}

// weighed is the window that also follows its fields through time.
const weighed = "tumbling, size: 5s"

func randomPipeline(random *rand.Rand, window string) string {
	text := "aggregates: [count, sum, stddev, last], " + fmt.Sprintf("window: {type: %s}, watermark: {out_of_orderness: %s, scope: %s}",
		window, pick(random, "0s", "2s"), pick(random, "device", "device", "pipeline"))
	text += pick(random, "", "", "", ", allowed_lateness: 0s", ", allowed_lateness: 20s")
	if window == weighed {
		text = strings.Replace(text, "last], ", "last, integral, increase], ", 1) + pick(random, "", ", hold: 15s")
	}
	if window == "none" {
		return text[strings.Index(text, "window"):]
	}
	trigger := pick(random, "count: 3", "timeout: 4s", "count: 4, timeout: 9s", "every: 3s", "all: [{count: 2}, {timeout: 3s}]",
		"delta: {field: v, threshold: 5}", "any: [{count: 9}, {all: [{every: 2s}, {count: 2}]}]") + pick(random, "", ", purge: true")
	if window == "global" || !strings.HasPrefix(window, "count, size: 5,") && random.IntN(3) == 0 {
		text += ", trigger: {" + trigger + "}"
	}
	return text
}

func randomStory(seed uint64) (s story) {
	random := rand.New(rand.NewPCG(seed, 2))
	windows := []string{"tumbling, size: 10s", weighed, "tumbling, size: 1d, zone: Europe/Berlin", "sliding, size: 12s, slide: 4s",
		"sliding, size: 10s, slide: 3s", "sliding, size: 25s, slide: 1s", "session, gap: 3s", "session, gap_from: v", "count, size: 4",
		"count, size: 5, slide: 2", "global", "adaptive, target: 4, min_size: 1s, max_size: 32s", "none", "cumulate, size: 20s, slide: 4s"}
	window, rest := pick(random, windows...), pick(random, "", "", ", key: [site]", ", key: []")+pick(random, "", "", ", output: {timestamp: end}")
	if window != "none" && window != windows[9] && window != weighed {
		rest += pick(random, "", "", "", "", "", "", ", evictor: {count: 3}", ", evictor: {delta: {field: v, threshold: 6}}")
	}
	s.pipelines, s.edited = []string{randomPipeline(random, window) + rest}, []string{randomPipeline(random, window) + rest}
	if window == windows[0] && !strings.Contains(rest, "evictor") {
		above := "from: p, aggregates: [count, sum], " + pick(random, "", "key: [], ") +
			pick(random, "window: {type: tumbling, size: 30s}", "window: {type: tumbling, size: 10s}", "window: {type: sliding, size: 40s, slide: 20s}")
		s.pipelines, s.edited = append(s.pipelines, above), append(s.edited, above)
	}
	s.needs.Increments, s.ttl = random.IntN(3) == 0, pick(random, 0, 50*time.Second, time.Hour)
	now, skew := epoch, map[string]int64{}
	for range markedReadings {
		next := step{device: pick(random, "n/a", "n/a", "n/b", "s/c"), v: float64(random.IntN(40)) / 4, edit: random.IntN(150) == 0}
		next.wait = pick(random, 0, 0, 1, 1, 1, 2, 2, 3, 5, 8, pick[time.Duration](random, 1, 30, 100, 15000)) * 500 * time.Millisecond
		now += int64(next.wait)
		if random.IntN(25) == 0 {
			skew[next.device] = pick[int64](random, 0, 0, 40, -300, 7200, -7200, 3e9) * 1e9
		}
		next.at = now + skew[next.device] - 5e8*random.Int64N(pick[int64](random, 1, 1, 6, 20, 100))
		switch random.IntN(40) {
		case 0:
			next.at += pick[int64](random, -1e18, 2e18, 1e13)
		case 1:
			next.at, next.onArrival = now, true
		}
		s.steps = append(s.steps, next)
	}
	return s
}

func (s *story) play(t *testing.T, storage storage, finish bool) *bench {
	settings := func(pipelines []string) configs.Job {
		settings := settingsOf(t, pipelines...)
		settings.Needs, settings.StateTTL = []configs.Needs{s.needs, s.needs}, configs.Duration(s.ttl)
		return settings
	}
	b := newBench(t, settings(s.pipelines), storage)
	for i, step := range s.steps {
		if b.wait(step.wait); step.edit {
			b.reconfigure(settings(s.edited))
		}
		r := reading(&b.settings.Pipelines[0], step.device, step.at, marker(i), stream.Field{Name: "v", Value: stream.Float(step.v + 0.1)})
		r.OnArrival = step.onArrival
		b.add(r)
	}
	if finish {
		b.graph.Finish()
	} else {
		b.wait(10 * 24 * time.Hour)
	}
	return b
}

func TestInvariants(t *testing.T) {
	for seed := range seeds(180) {
		s := randomStory(seed)
		b := s.play(t, inMemory, seed%2 == 0)
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Log(s.pipelines, s.edited, s.needs, s.ttl)
			for i := range b.settings.Pipelines {
				s.checkPoints(t, &b.settings.Pipelines[i], b.results)
			}
			for _, stats := range b.graph.Stats() {
				if (seed%2 == 0 || s.ttl > 0) && (stats.Keys != 0 || stats.OpenWindows != 0) {
					t.Errorf("at the end: %+v", stats)
				}
			}
			storage := storage(1 + seed/2%2)
			for i, r := range s.play(t, storage, seed%2 == 0).results {
				if i >= len(b.results) || !reflect.DeepEqual(r, b.results[i]) {
					t.Fatalf("%v: result %d is %+v, not %+v", storage, i, r, b.results[min(i, len(b.results)-1):][:1])
				}
				b.shown++
			}
			if b.shown != len(b.results) {
				t.Fatalf("%v: %d results, not %d", storage, b.shown, len(b.results))
			}
		})
	}
}

// checkPoints writes a pipeline's results as InfluxDB would, and holds them against the readings.
func (s *story) checkPoints(t *testing.T, p *configs.Pipeline, emitted []stream.Result) {
	points, tooLate, increments := map[string]stream.Result{}, readingSet{}, map[int]int{}
	for _, r := range emitted {
		set := setOf(r.Fields)
		if r.Pane == stream.TooLate {
			tooLate[0], tooLate[1] = tooLate[0]|set[0], tooLate[1]|set[1]
		}
		if r.Pipeline != p.Name {
			continue
		}
		id := fmt.Sprint(r.Measurement, r.Key, r.Point)
		before, written := points[id]
		old := setOf(before.Fields)
		if p.Evictor != nil && before.Pane == stream.Idle {
			old = readingSet{} // a preview gives way to whatever survives
		}
		if written && (before.Superseded && !r.Reinstated || r.Revision <= before.Revision || !r.Superseded && (old[0]&^set[0] != 0 || old[1]&^set[1] != 0)) {
			t.Fatalf("%+v\noverwrites\n%+v", r, before)
		}
		if points[id] = r; r.Revision > 0 {
			set = setOf(r.Increment)
		}
		for i := range s.steps {
			if set.has(i) && r.Pane != stream.TooLate {
				increments[i]++
			}
		}
	}
	if p.Evictor != nil || p.Window.Slide.Readings > 0 {
		return
	}
	var live []stream.Result
	for _, r := range points {
		if r.Pane != stream.TooLate {
			live = append(live, r)
		}
	}
	mayMiss := p.Window.Slide.Duration > 0 && p.From == "" && strings.Contains(s.pipelines[0]+s.edited[0], "allowed_lateness")
	for i, step := range s.steps {
		var windows []int64
		for _, r := range live {
			if setOf(r.Fields).has(i) {
				if windows = append(windows, int64(cmp.Or(r.End, r.Start))); r.Shape == stream.Bounded && (step.at < int64(r.Start) || step.at >= int64(r.End)) {
					t.Fatalf("reading %d, %+v, is in %+v", i, step, r)
				}
			}
		}
		want := 1
		if size, slide := int64(p.Window.Size.Duration), int64(p.Window.Slide.Duration); p.Window.Type == configs.Cumulate {
			want = int((size - step.at%size + slide - 1) / slide)
		} else if slide > 0 {
			want = int((size - step.at%slide + slide - 1) / slide)
		}
		if tooLate.has(i) {
			want = 0
		}
		found := len(windows)
		slices.Sort(windows)
		switch {
		case p.Window.Type == configs.Global && found > 0: // each firing that does not purge has its own point
		case len(slices.Compact(windows)) != found || found != want && (!mayMiss || found == 0 || found > want):
			t.Fatalf("%s: reading %d, %+v, is at %d points, not %d", p.Name, i, step, found, want)
		case s.needs.Increments && increments[i] != found:
			t.Fatalf("%s: reading %d is in %d increments, and at %d points", p.Name, i, increments[i], found)
		}
	}
}
