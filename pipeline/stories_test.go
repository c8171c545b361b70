package pipeline_test

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"weir/configs"
	"weir/operator"
	"weir/stream"
)

func duration(t testing.TB, text string) time.Duration {
	d, err := time.ParseDuration(text)
	must(t, err)
	return d
}

// show writes a result as: [pipeline] key pane start [+n] values.
func show(r *stream.Result) string {
	var words []string
	if r.Pipeline != "p" {
		words = append(words, r.Pipeline)
	}
	if n := len(r.Key); n > 0 {
		words = append(words, r.Key[n-1].Value)
	}
	words = append(words, map[bool]string{false: r.Pane.String(), true: "superseded"}[r.Superseded], time.Duration(int64(r.Start)-epoch).String())
	if n := r.N(); n >= 100_000 {
		words = append(words, "+far")
	} else if n != 0 {
		words = append(words, fmt.Sprint("+", n))
	}
	for _, f := range r.Fields {
		words = append(words, strconv.FormatFloat(f.Value.Float(), 'g', 6, 64))
	}
	return strings.Join(words, " ")
}

// play runs a script. Each line is an act, and after ">" exactly the results that it must give:
//
//	a 12s v=3    a reading from device a, stamped 12s after the epoch; "~12s" is stamped on arrival
//	wait 30s     running time passes
//	edit KEYS    the pipeline is reconfigured
//	distrust, finish
func (b *bench) play(script string) {
	for line := range strings.Lines(strings.TrimSpace(script)) {
		act, want, _ := strings.Cut(strings.TrimSpace(line), " > ")
		words := strings.Fields(act)
		switch words[0] {
		case "wait":
			b.wait(duration(b.t, words[1]))
		case "edit":
			b.reconfigure(settingsOf(b.t, strings.Join(words[1:], " ")))
		case "distrust":
			b.graph.Distrust(1)
		case "finish":
			b.graph.Finish()
		default:
			r := reading(&b.settings.Pipelines[0], words[0], epoch+int64(duration(b.t, strings.TrimPrefix(words[1], "~"))))
			r.OnArrival = words[1][0] == '~'
			for _, pair := range words[2:] {
				name, text, _ := strings.Cut(pair, "=")
				v, err := strconv.ParseFloat(text, 64)
				must(b.t, err)
				r.Fields = append(r.Fields, stream.Field{Name: name, Value: stream.Float(v)})
			}
			b.add(r)
		}
		var got []string
		for ; b.shown < len(b.results); b.shown++ {
			got = append(got, show(&b.results[b.shown]))
		}
		if strings.Join(got, ", ") != want {
			b.t.Fatalf("%s\n got: %s\nwant: %s", act, strings.Join(got, ", "), want)
		}
	}
}

type scripted struct{ name, pipelines, script string }

func playAll(t *testing.T, cases []scripted) {
	for _, tc := range cases {
		for _, storage := range []storage{inMemory, restarting, evicting} {
			t.Run(tc.name+"/"+storage.String(), func(t *testing.T) {
				newBench(t, settingsOf(t, strings.Split(tc.pipelines, "\n")...), storage).play(tc.script)
			})
		}
	}
}

const (
	prompt = "watermark: {out_of_orderness: 0s}, "
	sums   = prompt + "aggregates: [sum], "
)

