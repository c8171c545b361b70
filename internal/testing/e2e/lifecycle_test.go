package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"weir/internal/testing/rig"
)

const (
	byMinute = `name: env, time: {field: ts}, window: {type: tumbling, size: 1m}, `
	onS      = `topic: "s/{device}", `
	counted  = "SELECT sum(v_count) AS n FROM env"
	// echo shows in the database what the agent has stored.
	echo = `name: echo, ` + onS + `time: {field: ts}, window: {type: none}`
)

func TestCrashRecovery(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.configure(byMinute+onS+"aggregates: [count, sum]", echo)
	s.devices.Retain("s/a", fmt.Sprintf(`{"ts":%d,"v":1000}`, int64(epochMillis)))
	for round := range 3 {
		s.agent.Start()
		for second := range 10 {
			s.publish("s/a", round*10+second, `"v":2`)
		}
		s.await("SELECT count(v) AS n FROM echo", float64(round+1)*10)
		s.publish("s/b", round, `"other":1`) // in flight, or nearly
		s.agent.Kill()
	}
	s.publish("s/a", 120, `"v":2`)
	s.publish("s/b", 120, `"other":1`)
	s.agent.Start()
	s.await("SELECT sum(v_sum) AS n FROM env", 60)
	s.await("SELECT sum(other_count) AS n FROM env", 3)
}

func TestReload(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.configure(byMinute+onS+"fields: [v]", echo)
	s.agent.Start()
	s.publish("s/a", 1, `"v":1`)
	s.await("SELECT count(v) AS n FROM echo", 1)

	s.configure(byMinute + onS + "feilds: [v]")
	s.agent.Signal(syscall.SIGHUP)
	s.agent.AwaitLog("the old config is still running")
	s.publish("s/a", 2, `"v":1`)
	s.await("SELECT count(v) AS n FROM echo", 2)

	s.configure(byMinute + `topic: "t/{device}", fields: [v, w]`)
	s.agent.Signal(syscall.SIGHUP)
	s.agent.AwaitLogTimes("subscribed", 2)
	s.publish("s/a", 3, `"v":1`) // no longer wanted
	s.publish("t/a", 4, `"v":1,"w":1`)
	s.publish("t/a", 70, `"v":1`)
	s.await("SELECT v_count AS n FROM env", 3) // one point: the window was kept
	s.await("SELECT w_count AS n FROM env", 1)

	s.agent.Kill()
	s.configure(`name: env, topic: "t/{device}", time: {field: ts}, window: {type: tumbling, size: 1h}`)
	s.agent.Start()
	s.await(counted, 4) // the open minute is emitted first
	s.publish("t/a", 80, `"v":1`)
	s.publish("t/a", 3610, `"v":1`)
	s.await(counted, 5) // and the hour does not overwrite the minute that starts with it
}

func TestBadMessagesStopNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, "max_packet_size 200000000")
	s.configure(echo)
	s.agent.Start()
	s.devices.Publish("s/huge", strings.Repeat("x", 100<<20))
	for range 500 {
		s.devices.Publish("s/broken", `{"ts":`)
	}
	s.publish("s/a", 1, `"v":1`)
	s.await("SELECT count(v) AS n FROM echo", 1)
	mustContain(t, s.agent.Log(), "topic=s/huge", "limits.message_size", "topic=s/broken")
	if lines := strings.Count(s.agent.Log(), "\n"); lines > 20 {
		t.Errorf("%d lines were logged", lines)
	}
	memory, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.agent.PID()))
	_, peak, _ := strings.Cut(string(memory), "VmHWM:")
	if kiB, err := strconv.Atoi(strings.Fields(peak)[0]); err != nil || kiB > 60<<10 {
		t.Errorf("the huge message was held in memory: %d KiB, %v", kiB, err)
	}

	s.agent.Stop()
	s.agent.Start()
	s.publish("s/a", 2, `"v":1`)
	s.await("SELECT count(v) AS n FROM echo", 2)
	if strings.Contains(s.agent.Log(), "refused") {
		t.Errorf("bad messages were not acknowledged:\n%s", s.agent.Log())
	}
}

func TestALostSessionIsReported(t *testing.T) {
	t.Parallel()
	s := newSite(t, "persistence false")
	s.configure(echo)
	s.agent.Start()
	s.broker.Stop()
	s.broker.Start()
	s.agent.AwaitLog("it has lost weir's session")
	s.agent.AwaitLogTimes("subscribed", 2)
	s.devices = rig.Publisher(t, s.broker.URL)
	s.publish("s/a", 1, `"v":1`)
	s.await("SELECT count(v) AS n FROM echo", 1)
}

func TestSavepointsCarryWindowsAndTheOutbox(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.configure(byMinute + onS + "fields: [v]")
	s.agent.Start()
	_, errs := weir(t, 1, "", "run", "--config", s.agent.Config)
	mustContain(t, errs, "another weir")

	s.influx.Stop()
	s.publish("s/a", 1, `"v":1`)
	s.publish("s/a", 70, `"v":1`)
	s.agent.AwaitLog("upstream=db")
	run := func(status int, args ...string) string {
		out, errs := weir(t, status, "", append(args, "--config", s.agent.Config)...)
		return out + errs
	}
	exportAndLeave := func() (file string) {
		file = filepath.Join(t.TempDir(), "weir.savepoint")
		run(0, "savepoint", "export", file)
		run(1, "savepoint", "export", file)
		s.agent.Kill()
		run(1, "savepoint", "import", file)
		s.agent.Config = filepath.Join(t.TempDir(), "weir.yaml")
		s.configure(byMinute + onS + "fields: [v]")
		return file
	}
	file := exportAndLeave() // from a running agent
	mustContain(t, run(1, "savepoint", "import", "--move", file), "while the agent was running")
	run(0, "savepoint", "import", file)
	s.publish("s/a", 71, `"v":1`) // the session moves too
	s.influx.Start()
	s.agent.Start()
	s.publish("s/a", 130, `"v":1`)
	s.await(counted, 1)
	mustContain(t, run(0, "outbox"), "results (2) are held")
	mustContain(t, run(0, "outbox", "show", "db"), `{"state":"held","result":{"pipeline"`)
	mustContain(t, run(1, "outbox", "retry", "bd"), `it has "db"`)
	run(0, "outbox", "retry", "db")
	s.await(counted, 3)
	s.agent.Kill()
	mustContain(t, run(0, "outbox", "drop", "db"), "dropped: 0")
	file = exportAndLeave() // from a journal
	run(0, "savepoint", "import", "--move", file)
	mustContain(t, run(1, "savepoint", "import", "--move", file), "moved once already")
	s.agent.Start()
	s.publish("s/a", 190, `"v":1`)
	s.await(counted, 4)
}
