package upstream

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"weir/internal/testing/rig"
	"weir/snapshots"
	"weir/stream"
)

// An outlet is a sender on a real outbox.
type outlet struct {
	*Sender
	t      testing.TB
	store  *snapshots.Store
	outbox *snapshots.Outbox
}

func outletIn(t testing.TB, dir, format string, args ...any) *outlet {
	t.Helper()
	store, err := snapshots.Open(dir, snapshots.Options{})
	if err != nil {
		t.Fatal(err)
	}
	spec := configured(t, "name: db, "+format, args...)
	store.Outbox().SetUpstreams([]string{"db"})
	sender, err := NewSender(spec, store.Outbox().Queue("db"), nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { sender.Close(); store.Close() })
	return &outlet{sender, t, store, store.Outbox()}
}

func (o *outlet) put(all ...*stream.Result) {
	for _, r := range all {
		o.outbox.Add(r)
	}
	o.outbox.Publish()
}

// send returns the number of attempts that it took.
func (o *outlet) send(all ...*stream.Result) (attempts int) {
	o.t.Helper()
	for o.put(all...); ; attempts++ {
		retryIn, idle := o.Step(o.t.Context())
		if retryIn > 0 {
			o.t.Fatalf("cannot deliver: %s", o.Health().Error)
		}
		if idle {
			return attempts
		}
	}
}

func (o *outlet) expect(delivered, kept uint64) {
	o.t.Helper()
	if s := o.outbox.Stats().Upstreams[0]; s.Delivered != delivered || s.Kept != kept || s.Waiting+s.Dropped > 0 {
		o.t.Fatalf("%+v; want %d delivered and %d kept. Health is %+v", s, delivered, kept, o.Health())
	}
}

// fleet is results from 100 devices, each with the usual four aggregates of three fields.
func fleet(count int) (all []*stream.Result) {
	for i := range count {
		r := minute(fmt.Sprint("d", i%100), i/100, 60)
		for j := range 11 {
			r.Fields = append(r.Fields, stream.Field{Name: fmt.Sprint("temperature_", j), Value: stream.Float(float64(i*j%9973) / 100)})
		}
		all = append(all, r)
	}
	return all
}

func TestAConflictOnEveryLineIsDeliveredOnceMended(t *testing.T) {
	db := rig.Influx(t)
	o := outletIn(t, t.TempDir(), "type: influxdb, url: '%s', database: sensors", db.URL)
	asFloat := minute("old", 0, 1)
	asFloat.Fields[0].Value = stream.Float(1)
	o.send(asFloat)
	if attempts := o.send(fleet(5000)...); attempts > 20 {
		t.Errorf("%d attempts", attempts)
	}
	o.Review(t.Context())
	o.expect(1, 5000)
	if h := o.Health(); !strings.Contains(h.Error, "field type conflict") || !strings.Contains(h.Error, "output.measurement") {
		t.Errorf("health is %+v", h)
	}
	db.Query("DROP MEASUREMENT env")
	o.Review(t.Context())
	o.send()
	o.Review(t.Context())
	o.expect(5001, 0)
	if h, n := o.Health(), db.Query("SELECT count(v_count) FROM env")[0].Int("count"); n != 5000 || h.Error+h.Loss != "" {
		t.Errorf("%d points, and health is %+v", n, h)
	}
}

// version3 is InfluxDB 3 as its source and manuals describe it. It refuses the device d7, if it is told how.
type version3 struct {
	*httptest.Server
	sync.Mutex
	stored map[string]int
}

type refuser func(badLines []int) (answer any, storesRest bool)

func likeCore(bad []int) (any, bool) {
	var data []map[string]any
	for _, n := range bad {
		data = append(data, map[string]any{"original_line": "env,device=d7", "line_number": n, "error_message": "invalid column type for column 'v_count'"})
	}
	return map[string]any{"error": "partial write of line protocol occurred", "data": data}, true
}