func TestTime(t *testing.T) {
	playAll(t, []scripted{
		{"silence previews, and the final overwrites", "aggregates: [sum], " + tenSeconds, `
			a 3s v=1
			wait 41.999s
			wait 1ms > a idle 0s 1
			wait 1h
			a 4s v=2
			a 15s v=4 > a final 0s 3`},
		{"a late reading corrects its window, however old", sums + tenSeconds, `
			a 1s v=1
			a 11s v=2 > a final 0s 1
			a 2s v=4 > a late 0s 5
			a 21s v=8 > a final 10s 2
			a 8s v=16
			a 9s v=32
			wait 1s > a late 0s 53
			a 9s v=64
			a -1s v=128
			a 31s v=0 > a late -10s 128, a late 0s 117, a final 20s 8`},
		{"a closed window waits for the next that has readings", sums + tenSeconds, `
			a 1s v=1
			a 5m v=2 > a final 0s 1
			a 2s v=4 > a late 0s 5`},
		{"allowed lateness spares what is stamped on arrival", sums + "allowed_lateness: 0s, " + tenSeconds, `
			a 1s v=1
			a 11s v=2 > a final 0s 1
			a 2s v=4 > a too_late 2s 4
			a 2s v=8 > a too_late 2s +1 8
			a ~3s v=16
			a ~50s v=32
			wait 37s > a late 0s 17`},
		{"a wild time moves no mark", sums + tenSeconds, `
			a 1s v=1
			a 87600h v=2
			a 2s v=4
			a 11s v=8 > a final 0s 5
			a 21s v=16 > a final 10s 8
			wait 40s > a idle 20s 16, a idle 87600h0m0s 2`},
		{"three wild times must agree", sums + tenSeconds, `
			a 1s v=1
			a 10000h v=1
			a 20000h v=1
			a 30000h v=1
			a 30000h1s v=1
			a 30000h2s v=1 > a final 0s 1, a final 10000h0m0s 1, a final 20000h0m0s 1`},
		{"a clock put right", sums + tenSeconds, `
			a 48h v=1
			a 1s v=2
			a 2s v=4
			a 3s v=8
			a 11s v=16 > a final 0s 14`},
		{"a daily reporter, replayed", sums + tenSeconds, `
			a 0h v=1
			a 24h v=2
			a 48h v=3
			a 72h v=4 > a final 0s 1, a final 24h0m0s 2, a final 48h0m0s 3
			a 96h v=5 > a final 72h0m0s 4`},
		{"a leap that running time explains", sums + tenSeconds, `
			a 1s v=1
			wait 5h > a idle 0s 1
			a 5h v=2 > a final 0s 1`},
		{"a site waits for its slowest device, until that is idle", sums + "key: [site], " + tenSeconds, `
			a 1s v=1
			b 2s v=2
			a 11s v=4
			b 12s v=8 > s final 0s 3
			wait 20s
			a 31s v=16
			wait 10s > s final 10s 12`},
		{"one fast clock does not close a site's windows", sums + "key: [site], window: {type: tumbling, size: 5m}", `
			a 1s v=1
			b 48h v=2
			wait 1m
			b 48h1m v=4
			a 61s v=8
			a 5m v=16 > s final 0s 9`},
		{"a fast clock that is heard first makes no other late", sums + "key: [site], allowed_lateness: 0s, " + tenSeconds, `
			f 10m v=1
			a 1s v=2
			f 10m11s v=4
			a 11s v=8 > s final 0s 2
			a 21s v=16 > s final 10s 8`},
		{"a fast clock does not split the window of a device that pauses", sums + "key: [site], window: {type: tumbling, size: 2m}", `
			a 1s v=1
			f 10m1s v=0
			wait 40s
			f 10m41s v=0 > s final 0s 1
			a 41s v=2 > s late 0s 3
			wait 40s
			f 12m1s v=0 > s final 10m0s 0
			a 81s v=4 > s late 0s 7
			a 121s v=8 > s late 2m0s 8
			a 122s v=16 > s late 2m0s 24`},
		{"a device that returns to windows long emitted corrects them", sums + "key: [site], " + tenSeconds, `
			a 1s v=1
			a 11s v=2 > s final 0s 1
			a 21s v=4 > s final 10s 2
			b 2s v=8
			b 25s v=16
			finish > s final 20s 20, s late 0s 9`},
		{"expiry emits a window, which goes on if the device comes back", sums + "window: {type: tumbling, size: 1mo}", `
			a 1h v=1
			wait 168h > a final 0s 1
			a 169h v=2
			finish > a final 0s 3`},
		{"sliding windows are previewed one by one", sums + "window: {type: sliding, size: 30s, slide: 10s}", `
			a 5s v=1
			wait 35s > a idle -20s 1
			wait 10s > a idle -10s 1
			a 12s v=2 > a final -20s 1
			a 9s v=4 > a late -20s 5
			finish > a final -10s 7, a final 0s 7, a final 10s 2`},
		{"distrust leaves every point alone", sums + tenSeconds, `
			a 1s v=1
			wait 1m > a idle 0s 1
			distrust
			a 2s v=2
			b 2s v=4
			finish > a final 0s +far 2, b final 0s +far 4`},
	})
}

