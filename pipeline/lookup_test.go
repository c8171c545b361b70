package pipeline_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"weir/source"
	"weir/stream"
)

// lookupOf writes a file, and returns the key lookup with the rest of its keys.
func lookupOf(t testing.TB, rows, rest string) string {
	path := filepath.Join(t.TempDir(), "table.csv")
	must(t, os.WriteFile(path, []byte(rows), 0o600))
	return fmt.Sprintf("lookup: {file: %q, %s}", path, rest)
}

// say sends a message, stamped at a time since the epoch, without letting time pass.
func (b *bench) say(topic string, at time.Duration, members string) {
	b.sendNow(topic, fmt.Sprintf(`{"ts":%d,%s}`, (epoch+int64(at))/1e6, members))
}

// expectPoints compares the database with lines such as "p[{device a}] 0s: v_sum=3".
func (b *bench) expectPoints(lines ...string) {
	b.t.Helper()
	want := map[string]map[string]float64{}
	for _, line := range lines {
		id, fields, _ := strings.Cut(line, ": ")
		want[id] = map[string]float64{}
		for field := range strings.FieldsSeq(fields) {
			name, text, _ := strings.Cut(field, "=")
			var value float64
			_, err := fmt.Sscan(text, &value)
			must(b.t, err)
			want[id][name] = value
		}
	}
	for _, wrong := range differences(database(b.results), want) {
		b.t.Errorf("%v: %s", b.storage, wrong)
	}
}

const (
	fridges  = "device,store,limit\na,north,8\nb,north,4\nc,south,8\n"
	byDevice = "by: [device], labels: [store], values: [limit]"
	onTopic  = `topic: "cold/{device}", time: {field: ts}, window: {type: tumbling, size: 1h}, `
)

var storages = []storage{inMemory, restarting, evicting}

func TestALookupsLabelsAreTagsAndItsValuesAreNames(t *testing.T) {
	const warm = `, fields: [{name: warm, expr: "t > limit"}, limit], aggregates: [sum]`
	for job, want := range map[string][]string{
		warm: {
			"p[{device a} {store north}] 0s: warm_sum=0 limit_sum=8", "p[{device b} {store north}] 0s: warm_sum=1 limit_sum=4",
			"p[{device c} {store south}] 0s: warm_sum=0 limit_sum=8",
		},
		warm + ", key: [store]": {"p[{store north}] 0s: warm_sum=1 limit_sum=12", "p[{store south}] 0s: warm_sum=0 limit_sum=8"},
		`, aggregates: [sum], key: [store], filter: 'store != "south"'`: {"p[{store north}] 0s: t_sum=12", "p[{store }] 0s: t_sum=6"},
	} {
		for _, storage := range storages {
			b := newBench(t, settingsOf(t, onTopic+lookupOf(t, fridges, byDevice)+job), storage)
			for _, device := range []string{"a", "b", "c", "x"} {
				b.say("cold/"+device, 0, `"t":6,"limit":100`) // the table's limit counts, not the device's
			}
			unlisted := b.graph.Stats()[0].Unlisted
			if storage == inMemory && !strings.Contains(unlisted, `no row for device "x" (readings that counted without one: 1)`) {
				t.Errorf("the device with no row is reported as %q", unlisted)
			}
			b.wait(2 * time.Hour)
			b.expectPoints(want...)
		}
	}
}

func TestEditingARowMovesOneDeviceAndKeepsItsMeter(t *testing.T) {
	const job = ", fields: [{name: kwh, aggregates: [increase, count]}, {name: door, aggregates: [integral]}]"
	for _, storage := range storages {
		b := newBench(t, settingsOf(t, onTopic+lookupOf(t, fridges, byDevice)+job), storage)
		send := func(at time.Duration, kwh int) {
			b.wait(at - b.now)
			for _, device := range []string{"a", "b", "x"} {
				b.say("cold/"+device, at, fmt.Sprintf(`"kwh":%d,"door":1`, kwh))
			}
		}
		send(0, 100)
		send(10*time.Minute, 101)
		b.reconfigure(settingsOf(t, onTopic+lookupOf(t, "device,store,limit\na,south,8\nb,north,5\nx,south,1\n", byDevice)+job))
		for _, r := range b.results {
			if r.Key[0] == (stream.Label{Name: "device", Value: "b"}) {
				t.Errorf("%v: the window of a device that stayed in its store was cut", storage)
			}
		}
		send(20*time.Minute, 103)
		b.wait(2 * time.Hour)
		b.expectPoints(
			"p[{device a} {store north}] 0s: kwh_increase=1 kwh_count=2 door_integral=600", "p[{device a} {store south}] 0s: kwh_increase=2 kwh_count=1 door_integral=3000",
			"p[{device x} {store }] 0s: kwh_increase=1 kwh_count=2 door_integral=600", "p[{device x} {store south}] 0s: kwh_increase=2 kwh_count=1 door_integral=3000",
			"p[{device b} {store north}] 0s: kwh_increase=3 kwh_count=3 door_integral=3600",
		)
	}
}

func (b *bench) sendNow(topic, body string) {
	b.graph.SetNow(b.clock())
	b.graph.Handle(&source.Message{Topic: []byte(topic), Payload: []byte(body), Size: len(body)})
	b.endBatch()
	b.stepped()
}
