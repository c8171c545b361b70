package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"weir/internal/testing/rig"
)

const epochMillis = 1767225600000 // 2026-01-01

// site is a broker, a database and an agent between them.
type site struct {
	t         *testing.T
	broker    *rig.Server
	influx    *rig.InfluxServer
	mqtt      string   // the inside of the config's mqtt mapping
	upstreams []string // besides the database, each a YAML flow mapping
	agent     *rig.Agent
	devices   *rig.Client
}

func newSite(t *testing.T, brokerConfig ...string) *site {
	s := &site{t: t, broker: rig.Mosquitto(t, brokerConfig...), influx: rig.Influx(t), agent: rig.NewAgent(t)}
	s.mqtt, s.devices = fmt.Sprintf("url: %q", s.broker.URL), rig.Publisher(t, s.broker.URL)
	return s
}

// configure writes the config. Each pipeline is the inside of a YAML flow mapping.
func (s *site) configure(pipelines ...string) {
	s.agent.Configure(fmt.Sprintf(`state_dir: state
status: {listen: "off"}
mqtt: {%s}
upstreams: [{name: db, type: influxdb, url: %q, database: %s}, %s]
pipelines:
  - {%s}
`, s.mqtt, s.influx.URL, rig.Database, strings.Join(s.upstreams, ", "), strings.Join(pipelines, "}\n  - {")))
}

func (s *site) publish(topic string, seconds int, fields string) {
	s.devices.Publish(topic, fmt.Sprintf(`{"ts":%d,%s}`, epochMillis+int64(seconds)*1000, fields))
	s.devices.Flush()
}

// await waits until a query's first row has a value, named n, of want.
func (s *site) await(query string, want float64) {
	s.t.Helper()
	var rows []rig.Row
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if rows = s.influx.Query(query); len(rows) > 0 && rows[0].Float("n") == want {
			return
		}
	}
	s.t.Fatalf("%s: got %v, want %v", query, rows, want)
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// weir runs a command to its end, and checks its exit status.
func weir(t *testing.T, wantStatus int, stdin string, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, errs bytes.Buffer
	cmd := exec.Command(rig.Weir(t), args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &errs
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != wantStatus {
		t.Fatalf("weir %s: %v, want status %d\n%s%s", strings.Join(args, " "), err, wantStatus, &out, &errs)
	}
	return out.String(), errs.String()
}

func mustContain(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}