func TestWindowsAndTriggers(t *testing.T) {
	playAll(t, []scripted{
		{"count or timeout, with purge", sums + "trigger: {count: 2, timeout: 3s, purge: true}, " + tenSeconds, `
			a 1s v=1
			a 2s v=2 > a early 0s 3
			a 3s v=4
			wait 3s > a early 0s +1 4
			a 4s v=8
			a 10s v=16 > a final 0s +2 8
			a 11s v=32 > a early 10s 48`},
		{"all waits for both", sums + "trigger: {all: [{count: 2}, {timeout: 3s}]}, " + tenSeconds, `
			a 1s v=1
			a 2s v=2
			wait 3s > a early 0s 3
			a 3s v=4
			wait 5s
			a 4s v=8 > a early 0s 15`},
		{"a count window's preview is overwritten", sums + "window: {type: count, size: 2}", `
			a 5s v=1
			wait 30s > a idle 5s 1
			a 1s v=2 > a final 5s 3
			a 5s v=4
			finish > a idle 5s +1 4`},
		{"a running total", sums + "window: {type: global}, trigger: {count: 1}", `
			a 1s v=1 > a early 1s 1
			a 2s v=2 > a early 2s 3
			a 2s v=4 > a early 2s +1 7`},
		{"merged sessions supersede", sums + "window: {type: session, gap: 5s}", `
			a 0s v=1
			a 8s v=2 > a final 0s 1
			wait 1m > a idle 8s 2
			a 4s v=4
			a 1m v=8 > a superseded 8s 0, a final 0s 7`},
		{"a preview evicts nothing", sums + "evictor: {delta: {field: v, threshold: 5}}, " + tenSeconds, `
			a 1s v=1
			a 2s v=20
			wait 1m > a idle 0s 20
			a 3s v=2
			a 10s v=0 > a final 0s 3`},
		{"a preview keeps off a firing that it does not include", sums + "trigger: {count: 2}, evictor: {count: 2}, " + tenSeconds, `
			a 1s v=1
			a 2s v=2 > a early 0s 3
			a 3s v=4
			wait 1m > a idle 0s +1 6
			a 4s v=8 > a early 0s +1 12`},
		{"a sliding count window previews its next firing", sums + "window: {type: count, size: 3, slide: 2}", `
			a 1s v=1
			a 2s v=2 > a final 1s 3
			a 3s v=4
			wait 30s > a idle 2s 6
			a 4s v=8 > a final 2s 14`},
		{"a count window that skips previews nothing in the gap", sums + "window: {type: count, size: 1, slide: 2}", `
			a 1s v=1
			wait 30s
			a 2s v=2 > a final 2s 2`},
		{"zero counts", prompt + "fields: [v, w], aggregates: [count, max], output: {zero_counts: true}, having: w_count < 1, " + tenSeconds, `
			a 1s v=5
			b 1s w=5
			finish > a final 0s 1 5 0`},
		{"adaptive windows halve and double", prompt + "aggregates: [count], window: {type: adaptive, target: 2, min_size: 1s, max_size: 4s}", `
			a 0s v=1
			a 2s v=1 > a final 0s 1
			a 4s v=1 > a final 2s 1
			a 5s v=1
			a 6s v=1
			a 7s v=1
			a 8s v=1 > a final 4s 4
			a 10s v=1 > a final 8s 1`},
		{"cumulate fires at each step, with or without news", sums + "window: {type: cumulate, size: 30s, slide: 10s}", `
			a 1s v=1
			a 12s v=2 > a final 0s 1
			a 9s v=4 > a late 0s 5
			a 45s v=8 > a final 0s 7, a final 0s 7
			finish > a final 30s 8, a final 30s 8`},
		{"a hidden field decides, and is in no result here or above", sums + "fields: [v, {name: w, hidden: true}], trigger: {when: w_max > 5}, " + tenSeconds +
			"\nfrom: p, aggregates: [sum], " + tenSeconds, `
			a 1s v=1 w=5
			a 2s v=2 w=6 > a early 0s 3
			finish > a final 0s 3, pp a final 0s 3`},
		{"a point moves only if its very timestamp is taken", "window: {type: none}", `
			a 1s v=1 > a final 1s 1
			a 1.000000001s v=2 > a final 1.000000001s 2
			a 1s v=3 > a final 1s +2 3
			a 5s v=4 > a final 5s 4
			a 3s v=5 > a final 3s 5`},
		{"no window", "window: {type: none}", `
			a 1s v=1 w=2 > a final 1s 1 2
			a 1s v=3 > a final 1s +1 3
			a 2s v=4 > a final 2s 4`},
		{"dedup by time", sums + "dedup: {keep: 2}, " + tenSeconds, `
			a 1s v=1
			a 1s v=1
			a 1s w=2
			b 1s v=4
			finish > a final 0s 1 2, b final 0s 4`},
		{"dedup by sequence survives a restart of the counter", sums + "fields: [v], dedup: {sequence: n}, window: {type: tumbling, size: 1h}", `
			a 1s v=1 n=1
			a 2s v=1 n=1
			a 3s v=2 n=2
			a 30m v=4 n=1
			finish > a final 0s 7`},
		{"top, with a correction that changes it", sums + "top: {n: 2, by: v_sum}, " + tenSeconds, `
			a 1s v=1
			b 1s v=2
			c 1s v=3
			a 10s v=0
			b 10s v=0
			c 10s v=0 > c final 0s 3 1, b final 0s 2 2
			a 2s v=9 > a late 0s 10 1, c late 0s 3 2, b superseded 0s 0`},
		{"a cascade merges a preview, its final and a correction once", sums + tenSeconds + "\nfrom: p, aggregates: [count, mean, median], window: {type: tumbling, size: 20s}", `
			a 1s v=1
			wait 40s > a idle 0s 1
			a 2s v=2
			a 11s v=9 > a final 0s 3
			a 21s v=0 > a final 10s 9, pp a final 0s 3 4 2
			a 12s v=12 > a late 10s 21, pp a late 0s 4 6 5.5`},
		{"a site above waits for each device's window", sums + tenSeconds + "\nfrom: p, key: [], aggregates: [sum], " + tenSeconds, `
			a 1s v=1
			b 1s v=2
			a 10s v=0 > a final 0s 1
			b 10s v=0 > b final 0s 2, pp final 0s 3`},
	})
}

