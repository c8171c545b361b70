package pipeline_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"weir/configs"
	"weir/internal/testing/memstore"
	"weir/internal/testing/site"
	"weir/pipeline"
	"weir/source"
	"weir/stream"
)

// traffic feeds a graph JSON messages from 1,000 devices in turn, each of which reports once a second.
type traffic struct {
	graph   *pipeline.Graph
	topics  [][2][]byte // by device: for even and odd seconds
	members func(body []byte, device, second int64) []byte
	message source.Message
	sent    int64
}

const talkers = 1000

func newTraffic(t testing.TB, job configs.Job, even, odd string, members func([]byte, int64, int64) []byte) *traffic {
	job.MemoryLimit = 0
	graph, err := pipeline.Open(specOf(t, job), memstore.New(), func(*stream.Result) {})
	must(t, err)
	l := &traffic{graph: graph, members: members}
	for i := range talkers {
		l.topics = append(l.topics, [2][]byte{fmt.Appendf(nil, even, i*97), fmt.Appendf(nil, odd, i*97)})
	}
	for range 60 * talkers {
		l.step()
	}
	if stats := graph.Stats()[0]; stats.Counted < 50*talkers || stats.Unlisted != "" {
		t.Fatalf("the readings do not count as they should: %+v", stats)
	}
	return l
}

func (l *traffic) step() {
	device, second, now := l.sent%talkers, l.sent/talkers, time.Duration(l.sent)*time.Second/talkers
	if l.sent%20 == 0 {
		l.graph.Advance(stream.Now{Running: stream.Running(now)})
	}
	if l.sent%10_000 == 0 {
		l.graph.SaveHistory(discard{})
		l.graph.HistorySaved(true)
	}
	body := strconv.AppendInt(append(l.message.Payload[:0], `{"ts":`...), (epoch+int64(now))/1e6, 10)
	body = append(l.members(body, device, second), '}')
	l.message = source.Message{Topic: l.topics[device][second%2], Payload: body, Size: len(body)}
	l.graph.Handle(&l.message)
	l.sent++
}

func member(body []byte, start string, value int64) []byte {
	return strconv.AppendInt(append(body, start...), value, 10)
}

func weather(body []byte, device, second int64) []byte {
	return member(member(member(body, `,"temperature":21.`, (device+second)%97), `,"humidity":4`, second%10), `,"pressure":1013.`, device%10)
}

func production(body []byte, device, second int64) []byte {
	switch {
	case second%600 == 1:
		return member(body, `,"order":`, 1+second/600%7)
	case second%2 == 1:
		return member(body, `,"kwh":`, 9000+second)
	}
	body = append(body, []string{`,"state":"RUN"`, `,"state":"IDLE"`}[(device+second)/60%2]...)
	return member(member(body, `,"parts":`, 7000+3*second), `,"good":`, 6000+2*second)
}

func manyRows(header string) string {
	var rows strings.Builder
	rows.WriteString(header)
	for i := range 100_000 {
		fmt.Fprintf(&rows, "\ndevice-%d,hall-%d,%d", i, i%20, 1+i%9)
	}
	return rows.String()
}

func withWeather(t testing.TB, more string) *traffic {
	const topic = "sensors/device-%d/env"
	return newTraffic(t, settingsOf(t, `topic: "sensors/{device}/env", time: {field: ts}, `+tenSeconds+more), topic, topic, weather)
}

func withLookup(t testing.TB) *traffic {
	return withWeather(t, ", "+lookupOf(t, manyRows("device,hall,limit"), "by: [device], labels: [hall], values: [limit]"))
}

func withOEE(t testing.TB) *traffic {
	dir := t.TempDir()
	pipelines, _, err := site.Recipe("../docs/recipes/oee.md", dir)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "machines.csv"), []byte(manyRows("device,hall,ideal_cycle")), 0o600))
	config, err := configs.Parse(filepath.Join(dir, "weir.yaml"), []byte(pipelines), configs.ForReplay)
	must(t, err)
	return newTraffic(t, config.Job(""), "plant/device-%d/data", "plant/device-%d/energy", production)
}

// BenchmarkContext is from a message's bytes to its results, without the broker and the disk.
func BenchmarkContext(b *testing.B) {
	for _, job := range []struct {
		name  string
		start func(testing.TB) *traffic
	}{{"reference", func(t testing.TB) *traffic { return withWeather(t, "") }}, {"lookup", withLookup}, {"oee", withOEE}} {
		b.Run(job.name, func(b *testing.B) {
			l := job.start(b)
			b.ReportAllocs()
			for b.Loop() {
				l.step()
			}
		})
	}
}

func TestALookupAllocatesNothingForAReading(t *testing.T) {
	if allocations := testing.AllocsPerRun(talkers, withLookup(t).step); allocations > 0 {
		t.Errorf("%v allocations for each reading", allocations)
	}
}
