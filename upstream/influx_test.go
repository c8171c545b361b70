package upstream

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"weir/internal/testing/rig"
	"weir/stream"
)

// oddNames maps names to what a database shows for them as a tag's value and as a field's name.
func oddNames() map[string][2]string {
	names := map[string][2]string{
		"":           {"", "%"},
		"%":          {"%", "%%"},
		"time":       {"time", "time_"},
		"time_":      {"time_", "time__"},
		"superseded": {"superseded", "superseded_"},
		"_field":     {"_field", "%_field"},
		"#1":         {"#1", "%#1"},
	}
	for name, shown := range map[string]string{
		"a b": "a b", " a": " a", "a,b=c": "a,b=c", `say "hi`: `say "hi`, `"`: `"`, `"q"`: `"q"`, "it's": "it's", "Küche": "Küche",
		`a\b`: `a\b`, `a\`: "a%5C", `a\ b`: "a%5C b", `a\,b`: "a%5C,b", `a\\b`: `a%5C\b`, `a\"`: `a%5C"`, `a\nb`: `a\nb`,
		"a\nb": "a%0Ab", "a%0Ab": "a%250Ab", "a\r": "a%0D", "a\tb": "a%09b", "a\x00": "a%00", "a\xff": "a%FF", "a\xfe": "a%FE", "a\ufffd": "a\ufffd",
		"x v=1 1\nevil v=2": "x v=1 1%0Aevil v=2",
	} {
		names[name] = [2]string{shown, shown}
	}
	return names
}

// named gives each name to a device and its field, with the name's rank as the value.
func named(names []string) []*stream.Result {
	var all []*stream.Result
	for i, name := range names {
		r := minute(name, 0, 1)
		r.Fields = []stream.Field{{Name: name, Value: stream.Float(float64(i))}, {Name: "rank", Value: stream.Float(float64(i))}}
		all = append(all, r)
	}
	return all
}

// history is 21 readings of d1, as the core reports them through every kind of pane.
func history() []*stream.Result {
	preview := minute("d1", 0, 3)
	preview.Pane = stream.Idle
	final := revised(preview, stream.Final, 2)
	unchanged := minute("d1", 1, 3)
	extra := supplement(minute("d1", 0, 3), 1)
	session := minute("d1", 3, 4)
	gone := revised(session, stream.Late, 0)
	gone.Superseded, gone.Fields[0].Value = true, stream.Integer(0)
	merged := revised(minute("d1", 2, 4), stream.Late, 1)
	return []*stream.Result{
		preview, final, revised(final, stream.Late, 1), // 6
		unchanged, revised(unchanged, stream.Final, 0), // 3
		extra, revised(extra, stream.Late, 1), supplement(minute("d1", 0, 3), 2), // 7
		session, gone, merged, // 5
	}
}

const historyTotal = 21

func TestInfluxDB(t *testing.T) {
	db := rig.Influx(t)
	open := func(t *testing.T) *route {
		db.Query("DROP MEASUREMENT env")
		return routeTo(t, "type: influxdb, url: '%s', database: sensors", db.URL)
	}
	total := func() int64 { return db.Query("SELECT sum(v_count) FROM env")[0].Int("sum") }

	t.Run("any name arrives as text", func(t *testing.T) {
		r, shown := open(t), oddNames()
		names := slices.Sorted(maps.Keys(shown))
		r.send(named(names)...)
		rows := db.Query("SELECT * FROM env")
		if len(rows) != len(names) || len(r.aside) > 0 {
			t.Fatalf("%d points for %d names; set aside %q", len(rows), len(names), r.aside)
		}
		for _, row := range rows {
			name := names[row.Int("rank")]
			if want := shown[name]; row["device"] != want[0] || row[want[1]] != row["rank"] {
				t.Errorf("%q arrived as %q", name, row)
			}
		}
	})

	t.Run("totals are right after an outage and a resend", func(t *testing.T) {
		r := open(t)
		r.send(history()[:4]...)
		r.outage(db.Kill, db.Start, history()...)
		r.send(history()...)
		if got := total(); got != historyTotal {
			t.Errorf("the total is %d", got)
		}
	})

	t.Run("no field changes its type", func(t *testing.T) {
		whole, fraction, flagged := minute("d1", 0, 1), minute("d1", 1, 1), minute("d1", 2, 0)
		whole.Fields = append(whole.Fields, stream.Field{Name: "superseded", Value: stream.Float(1e6)})
		fraction.Fields = append(fraction.Fields, stream.Field{Name: "superseded", Value: stream.Float(0.5)})
		flagged.Superseded = true
		r := open(t)
		if r.send(whole, fraction, flagged); len(r.aside) > 0 || len(db.Query("SELECT * FROM env")) != 3 {
			t.Errorf("set aside %q", r.aside)
		}
	})

	t.Run("lines that it refuses are set aside", func(t *testing.T) {
		r := open(t)
		r.send(minute("first", 0, 1))
		for i := range 100 {
			next := minute("d1", i, 1)
			if i == 37 {
				next.Fields[0].Value = stream.Float(next.Fields[0].Value.Float())
			}
			if i == 80 {
				next.Key[0].Value = strings.Repeat("long", 20000)
			}
			r.put(next)
		}
		if r.send(); total() != 99 || len(r.aside) != 2 || !strings.Contains(r.aside[0], "field type conflict") {
			t.Errorf("the total is %d, with %d set aside", total(), len(r.aside))
		}
		db.Query("CREATE RETENTION POLICY hour ON sensors DURATION 1h REPLICATION 1")
		r = routeTo(t, "type: influxdb, url: '%s', database: sensors, retention_policy: hour", db.URL)
		if r.send(minute("d1", -1e6, 1)); len(r.aside) != 1 {
			t.Errorf("beyond retention, set aside %q", r.aside)
		}
	})

	t.Run("a missing database or policy costs no data", func(t *testing.T) {
		const keys = "type: influxdb, url: '%s', database: later, retention_policy: week"
		r := routeTo(t, keys, db.URL)
		r.put(minute("d1", 0, 1))
		if err := Probe(t.Context(), configured(t, keys, db.URL)); err == nil || r.fails("database not found") < slowestRetry {
			t.Errorf("the probe said %v, or the retry is quick", err)
		}
		db.Query("CREATE DATABASE later")
		r.fails("retention policy not found")
		db.Query("CREATE RETENTION POLICY week ON later DURATION INF REPLICATION 1")
		r.send()
		if err := Probe(t.Context(), configured(t, keys, db.URL)); err != nil || len(db.Query("SELECT * FROM later.week.env")) != 1 {
			t.Errorf("the probe said %v, or the point is missing", err)
		}
	})

	t.Run("a backfill spans batches", func(t *testing.T) {
		open(t)
		b, err := NewBackfill(t.Context(), configured(t, "type: influxdb, url: '%s', database: sensors", db.URL), nil)
		if err != nil {
			t.Fatal(err)
		}
		reused := minute("", 0, 2)
		for i := range 2500 {
			reused.Key[0].Value, reused.Point = fmt.Sprint("d", i%7), newYear+stream.Time(i/7)
			if err := b.Add(reused); err != nil {
				t.Fatal(err)
			}
		}
		if err := b.Close(); err != nil || total() != 5000 {
			t.Errorf("the total is %d, %v", total(), err)
		}
	})
}

// InfluxDB 3 keeps any one of the writes to a point, so they must all be the same.
func TestInfluxDB3NeverGetsTwoValuesForAPoint(t *testing.T) {
	m := newMock(t)
	r := routeTo(t, "type: influxdb3, url: '%s', database: d", m.URL)
	r.outage(func() { m.replies(503, "") }, func() { m.replies(204, "") }, history()...)
	r.send(history()...)
	points, total := map[string]int{}, 0
	for line := range strings.Lines(strings.Join(m.bodies, "")) {
		if strings.Contains(line, " "+standingField+"=") {
			continue // a withdrawal has no readings
		}
		var series, time string
		var count int
		if _, err := fmt.Sscanf(line, "%s v_count=%di %s", &series, &count, &time); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		if old, written := points[series+time]; !written {
			points[series+time] = count
			total += count
		} else if old != count {
			t.Errorf("%q overwrites %d", line, old)
		}
	}
	if total != historyTotal {
		t.Errorf("the total is %d: %v", total, points)
	}
}

type sample struct {
	Metric map[string]string
	Value  [2]json.Number
}

func promQL(t *testing.T, server *rig.Server, query string) []sample {
	t.Helper()
	var answer struct{ Data struct{ Result []sample } }
	for _, path := range []string{"/internal/force_flush", "/api/v1/query"} {
		response, err := http.PostForm(server.URL+path, url.Values{"query": {query}, "time": {fmt.Sprint(newYear/1e9 + 1800)}})
		if err != nil || response.StatusCode != http.StatusOK {
			t.Fatalf("%s: %v, %v", query, response, err)
		}
		_ = json.NewDecoder(response.Body).Decode(&answer) // a flush has no answer
		response.Body.Close()
	}
	return answer.Data.Result
}

func TestVictoriaMetrics(t *testing.T) {
	// These queries are in the manual.
	const perWindow = "sum(sum_over_time(last_over_time(env_v_count[1m])[1h:1m]))"
	const plain = "sum(sum_over_time(env_v_count[1h]))"
	for _, tc := range []struct {
		name, query string
		flags       []string
	}{
		{"as it comes", perWindow, nil},
		{"with deduplication", plain, []string{"-dedup.minScrapeInterval=1ms"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			vm := rig.VictoriaMetrics(t, tc.flags...)
			r := routeTo(t, "type: victoriametrics, url: '%s'", vm.URL)
			if err := Probe(t.Context(), configured(t, "type: victoriametrics, url: '%s'", vm.URL)); err != nil {
				t.Error(err)
			}
			r.send(history()[:4]...)
			r.outage(vm.Stop, vm.Start, history()...)
			r.send(history()...)

			shown := oddNames()
			names := slices.Sorted(maps.Keys(shown))
			r.send(named(names)...)
			var fields []sample
			rig.Eventually(t, "the last points", func() bool {
				fields = promQL(t, vm, `last_over_time({__name__!~"env_rank|env_v_count|env_weir_standing"}[1h]) keep_metric_names`)
				return len(fields) >= len(names)
			})
			for _, s := range fields {
				i, _ := s.Value[1].Int64()
				if want := shown[names[i]]; s.Metric["device"] != want[0] || s.Metric["__name__"] != "env_"+strings.ReplaceAll(want[1], `"`, "%22") {
					t.Errorf("%q arrived as %q", names[i], s.Metric)
				}
			}
			if got := promQL(t, vm, tc.query); len(got) != 1 || got[0].Value[1].String() != fmt.Sprint(historyTotal) {
				t.Errorf("%s is %v", tc.query, got)
			}

			mean := `sum without (weir_part) (last_over_time(m_v_mean[1m]) * last_over_time(m_v_count[1m]))
				/ sum without (weir_part) (last_over_time(m_v_count[1m]))`
			first := minute("d1", 30, 3)
			first.Measurement = "m"
			second := revised(first, stream.Late, 1)
			first.Fields = append(first.Fields, stream.Field{Name: "v_mean", Value: stream.Float(10)})
			second.Increment = append(second.Increment, stream.Field{Name: "v_mean", Value: stream.Float(30)})
			r.send(first, first, second)
			rig.Eventually(t, "the mean of both parts", func() bool {
				got := promQL(t, vm, mean)
				return len(got) == 1 && got[0].Value[1] == "15"
			})

			if r.send(minute("d1", -3e7, 1), minute(strings.Repeat("x", 20000), 0, 1)); len(r.aside) != 2 {
				t.Errorf("of two results that it would drop or cut, %d were set aside", len(r.aside))
			}
		})
	}
}

// VictoriaMetrics is the one real server at hand with InfluxDB 2's endpoint.
func TestVersion2EndpointOnARealServer(t *testing.T) {
	vm := rig.VictoriaMetrics(t)
	routeTo(t, "type: influxdb, url: '%s', org: o, bucket: b, token: t", vm.URL).send(minute("d1", 0, 7))
	rig.Eventually(t, "the point", func() bool {
		got := promQL(t, vm, `last_over_time(env_v_count{device="d1"}[1h])`)
		return len(got) == 1 && got[0].Value[1] == "7"
	})
}
