package pipeline_test

import (
	"fmt"
	"testing"
	"time"

	"weir/configs"
	"weir/internal/testing/site"
	"weir/pipeline"
	"weir/source"
	"weir/stream"
)

// publish gives the graph a message that arrives now.
func (b *bench) publish(topic, format string, values ...any) {
	payload := fmt.Appendf(nil, format, values...)
	b.graph.SetNow(b.clock())
	b.graph.Handle(&source.Message{Topic: []byte(topic), Payload: payload, Size: len(payload)})
	b.stepped()
}

func (b *bench) seconds() int64 { return epoch/1e9 + int64(b.now/time.Second) }

func (b *bench) total(field string) (sum float64) {
	for _, amount := range totals(b.results, "p", field) {
		sum += amount
	}
	return sum
}

func TestASitesTotalsAreTrue(t *testing.T) {
	for seed := range seeds(12) {
		config, err := configs.Parse("site.yaml", []byte("pipelines:\n"+site.Pipeline), configs.ForReplay)
		must(t, err)
		factory, b := site.New(seed, time.Hour), newBench(t, config.Job(""), []storage{inMemory, inMemory, inMemory, evicting}[seed%4])
		for _, m := range factory.Messages {
			b.wait(m.Arrives - b.now)
			b.publish(m.Topic, "%s", m.Payload)
		}
		b.wait(24 * time.Hour)
		points, got := map[string]stream.Result{}, map[site.Total]float64{}
		for _, r := range b.results {
			points[fmt.Sprint(r.Key, r.Point)] = r
		}
		for _, r := range points {
			for _, f := range r.Fields {
				got[site.Total{Device: r.Key[0].Value, Field: f.Name}] += f.Value.Float()
			}
		}
		if err := factory.Check(got); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}

func TestAMeterThatSendsEachValueTwiceOutlastsAStop(t *testing.T) {
	for _, start := range []int{0, 2570} {
		for _, stop := range []int{3, 20, 600, 5000} {
			b := newBench(t, settingsOf(t, `topic: "{device}/events", time: {field: ts}, also: [{topic: "{device}/status"}],
				window: {type: tumbling, size: 1m}, aggregates: [increase]`), inMemory)
			for i := range stop + 20 {
				if queued := i > 10 && i <= 10+stop; !queued {
					b.wait(time.Duration(i)*time.Second - b.now)
				} else if i == 11 {
					b.wait(time.Duration(stop) * time.Second)
				}
				b.publish("plug/events", `{"ts":%d,"wh":%d}`, epoch/1e9+int64(i), start+i)
				b.publish("plug/status", `{"wh":%d}`, start+i)
			}
			b.graph.Finish()
			if got := b.total("wh_increase"); got != float64(stop+19) {
				t.Errorf("from %d, with a stop of %d s: %v, not %d", start, stop, got, stop+19)
			}
		}
	}
}

func TestAMetersLastValueOutlivesItsDevice(t *testing.T) {
	const day = 24 * time.Hour
	for _, storage := range []storage{inMemory, restarting, evicting} {
		b := newBench(t, settingsOf(t, "window: {type: tumbling, size: 1d}, aggregates: [increase]"), storage)
		for i, silence := range []time.Duration{31 * day, 399 * day, 401 * day, day} {
			b.publish("s/a", `{"ts":%d,"n":%d}`, b.seconds(), 1000+100*i)
			b.wait(silence)
			live := 0
			b.graph.Devices(func(*pipeline.DeviceInfo) bool {
				live++
				return true
			})
			if expired := silence > day; expired != (live == 0) {
				t.Errorf("%v: %d devices after %v", storage, live, silence)
			}
		}
		if got := b.total("n_increase"); got != 200 {
			t.Errorf("%v: %v, not the 200 of the first two silences", storage, got)
		}
	}
}

func TestNullsEndValuesAndAreNoReadings(t *testing.T) {
	const derived = `{name: kw, expr: "w / 1000"}`
	for _, tc := range []struct{ keys, want string }{
		{`fields: [w, ` + derived + `]`, "10000 10"},
		{`fields: [w, ` + derived + `], filter: "w >= 0"`, "10000 10"},
		{`fields: [w, ` + derived + `], nulls: ignore`, "60000 60"},
		{`fields: [{name: w, nulls: ignore}, ` + derived + `]`, "60000 60"},
		{`fields: [w, {name: kw, expr: "w / 1000", nulls: ignore}]`, "10000 60"},
	} {
		b := newBench(t, settingsOf(t, "window: {type: tumbling, size: 1m}, aggregates: [integral], "+tc.keys), restarting)
		b.publish("s/a", `{"ts":%d,"w":1000}`, b.seconds())
		for _, pause := range []time.Duration{10 * time.Second, 5 * time.Minute} {
			b.wait(pause)
			b.publish("s/a", `{"ts":%d,"w":null}`, b.seconds())
			b.publish("s/stranger", `{"ts":%d,"w":null}`, b.seconds())
		}
		readings, windows := 0, len(totals(b.results, "p", "w_integral"))
		b.graph.Devices(func(d *pipeline.DeviceInfo) bool {
			readings += 1 + int(d.Readings)
			return true
		})
		if got := fmt.Sprint(b.total("w_integral"), b.total("kw_integral")); got != tc.want || windows != 1 || readings != 2 {
			t.Errorf("%s: got %s in %d windows, want %s in one; devices and readings come to %d", tc.keys, got, windows, tc.want, readings)
		}
	}
}

func TestRepeatedValuesAreNoReadingsAndHoldNoWindowOpen(t *testing.T) {
	b := newBench(t, settingsOf(t, "window: {type: tumbling, size: 1m}, aggregates: [count], dedup: {unchanged: true}"), evicting)
	for range 600 {
		b.publish("s/plc", `{"ts":%d,"live":1}`, b.seconds())
		for i, setpoint := range []string{"a", "b", "c"} {
			b.publish("s/plc", `{"ts":%d,%q:180}`, epoch/1e9-86400+int64(i), setpoint)
		}
		b.wait(time.Second)
	}
	finals := 0
	for _, r := range b.results {
		if r.Pane == stream.Final {
			finals++
		}
	}
	b.graph.Finish()
	if finals != 9 || b.total("a_count") != 1 || b.total("live_count") != 600 {
		t.Errorf("%d windows closed; %v setpoints and %v live readings", finals, b.total("a_count"), b.total("live_count"))
	}
}

func TestARepeatLetsAValueThatHadEndedStandAgain(t *testing.T) {
	b := newBench(t, settingsOf(t, "window: {type: tumbling, size: 1m}, aggregates: [integral], dedup: {unchanged: true}"), restarting)
	changed := b.seconds()
	b.publish("s/a", `{"ts":%d,"on":1}`, changed)
	b.wait(10 * time.Second)
	b.publish("s/a", `{"ts":%d,"on":null}`, b.seconds())
	b.wait(20 * time.Second)
	b.publish("s/a", `{"ts":%d,"on":1}`, changed)
	b.wait(time.Hour)
	if got := b.total("on_integral"); got != 40 {
		t.Errorf("%v s, not 10 and 30", got)
	}
}
