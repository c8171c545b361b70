package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"weir/internal/testing/rig"
)

func TestTheAgentItsReloadAndItsCommandsShareTheLayers(t *testing.T) {
	t.Parallel()
	broker, dir := rig.Mosquitto(t), t.TempDir()
	unused, state := filepath.Join(dir, "unused"), filepath.Join(dir, "state")
	// Without the flag, the file's listener is a mistake, so a reload that lost a layer would be refused.
	settings := "state_dir: " + unused + "\nstatus: {listen: nonsense}\n"
	config := saveAs(t, "weir.yaml", settings+countByMinute)
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(rig.Weir(t), append(args, "--config", config)...)
		cmd.Env = append(os.Environ(), "WEIR_MQTT_URL="+broker.URL, "WEIR_STATE_DIR="+state, "WEIR_COLOUR=red")
		return cmd
	}
	checked, err := command("check", "--status-listen", "off").CombinedOutput()
	for _, want := range []string{"with settings from --status-listen, WEIR_MQTT_URL, WEIR_STATE_DIR", `"WEIR_COLOUR" sets no key`} {
		if err != nil || !strings.Contains(string(checked), want) {
			t.Errorf("check does not say %s: %v\n%s", want, err, checked)
		}
	}

	agent := rig.Run(t, command("run", "--status-listen", "off"))
	rig.Eventually(t, "the agent to connect", func() bool { return strings.Contains(agent.Log(), "connected to the broker") })
	if !strings.Contains(agent.Log(), "WEIR_COLOUR") {
		t.Errorf("the log does not name the ignored variable:\n%s", agent.Log())
	}

	renamed := strings.Replace(countByMinute, "name: p,", "name: reloaded,", 1)
	if err := os.WriteFile(config, []byte(settings+renamed), 0o600); err != nil {
		t.Fatal(err)
	}
	agent.Signal(syscall.SIGHUP)
	rig.Eventually(t, "status to show the new pipeline", func() bool {
		cmd := command("status", "--json")
		cmd.Env = append(cmd.Env, "WEIR_STATUS_LISTEN=off")
		out, _ := cmd.Output()
		return strings.Contains(string(out), `"reloaded"`)
	})
	if _, err := os.Stat(unused); err == nil {
		t.Error("the file's state_dir was used")
	}
}