func likeCloud(opening string, storesRest bool) refuser {
	return func(bad []int) (any, bool) {
		text := opening + ", errors encountered on line(s):"
		for _, n := range bad[:min(len(bad), cloudListsAtMost)] {
			text += fmt.Sprintf("\nline %d: invalid column type", n)
		}
		return map[string]any{"code": "invalid", "line": bad[0], "message": text}, storesRest
	}
}

func newVersion3(t testing.TB, refuse refuser, flushEvery time.Duration) *version3 {
	v, started := &version3{stored: map[string]int{}}, time.Now()
	v.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("cluster-uuid", "1")
		body, err := gzip.NewReader(r.Body)
		if err != nil {
			return
		}
		text, _ := io.ReadAll(body)
		var good []string
		var bad []int
		for line := range strings.Lines(string(text)) {
			if refuse != nil && strings.Contains(line, "=d7 ") {
				bad = append(bad, len(good)+len(bad)+1)
			} else {
				good = append(good, line)
			}
		}
		if flushEvery > 0 {
			time.Sleep(flushEvery - time.Since(started)%flushEvery)
		}
		v.Lock()
		defer v.Unlock()
		stores := true
		if len(bad) > 0 {
			var answer any
			answer, stores = refuse(bad)
			w.WriteHeader(http.StatusBadRequest)
			_ = json.NewEncoder(w).Encode(answer)
		} else {
			w.WriteHeader(http.StatusNoContent)
		}
		for _, line := range good {
			if stores {
				v.stored[line]++
			}
		}
	}))
	t.Cleanup(v.Close)
	return v
}

func TestLinesThatAServerNamesAreSetAsideWithoutASearch(t *testing.T) {
	for name, tc := range map[string]struct {
		refuse   refuser
		attempts int
	}{
		"Core":                    {likeCore, 1},
		"Cloud, storing the rest": {likeCloud("partial write has occurred", true), 1},
		"Cloud, storing nothing":  {likeCloud("no data written", false), 2},
	} {
		v := newVersion3(t, tc.refuse, 0)
		o := outletIn(t, t.TempDir(), "type: influxdb3, url: '%s', database: d", v.URL)
		attempts := o.send(fleet(3900)...)
		o.expect(3861, 39)
		writes := 0
		for _, times := range v.stored {
			writes += times
		}
		h := o.Health()
		if attempts != tc.attempts || len(v.stored) != 3861 || writes != 3861 || h.Error != "" || !strings.Contains(h.Loss, "invalid column type") {
			t.Errorf("%s: %d attempts stored %d lines in %d writes; health is %+v", name, attempts, len(v.stored), writes, h)
		}
	}
}

func FuzzRefusal(f *testing.F) {
	for _, refuse := range []refuser{likeCore, likeCloud("partial write has occurred", true)} {
		answer, _ := refuse([]int{1, 3})
		text, _ := json.Marshal(answer)
		f.Add(string(text), uint8(3))
	}
	f.Fuzz(func(t *testing.T, body string, records uint8) {
		if verdicts := verdictsOf(judgeInflux(reply{status: http.StatusBadRequest, body: body}), int(records)); verdicts != nil && len(verdicts) != int(records) {
			t.Errorf("%d verdicts for %d records", len(verdicts), records)
		}
	})
}

func BenchmarkInfluxDB3ThatAnswersOnceASecond(b *testing.B) {
	for name, refuse := range map[string]refuser{"all accepted": nil, "one device in 100 refused": likeCore} {
		b.Run(name, func(b *testing.B) {
			o := outletIn(b, b.TempDir(), "type: influxdb3, url: '%s', database: d", newVersion3(b, refuse, time.Second).URL)
			backlog := fleet(100_000)
			for b.Loop() {
				o.send(backlog...)
			}
			b.ReportMetric(float64(o.outbox.Stats().Upstreams[0].Delivered)/b.Elapsed().Seconds(), "results/s")
		})
	}
}

