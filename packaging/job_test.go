//go:build release || systemd

package packaging

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"weir/internal/testing/rig"
)

const devices = 5

// A job is the main one, between a real broker and a real database. Every device sends a reading for each second.
type job struct {
	t       *testing.T
	broker  *rig.Server
	influx  *rig.InfluxServer
	sensors *rig.Client
	seconds int // sent so far
}

func newJob(t *testing.T, brokerConfig ...string) *job {
	j := &job{t: t, broker: rig.Mosquitto(t, brokerConfig...), influx: rig.Influx(t)}
	j.sensors = rig.Publisher(t, j.broker.URL)
	return j
}

// config has a day's window, which stays open throughout, and a pipeline that shows what weir has stored.
func (j *job) config(mqttKeys string) string {
	return fmt.Sprintf(`mqtt: {url: %q, %s}
status: {listen: "off"}
upstreams: [{name: db, type: influxdb, url: %q, database: %s}]
pipelines:
  - {name: echo, topic: "sensors/{device}/env", time: {field: ts}, window: {type: none}}
  - name: env
    topic: "sensors/{device}/env"
    time: {field: ts}
    window: {type: tumbling, size: 1d, zone: Asia/Kolkata}
    aggregates: [count, sum, median]
`, j.broker.URL, mqttKeys, j.influx.URL, rig.Database)
}

// midnight begins 2 January 2026 in Kolkata.
var midnight = time.Date(2026, 1, 1, 18, 30, 0, 0, time.UTC)

func (j *job) publish(second int) {
	for device := range devices {
		j.sensors.Publish(fmt.Sprintf("sensors/d%d/env", device), fmt.Sprintf(`{"ts":%d,"v":%d}`, midnight.Unix()+int64(second), second))
	}
}

func (j *job) send(seconds int) {
	for range seconds {
		j.publish(j.seconds)
		j.seconds++
	}
	j.sensors.Flush()
}

func (j *job) awaitStored() {
	j.t.Helper()
	rig.Eventually(j.t, "every reading to be echoed", func() bool {
		rows := j.influx.Query("SELECT count(v) AS n FROM echo")
		return len(rows) == 1 && rows[0].Int("n") == int64(devices*j.seconds)
	})
}

// finish closes the day, and requires one point for each device, with every reading in it once.
func (j *job) finish() {
	j.t.Helper()
	const day = 24 * 60 * 60
	for second := range 4 { // a leap in time is believed after three readings
		j.publish(day + 60 + second)
	}
	j.sensors.Flush()
	var rows []rig.Row
	rig.Eventually(j.t, "the day's results", func() bool {
		rows = j.influx.Query(fmt.Sprintf("SELECT * FROM env WHERE time < %d", midnight.Add(day*time.Second).UnixNano()))
		return len(rows) >= devices
	})
	n := float64(j.seconds)
	for _, row := range rows {
		if len(rows) != devices || row.Int("time") != midnight.UnixNano() || row.Float("v_count") != n || row.Float("v_sum") != n*(n-1)/2 || row.Float("v_median") != (n-1)/2 {
			j.t.Fatalf("after %v readings from each device, the results are %v", n, rows)
		}
	}
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd.Args, err, out)
	}
	return string(out)
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	return output(t, exec.Command(program, args...))
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func write(t *testing.T, path, text string, mode os.FileMode) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), mode); err != nil {
		t.Fatal(err)
	}
	return path
}

// only returns the one file that matches a pattern under the top of the source tree.
func only(t *testing.T, pattern string) string {
	t.Helper()
	matches, _ := filepath.Glob(filepath.Join(rig.Root(t), pattern))
	if len(matches) != 1 {
		t.Fatalf("%s matches %v, not one file; run this through make", pattern, matches)
	}
	return matches[0]
}
