//go:build brokers

package brokers

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"weir/internal/testing/rig"
)

// product is a make of broker. Each runs with its defaults, but for persistence and for listening on loopback only.
type product struct {
	name      string
	command   func(*server) *exec.Cmd
	keepsIDs  bool          // so equal payloads are exact through kills and cut links
	forgets   bool          // it saves nothing, so a crash loses the session
	slowSwap  bool          // it has both filters for a moment in an edit, which can double an equal payload
	lossySwap bool          // it may never deliver a message that is published in that moment
	resends   time.Duration // how long it waits before it sends a message again
	guarantee string        // what `check --connect` must say
}

var products = []product{
	{name: "mosquitto", command: mosquitto, keepsIDs: true, guarantee: "each reading counts once"},
	{name: "aedes", command: aedes, lossySwap: true, keepsIDs: true, forgets: true, guarantee: "each reading counts once"},
	{name: "NATS", command: nats, slowSwap: true, resends: 30 * time.Second, guarantee: "do not identify messages"},
	{name: "RabbitMQ", command: rabbitMQ, guarantee: "do not identify messages"},
}

type server struct {
	*rig.Process
	product
	t    *testing.T
	dir  string // its settings, and in data what it saves
	port int
	cmd  *exec.Cmd // never started: each start runs a copy
}

func startServer(t *testing.T, p product) *server {
	s := &server{product: p, t: t, dir: t.TempDir(), port: rig.FreePort(t)}
	must(t, os.Mkdir(s.data(), 0o700))
	s.cmd = p.command(s)
	s.start()
	return s
}

func (s *server) address() string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(s.port)) }
func (s *server) url() string     { return "tcp://" + s.address() }
func (s *server) data() string    { return filepath.Join(s.dir, "data") }

func (s *server) start() {
	cmd := exec.Command(s.cmd.Path, s.cmd.Args[1:]...)
	cmd.Env, cmd.Dir = s.cmd.Env, s.dir
	s.Process = rig.Run(s.t, cmd)
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if conn, err := net.Dial("tcp", s.address()); err == nil {
			conn.Close()
			return
		}
		if s.Exited() || time.Now().After(deadline) {
			s.t.Fatalf("%s did not start:\n%s", s.name, s.Log())
		}
	}
}

func (s *server) write(name, format string, args ...any) string {
	path := filepath.Join(s.dir, name)
	must(s.t, os.WriteFile(path, fmt.Appendf(nil, format, args...), 0o600))
	return path
}

func (s *server) installed(path string) string {
	path = filepath.Join(rig.Root(s.t), ".tools", "brokers", path)
	if _, err := os.Stat(path); err != nil {
		s.t.Fatalf("%v; run `make brokers`", err)
	}
	return path
}

func mosquitto(s *server) *exec.Cmd {
	config := s.write("mosquitto.conf", "user root\nallow_anonymous true\npersistence true\npersistence_location %s/\nlistener %d 127.0.0.1\n", s.data(), s.port)
	return exec.Command(s.installed("mosquitto/sbin/mosquitto"), "-c", config)
}

func aedes(s *server) *exec.Cmd {
	script, err := filepath.Abs("testdata/aedes.mjs")
	must(s.t, err)
	return exec.Command("node", script, s.installed("aedes"), strconv.Itoa(s.port))
}

func nats(s *server) *exec.Cmd {
	config := s.write("nats.conf", "server_name: test\nlisten: \"127.0.0.1:%d\"\njetstream { store_dir: %q }\nmqtt { listen: %q }\n",
		rig.FreePort(s.t), s.data(), s.address())
	return exec.Command(s.installed("nats/usr/sbin/nats-server"), "-c", config)
}

func rabbitMQ(s *server) *exec.Cmd {
	bin, mapperPort := s.installed("rabbitmq/bin"), strconv.Itoa(rig.FreePort(s.t))
	// Erlang would start a port mapper of its own, which would listen everywhere and outlive the test.
	rig.Run(s.t, exec.Command(filepath.Join(bin, "epmd"), "-address", "127.0.0.1", "-port", mapperPort))
	cmd := exec.Command(s.installed("rabbitmq/lib/rabbitmq/sbin/rabbitmq-server"))
	cmd.Env = []string{
		"PATH=" + bin + ":" + os.Getenv("PATH"), "HOME=" + s.dir, "LANG=C.UTF-8",
		"RUNNING_UNDER_SYSTEMD=true", // the script then becomes the server, and gets its signals
		"ERL_EPMD_ADDRESS=127.0.0.1", "ERL_EPMD_PORT=" + mapperPort,
		"RABBITMQ_NODENAME=weir@localhost", "RABBITMQ_DIST_PORT=" + strconv.Itoa(rig.FreePort(s.t)),
		"RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS=-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}",
		"RABBITMQ_MNESIA_BASE=" + s.data(), "RABBITMQ_LOG_BASE=" + s.dir, "RABBITMQ_LOGS=-",
		"RABBITMQ_PLUGINS_EXPAND_DIR=" + filepath.Join(s.dir, "plugins"),
		"RABBITMQ_ENABLED_PLUGINS_FILE=" + s.write("enabled_plugins", "[rabbitmq_mqtt].\n"),
		"RABBITMQ_CONFIG_FILE=" + s.write("rabbitmq.conf",
			"listeners.tcp = none\ndistribution.listener.interface = 127.0.0.1\nmqtt.listeners.tcp.1 = %s\n", s.address()),
	}
	return cmd
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
