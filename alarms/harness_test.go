package alarms_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/configs"
	"weir/internal/testing/memstore"
	"weir/pipeline"
	"weir/source"
	"weir/stream"
)

// epoch is 2026-01-01T00:00:00Z. Tests give times as durations since then.
const epoch = stream.Time(1767225600 * time.Second)

// site steps a graph of one pipeline, and collects the events of its alarms.
type site struct {
	t        testing.TB
	job      configs.Job
	restarts bool // it is saved and restored after every step
	store    *memstore.Store
	graph    *pipeline.Graph
	running  time.Duration
	wallSkew time.Duration // the gateway's clock, less running time
	events   []delivered
	results  []string // nil unless the test wants them
}

type delivered struct {
	stream.Result
	at time.Duration // running time
}

// jobOf loads the inside of a YAML flow map. Unless that says otherwise, it reads {device} and has its time in ts.
func jobOf(t testing.TB, inside string) configs.Job {
	t.Helper()
	if !strings.Contains(inside, "topic:") {
		inside += `, topic: "{device}", time: {field: ts, unit: ms}`
	}
	config, err := configs.Parse("test.yaml", []byte("tags: []\npipelines:\n  - {name: p, "+inside+"}\n"), configs.ForReplay)
	must(t, err)
	return config.Job("")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newSite(t testing.TB, inside string, restarts bool) *site {
	s := &site{t: t, job: jobOf(t, inside), restarts: restarts, store: memstore.New()}
	s.open()
	return s
}

// eitherWay tells a story in memory, and again with a save and restore after every step.
func eitherWay(t *testing.T, inside string, story func(s *site)) {
	t.Helper()
	t.Run("in memory", func(t *testing.T) { story(newSite(t, inside, false)) })
	t.Run("restarting", func(t *testing.T) { story(newSite(t, inside, true)) })
}

func (s *site) spec() pipeline.Spec {
	spec, err := s.job.Graph("test")
	must(s.t, err)
	return spec
}

func (s *site) now() stream.Now {
	return stream.Now{Running: stream.Running(s.running), Wall: epoch.Add(s.running + s.wallSkew)}
}

func (s *site) open() {
	var err error
	s.graph, err = pipeline.Open(s.spec(), s.store, func(r *stream.Result) {
		if r.Event != nil {
			s.events = append(s.events, delivered{*r, s.running})
		} else if s.results != nil {
			s.results = append(s.results, fmt.Sprint(r.Key, r.Point, r.Pane, r.Fields))
		}
	})
	must(s.t, err)
	s.graph.SetNow(s.now())
}

func (s *site) stepped() {
	if !s.restarts {
		return
	}
	s.graph.Save(s.store)
	s.store.Commit()
	s.graph.Saved(true)
	if s.graph.Damaged() > 0 {
		s.t.Fatal("a record that the graph wrote would not decode")
	}
	s.open()
}

func (s *site) publish(device, body string) {
	s.graph.SetNow(s.now())
	s.graph.Handle(&source.Message{Topic: []byte(device), Payload: []byte(body), Size: len(body)})
	s.stepped()
}

// send gives a reading with a time, and some members of a JSON object.
func (s *site) send(device string, stamp time.Duration, members string) {
	s.publish(device, fmt.Sprintf(`{"ts":%d,%s}`, epoch.Add(stamp).UTC().UnixMilli(), members))
}

// every sends a reading at each step up to a running time, from a clock that is ahead by some offset.
func (s *site) every(step, until, offset time.Duration, members string) {
	for s.running < until {
		s.send("a", s.running+offset, members)
		s.waitUntil(s.running + step)
	}
}

// waitUntil lets running time pass, and advances the graph whenever it asks.
func (s *site) waitUntil(until time.Duration) {
	for wakes := 0; ; wakes++ {
		due, pending := s.graph.NextDue()
		if !pending || due.Duration() > until {
			break
		}
		if wakes > 100_000 {
			s.t.Fatalf("a timer spins at %v", s.running)
		}
		s.running = max(s.running, due.Duration())
		s.graph.Advance(s.now())
	}
	s.running = until
	s.graph.SetNow(s.now())
	s.stepped()
}

// outage has the source down until a running time.
func (s *site) outage(until time.Duration) {
	s.graph.SetListening(false, stream.Running(s.running))
	s.waitUntil(until)
	s.graph.SetListening(true, stream.Running(s.running))
}

func (s *site) edit(inside string) { s.adopt(jobOf(s.t, inside)) }

func (s *site) adopt(job configs.Job) {
	s.job = job
	must(s.t, s.graph.Reconfigure(s.spec()))
	s.stepped()
}

// describe gives an event as "a warm raised 15m0s since 0s t=9".
func describe(r *stream.Result) string {
	var words []string
	for _, label := range r.Key {
		words = append(words, label.Value)
	}
	words = append(words, r.Event.Alarm, r.Event.State(), r.Point.Sub(epoch).String(), "since", r.Event.Since.Sub(epoch).String())
	for _, f := range r.Fields {
		words = append(words, f.Name+"="+f.Value.String())
	}
	if r.Event.Late {
		words = append(words, "late")
	}
	if r.Event.Reason != "" {
		words = append(words, "as", r.Event.Reason)
	}
	return strings.Join(words, " ")
}

// take returns the events since it was last called.
func (s *site) take() (described []string) {
	for i := range s.events {
		described = append(described, describe(&s.events[i].Result))
	}
	s.events = nil
	return described
}

func (s *site) expect(want ...string) {
	s.t.Helper()
	if got := s.take(); !slices.Equal(got, want) {
		s.t.Errorf("at %v the events are\n\t%s\nand should be\n\t%s", s.running, strings.Join(got, "\n\t"), strings.Join(want, "\n\t"))
	}
}
