package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"weir/internal/testing/families"
	"weir/internal/testing/rig"
)

const countByMinute = `pipelines: [{name: p, topic: "s/{device}", time: {field: ts, zone: Europe/Berlin}, window: {type: tumbling, size: 1m}, aggregates: [count]}]`

// withConfig runs the binary with a config and an input, and returns what it prints and its exit status.
func withConfig(t *testing.T, config, input string, args ...string) (out, errs string, status int) {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.Command(rig.Weir(t), append(args, "--config", saveAs(t, "weir.yaml", config))...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()
}

func TestEveryFamilyReplaysToItsReadings(t *testing.T) {
	t.Parallel()
	type reading struct {
		Time   *time.Time
		Fields map[string]float64
	}
	readings := func(text []byte) (all []reading) {
		for line := range bytes.Lines(text) {
			var r reading
			if err := json.Unmarshal(line, &r); err != nil {
				t.Fatal(err)
			}
			all = append(all, r)
		}
		return all
	}
	recordings, _ := filepath.Glob(filepath.Join(families.Dir(t), "*", "messages.*"))
	if len(recordings) == 0 {
		t.Fatal("found no family")
	}
	for _, recording := range recordings {
		family := filepath.Base(filepath.Dir(recording))
		keys := "preset: " + family + ", time: {zone: Europe/Berlin}"
		if family == "csv" {
			keys = "topic: loggers/csv, format: csv, csv: {columns: [time, device, level, flow]}, time: {field: time}, key: [device]"
		}
		expected, err := os.ReadFile(filepath.Join(filepath.Dir(recording), "expected.jsonl"))
		if err != nil {
			t.Fatal(err)
		}
		out, errs, _ := withConfig(t, "pipelines: [{name: p, window: {type: none}, "+keys+"}]", "", "replay", "--output", "json", recording)
		got, want := readings([]byte(out)), readings(expected)
		same := len(got) == len(want)
		for i := 0; same && i < len(got); i++ {
			same = maps.Equal(got[i].Fields, want[i].Fields) && (want[i].Time == nil || got[i].Time.Equal(*want[i].Time))
		}
		if !same {
			t.Errorf("%s:\n%s%s", family, out, errs)
		}
	}
}

func TestReplayStories(t *testing.T) {
	t.Parallel()
	var crowd strings.Builder // more devices than the core wakes in one step
	for i := range 5000 {
		fmt.Fprintf(&crowd, `{"tst":1767225600,"topic":"s/%d","payload":{"ts":1767225600,"v":1}}`+"\n", i)
	}
	crowd.WriteString(`{"tst":1767229200,"topic":"other","payload":1}`)
	for _, tc := range []struct {
		name, input, inOutput string
		times                 int
		inErrors              string
		status                int
	}{
		{"silence follows arrival times", crowd.String(), `"pane":"idle"`, 5000, `(such as "other")`, 0},
		{"the present is no guide to an old repeated hour", "ts,device,v\n2025-10-26 02:45,a,1\n2025-10-26 02:00,a,1\n",
			`"start":"2025-10-26T00:45:00Z"`, 1, "2 results", 0},
		{"a reading with no time gets the present", `s/a {"v":1}`, `"start":"1970`, 0, "1 reading got the present time", 0},
		{"a row with an unreadable time does not", "ts,device,v\n2025-03-14,a,1\n45730.5,a,1\n", `"v_count":1`, 1, `-:3: "45730.5" is not a time`, 0},
		{"an ambiguous date stops it", "ts,device,v\n03/04/2025,a,1\n", "v_count", 0, "set time.layout", 1},
		{"a skip has its line", "s/a {\"ts\":1767225600,\"v\":1}\ns/a {\"ts\":1767225600,\"v\":\"n/a\"}\n", `"v_count":1`, 1, `skipped "v" 1 time, first on line 2`, 0},
	} {
		out, errs, status := withConfig(t, countByMinute, tc.input, "replay", "--output", "json", "-")
		if n := strings.Count(out, tc.inOutput); n != tc.times || !strings.Contains(errs, tc.inErrors) || status != tc.status {
			t.Errorf("%s: status %d, and %s %d times in\n%.300s\n%s", tc.name, status, tc.inOutput, n, out, errs)
		}
	}
}

func TestADailyDeviceClosesItsWindowsBeforeThePipeEnds(t *testing.T) {
	t.Parallel()
	cmd := exec.Command(rig.Weir(t), "replay", "--output", "json", "--config", saveAs(t, "weir.yaml", countByMinute), "-")
	input, _ := cmd.StdinPipe()
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	giveUp := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() })
	defer giveUp.Stop()
	const days = 10
	for day := range days {
		fmt.Fprintf(input, `s/a {"ts":%d,"v":1}`+"\n", 1767225600+day*86400)
	}
	for lines, day := bufio.NewScanner(output), 0; day < days-1; day++ {
		if !lines.Scan() || !strings.Contains(lines.Text(), `"pane":"final"`) {
			t.Fatalf("day %d: got %q", day, lines.Text())
		}
	}
	input.Close()
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
}