func TestSensorMaths(t *testing.T) {
	const meter = prompt + "aggregates: [increase, rate], " + tenSeconds
	playAll(t, []scripted{
		{"a value is carried across the edge", prompt + "aggregates: [time_mean, integral], " + tenSeconds, `
			a 5s v=10
			a 12s v=20 > a final 0s 10 50
			a 55s v=0 > a final 10s 18 180
			finish > a final 50s 10 100`},
		{"hold fills through silence, and no further", prompt + "hold: 20s, aggregates: [count, mean, integral], " + tenSeconds, `
			a 5s v=2
			wait 35s > a idle 0s 1 2 10
			wait 10s > a idle 10s 0 2 20
			wait 10m > a idle 20s 0 2 10
			a 11m v=3 > a final 0s 1 2 10, a final 10s 0 2 20, a final 20s 0 2 10`},
		{"a meter survives a reset and a straggler", meter, `
			a 0s v=100
			a 5s v=110
			a 15s v=4 > a final 0s 10 2
			a 9s v=118 > a late 0s 18 2
			finish > a final 10s 4 0.666667`},
		{"a wild time is no reset", meter, `
			a 0s v=100
			a 3h v=101
			a 2s v=102
			a -3h v=103
			a 4s v=104
			a 10s v=110 > a late -3h0m0s 0, a final 0s 4 1
			finish > a final 10s 6 1, a final 3h0m0s 0`},
	})
}