func TestVersion3IsNotSentOverwrites(t *testing.T) {
	v := newVersion3(t, nil, 0)
	const keys = "type: influxdb, url: '%s', org: o, bucket: b"
	r := routeTo(t, keys, v.URL)
	r.put(history()...)
	r.fails("set type: influxdb3")
	if err := Probe(t.Context(), configured(t, keys, v.URL)); err == nil || len(v.stored) > 0 {
		t.Errorf("the probe said %v, and the server has %v", err, v.stored)
	}
}

func TestVictoriaMetricsIsSentAgainWhatAKillLost(t *testing.T) {
	vm := rig.VictoriaMetrics(t)
	r := routeTo(t, "type: victoriametrics, url: '%s'", vm.URL)
	sink, now := r.to.Sink.(*resender), time.Now()
	sink.now = func() time.Time { return now }
	withText := minute("d2", 0, 4)
	withText.Fields = append(withText.Fields, stream.Field{Name: "state", Value: stream.Text("RUN")})
	r.send(minute("d1", 0, 3), withText)
	vm.Kill()
	vm.Start()
	now = now.Add(time.Hour)
	for range 2 { // the first may find the old connection
		r.Review(context.Background())
	}
	rig.Eventually(t, "both points", func() bool {
		got := promQL(t, vm, "sum(last_over_time(env_v_count[1h]))")
		return len(got) == 1 && got[0].Value[1] == "7"
	})
	now = now.Add(storedWithin)
	r.Review(t.Context())
	if h := r.Health(); len(sink.unconfirmed) > 0 || h.Error != "" || h.TextLeftOut != 1 {
		t.Errorf("%d batches are still kept, and health is %+v", len(sink.unconfirmed), h)
	}
}

func TestRanksAndWithdrawalsOnVictoriaMetrics(t *testing.T) {
	// These queries are in the manual.
	const standing = "(max without (weir_part) (last_over_time(env_weir_standing[1m])) % 1e6)"
	const ranks = "(" + standing + " or max without (weir_part) (last_over_time(env_rank[1m]))) > 0"
	const passing = "sum without (weir_part) (last_over_time(env_v_count[1m])) unless (" + standing + " == 0)"

	ranked := func(r *stream.Result, rank int64) *stream.Result {
		r.Fields = append(r.Fields[:1:1], stream.Field{Name: rankField, Value: stream.Integer(rank)})
		return r
	}
	withdrawn := func(r *stream.Result) *stream.Result {
		r = revised(r, stream.Idle, 0)
		r.Superseded = true
		return r
	}
	overtaken, steady := ranked(minute("overtaken", 30, 5), 1), ranked(minute("steady", 30, 4), 3)
	risen, out, back := ranked(minute("risen", 30, 3), 2), ranked(minute("out", 30, 1), 4), ranked(minute("back", 30, 1), 5)
	again := ranked(revised(withdrawn(back), stream.Late, 1), 4)
	again.Superseded, again.Reinstated = false, true
	all := []*stream.Result{
		overtaken, risen, steady, out, back, withdrawn(back), withdrawn(out), again,
		ranked(revised(risen, stream.Late, 6), 1), ranked(revised(overtaken, stream.Late, 0), 2),
	}
	vm := rig.VictoriaMetrics(t)
	r := routeTo(t, "type: victoriametrics, url: '%s'", vm.URL)
	r.send(all...)
	r.send(all...)
	for query, want := range map[string]string{
		ranks: "map[back:4 overtaken:2 risen:1 steady:3]", passing: "map[back:2 overtaken:5 risen:9 steady:4]",
	} {
		rig.Eventually(t, want, func() bool {
			got := map[string]string{}
			for _, s := range promQL(t, vm, query) {
				got[s.Metric["device"]] += s.Value[1].String()
			}
			return fmt.Sprint(got) == want
		})
	}
}
