//go:build systemd

package packaging

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"weir/internal/testing/rig"
)

// A gateway is a blank Debian under its own systemd. It shares only the test's network.
type gateway struct {
	t    *testing.T
	init string // its pid, from outside
}

func boot(t *testing.T) *gateway {
	if os.Geteuid() != 0 {
		t.Fatal("this needs root; run make systemd-check")
	}
	process := rig.Run(t, exec.Command("unshare", "--mount", "sh", "testdata/boot.sh", only(t, ".tools/debian-root"), t.TempDir()))
	g := &gateway{t: t}
	rig.Eventually(t, "systemd to start", func() bool {
		if process.Exited() {
			t.Fatal(process.Log())
		}
		if found := regexp.MustCompile(`init is (\d+)\n`).FindStringSubmatch(process.Log()); found != nil {
			g.init = found[1]
		}
		return g.init != "" && g.command("systemctl is-active multi-user.target systemd-journald").Run() == nil
	})
	t.Cleanup(func() {
		journal, _ := g.command("journalctl --no-hostname --output short-monotonic --unit weir --lines 1000").CombinedOutput()
		if t.Failed() {
			t.Logf("the journal:\n%s", journal)
		}
		pid, _ := strconv.Atoi(g.init)
		_ = syscall.Kill(pid, syscall.SIGKILL)
		process.Wait()
	})
	return g
}

func (g *gateway) command(script string) *exec.Cmd {
	cmd := exec.Command("nsenter", "--target", g.init, "--all", "/bin/sh", "-ec", script)
	cmd.Env = []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin"}
	return cmd
}

func (g *gateway) sh(script string) string {
	g.t.Helper()
	return strings.TrimSpace(output(g.t, g.command(script)))
}

func (g *gateway) path(name string) string { return filepath.Join("/proc", g.init, "root", name) }

// install puts in a version that make systemd-check has built, with dpkg or rpm.
func (g *gateway) install(version, format string) {
	g.t.Helper()
	file := "/root/weir." + format
	write(g.t, g.path(file), read(g.t, only(g.t, ".tools/upgrade/"+version+"/*."+format)), 0o644)
	// Debian's rpm knows of no installed package.
	g.sh(map[string]string{"deb": "dpkg --install ", "rpm": "rpm --upgrade --nodeps "}[format] + file)
}

func (g *gateway) property(name string) string {
	g.t.Helper()
	return g.sh("systemctl show --value --property " + name + " weir")
}

func (g *gateway) expect(script, want string) {
	g.t.Helper()
	if got := g.sh(script); !strings.Contains(got, want) {
		g.t.Fatalf("%s: got %q, want %q", script, got, want)
	}
}

func (g *gateway) refuse(script string) {
	g.t.Helper()
	if g.command(script).Run() == nil {
		g.t.Fatalf("%s did not fail", script)
	}
}

func (g *gateway) awaitJournal(priority, text string) {
	g.t.Helper()
	rig.Eventually(g.t, fmt.Sprintf("%q at priority %s", text, priority), func() bool {
		return strings.Contains(g.sh(fmt.Sprintf("journalctl --unit weir --priority %s..%[1]s", priority)), text)
	})
}

// replaced runs cause, and waits for a new process to be ready.
func (g *gateway) replaced(cause func(pid string)) {
	g.t.Helper()
	old := g.property("MainPID")
	cause(old)
	rig.Eventually(g.t, "a new weir", func() bool { return g.property("MainPID") != old && g.property("SubState") == "running" })
}

func (g *gateway) installFirst(format string) {
	g.t.Helper()
	g.install("0.0.1", format)
	g.expect("stat -c '%a %U:%G' /etc/weir/weir.yaml /var/lib/weir", "640 root:weir\n700 weir:weir")
	g.expect("systemctl is-enabled weir; systemctl is-active weir || true", "enabled\ninactive")
}

// upgrade requires the new binary to run, under the config as it was.
func (g *gateway) upgrade(j *job, format string) {
	g.t.Helper()
	const showConfig = "stat -c '%a %U:%G' /etc/weir/weir.yaml; cat /etc/weir/weir.yaml"
	config := g.sh(showConfig)
	g.replaced(func(string) {
		j.send(200)
		g.install("0.0.2", format)
		j.send(20)
	})
	g.expect("/proc/"+g.property("MainPID")+"/exe version", "weir 0.0.2 (full")
	g.expect(showConfig, config)
	j.awaitStored()
}

func (g *gateway) expectOnlyTheStateLeft() {
	g.t.Helper()
	g.expect("systemctl is-active weir || true", "inactive")
	g.sh(`for file in /usr/bin/weir /usr/share/doc/weir /etc/weir/weir.yaml; do test ! -e $file; done
		test ! -L /etc/systemd/system/multi-user.target.wants/weir.service; test -s /var/lib/weir/state.db`)
}

