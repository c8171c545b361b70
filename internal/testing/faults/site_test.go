//go:build faults

package faults

import (
	"cmp"
	"fmt"
	"io"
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
	buildTags      []string
	stdout         io.Writer
	agent          *rig.Process
	notices        *net.UnixConn
	logFile        *os.File // of every agent in turn
	logStart       int      // where the latest one's begins
	kills          int

	ledger map[window]tally
	serial int
	clock  int64 // the sensors', in milliseconds
}

func newSite(t *testing.T) *site {
	// Not t.TempDir, whose name can be too long for a socket.
	home, err := os.MkdirTemp("", "weir-faults")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(home) })
	s := &site{T: t, broker: rig.Mosquitto(t), database: rig.Influx(t), random: rand.New(rand.NewPCG(1, 0)),
		home: home, stateDir: filepath.Join(home, "state"), ledger: map[window]tally{}, clock: epochMillis}
	s.sensors = rig.Publisher(t, s.broker.URL)
	s.logFile, err = os.OpenFile(filepath.Join(home, "log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	must(t, err)
	t.Cleanup(func() {
		s.logFile.Close()
		if log := s.log(); t.Failed() {
			t.Logf("the end of the agent's log:\n%s", log[max(len(log)-2500, 0):])
		}
	})
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *site) writeConfig() (path string) {
	path = filepath.Join(s.home, "weir.yaml")
	source := cmp.Or(s.source, fmt.Sprintf("mqtt: {url: %q}", s.broker.URL))
	must(s.T, os.WriteFile(path, fmt.Appendf(nil, configText, s.stateDir, source, s.database.URL, s.upstreams, s.pipelines, s.settings), 0o600))
	return path
}

// launch starts the agent as systemd would, and does not wait for it.
func (s *site) launch() {
	socket := filepath.Join(s.home, "notify")
	if s.agent != nil {
		s.logStart = len(s.log())
		must(s.T, os.Remove(socket))
	}
	notices, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: socket})
	must(s.T, err)
	s.Cleanup(func() { notices.Close() })
	s.notices = notices
	command := exec.Command(rig.Weir(s, s.buildTags...), "run", "--config", s.writeConfig())
	command.Env = append(os.Environ(), "NOTIFY_SOCKET="+socket)
	command.Stdout, command.Stderr = s.stdout, s.logFile
	s.agent = rig.Run(s, command)
}

// start returns how long the agent took to say that it is ready.
func (s *site) start() time.Duration {
	s.Helper()
	rig.Weir(s, s.buildTags...) // the build is no part of the time
	began := time.Now()
	s.launch()
	must(s.T, s.notices.SetReadDeadline(began.Add(time.Minute)))
	for notice := make([]byte, 4096); ; {
		n, err := s.notices.Read(notice)
		if must(s.T, err); strings.Contains(string(notice[:n]), "READY=1") {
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

// awaitSubscription returns once the broker keeps messages for the agent, which is where the promise begins.
func (s *site) awaitSubscription() {
	s.Helper()
	s.awaitLog("subscribed")
}

// join is the first start.
func (s *site) join() {
	s.Helper()
	if s.start(); s.source == "" {
		s.awaitSubscription()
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

func (s *site) expectAlive() {
	s.Helper()
	if s.agent.Exited() {
		s.Fatalf("the agent exited by itself, with status %d", s.agent.Wait())
	}
}

func (s *site) kill() {
	s.Helper()
	s.expectAlive()
	s.agent.Kill()
	s.kills++
}

func (s *site) stop() {
	s.Helper()
	s.expectAlive()
	if s.agent.Stop(); s.agent.Wait() != 0 {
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

func (s *site) log() string {
	text, err := os.ReadFile(s.logFile.Name())
	must(s.T, err)
	return string(text)
}

func (s *site) awaitLog(text string) {
	s.Helper()
	rig.Eventually(s, fmt.Sprintf("%q in the agent's log", text), func() bool {
		s.expectAlive()
		return strings.Contains(s.log()[s.logStart:], text)
	})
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
