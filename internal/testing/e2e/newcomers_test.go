package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"syscall"
	"testing"
	"time"

	"weir/internal/testing/rig"
)

// Each reading's value is another power of two, so a sum says which were counted.
func TestAnUpstreamThatAnEditBringsInGetsWholeWindows(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	victoria := rig.VictoriaMetrics(t, "-retentionPeriod=100y")
	toVictoria := func(name string) string {
		return fmt.Sprintf("{name: %s, type: victoriametrics, url: %q, database: %[1]s}", name, victoria.URL)
	}
	edits := 0
	edit := func(upstreams ...string) {
		s.upstreams = upstreams
		s.configure(byMinute+onS+"fields: [v], aggregates: [count, sum], trigger: {count: 2}", echo+", upstreams: [db]")
		if edits > 0 {
			s.agent.Signal(syscall.SIGHUP)
			s.agent.AwaitLogTimes("reloaded", edits)
		}
		edits++
	}
	// The manual's query, for the minute that starts at some second.
	expect := func(database string, start int, want float64) {
		t.Helper()
		query := fmt.Sprintf(`sum without (weir_part) (last_over_time(env_v_sum{db=%q}[1m]))`, database)
		awaitVictoria(t, victoria, query, epochMillis/1000+int64(start)+30, want)
	}

	edit(fmt.Sprintf(`{name: changed, type: influxdb, url: "http://127.0.0.1:%d", database: down}`, rig.FreePort(t)))
	s.agent.Start()
	s.publish("s/a", 1, `"v":1`)
	s.publish("s/a", 70, `"v":2`)
	s.publish("s/a", 71, `"v":4`) // an early result
	s.publish("s/a", 72, `"v":8`) // which lacks this
	s.await("SELECT count(v) AS n FROM echo", 4)

	edit(toVictoria("changed"), toVictoria("added"))
	s.publish("s/a", 73, `"v":16`)
	expect("added", 60, 30)
	expect("changed", 60, 30)

	edit(toVictoria("changed"), toVictoria("added"), toVictoria("last"), s.hubAbove())
	s.publish("s/a", 74, `"v":32`)
	for minute := 5; minute <= 125; minute += 5 { // which sends the first minutes to history
		s.publish("s/a", 60*minute, `"v":0`)
	}
	s.await("SELECT count(v) AS n FROM echo", 31)
	expect("last", 60, 62)
	s.agent.Kill()
	s.agent.Start()
	s.publish("s/a", 2, `"v":64`)
	for _, database := range []string{"changed", "added", "last"} {
		expect(database, 0, 65)
		expect(database, 60, 62)
	}
	s.await(fmt.Sprintf("SELECT sum(v_sum) AS n FROM fleet WHERE time < %dms", epochMillis+120_000), 65+62)
}

// awaitVictoria waits until a query has one value at some second, and that is want.
func awaitVictoria(t *testing.T, server *rig.Server, query string, at int64, want float64) {
	t.Helper()
	get := func(path string) []byte {
		response, err := http.Get(server.URL + path)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return body
	}
	var body []byte
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		get("/internal/force_flush")
		body = get("/api/v1/query?" + url.Values{"query": {query}, "time": {fmt.Sprint(at)}, "nocache": {"1"}}.Encode())
		var answer struct {
			Data struct {
				Result []struct{ Value [2]json.Number }
			}
		}
		if json.Unmarshal(body, &answer) != nil || len(answer.Data.Result) != 1 {
			continue
		}
		if answer.Data.Result[0].Value[1].String() == strconv.FormatFloat(want, 'f', -1, 64) {
			return
		}
	}
	t.Fatalf("%s: got %s, want %v", query, body, want)
}
