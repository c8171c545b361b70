package pipeline_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"weir/internal/testing/memstore"
	"weir/pipeline"
	"weir/source"
	"weir/stream"
)

// benchmarkHandle sends 10,000 messages a second from 1,000 devices, which take turns among the topics.
// It looks at the timers around each, as a replay does.
func benchmarkHandle(b *testing.B, topics, pipelinesEach int) {
	const devices, interval = 1000, 100 * time.Microsecond
	var pipelines []string
	for i := range topics {
		pipeline := fmt.Sprintf(`%s, topic: "site/line%d/{device}/env", time: {field: ts}`, tenSeconds, i)
		pipelines = append(pipelines, slices.Repeat([]string{pipeline}, pipelinesEach)...)
	}
	graph, err := pipeline.Open(specOf(b, settingsOf(b, pipelines...)), memstore.New(), func(*stream.Result) {})
	must(b, err)
	var messages [devices]source.Message
	for i := range messages {
		messages[i].Topic = fmt.Appendf(nil, "site/line%d/d%d/env", i%topics, i)
	}
	var body []byte
	sent := int64(0)
	for b.Loop() {
		m, now := &messages[sent%devices], time.Duration(sent)*interval
		body = strconv.AppendInt(append(body[:0], `{"temperature":21.53,"humidity":48.2,"pressure":1013.25,"ts":`...), epoch/1e6+now.Milliseconds(), 10)
		body = append(body, '}')
		m.Payload, m.Size = body, len(body)
		graph.Advance(stream.Now{Running: stream.Running(now), Wall: stream.Time(epoch).Add(now)})
		graph.Handle(m)
		graph.NextDue()
		if graph.UnsavedHistory() > 1<<20 {
			graph.SaveHistory(discard{})
			graph.HistorySaved(true)
		}
		sent++
	}
	if got := graph.Ledger().Decoded; got != uint64(sent) {
		b.Fatalf("%d of %d messages were decoded", got, sent)
	}
}

func BenchmarkHandle(b *testing.B) {
	b.Run("one pipeline", func(b *testing.B) { benchmarkHandle(b, 1, 1) })
	b.Run("50 on topics of their own", func(b *testing.B) { benchmarkHandle(b, 50, 1) })
	b.Run("5 on one topic", func(b *testing.B) { benchmarkHandle(b, 1, 5) })
	b.Run("50 on one topic", func(b *testing.B) { benchmarkHandle(b, 1, 50) })
}
