package agent_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"weir/agent"
	"weir/configs"
	"weir/internal/footprint"
	"weir/internal/logs"
	"weir/internal/recording"
	"weir/internal/testing/rig"
	"weir/pipeline"
	"weir/status"
	"weir/stream"
)

// diesBy makes the test's binary a `weir run` in which the fatal value ends the process: by panic, memory or nothing.
const diesBy = "TEST_DIES_BY"

func TestMain(m *testing.M) {
	how := os.Getenv(diesBy)
	if how == "" {
		os.Exit(m.Run())
	}
	if err := runMortal(os.Args[len(os.Args)-1], how); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runMortal(config, how string) error {
	cfg, err := configs.Load(config, configs.ForRun)
	if err != nil {
		return err
	}
	footprint.Shrink()
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	screen := func(_ *pipeline.PipelineSpec, r *stream.Reading) error {
		switch {
		case r.Value("v").Float() != fatalValue:
		case how == "panic":
			panic("a bug")
		case how == "memory":
			exhaustMemory()
		}
		return nil
	}
	return agent.RunWithHooks(ctx, cfg, agent.Options{Log: logs.New(os.Stderr, false)}, pipeline.Hooks{Screen: screen})
}

// exhaustMemory ends as the kernel ends weir at the unit's MemoryMax.
func exhaustMemory() {
	var held [][]byte
	for range 256 {
		held = append(held, bytes.Repeat([]byte{1}, mebibyte))
		time.Sleep(time.Millisecond)
	}
	_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	runtime.KeepAlive(held)
}

func TestARealProcessOutlivesAFatalMessage(t *testing.T) {
	for _, tc := range []struct {
		how       string
		journaled bool
	}{{"panic", false}, {"panic", true}, {"memory", false}, {"memory", true}} {
		t.Run(fmt.Sprint(tc), func(t *testing.T) {
			broker, weir := rig.Mosquitto(t), rig.NewAgent(t)
			state := filepath.Join(filepath.Dir(weir.Config), "state")
			weir.Configure(fmt.Sprintf("state_dir: %s\nstatus: {listen: 'off'}\nmqtt: {url: %q}\nupstreams: [{type: stdout, format: line}]\n%s",
				state, broker.URL, strings.ReplaceAll(usual, "\n\t", "")))
			weir.Binary, weir.Env = os.Args[0], []string{diesBy + "=nothing"}
			weir.Start()
			if !tc.journaled {
				weir.Stop()
			}
			devices := rig.Publisher(t, broker.URL)
			publish := func(device string, second, value int) {
				devices.Publish("s/"+device, fmt.Sprintf(`{"ts":%d,"v":%d}`, epoch+second, value))
				devices.Flush()
			}
			publish("a", 1, 1)
			publish("a", 2, fatalValue)
			publish("a", 3, 2)
			if tc.journaled {
				publish("b", 1, 7)
				publish("b", 10, 0)
				weir.AwaitLog("v_sum=7 ") // a result leaves only once the journal has what came before it
				weir.Kill()
			}
			publish("a", 10, 4)

			weir.Env = []string{diesBy + "=" + tc.how}
			for range 2 {
				weir.Launch()
				weir.Wait()
			}
			weir.Launch()
			weir.AwaitLog("v_sum=3 ")
			weir.AwaitLog("set a message aside")
			shown, err := status.NewClient(state).Snapshot(t.Context())
			must(t, err)
			if shown.Messages.Refused != 1 || !strings.Contains(shown.Refusals[0].Payload, "666") {
				t.Errorf("the status has %+v and %+v", shown.Messages, shown.Refusals)
			}

			weir.Kill()
			weir.Launch()
			publish("a", 20, 0)
			weir.AwaitLog("v_sum=4 ")
			weir.Stop()
			kept, _ := filepath.Glob(filepath.Join(state, "fatal-message-*"))
			if _, err := os.Stat(filepath.Join(state, "deaths.json")); len(kept) != 1 || err == nil {
				t.Fatalf("the messages kept are %q, and the deaths after a clean stop: %v", kept, err)
			}
			expectRecordingOfFatalMessage(t, kept[0])
		})
	}
}

func expectRecordingOfFatalMessage(t *testing.T, path string) {
	t.Helper()
	file, err := os.Open(path)
	must(t, err)
	defer file.Close()
	m, err := recording.NewReader(file, path, recording.Options{MaxLine: mebibyte}).Next()
	must(t, err)
	if got, want := string(m.Topic)+" "+string(m.Payload), fmt.Sprintf(`s/a {"ts":%d,"v":666}`, epoch+2); got != want {
		t.Errorf("the file has %s", got)
	}
}
