package pipeline_test

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"weir/configs"
	"weir/pipeline"
	"weir/stream"
)

func TestDevices(t *testing.T) {
	for _, storage := range []storage{inMemory, evicting} {
		b := newBench(t, settingsOf(t, sums+"key: [site], "+tenSeconds), storage)
		b.play("n/a 1h v=1\nn/b 1h v=1\ns/c 1h v=1\nwait 2s\nn/a 1h2s v=1\nn/a 1h1s v=1\nwait 0s")
		var names []string
		b.graph.Devices(func(d *pipeline.DeviceInfo) bool { names = append(names, d.Device); return true })
		d, found := b.graph.Device(0, names[0])
		got := fmt.Sprint(len(names), found, d.Labels, d.Key, d.Offset.Duration(), d.LastHeard.Duration(), d.Readings, d.Stragglers, d.MaxDisorder.Duration(), len(d.Windows), d.Windows[0].Readings)
		if want := "3 true [{site n} {device a}] [{site n}] 1h0m0s 2s 3 1 1s 1 4"; got != want {
			t.Errorf("%v:\n got %s\nwant %s", storage, got, want)
		}
		if stats := b.graph.Stats()[0]; stats.Keys != 2 || stats.OpenWindows != 2 || stats.Counted != 5 {
			t.Errorf("%v: %+v", storage, stats)
		}
	}
}

func TestTheGraphMayStepDuringAPassOverItsDevices(t *testing.T) {
	run := func(during func(c *pipeline.Graph, step func())) []stream.Result {
		s := settingsOf(t, sums+"key: [site], "+tenSeconds)
		s.StateTTL = configs.Duration(time.Minute)
		b, steps := newBench(t, s, evicting), 0
		add := func(device string) {
			b.add(reading(&s.Pipelines[0], device, epoch+int64(b.now), stream.Field{Name: "v", Value: stream.Float(1)}))
		}
		for i := range 40 {
			add(fmt.Sprintf("%d/%d", i%4, i))
		}
		step := func() {
			b.wait(20 * time.Second)
			add("0/0")
			steps++
		}
		for during(b.graph, step); steps < 50; {
			step()
		}
		return b.results
	}
	visits := 0
	got := run(func(c *pipeline.Graph, step func()) {
		c.Devices(func(*pipeline.DeviceInfo) bool { visits++; step(); return true })
	})
	if want := run(func(*pipeline.Graph, func()) {}); visits < 10 || !reflect.DeepEqual(got, want) {
		t.Errorf("after %d visits, %d results differ from the %d of a run with no pass", visits, len(got), len(want))
	}
}

func TestADeviceThatUploadsInBatchesIsTimedByItsUploads(t *testing.T) {
	b := newBench(t, settingsOf(t, sums+tenSeconds), inMemory)
	for second := range int64(600) {
		if second%100 == 0 {
			b.wait(100 * time.Second)
		}
		b.add(reading(&b.settings.Pipelines[0], "a", epoch+second*1e9, stream.Field{Name: "v", Value: stream.Float(0)}))
	}
	d, _ := b.graph.Device(0, string(reading(&b.settings.Pipelines[0], "a", 0).Device))
	if d.Interval.Duration() != 100*time.Second || !d.SteadyOffset() {
		t.Errorf("got %+v", d.DeviceInfo)
	}
}
