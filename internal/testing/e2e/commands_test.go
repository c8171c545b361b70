package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

var threeReadings = fmt.Sprintf("s/a {\"ts\":%d,\"v\":20}\ns/a {\"ts\":\ns/a {\"ts\":%d,\"v\":23}\nother/a 1\n", int64(epochMillis), int64(epochMillis+1000))

func TestReplayPrintsResultsAndASummary(t *testing.T) {
	config := write(t, filepath.Join(t.TempDir(), "weir.yaml"), "tags: [{name: host, value: gw}]\npipelines: [{"+byMinute+onS+"aggregates: [mean, count]}]")
	for format, want := range map[string]string{
		"json": `{"pipeline":"env","key":{"device":"a"},"start":"2026-01-01T00:00:00Z","end":"2026-01-01T00:01:00Z","pane":"final","fields":{"v_mean":21.5,"v_count":2}}`,
		"line": `env,device=a,host=gw v_mean=21.5,v_count=2i 1767225600000000000`,
	} {
		out, errs := weir(t, 0, threeReadings, "replay", "--config", config, "--output", format, "-")
		if out != want+"\n" {
			t.Errorf("%s: got %s", format, out)
		}
		mustContain(t, errs, `-:2: "s/a"`, "4 read, 2 decoded, 1 refused, 1 on no pipeline's topic", "env: 2 readings counted")
	}
}

func TestExitStatus(t *testing.T) {
	dir := t.TempDir()
	good := write(t, filepath.Join(dir, "good.yaml"), "pipelines: [{"+echo+"}]")
	bad := write(t, filepath.Join(dir, "bad.yaml"), "pipelines:\n  - {name: env, topic: a, window: {type: tumbling, size: 60}}")
	for _, tc := range []struct {
		status int
		says   string
		args   []string
	}{
		{0, "is valid", []string{"check", "--config", good}},
		{2, "bad.yaml:2", []string{"check", "--config", bad}},
		{2, "size", []string{"run", "--config", bad}},
		{2, "absent.yaml", []string{"check", "--config", filepath.Join(dir, "absent.yaml")}},
		{2, "unknown command", []string{"rnu"}},
		{2, "unknown flag", []string{"run", "--fast"}},
		{2, "xml", []string{"replay", "--config", good, "--output", "xml", "-"}},
		{2, "--help", []string{"replay", "--config", good}},
		{1, "absent.txt", []string{"replay", "--config", good, filepath.Join(dir, "absent.txt")}},
		{1, "no reading was found", []string{"replay", "--config", good, "-"}},
	} {
		out, errs := weir(t, tc.status, "other/a 1\n", tc.args...)
		mustContain(t, out+errs, tc.says)
	}
}

func TestBackfillAndCheckConnect(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.configure(byMinute + onS + "fields: [v]")
	for range 2 { // sending again is harmless
		if out, _ := weir(t, 0, threeReadings, "replay", "--send", "--config", s.agent.Config, "-"); out != "" {
			t.Errorf("printed %q", out)
		}
		s.await(counted, 2)
	}

	for i := range 10 {
		s.devices.Retain(fmt.Sprint("s/d", i), fmt.Sprintf(`{"ts":%d,"v":"21.5"}`, int64(epochMillis)))
	}
	out, _ := weir(t, 0, "", "check", "--connect", "--wait", "1m", "--config", s.agent.Config)
	mustContain(t, out, `upstream "db" answers`, `env device="d3" at 2026-01-01T00:00:00Z: v=21.5`)

	s.influx.Stop()
	if _, errs := weir(t, 1, "", "check", "--connect", "--config", s.agent.Config); !strings.Contains(errs, `upstream "db"`) {
		t.Errorf("a dead upstream was not named: %s", errs)
	}
}