func TestReconfigure(t *testing.T) {
	const sliding = "window: {type: sliding, size: 20s, slide: 10s}"
	playAll(t, []scripted{
		{"a new field and aggregate keep the window", sums + "fields: [v], " + tenSeconds, `
			a 1s v=1 w=1
			edit ` + prompt + "fields: [v, w], aggregates: [sum, max, last], " + tenSeconds + `
			a 2s v=2 w=4
			a 10s v=0 > a final 0s 3 2 2 4 4 4`},
		{"a new window emits the old, and keeps off its point", sums + tenSeconds, `
			a 1s v=1
			edit ` + sums + `window: {type: tumbling, size: 1m} > a final 0s 1
			a 2s v=2
			a 1m v=4 > a final 0s +1 2
			finish > a final 1m0s 4`},
		{"a meter outlives an edit of its window", prompt + "aggregates: [increase], " + tenSeconds, `
			a 1s v=100
			a 2s v=101
			edit ` + prompt + `aggregates: [increase], key: [], window: {type: tumbling, size: 1m} > a final 0s 1
			a 1m v=105
			finish > final 1m0s 4`},
		{"windows outlive an edit of what a device is", sums + "key: [device], " + tenSeconds, `
			a 1s v=1
			edit ` + sums + `topic: "s/{device}", time: {field: ts}, ` + tenSeconds + `
			a 2s v=2
			edit ` + sums + "key: [device], " + tenSeconds + `
			a 3s v=4
			a 10s v=0 > a final 0s 7`},
		{"a window that was gone before an edit is not judged by a straggler", sums + tenSeconds, `
			a 1s v=1
			edit ` + sums + `having: v_sum>5, window: {type: tumbling, size: 5s} > a final 0s 1
			a 1m v=1
			a 2s v=9 > a too_late 2s 9`},
		{"a trigger comes and goes on sliding windows", sums + sliding, `
			a 1s v=1
			edit ` + sums + "trigger: {count: 1}, " + sliding + `
			a 2s v=2 > a early 0s 3, a early -10s 3
			edit ` + sums + sliding + `
			a 11s v=4 > a final -10s 3
			finish > a final 0s 7, a final 10s 4`},
	})
}

func TestLimitsRefuseAndChangeNothing(t *testing.T) {
	s := settingsOf(t, sums+tenSeconds)
	s.Limits = configs.Limits{Keys: 1, Fields: 2}
	b := newBench(t, s, inMemory)
	b.play("a 1s v=1 w=1")
	b.checkpoint()
	p, v, x := &s.Pipelines[0], stream.Field{Name: "v", Value: stream.Float(9)}, stream.Field{Name: "x", Value: stream.Float(0)}
	for _, tc := range []struct {
		reading *stream.Reading
		want    error
	}{
		{reading(p, "b", epoch, v), operator.ErrTooManyKeys},
		{reading(p, "a", epoch, x), operator.ErrTooManyFields},
		{reading(p, "a", 9e18, v), nil},
		{reading(p, strings.Repeat("x", 40_000), epoch, v), nil},
	} {
		if err := b.graph.Add(0, tc.reading); err == nil || tc.want != nil && !errors.Is(err, tc.want) {
			t.Errorf("got %v, want a refusal (%v)", err, tc.want)
		}
	}
	if b.graph.Save(b.store); b.store.Pending() != 0 || b.graph.Stats()[0].Refused != 4 {
		t.Errorf("%d records changed; %+v", b.store.Pending(), b.graph.Stats())
	}
	b.play("a 2s v=2\nfinish > a final 0s 3 1")
}

