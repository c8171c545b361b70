package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"weir/internal/testing/rig"
)

const midnight = 1767225600 // 2026-01-01

// every10s is a recording of a meter that rises by 1 every 10 s, with arrival times, from one second after midnight to before another.
func every10s(device string, from, to int) (lines []string) {
	for second := from; second < to; second += 10 {
		lines = append(lines, fmt.Sprintf(`{"tst":%d,"topic":%q,"payload":{"ts":%[1]d,"v":%[3]d}}`+"\n", midnight+second, "s/"+device, second/10))
	}
	return lines
}

// sendTo runs `replay --send` with one upstream and one pipeline, each the inside of a YAML flow mapping.
func sendTo(t *testing.T, upstream, pipeline string, recording []string, flags ...string) (errs string, status int) {
	t.Helper()
	config := fmt.Sprintf("tags: [{name: host, value: g}]\nupstreams: [{name: db, %s}]\npipelines: [{topic: 's/{device}', time: {field: ts}, %s}]", upstream, pipeline)
	_, errs, status = withConfig(t, config, strings.Join(recording, ""), append([]string{"replay", "--send", "-"}, flags...)...)
	return errs, status
}

func column(rows []rig.Row, name string) (values []string) {
	for _, row := range rows {
		values = append(values, row[name])
	}
	return values
}

const (
	minutes = "window: {type: tumbling, size: 1m}, "
	counts  = minutes + "aggregates: [count]"
)

func TestBackfillReplacesNoWholeWindowByAPart(t *testing.T) {
	t.Parallel()
	influx := rig.Influx(t)
	upstream := fmt.Sprintf("type: influxdb, url: %q, database: %s", influx.URL, rig.Database)
	const odd = `o'd\d "x"`
	whole, middle := append(every10s("a", 0, 600), every10s(odd, 0, 600)...), every10s("a", 150, 450)
	straggler := []string{strings.Replace(every10s("a", 10, 20)[0], fmt.Sprint(`"tst":`, midnight+10), fmt.Sprint(`"tst":`, midnight+150), 1)}
	newestFirst := slices.Clone(middle)
	slices.Reverse(newestFirst)
	for i, tc := range []struct {
		name, pipeline, field string
		recording             []string
		held                  int
		says                  string
	}{
		{"cut in two windows", counts, "v_count", middle, 2, "from 2026-01-01T00:02:00Z to 2026-01-01T00:03:00Z: it has v_count=3, and the upstream's point has 6"},
		{"cut at the edges", counts, "v_count", every10s("a", 120, 420), 0, ""},
		{"all of it again", minutes + "aggregates: [mean]", "v_mean", whole, 0, ""},
		{"newest first", counts, "v_count", newestFirst, 2, ""},
		{"an odd name", counts, "v_count", every10s(odd, 150, 450), 2, ""},
		{"a straggler first", counts, "v_count", slices.Concat(straggler, middle), 3, ""},
		{"a straggler second", counts, "v_count", slices.Concat(middle[:1], straggler, middle[1:]), 3, ""},
		{"early results", counts + ", trigger: {count: 1}", "v_count", middle, 2, ""},
		{"sliding", "window: {type: sliding, size: 2m, slide: 1m}, aggregates: [count]", "v_count", middle, 4, ""},
		{"renamed counts", counts + ", output: {field_name: '{aggregate}.{field}', counts: float}", "count.v", middle, 2, "count.v=3"},
		{"no count", minutes + "aggregates: [mean]", "v_mean", middle, 2, "no count tells"},
		{"a meter's first rise", minutes + "aggregates: [count, increase]", "v_increase", every10s("a", 120, 420), 1, "v_increase=5"},
		{"a running total", "window: {type: global}, trigger: {count: 1}, aggregates: [count]", "v_count", middle, 30, ""},
		{"hold", minutes + "hold: 1h, aggregates: [count, time_mean]", "v_time_mean", every10s("a", 0, 300), 0, ""},
	} {
		name := fmt.Sprint("p", i)
		pipeline, query := "name: "+name+", "+tc.pipeline, "SELECT * FROM "+name
		if errs, status := sendTo(t, upstream, pipeline, whole); status != 0 {
			t.Fatalf("%s: into an empty database: status %d\n%s", tc.name, status, errs)
		}
		before := column(influx.Query(query), tc.field)
		errs, status := sendTo(t, upstream, pipeline, tc.recording)
		if after := column(influx.Query(query), tc.field); len(before) < 20 || !slices.Equal(before, after) {
			t.Errorf("%s: %s was %v, and is %v", tc.name, tc.field, before, after)
		}
		counted := tc.held == 0 || strings.Contains(errs, fmt.Sprintf(": %d window", tc.held))
		if status != min(tc.held, 1) || !counted || !strings.Contains(errs, tc.says) {
			t.Errorf("%s: status %d, want %d windows held\n%s", tc.name, status, tc.held, errs)
		}
	}

	for _, step := range []struct {
		recording, flags []string
		want             string
	}{
		{middle, nil, "[3 6 6 6 6 3]"},
		{every10s("a", 130, 460), nil, "[5 6 6 6 6 4]"},
		{middle, []string{"--partial"}, "[3 6 6 6 6 3]"},
	} {
		errs, status := sendTo(t, upstream, "name: q, "+counts, step.recording, step.flags...)
		if got := fmt.Sprint(column(influx.Query("SELECT * FROM q"), "v_count")); status != 0 || got != step.want {
			t.Errorf("%q: status %d and the counts %s, want %s\n%s", step.flags, status, got, step.want, errs)
		}
	}
}

