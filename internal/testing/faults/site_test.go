//go:build faults

package faults

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"weir/internal/testing/rig"
)

const (
	windowSize = 10 * time.Second
	// The site's time when a row begins, on a window's boundary.
	epochMillis = 1_767_225_600_000
)

// The reference job, with sums to check the counts by, and a pipeline for payloads that have no time.
const configText = `state_dir: %q
%s
status: {listen: "off"}
upstreams: [{name: db, type: influxdb, url: %q, database: sensors}%s]
pipelines:
  - name: env
    topic: "sensors/{device}/env"
    time: {field: ts}
    window: {type: tumbling, size: 10s}
    watermark: {out_of_orderness: 2s, idle_timeout: 2s}
    aggregates: [mean, sum, count]
  - name: bare
    topic: "sensors/{device}/bare"
    window: {type: tumbling, size: 10s}
    watermark: {out_of_orderness: 2s, idle_timeout: 2s}
    aggregates: [count]
%s
%s
`

// frequentCheckpoints makes a kill as likely to meet a checkpoint as an append.
const frequentCheckpoints = "checkpoint: {interval: 100ms, min_pause: 20ms}"

type publisher interface {
	Publish(topic, payload string)
	Flush()
}

// A site is a broker, a database and an agent, and a ledger of what its sensors have sent.
type site struct {
	*testing.T
	broker   *rig.Server
	database *rig.InfluxServer
	sensors  publisher
	random   *rand.Rand

	source, upstreams, pipelines, settings string // what a row changes in the config

	home, stateDir string
	agent          *rig.Agent
	notices        *net.UnixConn
	kills          int

	ledger map[window]tally
	serial int
	clock  int64 // the sensors', in milliseconds
}

func newSite(t *testing.T) *site {
	agent := rig.NewAgent(t)
	agent.Binary = rig.Weir(t) // built now, so that no start is timed with it
	home := filepath.Dir(agent.Config)
	s := &site{T: t, broker: rig.Mosquitto(t), database: rig.Influx(t), random: rand.New(rand.NewPCG(1, 0)),
		agent: agent, home: home, stateDir: filepath.Join(home, "state"), ledger: map[window]tally{}, clock: epochMillis}
	s.sensors = rig.Publisher(t, s.broker.URL)
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *site) writeConfig() {
	source := cmp.Or(s.source, fmt.Sprintf("mqtt: {url: %q}", s.broker.URL))
	s.agent.Configure(fmt.Sprintf(configText, s.stateDir, source, s.database.URL, s.upstreams, s.pipelines, s.settings))
}

// launch starts the agent as systemd would, and does not wait for it.
func (s *site) launch() {
	socket := filepath.Join(s.home, "notify")
	if s.notices != nil {
		must(s.T, os.Remove(socket))
	}
	notices, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: socket})
	must(s.T, err)
	s.Cleanup(func() { notices.Close() })
	s.notices = notices
	s.writeConfig()
	s.agent.Env = []string{"NOTIFY_SOCKET=" + socket}
	s.agent.Launch()
}

// start returns how long the agent took to say that it is ready.
func (s *site) start() time.Duration {
	s.Helper()
	began := time.Now()
	s.launch()
	must(s.T, s.notices.SetReadDeadline(began.Add(time.Minute)))
	for notice := make([]byte, 4096); ; {
		n, err := s.notices.Read(notice)
		must(s.T, err)
		if strings.Contains(string(notice[:n]), "READY=1") {
			break
		}
	}
	took := time.Since(began)
	must(s.T, s.notices.SetReadDeadline(time.Time{}))
	go func(notices *net.UnixConn) { // a full socket would block the agent
		for notice, err := make([]byte, 4096), error(nil); err == nil; {
			_, err = notices.Read(notice)
		}
	}(s.notices)
	return took
}

// join is the first start.
func (s *site) join() {
	s.Helper()
	s.start()
	if s.source == "" {
		s.agent.AwaitSubscription()
	}
}

// agentCPU is the agent's user and system time, which other work on the machine hardly changes.
func (s *site) agentCPU() time.Duration {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", s.agent.PID()))
	must(s.T, err)
	var user, system time.Duration
	_, err = fmt.Sscan(strings.Join(strings.Fields(string(stat))[13:15], " "), &user, &system)
	must(s.T, err)
	return (user + system) * 10 * time.Millisecond
}

func (s *site) kill() {
	s.Helper()
	s.agent.ExpectSound()
	s.agent.Kill()
	s.kills++
}

func (s *site) stop() {
	s.Helper()
	s.agent.ExpectSound()
	s.agent.Stop()
	if s.agent.Wait() != 0 {
		s.Fatalf("a clean stop gave status %d", s.agent.Wait())
	}
}

func (s *site) stopBroker() {
	s.sensors.Flush()
	s.broker.Stop()
}

func (s *site) startBroker() {
	s.broker.Start()
	s.sensors = rig.Publisher(s, s.broker.URL)
}

// useSmallDisk puts the state on a tmpfs, and returns its root. The mount lives in the
// namespace of a process that ends with the test, so it needs no privilege and is never left behind.
func (s *site) useSmallDisk(size string) string {
	s.Helper()
	mountPoint := filepath.Join(s.home, "disk")
	must(s.T, os.Mkdir(mountPoint, 0o700))
	holder := rig.Run(s, exec.Command("unshare", "--map-root-user", "--mount", "sh", "-c",
		`mount -t tmpfs -o size="$1" tmpfs "$2" && echo mounted && exec sleep 3600`, "sh", size, mountPoint))
	rig.Eventually(s, "a tmpfs", func() bool {
		if holder.Exited() {
			s.Fatalf("this row needs user namespaces, or root: %s", holder.Log())
		}
		return strings.Contains(holder.Log(), "mounted")
	})
	root := fmt.Sprintf("/proc/%d/root%s", holder.PID(), mountPoint)
	s.stateDir = filepath.Join(root, "state")
	return root
}
