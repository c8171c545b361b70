package live

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"weir/internal/testing/rig"
)

func TestTop(t *testing.T) {
	g := newGateway(t)
	g.start(onScreen + "pipelines: [" + env + "]")
	if out, err := exec.Command(rig.Weir(t), "top", "--config", g.agent.Config).CombinedOutput(); err == nil || !strings.Contains(string(out), "needs a terminal") {
		t.Errorf("in a pipe: %v, %s", err, out)
	}

	user, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer user.Close()
	defer terminal.Close()
	screen, err := os.Create(filepath.Join(t.TempDir(), "screen"))
	if err != nil {
		t.Fatal(err)
	}
	defer screen.Close()
	go io.Copy(screen, user) //nolint:errcheck // it ends with Close
	shows := func(text string) {
		t.Helper()
		rig.Eventually(t, "top to show "+text, func() bool {
			drawn, _ := os.ReadFile(screen.Name())
			return strings.Contains(string(drawn), text)
		})
	}
	cmd := exec.Command(rig.Weir(t), "top", "--config", g.agent.Config)
	cmd.Stdin, cmd.Stdout = terminal, terminal
	top := rig.Run(t, cmd)

	shows("0 received (0.0/s)")
	g.send("attic", time.Now())
	shows("attic")
	g.agent.Stop()
	shows("Still trying")
	if _, err := user.WriteString("q"); err != nil || top.Wait() != 0 {
		t.Fatalf("q: %v\n%s", err, top.Log())
	}
	shows("\x1b[?25h\x1b[?1049l")
	if modes, err := unix.IoctlGetTermios(int(terminal.Fd()), unix.TCGETS); err != nil || modes.Lflag&unix.ECHO == 0 {
		t.Errorf("the terminal was left raw: %v", err)
	}
}
