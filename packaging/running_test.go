//go:build release

package packaging

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"weir/internal/testing/rig"
)

// endToEnd runs some of the agent's own tests on another binary.
func endToEnd(t *testing.T, weir string, tests ...string) {
	t.Helper()
	cmd := exec.Command("go", "test", "-count=1", "-v", "-run", "^("+strings.Join(tests, "|")+")$", "weir/internal/testing/e2e")
	cmd.Env = append(os.Environ(), "WEIR_BINARY="+weir)
	out := output(t, cmd)
	for _, test := range tests {
		mustContain(t, "the output", out, "--- PASS: "+test+" ")
	}
}

func TestConformanceAndRecoveryOnARM(t *testing.T) {
	t.Parallel()
	for _, a := range []target{armv7, arm64} {
		t.Run(a.name, func(t *testing.T) {
			_, weir := a.unpack(t, "weir")
			endToEnd(t, weir, "TestConformance", "TestCrashRecovery")
		})
	}
}

// relay has each binary in turn carry on the job from the last one's state: a checkpoint, and a journal after it.
func relay(t *testing.T, binaries ...string) {
	t.Helper()
	j, agent := newJob(t), rig.NewAgent(t)
	agent.Configure("state_dir: state\n" + j.config(""))
	for _, binary := range binaries {
		agent.Binary = binary
		for _, end := range []func(*rig.Agent){(*rig.Agent).Stop, (*rig.Agent).Kill} {
			agent.Start()
			j.send(20)
			j.awaitStored()
			end(agent)
		}
	}
	agent.Binary = binaries[0]
	agent.Start()
	j.finish()
}

func TestStateMovesBetweenArchitectures(t *testing.T) {
	t.Parallel()
	var binaries []string
	for _, a := range []target{amd64, armv7, arm64} {
		_, weir := a.unpack(t, "weir")
		binaries = append(binaries, weir)
	}
	relay(t, binaries...)
}

func TestMainJobFromEachKindOfInstallation(t *testing.T) {
	t.Parallel()
	t.Run("archive", func(t *testing.T) {
		_, weir := amd64.unpack(t, "weir")
		relay(t, weir)
	})
	t.Run("deb", func(t *testing.T) {
		dir := t.TempDir()
		run(t, "dpkg-deb", "--extract", amd64.file(t, "weir", "deb"), dir)
		relay(t, filepath.Join(dir, "usr/bin/weir"))
	})
	t.Run("go install", func(t *testing.T) {
		clone, bin := t.TempDir(), t.TempDir()
		run(t, "git", "clone", "--quiet", "file://"+rig.Root(t), clone)
		install := exec.Command("go", "install", "./cmd/weir")
		install.Dir, install.Env = clone, append(os.Environ(), "GOBIN="+bin)
		output(t, install)
		relay(t, filepath.Join(bin, "weir"))
	})
}

// The values have no exact binary form, so a fused multiply-add or a 32-bit overflow would show.
func TestResultsAgreeBetweenArchitectures(t *testing.T) {
	t.Parallel()
	var recording strings.Builder
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 3000 {
		// The recording crosses 2038-01-19T03:14:08Z.
		fmt.Fprintf(&recording, "s/d%d {\"ts\":%d,\"v\":%.3f,\"w\":%.2f}\n", i%7, int64(1<<31-100)*1000+int64(i*100-random.IntN(3000)), random.NormFloat64()*40, 0.1+random.Float64())
	}
	config := "pipelines:\n"
	for i, p := range []struct{ window, more string }{
		{"type: tumbling, size: 30s", "time_mean, integral, increase, rate"},
		{"type: sliding, size: 1m, slide: 20s", "p50"},
		{"type: session, gap: 2s", "p99"},
		{"type: count, size: 50", "p1"},
	} {
		config += fmt.Sprintf(`  - {name: p%d, topic: "s/{device}", time: {field: ts}, window: {%s}, weight: w, fields: [v, {name: x, expr: "v * w + 0.1"}],
     aggregates: [count, sum, mean, min, max, first, last, stddev, rms, weighted_mean, median, p95, distinct, %s]}
`, i, p.window, p.more)
	}
	dir := t.TempDir()
	args := []string{"replay", "--output", "json", "--config", write(t, filepath.Join(dir, "weir.yaml"), config, 0o600), write(t, filepath.Join(dir, "recording"), recording.String(), 0o600)}

	var want []string
	for _, a := range targets {
		_, weir := a.unpack(t, "weir")
		out, err := exec.Command(weir, args...).Output()
		if err != nil {
			t.Fatalf("%s: %v\n%s", a.name, err, run(t, weir, args...))
		}
		got := strings.Split(string(out), "\n")
		if a == amd64 {
			want = got
		}
		if len(got) != len(want) || len(got) < 100 {
			t.Fatalf("%s has %d results, and amd64 %d", a.name, len(got), len(want))
		}
		for i := range got {
			if got[i] != want[i] {
				t.Errorf("%s has\n%s\nand amd64\n%s", a.name, got[i], want[i])
				break
			}
		}
	}
}
