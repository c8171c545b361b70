package e2e

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"weir/internal/testing/rig"
)

// fingerprint describes a directory's files, their contents and their times.
func fingerprint(t *testing.T, dir string) (text string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			content, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
			text += fmt.Sprintf("%s %v %x\n", entry.Name(), info.ModTime(), sha256.Sum256(content))
		}
	}
	return text
}

func TestCheckSaysWhatAnEditWillDo(t *testing.T) {
	t.Parallel()
	const meter = `topic: "s/{device}", time: {field: ts}, aggregates: [count, increase], watermark: {idle_timeout: 1h}, window: {type: tumbling, size: `
	s := newSite(t)
	state := filepath.Join(filepath.Dir(s.agent.Config), "state")
	check := func() string {
		out, errs := weir(t, 0, "", "check", "--config", s.agent.Config)
		return out + errs
	}
	s.configure("name: old, " + meter + "1m}")
	if out := check(); out != s.agent.Config+" is valid\n" {
		t.Errorf("with no state: %s", out)
	}
	if _, err := os.Stat(state); err == nil {
		t.Error("check made the state directory")
	}
	s.agent.Start()
	s.publish("s/a", 0, `"e":100`)
	s.publish("s/a", 130, `"e":103`)
	s.await("SELECT sum(e_count) AS n FROM old", 1)

	s.configure("name: new, " + meter + "2m}")
	const plan = `pipeline "old" is renamed to "new", and emits its 1 open window early`
	mustContain(t, check(), plan, "keeps its meters' last values", `upstream "db" keeps its`)
	s.agent.Kill()
	before := fingerprint(t, state)
	mustContain(t, check(), plan)
	if after := fingerprint(t, state); after != before || !strings.Contains(before, "state.db") {
		t.Errorf("the state was\n%sand is\n%s", before, after)
	}

	s.agent.Start()
	s.publish("s/a", 140, `"e":107`)
	s.publish("s/a", 400, `"e":107`)
	s.await("SELECT sum(e_increase) AS n FROM old", 3)
	s.await("SELECT sum(e_increase) AS n FROM new", 4)
	s.agent.Stop()
	mustContain(t, check(), `pipeline "new" keeps its 1 open window`)
}

func TestWeirIsNotHealthyWhileTheKeysAreFull(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.configure(byMinute + onS + "fields: [v]")
	config, _ := os.ReadFile(s.agent.Config)
	s.agent.Configure(string(config) + "limits: {state_size: 16KiB}\n")
	s.agent.Start()
	rig.Eventually(t, "a checkpoint to show that the keys are full", func() bool {
		var id string
		for range 100 {
			id += rand.Text()
		}
		s.publish("s/"+id, 0, `"v":1`)
		return strings.Contains(s.agent.Log(), "new devices are refused")
	})
	out, errs := weir(t, 0, "", "status", "--config", s.agent.Config)
	mustContain(t, out+errs, "UNHEALTHY", "new devices are being refused", "limits.state_size")
}
