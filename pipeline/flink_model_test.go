package pipeline_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"weir/configs"
	"weir/stream"
)

// flinkModel is Flink's window operator for one key, as plainly as it can be written: milliseconds,
// an inclusive watermark, and a list of readings for each window. It shares no code with the engine.
type flinkModel struct {
	p         *configs.Pipeline
	watermark int64
	windows   []*modelWindow
	lines     map[string][]string
}

type modelReading struct {
	at, order int64
	v         float64
}

type modelWindow struct {
	start, end, tick int64
	readings         []modelReading
	counter          int
	fired            bool
}

func ms(d configs.Duration) int64 { return int64(d) / 1e6 }

func (m *flinkModel) lateness() int64 { return ms(*m.p.AllowedLateness) }

func (m *flinkModel) trigger() (t configs.Trigger) {
	if m.p.Trigger != nil {
		t = *m.p.Trigger
	}
	return t
}

func (m *flinkModel) add(r modelReading) {
	var joined []*modelWindow
	if w := m.p.Window; w.Type == configs.Session {
		joined = m.session(r.at, r.at+ms(w.Gap))
	} else if w.Type == configs.Cumulate {
		start := r.at - (r.at-ms(w.Offset))%ms(w.Size.Duration)
		for end := start + ms(w.Size.Duration); end > r.at && end-1+m.lateness() > m.watermark; end -= ms(w.Slide.Duration) {
			joined = append(joined, m.window(start, end))
		}
	} else {
		size, slide := ms(w.Size.Duration), ms(w.Slide.Duration)
		if w.Type == configs.Tumbling {
			slide = size
		}
		for start := r.at - (r.at-ms(w.Offset))%slide; start+size > r.at && start+size-1+m.lateness() > m.watermark; start -= slide {
			joined = append(joined, m.window(start, start+size))
		}
	}
	if joined == nil && r.at+m.lateness() <= m.watermark {
		m.lines["late"] = append(m.lines["late"], fmt.Sprint(r.at, r.v))
	}
	for _, w := range joined {
		w.readings, w.fired = append(w.readings, r), w.end-1 <= m.watermark
		if every := ms(m.trigger().Every); every > 0 && w.tick == 0 {
			w.tick = r.at - r.at%every + every
		}
		if w.counter++; w.fired || m.trigger().Count > 0 && w.counter >= m.trigger().Count {
			m.fire(w)
		}
	}
}

func (m *flinkModel) window(start, end int64) *modelWindow {
	i := slices.IndexFunc(m.windows, func(w *modelWindow) bool { return w.start == start && w.end == end })
	if i < 0 {
		i, m.windows = len(m.windows), append(m.windows, &modelWindow{start: start, end: end})
	}
	return m.windows[i]
}

func (m *flinkModel) session(start, end int64) []*modelWindow {
	merged := &modelWindow{start: start, end: end}
	apart := slices.DeleteFunc(slices.Clone(m.windows), func(w *modelWindow) bool {
		if w.start > end || w.end < start {
			return false
		}
		merged.start, merged.end = min(merged.start, w.start), max(merged.end, w.end)
		merged.readings, merged.counter = append(merged.readings, w.readings...), merged.counter+w.counter
		return true
	})
	if merged.end-1+m.lateness() <= m.watermark {
		return nil
	}
	slices.SortFunc(merged.readings, func(a, b modelReading) int { return int(a.order - b.order) })
	m.windows = append(apart, merged)
	return []*modelWindow{merged}
}

func (m *flinkModel) advance(watermark int64) {
	if watermark <= m.watermark {
		return
	}
	m.watermark = watermark
	for _, w := range m.windows {
		for ; !w.fired && w.tick != 0 && w.tick < w.end-1 && w.tick <= watermark; w.tick += ms(m.trigger().Every) {
			m.fire(w)
		}
		if !w.fired && w.end-1 <= watermark {
			w.fired = true
			m.fire(w)
		}
	}
	m.windows = slices.DeleteFunc(m.windows, func(w *modelWindow) bool { return w.end-1+m.lateness() <= watermark })
}