func TestTheCapOnRawReadingsLosesNone(t *testing.T) {
	s := settingsOf(t, sums+"evictor: {age: 1h}, "+tenSeconds)
	s.Limits.RawReadings = 2
	newBench(t, s, restarting).play("a 1s v=1\na 2s v=2 > a early 0s 3\na 3s v=4\nfinish > a final 0s +1 4")
}

func TestALongBacklogIsHeldInBoundedMemory(t *testing.T) {
	b := newBench(t, settingsOf(t, "aggregates: [count], window: {type: tumbling, size: 1s}"), inMemory)
	b.play("a 59m v=1")
	for second := range int64(3000) {
		b.add(reading(&b.settings.Pipelines[0], "a", epoch+second*1e9, stream.Field{Name: "v", Value: stream.Float(0)}))
	}
	if held := 3000 - len(b.results); held > 520 {
		t.Errorf("%d supplements are held", held)
	}
	if b.graph.Finish(); len(totals(b.results, "p", "v_count")) != 3001 || len(b.results) != 3001 {
		t.Errorf("%d results for 3001 windows", len(b.results))
	}
}

func TestACorrectionGoesToTheSeriesFirstWritten(t *testing.T) {
	s := settingsOf(t, sums+"trigger: {count: 1}, "+tenSeconds)
	b := newBench(t, s, restarting)
	b.play("a 1s v=1 > a early 0s 1")
	s.Tags = []configs.Tag{{Name: "hall", Value: "2"}}
	b.reconfigure(s)
	b.play("a 11s v=2 > a early 10s 2, a final 0s 1\na 1m v=4 > a early 1m0s 4, a final 10s 2\na 2s v=8\nwait 1s > a late 0s 9")
	for _, r := range b.results {
		if tagged := len(r.Tags) > 0; tagged != (int64(r.Start) > epoch) {
			t.Errorf("%s has the tags %v", show(&r), r.Tags)
		}
	}
}

func TestOneBatchCorrectsAWindowOnce(t *testing.T) {
	for _, window := range []string{tenSeconds, "window: {type: sliding, size: 10s, slide: 5s}"} {
		b := newBench(t, settingsOf(t, sums+window), inMemory)
		add := func(seconds int64) {
			must(t, b.graph.Add(0, reading(&b.settings.Pipelines[0], "a", epoch+seconds*1e9, stream.Field{Name: "v", Value: stream.Float(1)})))
		}
		add(1)
		add(10)
		b.results = nil
		add(6)
		add(7)
		b.endBatch()
		if len(b.results) != 1 || show(&b.results[0]) != "a late 0s 3" {
			t.Errorf("%s: got %v", window, b.results)
		}
	}
}

func TestAWindowThatHistoryHasDroppedGetsASupplementOrIsNotJudged(t *testing.T) {
	for rules, want := range map[string]string{
		tenSeconds: "a late 0s +1 100",
		"window: {type: sliding, size: 20s, slide: 10s}":                     "a late -10s +1 100, a late 0s +1 100",
		"having: v_sum > 50, " + tenSeconds:                                  "a too_late 5s 100",
		"top: {n: 1, by: v_sum}, " + tenSeconds:                              "a too_late 5s 100",
		"having: v_sum > 50, window: {type: sliding, size: 20s, slide: 10s}": "a too_late 5s 100",
	} {
		s := settingsOf(t, sums+rules)
		s.History.MaxSize = 2 << 10
		b := newBench(t, s, restarting)
		for second := int64(0); second < 3000; second += 10 {
			b.add(reading(&s.Pipelines[0], "a", epoch+second*1e9, stream.Field{Name: "v", Value: stream.Float(1)}))
		}
		b.results = nil
		b.add(reading(&s.Pipelines[0], "a", epoch+5e9, stream.Field{Name: "v", Value: stream.Float(100)}))
		b.wait(time.Second)
		var got []string
		for i := range b.results {
			got = append(got, show(&b.results[i]))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q, want %s", rules, got, want)
		}
	}
}
