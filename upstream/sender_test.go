package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"weir/internal/testing/rig"
	"weir/results"
	"weir/stream"
)

const newYear = stream.Time(1767225600e9)

// minute is a device's result for a minute of 2026, over count readings.
func minute(device string, index int, count float64) *stream.Result {
	start := newYear + stream.Time(index)*60e9
	return &stream.Result{
		Pipeline: "env", Measurement: "env", Key: []stream.Label{{Name: "device", Value: device}},
		Start: start, End: start + 60e9, Point: start, Pane: stream.Final,
		Fields: []stream.Field{{Name: "v_count", Value: stream.Integer(int64(count))}},
	}
}

// revised is r after added more readings.
func revised(r *stream.Result, pane stream.Pane, added float64) *stream.Result {
	next := *r
	next.Pane, next.Revision = pane, r.Revision+1
	next.Fields = []stream.Field{{Name: "v_count", Value: stream.Integer(int64(r.Fields[0].Value.Float() + added))}}
	if next.Increment = nil; added > 0 {
		next.Increment = []stream.Field{{Name: "v_count", Value: stream.Integer(int64(added))}}
	}
	return &next
}

func supplement(r *stream.Result, n int64) *stream.Result {
	r.Pane, r.Point = stream.Late, r.Start+stream.Time(n)
	return r
}

type testQueue struct {
	heldResults
	aside    []string
	asideErr error
}

func (q *testQueue) Refuse(reasons map[int]string) error {
	for _, i := range slices.Sorted(maps.Keys(reasons)) {
		if q.asideErr == nil {
			q.aside = append(q.aside, string(results.AppendJSON(nil, &q.results[q.next+i]))+" # "+reasons[i])
		}
	}
	return q.asideErr
}

func (q *testQueue) put(all ...*stream.Result) {
	for _, r := range all {
		q.add(r)
	}
}

func (q *testQueue) waiting() int { return len(q.results) - q.next }

// A route is a sender with its queue and its log.
type route struct {
	*Sender
	*testQueue
	t   *testing.T
	log *bytes.Buffer
}

// FirstUpstreamOf loads a config file's text. The external tests set it.
var FirstUpstreamOf func(text string) (Spec, error)

// configured loads an upstream from the inside of a YAML mapping.
func configured(t testing.TB, format string, args ...any) Spec {
	t.Helper()
	text := "upstreams: [{" + fmt.Sprintf(format, args...) + "}]\npipelines: [{name: env, topic: 'in/{device}', window: {type: tumbling, size: 1m}}]"
	spec, err := FirstUpstreamOf(text)
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

func routeTo(t *testing.T, format string, args ...any) *route {
	t.Helper()
	r := &route{testQueue: new(testQueue), t: t, log: new(bytes.Buffer)}
	var err error
	if r.Sender, err = NewSender(configured(t, format, args...), r.testQueue, slog.New(slog.NewTextHandler(r.log, nil))); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	return r
}

// send delivers, and allows for one connection that a restart has left stale.
func (r *route) send(all ...*stream.Result) {
	r.t.Helper()
	r.put(all...)
	for failures := 0; ; {
		retryIn, idle := r.Step(r.t.Context())
		if idle {
			return
		}
		if retryIn > 0 {
			if failures++; failures > 1 {
				r.t.Fatalf("cannot deliver: %s", r.Health().Error)
			}
		}
	}
}

// fails expects an attempt to fail and to keep everything. It returns the delay asked for.
func (r *route) fails(mention string) time.Duration {
	r.t.Helper()
	before := r.waiting()
	retryIn, _ := r.Step(r.t.Context())
	if h := r.Health(); retryIn <= 0 || r.waiting() != before || h.FailingSince.IsZero() || !strings.Contains(h.Error, mention) {
		r.t.Fatalf("retry in %v, %d of %d waiting, health %+v; want a failure that mentions %q", retryIn, r.waiting(), before, h, mention)
	}
	return retryIn
}

// outage sends results while a server is down, and sees them through once it is back.
func (r *route) outage(stop, start func(), all ...*stream.Result) {
	r.t.Helper()
	stop()
	r.put(all...)
	r.fails("")
	r.fails("")
	start()
	r.send()
	if h := r.Health(); h.Error != "" || !h.FailingSince.IsZero() || h.LastDelivery.IsZero() {
		r.t.Errorf("after the outage, health is %+v", h)
	}
}

type sinkFunc func(batch []byte) error

func (f sinkFunc) Write(_ context.Context, batch []byte) error { return f(batch) }

func TestEveryResultIsDeliveredInOrderOrSetAside(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var q testQueue
		var want, got []string
		wantAside := 0
		for i, kind := range rapid.SliceOfN(rapid.SampledFrom([]string{"ok", "ok", "ok", "bad", "huge", "unwritable"}), 0, 80).Draw(t, "kinds") {
			r := minute(kind, i, 1)
			switch kind {
			case "ok":
				line, _ := new(results.LineEncoder).Append(nil, r)
				want = append(want, string(line))
				wantAside--
			case "huge":
				r.Key[0].Value = strings.Repeat("x", 600)
			case "unwritable":
				r.Key = append(r.Key, r.Key[0])
			}
			wantAside++
			q.add(r)
		}
		s := NewSenderTo(sinkFunc(func(batch []byte) error {
			switch {
			case rapid.IntRange(0, 5).Draw(t, "outage") == 5:
				return errors.New("down")
			case len(batch) > 500:
				return &Failure{Cause: TooLarge, Err: errors.New("too large")}
			case bytes.Contains(batch, []byte("=bad")):
				return &Failure{Cause: BadData, Err: errors.New("bad")}
			}
			got = slices.AppendSeq(got, strings.Lines(string(batch)))
			return nil
		}), "db", &q, nil)
		for idle := false; !idle; {
			if q.asideErr = nil; rapid.IntRange(0, 5).Draw(t, "disk") == 5 {
				q.asideErr = errors.New("the disk is full")
			}
			_, idle = s.Step(context.Background())
		}
		if !slices.Equal(got, want) || q.delivered != len(want) || len(q.aside) != wantAside || q.refused != wantAside {
			t.Fatalf("delivered %q (%d), set aside %q; want %q and %d", got, q.delivered, q.aside, want, wantAside)
		}
	})
}

