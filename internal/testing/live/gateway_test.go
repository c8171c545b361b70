package live

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"weir/internal/testing/rig"
	"weir/status"
)

const (
	token = "SECRET-status"
	// env is the usual pipeline.
	env = `{name: env, topic: "sensors/{device}/env", time: {field: ts}, window: {type: tumbling, size: 1s}, watermark: {out_of_orderness: 0s}}`
	// onScreen is an upstream that never fails.
	onScreen = "upstreams: [{name: out, type: stdout}]\n"
)

// gateway is an agent with its broker.
type gateway struct {
	*testing.T
	broker  *rig.Server
	devices *rig.Client
	agent   *rig.Agent
	client  *status.Client
	address string // of the status listener
	report  string // status.report_every
}

func newGateway(t *testing.T) *gateway {
	t.Parallel()
	agent := rig.NewAgent(t)
	agent.Stdout = io.Discard
	g := &gateway{
		T: t, broker: rig.Mosquitto(t), agent: agent, client: status.NewClient(filepath.Join(filepath.Dir(agent.Config), "state")),
		address: fmt.Sprint("127.0.0.1:", rig.FreePort(t)), report: "0s",
	}
	g.devices = rig.Publisher(t, g.broker.URL)
	return g
}

func (g *gateway) configure(rest string) {
	g.Helper()
	text := fmt.Sprintf("state_dir: state\nmqtt: {url: \"tcp://me:SECRET-broker@%s\"}\nstatus: {listen: %q, token: %s, report_every: %s}\n%s",
		g.broker.Addr, g.address, token, g.report, rest)
	g.agent.Configure(text)
}

// start runs the agent, and returns once it has subscribed.
func (g *gateway) start(config string) {
	g.Helper()
	g.configure(config)
	g.agent.Start()
}

func (g *gateway) send(device string, at time.Time) {
	g.devices.Publish("sensors/"+device+"/env", fmt.Sprintf(`{"ts":%d,"temperature":20}`, at.UnixMilli()))
}

// await returns the first snapshot that meets a condition. The ledger must balance in every one that it sees.
func (g *gateway) await(what string, met func(*status.Snapshot) bool) (s *status.Snapshot) {
	g.Helper()
	defer func() {
		if g.Failed() && s != nil {
			g.Logf("the last snapshot: %+v\n%s", *s, g.agent.Log())
		}
	}()
	rig.Eventually(g, what, func() bool {
		var err error
		if s, err = g.client.Snapshot(g.Context()); err != nil {
			return false // a busy machine can keep it from answering in time
		}
		g.checkLedger(s)
		return met(s)
	})
	return s
}

func (g *gateway) awaitMessages(n int) *status.Snapshot {
	g.Helper()
	g.devices.Flush()
	return g.await(fmt.Sprint(n, " messages"), func(s *status.Snapshot) bool { return s.Messages.Received == uint64(n) })
}

func (g *gateway) awaitAdvice(text string) {
	g.Helper()
	g.await("advice on "+text, func(s *status.Snapshot) bool { return strings.Contains(strings.Join(s.Advice, "\n"), text) })
}

func (g *gateway) checkLedger(s *status.Snapshot) {
	g.Helper()
	if m := s.Messages; m.Received != m.Decoded+m.Ignored+m.Refused {
		g.Fatalf("the messages do not balance: %+v", m)
	}
	for _, p := range s.Pipelines {
		if r := p.Readings; r.Received != r.Counted+r.Filtered+r.Duplicates+r.TooLate+r.Refused {
			g.Fatalf("the readings of %s do not balance: %+v", p.Name, r)
		}
	}
	for _, u := range s.Upstreams {
		if r := u.Results; r.Produced != r.Delivered+r.Waiting+r.SetAside+r.Dropped || max(r.Produced, r.Delivered) > 1<<40 {
			g.Fatalf("the results of %s do not balance: %+v", u.Name, r)
		}
	}
}

// get asks the status listener.
func (g *gateway) get(path string) (code int, body string) {
	g.Helper()
	return fetch(g.T, "http://me:"+token+"@"+g.address+path)
}

func (g *gateway) awaitHealth(code int, text string) {
	g.Helper()
	rig.Eventually(g, "/healthz to say "+text, func() bool {
		got, body := g.get("/healthz")
		return got == code && strings.Contains(body, text)
	})
}

// status runs `weir status`, and returns all that it printed, as one line if it is text.
func (g *gateway) status(wantExit int, args ...string) string {
	g.Helper()
	cmd := exec.Command(rig.Weir(g), append([]string{"status", "--config", g.agent.Config}, args...)...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != wantExit {
		g.Fatalf("weir status %q: %v, want exit status %d\n%s", args, err, wantExit, out)
	}
	if json.Valid(out) {
		return string(out)
	}
	return strings.Join(strings.FieldsFunc(string(out), func(r rune) bool { return r == ' ' || r == '\n' }), " ")
}

func (g *gateway) expect(text string, wanted ...string) {
	g.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			g.Errorf("no %q in\n%s", want, text)
		}
	}
}

func fetch(t *testing.T, url string) (code int, body string) {
	t.Helper()
	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(text)
}