// One window stays open from the first step to the last, and readings come during each of them.
func TestTheServiceLosesNoReading(t *testing.T) {
	g, j := boot(t), newJob(t, read(t, "mosquitto.conf"))

	t.Log("install")
	g.installFirst("deb")

	t.Log("start with a bad config, which systemd keeps trying")
	write(t, g.path("/etc/weir/weir.yaml"), "pipelnes: []\n", 0)
	g.refuse("systemctl start weir")
	g.awaitJournal("err", "pipelnes")

	t.Log("mend it, with a secret that only root may read, and no zoneinfo")
	config := j.config("username: weir, password_file: mqtt_password")
	write(t, g.path("/etc/weir/mqtt_password"), "secret\n", 0o600)
	g.replaced(func(string) { write(t, g.path("/etc/weir/weir.yaml"), config, 0) })
	g.expect("stat -c %U /proc/"+g.property("MainPID"), "weir")
	g.awaitJournal("info", "subscribed")
	j.send(20)
	j.awaitStored()
	rig.Eventually(t, "a status line", func() bool { return g.property("StatusText") != "" })
	t.Log(g.property("StatusText"))
	g.expect("weir status", "env")

	t.Log("reload with a typo, with a secret that systemd has not passed, and with a good config")
	pid := g.property("MainPID")
	write(t, g.path("/etc/weir/weir.yaml"), strings.Replace(config, "aggregates:", "totals:", 1), 0)
	g.refuse("systemctl reload weir")
	g.awaitJournal("err", "totals: unknown key")
	write(t, g.path("/etc/weir/upstream_token"), "newer than the start\n", 0o600)
	write(t, g.path("/etc/weir/weir.yaml"), strings.Replace(config, "mqtt_password", "upstream_token", 1), 0)
	g.refuse("systemctl reload weir")
	g.awaitJournal("err", "restart weir")
	j.send(20)
	j.awaitStored()
	config = strings.Replace(config, "mqtt_password", "/etc/weir/mqtt_password", 1)
	config += "  - {name: added, topic: \"sensors/{device}/env\", time: {field: ts}, window: {type: none}}\n"
	write(t, g.path("/etc/weir/weir.yaml"), config, 0)
	g.sh("systemctl reload weir")
	rig.Eventually(t, "the added pipeline", func() bool {
		j.send(1)
		return len(j.influx.Query("SELECT * FROM added")) > 0
	})
	if g.property("MainPID") != pid {
		t.Fatal("a reload restarted weir")
	}

	t.Log("a flood of bad messages")
	for range 2000 {
		j.sensors.Publish("sensors/d1/env", "{broken")
	}
	j.send(20)
	j.awaitStored()
	g.awaitJournal("warning", "sensors/d1/env")
	if lines := strings.Count(g.sh("journalctl --unit weir"), "\n"); lines > 100 {
		t.Fatalf("the journal has %d lines", lines)
	}

	t.Log("kill -9")
	g.replaced(func(pid string) {
		j.send(200)
		g.sh("kill -9 " + pid)
		j.send(20)
	})
	j.awaitStored()

	t.Log("a sync that never returns, while the rest of the process lives")
	g.replaced(func(pid string) {
		strace := rig.Run(t, g.command("exec strace --follow-forks --output=/dev/null --trace=fsync,fdatasync --inject=fsync,fdatasync:delay_enter=75s --attach="+pid))
		rig.Eventually(t, "strace", func() bool { return strings.Contains(strace.Log(), "attached") })
		j.send(20)
		time.Sleep(45 * time.Second) // most of WatchdogSec
		g.awaitJournal("warning", "Failed with result 'watchdog'")
	})
	j.awaitStored()

	t.Log("upgrade, to the full flavour")
	g.upgrade(j, "deb")

	t.Log("remove, and install again")
	g.expect("dpkg --remove weir >/dev/null 2>&1; systemctl is-active weir || true", "inactive")
	j.send(20)
	g.install("0.0.2", "deb")
	j.awaitStored()
	j.finish()

	t.Log("purge")
	g.expect("dpkg --purge weir", "state is kept")
	g.expectOnlyTheStateLeft()
}

func TestTheRPMKeepsTheConfigAndTheState(t *testing.T) {
	g, j := boot(t), newJob(t)
	g.installFirst("rpm")
	write(t, g.path("/etc/weir/weir.yaml"), j.config(""), 0)
	g.sh("systemctl start weir")
	g.awaitJournal("info", "subscribed")
	g.upgrade(j, "rpm")
	j.finish()
	g.sh("rpm --erase weir")
	g.expectOnlyTheStateLeft()
}
