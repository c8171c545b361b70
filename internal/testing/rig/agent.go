package rig

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A Reporter is a T that can show more when it has failed.
type Reporter interface {
	T
	Failed() bool
	Logf(format string, args ...any)
}

// An Agent is `weir run` on one config file, through any number of restarts. Set its fields before a start.
type Agent struct {
	*Process // the latest run

	Config    string    // the file's path, in a directory of its own that is short enough for a socket
	Binary    string    // if not set, the one that Weir builds
	Env       []string  // added to the test's own
	Stdout    io.Writer // if not set, it goes to the log
	Forbidden []string  // what a sound agent never logs

	t       Reporter
	logPath string
	earlier string // the logs of the runs before the latest
}

// NewAgent returns an agent that has not been started. If the test fails, the end of its log is shown.
func NewAgent(t Reporter) *Agent {
	t.Helper()
	a := &Agent{t: t, Config: filepath.Join(tempDir(t), "weir.yaml"), logPath: filepath.Join(tempDir(t), "log")}
	t.Cleanup(func() {
		if a.Process == nil {
			return
		}
		a.Kill()
		if t.Failed() {
			log := a.History()
			t.Logf("the end of the log of %s:\n%s", a.cmd.Path, log[max(len(log)-2500, 0):])
		}
	})
	return a
}

// Configure writes the config file.
func (a *Agent) Configure(text string) {
	a.t.Helper()
	must(a.t, os.WriteFile(a.Config, []byte(text), 0o600))
}

// Start runs the agent, and returns once it has subscribed.
func (a *Agent) Start() {
	a.t.Helper()
	a.Launch()
	a.AwaitSubscription()
}

// Launch runs the agent, and does not wait for it. The run before must have ended.
func (a *Agent) Launch() {
	a.t.Helper()
	if a.Process != nil {
		if !a.Exited() {
			a.t.Fatalf("the agent is running already")
		}
		a.earlier = a.History()
		must(a.t, os.Remove(a.logPath))
	}
	binary := a.Binary
	if binary == "" {
		binary = Weir(a.t)
	}
	cmd := exec.Command(binary, "run", "--config", a.Config)
	cmd.Env, cmd.Stdout = append(os.Environ(), a.Env...), a.Stdout
	a.Process = launch(a.t, cmd, a.logPath)
}

// History returns what all the runs have printed. Log has only the latest.
func (a *Agent) History() string { return a.earlier + a.Log() }

// ExpectSound fails the test if the latest run has ended, or has logged what is Forbidden.
func (a *Agent) ExpectSound() {
	a.t.Helper()
	if a.Exited() {
		a.t.Fatalf("the agent exited by itself, with status %d", a.Wait())
	}
	for _, text := range a.Forbidden {
		if strings.Contains(a.Log(), text) {
			a.t.Fatalf("the agent has logged %q:\n%s", text, a.Log())
		}
	}
}

// AwaitSubscription returns once the broker keeps messages for the agent, which is where the guarantee begins.
func (a *Agent) AwaitSubscription() {
	a.t.Helper()
	a.AwaitLog("subscribed")
}

// AwaitLog waits until the latest run has logged text. It must stay sound meanwhile.
func (a *Agent) AwaitLog(text string) {
	a.t.Helper()
	a.AwaitLogTimes(text, 1)
}

// AwaitLogTimes is AwaitLog for a text that must be logged that often.
func (a *Agent) AwaitLogTimes(text string, times int) {
	a.t.Helper()
	Eventually(a.t, fmt.Sprintf("the agent to log %q %d time(s)", text, times), func() bool {
		a.ExpectSound()
		return strings.Count(a.Log(), text) >= times
	})
}