func TestOneBadResultCostsFewRequestsAndBatchesStaySmall(t *testing.T) {
	var q testQueue
	for i := range 20000 {
		q.add(minute(fmt.Sprint(strings.Repeat("d", 100), i), i, 1))
	}
	requests := 0
	s := NewSenderTo(sinkFunc(func(batch []byte) error {
		if requests++; len(batch) > batchBytes {
			t.Errorf("a batch has %d bytes", len(batch))
		}
		if bytes.Contains(batch, []byte("d7777 ")) {
			return &Failure{Cause: BadData, Err: errors.New("bad")}
		}
		return nil
	}), "db", &q, nil)
	for idle := false; !idle; {
		_, idle = s.Step(t.Context())
	}
	if q.delivered != 19999 || len(q.aside) != 1 || requests > 70 {
		t.Errorf("%d delivered and %d set aside in %d requests", q.delivered, len(q.aside), requests)
	}
}

func TestBackoffGrowsToItsCapAndAFlappingUpstreamLogsLittle(t *testing.T) {
	var q testQueue
	var log bytes.Buffer
	down := errors.New("down")
	err := down
	s := NewSenderTo(sinkFunc(func([]byte) error { return err }), "db", &q, slog.New(slog.NewTextHandler(&log, nil)))
	for range 20 {
		q.add(minute("d1", 0, 1))
		err = down
		for want := firstRetry; want < 4*slowestRetry; want *= 2 {
			if got, _ := s.Step(t.Context()); got.Round(time.Millisecond) != min(want, slowestRetry) {
				t.Fatalf("retry in %v, want %v", got, min(want, slowestRetry))
			}
		}
		err = nil
		s.Step(t.Context())
	}
	if lines := strings.Count(log.String(), "\n"); lines != 2 {
		t.Errorf("want one failure and one recovery in the log:\n%s", &log)
	}
}

// sharedQueue is a queue that is filled from another goroutine.
type sharedQueue struct {
	sync.Mutex
	testQueue
	ready chan struct{}
}

func (q *sharedQueue) Peek(limit int, visit func(*stream.Result)) (int, error) {
	q.Lock()
	defer q.Unlock()
	return q.testQueue.Peek(limit, visit)
}

func (q *sharedQueue) Done(delivered, setAside int) {
	q.Lock()
	defer q.Unlock()
	q.testQueue.Done(delivered, setAside)
}

func (q *sharedQueue) Ready() <-chan struct{} { return q.ready }

func (q *sharedQueue) publish(all ...*stream.Result) {
	q.Lock()
	defer q.Unlock()
	q.put(all...)
	select {
	case q.ready <- struct{}{}:
	default:
	}
}

// The clock is synctest's, so these times are exact.
func TestResultsLeaveSoonAndShareRequests(t *testing.T) {
	const ms = time.Millisecond
	for _, tc := range []struct {
		name                   string
		syncs, resultsEach     int
		syncEvery, longestWait time.Duration
		mostRequests           int
	}{
		{"the reference load waits for nothing", 25, 40, 40 * ms, 0, 25},
		{"frequent syncs share requests", 1000, 1, ms, 25 * ms, 41},
		{"a backlog drains without a pause", 1, 10 * batchResults, time.Second, 0, 10},
	} {
		synctest.Test(t, func(t *testing.T) {
			q := &sharedQueue{ready: make(chan struct{}, 1)}
			var requests, sent int
			var longest time.Duration
			began := time.Now()
			s := NewSenderTo(sinkFunc(func(batch []byte) error {
				longest = max(longest, time.Since(began)-time.Duration(sent/tc.resultsEach)*tc.syncEvery)
				requests, sent = requests+1, sent+bytes.Count(batch, []byte("\n"))
				return nil
			}), "db", q, nil)
			ctx, stop := context.WithCancel(t.Context())
			var running sync.WaitGroup
			running.Go(func() { s.Run(ctx) })
			for i := range tc.syncs {
				q.publish(slices.Repeat([]*stream.Result{minute("d1", i, 1)}, tc.resultsEach)...)
				time.Sleep(tc.syncEvery)
			}
			time.Sleep(time.Second)
			stop()
			running.Wait()
			if sent != tc.syncs*tc.resultsEach || requests > tc.mostRequests || longest > tc.longestWait {
				t.Errorf("%s: %d results in %d requests, after at most %v", tc.name, sent, requests, longest)
			}
		})
	}
}

func TestRunWakesRetriesAndStops(t *testing.T) {
	q := &sharedQueue{ready: make(chan struct{}, 1)}
	attempts := 0
	s := NewSenderTo(sinkFunc(func([]byte) error {
		if attempts++; attempts == 1 {
			return errors.New("down")
		}
		return nil
	}), "db", q, nil)
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { s.Run(ctx) })
	for i := range 2 {
		q.publish(minute("d1", i, 1))
		rig.Eventually(t, "delivery", func() bool {
			q.Lock()
			defer q.Unlock()
			return q.delivered == i+1
		})
	}
	stop()
	running.Wait()
}