func TestSendLeavesOutReadingsThatNothingDates(t *testing.T) {
	t.Parallel()
	influx := rig.Influx(t)
	config := fmt.Sprintf("upstreams: [{type: influxdb, url: %q, database: %s}]\n%s", influx.URL, rig.Database, countByMinute)
	_, errs, status := withConfig(t, config, "s/a {\"ts\":1767225600,\"v\":1}\ns/b {\"v\":1}\n", "replay", "--send", "-")
	if rows := influx.Query("SELECT * FROM p"); status != 1 || !strings.Contains(errs, "1 reading not sent") || len(rows) != 1 || rows[0]["device"] != "a" {
		t.Errorf("status %d, %s, and the rows %v", status, errs, rows)
	}
	_, errs, status = withConfig(t, strings.Replace(config, "database: "+rig.Database, "database: absent", 1), "", "replay", "--send", "-")
	if status != 1 || !strings.Contains(errs, "database not found") {
		t.Errorf("a missing database: status %d, %s", status, errs)
	}
}

func TestCheckConnectPrintsNoSecret(t *testing.T) {
	t.Parallel()
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, fmt.Sprint(r.URL, r.Header), http.StatusUnauthorized)
	}))
	defer echo.Close()
	config := fmt.Sprintf(`mqtt: {url: "tcp://me:hunter2@%[2]s"}
upstreams:
  - {name: a, type: webhook, url: "%[1]s/hook/hunter2?key=hunter2", headers: [{name: X-Key, value: hunter2}]}
  - {name: b, type: webhook, url: "http://%[2]s/hook/hunter2"}
  - {name: c, type: influxdb, url: "%[1]s", org: o, bucket: b, token: hunter2}
`, echo.URL, fmt.Sprint("127.0.0.1:", rig.FreePort(t)))
	out, errs, status := withConfig(t, config+countByMinute, "", "check", "--connect")
	if status != 1 || strings.Count(errs, "upstream ") != 3 || strings.Contains(out+errs, "hunter2") || strings.Contains(out+errs, "/hook") {
		t.Errorf("status %d:\n%s%s", status, out, errs)
	}
}

func TestCheckConnectLooksPastStatusMessages(t *testing.T) {
	t.Parallel()
	broker := rig.Mosquitto(t)
	publisher := rig.Publisher(t, broker.URL)
	for i := range 2 * messagesShown {
		publisher.Retain(fmt.Sprint("s/a", i), `{"state":"online"}`)
	}
	for i := range messagesShown {
		publisher.Retain(fmt.Sprint("s/b", i), `{"ts":1767225600,"v":1}`)
	}
	publisher.Flush()
	out, errs, status := withConfig(t, fmt.Sprintf("mqtt: {url: %q}\n%s", broker.URL, countByMinute), "", "check", "--connect", "--wait", "1m")
	if status != 0 || strings.Count(out, "at 2026-01-01T00:00:00Z: v=1") != messagesShown {
		t.Errorf("status %d:\n%s%s", status, out, errs)
	}
}

func TestTheTelegrafRecipeGivesItsPoint(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/telegraf.md")
	if err != nil {
		t.Fatal(err)
	}
	var input strings.Builder
	for i := range 3 {
		fmt.Fprintf(&input, `sensors/d1/env {"ts":%d,"room":"hall","temperature":%d}`+"\n", 1767225600000+int64(i), 20+2*i)
	}
	config := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(page)[1]
	out, errs, _ := withConfig(t, string(config), input.String(), "replay", "--output", "line", "-")
	if out == "" || !bytes.Contains(page, []byte("```\n"+out+"```")) {
		t.Errorf("the page does not show\n%s%s", out, errs)
	}
}

func TestSchemaIsPrinted(t *testing.T) {
	var schema struct{ Properties map[string]json.RawMessage }
	if err := json.Unmarshal([]byte(weirOutput(t, "schema")), &schema); err != nil || schema.Properties["pipelines"] == nil {
		t.Errorf("got %v, %v", schema, err)
	}
}