func (m *flinkModel) fire(w *modelWindow) {
	if w.counter = 0; len(w.readings) == 0 {
		return
	}
	if e := m.p.Evictor; e != nil {
		last, newest := w.readings[len(w.readings)-1], int64(0)
		for _, r := range w.readings {
			newest = max(newest, r.at)
		}
		if e.Count > 0 {
			w.readings = w.readings[max(0, len(w.readings)-e.Count):]
		}
		w.readings = slices.DeleteFunc(w.readings, func(r modelReading) bool {
			return e.Age > 0 && r.at <= newest-ms(e.Age) || e.Delta != nil && math.Abs(r.v-last.v) >= e.Delta.Threshold
		})
	}
	var sum float64
	var values []float64
	for _, r := range w.readings {
		sum, values = sum+r.v, append(values, r.v)
	}
	slices.Sort(values)
	n, bounds := len(values), fmt.Sprint(w.start, w.end)
	m.lines[bounds] = append(m.lines[bounds], fmt.Sprint([]float64{float64(n), sum, values[0], values[n-1], (values[(n-1)/2] + values[n/2]) / 2}))
	if m.trigger().Purge {
		w.readings = nil
	}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func TestAgainstFlinkModel(t *testing.T) {
	for seed := range seeds(200) {
		random := rand.New(rand.NewPCG(seed, 1))
		window := pick(random, "tumbling, size: 10s", "tumbling, size: 7s, offset: 2500ms", "sliding, size: 12s, slide: 4s",
			"sliding, size: 10s, slide: 3s, offset: 1s", "sliding, size: 3s, slide: 5s", "sliding, size: 40s, slide: 250ms", "session, gap: 2s",
			"cumulate, size: 20s, slide: 500ms", "cumulate, size: 12s, slide: 4s, offset: 1s")
		trigger := pick(random, "", "", "", "count: 3", "count: 4, purge: true", "every: 2s", "every: 3s, purge: true")
		text := fmt.Sprintf("window: {type: %s}, aggregates: [count, sum, min, max, median], allowed_lateness: %s, watermark: {out_of_orderness: %s, scope: %s}",
			window, pick(random, "0s", "2s", "9s"), pick(random, "0s", "500ms", "3s"), pick(random, "device", "pipeline"))
		if trigger != "" && (window[:2] != "se" || trigger[0] != 'e') {
			text += ", trigger: {" + trigger + "}"
		}
		text += pick(random, "", "", "", "", ", evictor: {count: 3}", ", evictor: {age: 3s}", ", evictor: {delta: {field: v, threshold: 5}}")
		b := newBench(t, settingsOf(t, text), inMemory)
		p := &b.settings.Pipelines[0]
		models := map[string]*flinkModel{}
		for _, device := range []string{"a", "b"} {
			models[device] = &flinkModel{p: p, lines: map[string][]string{}}
		}
		now := epoch / 1e6
		for i := range int64(150) {
			now += 250 * pick[int64](random, 0, 1, 1, 1, 2, 2, 3, 5, 12)
			device, r := pick(random, "a", "b"), modelReading{now - 250*random.Int64N(pick[int64](random, 1, 8, 60)) + pick[int64](random, 0, 0, -1, 1), i, float64(random.IntN(60)) / 4}
			b.add(reading(p, device, r.at*1e6, stream.Field{Name: "v", Value: stream.Float(r.v)}))
			models[device].add(r)
			for name, m := range models {
				if name == device || p.Watermark.Scope == configs.PipelineScope {
					m.advance(r.at - ms(p.Watermark.OutOfOrderness) - 1)
				}
			}
		}
		b.graph.Finish()
		for device, m := range models {
			m.advance(math.MaxInt64)
			got := linesByWindow(b.results, device)
			for _, lines := range []map[string][]string{got, m.lines} {
				for bounds := range lines {
					if m.trigger().Every > 0 && bounds != "late" {
						lines[bounds] = slices.Compact(lines[bounds])
					}
				}
			}
			if !reflect.DeepEqual(got, m.lines) {
				t.Fatalf("seed %d, %s, device %s:\n got %v\nwant %v", seed, text, device, got, m.lines)
			}
		}
	}
}

func linesByWindow(emitted []stream.Result, device string) map[string][]string {
	lines := map[string][]string{}
	for _, r := range emitted {
		var values []float64
		for _, f := range r.Fields {
			values = append(values, f.Value.Float())
		}
		switch bounds := fmt.Sprint(r.Start/1e6, r.End/1e6); {
		case r.Key[1].Value != device || r.Superseded:
		case r.Pane == stream.TooLate:
			lines["late"] = append(lines["late"], fmt.Sprint(r.Start/1e6, values[0]))
		default:
			lines[bounds] = append(lines[bounds], fmt.Sprint(values))
		}
	}
	return lines
}