func TestBackfillHoldsBackWhatCannotBeTold(t *testing.T) {
	t.Parallel()
	influx := rig.Influx(t)
	target, _ := url.Parse(influx.URL)
	proxy := httputil.NewSingleHostReverseProxy(target)
	writeOnly := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/query" {
			http.Error(w, "hunter2 may not read", http.StatusForbidden)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	defer writeOnly.Close()
	upstream := fmt.Sprintf("type: influxdb, url: %q, database: %s, token: hunter2", writeOnly.URL, rig.Database)
	errs, status := sendTo(t, upstream, "name: p, "+counts, every10s("a", 150, 450))
	got := fmt.Sprint(column(influx.Query("SELECT * FROM p"), "v_count"))
	if status != 1 || got != "[6 6 6 6]" || strings.Count(errs, "403") != 2 || !strings.Contains(errs, "--partial") || strings.Contains(errs, "hunter2") {
		t.Errorf("status %d and the counts %s\n%s", status, got, errs)
	}
}

func TestBackfillGivesAWebhookEverything(t *testing.T) {
	t.Parallel()
	var results atomic.Int64
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		results.Add(int64(strings.Count(string(body), "v_count")))
	}))
	defer hook.Close()
	if errs, status := sendTo(t, fmt.Sprintf("type: webhook, url: %q", hook.URL), "name: p, "+counts, every10s("a", 150, 450)); status != 0 || results.Load() != 6 {
		t.Errorf("status %d and %d results\n%s", status, results.Load(), errs)
	}
}

func TestBackfillAsksVictoriaMetrics(t *testing.T) {
	t.Parallel()
	victoria := rig.VictoriaMetrics(t)
	upstream := fmt.Sprintf("type: victoriametrics, url: %q, database: site", victoria.URL)
	get := func(path string) string {
		response, err := http.Get(victoria.URL + path)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return string(body)
	}
	if errs, status := sendTo(t, upstream, "name: p, "+counts, every10s("a", 0, 300)); status != 0 {
		t.Fatalf("into an empty database: status %d\n%s", status, errs)
	}
	rig.Eventually(t, "the samples to be stored", func() bool {
		get("/internal/force_flush")
		return strings.Contains(get("/api/v1/export?match[]=p_v_count"), "[6,6,6,6,6]")
	})
	errs, status := sendTo(t, upstream, "name: p, "+counts, every10s("a", 150, 450))
	if status != 1 || strings.Count(errs, "not sent to") != 1 || !strings.Contains(errs, "from 2026-01-01T00:02:00Z") {
		t.Errorf("status %d\n%s", status, errs)
	}
}

func TestHoldFillsNoWindowPastTheLastReading(t *testing.T) {
	t.Parallel()
	chatter := func(second int) []string {
		return []string{fmt.Sprintf(`{"tst":%d,"topic":"other","payload":"1"}`+"\n", midnight+second)}
	}
	const held = "pipelines:\n- {name: p, topic: 's/{device}', time: {field: ts}, hold: 1h, aggregates: [integral], window: "
	for _, tc := range []struct {
		name, config string
		recording    []string
		want         int
	}{
		{"it ends with a reading", held + "{type: tumbling, size: 1m}}", every10s("a", 0, 150), 3},
		{"it goes on with other topics", held + "{type: tumbling, size: 1m}}", append(every10s("a", 0, 150), chatter(900)...), 3},
		{"a later reading shows the gap", held + "{type: tumbling, size: 1m}}", slices.Concat(every10s("a", 0, 150), chatter(900), every10s("a", 910, 920)), 16},
		{"another device does", held + "{type: tumbling, size: 1m}}", slices.Concat(every10s("a", 0, 150), every10s("b", 250, 260)), 5 + 1},
		{"sliding", held + "{type: sliding, size: 2m, slide: 1m}}", every10s("a", 0, 150), 4},
	} {
		out, errs, status := withConfig(t, tc.config, strings.Join(tc.recording, ""), "replay", "-o", "json", "-")
		starts := map[string]bool{}
		for line := range strings.Lines(out) {
			window, _, _ := strings.Cut(line, `"end"`)
			starts[window] = true
		}
		if status != 0 || len(starts) != tc.want || !strings.Contains(errs, fmt.Sprintf("; %d results", strings.Count(out, "\n"))) {
			t.Errorf("%s: status %d, want %d windows\n%s%s", tc.name, status, tc.want, out, errs)
		}
	}
}
