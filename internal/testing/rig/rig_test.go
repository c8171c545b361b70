package rig

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestBrokerDeliversAfterRestart(t *testing.T) {
	broker := Mosquitto(t, "max_queued_messages 5000")
	broker.Stop()
	if broker.accepts() {
		t.Fatal("a stopped broker still listens")
	}
	broker.Start()
	var heard atomic.Int32
	Publisher(t, broker.URL).Subscribe("a/#", func(string, string) { heard.Add(1) })
	publisher := Publisher(t, broker.URL)
	for range 3 * inFlight {
		publisher.Publish("a/b", "1")
	}
	publisher.Flush()
	Eventually(t, "every message", func() bool { return heard.Load() == 3*inFlight })
}

func TestInfluxKeepsExactRowsThroughKill(t *testing.T) {
	db := Influx(t)
	response, err := http.Post(db.URL+"/write?db="+Database, "", strings.NewReader("m,device=d1 v=1.5 1767225600000000001"))
	must(t, err)
	response.Body.Close()
	db.Kill()
	db.Start()
	rows := db.Query("SELECT v FROM m GROUP BY *")
	if len(rows) != 1 || rows[0]["device"] != "d1" || rows[0].Float("v") != 1.5 || rows[0].Int("time") != 1767225600000000001 {
		t.Errorf("rows = %v", rows)
	}
}

func TestOtherServersListen(t *testing.T) {
	for _, s := range []*Server{Redis(t), VictoriaMetrics(t), Prometheus(t, "")} {
		if !s.accepts() {
			t.Errorf("%s does not listen", s.command[0])
		}
	}
}

func TestServerDiesWithTheTestProcess(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux ties a child's life to its parent's")
	}
	if os.Getenv("RIG_CHILD") != "" {
		fmt.Println(Mosquitto(t).Addr)
		time.Sleep(patience)
		return
	}
	reader, writer, err := os.Pipe()
	must(t, err)
	defer reader.Close()
	cmd := exec.Command(os.Args[0], "-test.run", t.Name())
	cmd.Env = append(os.Environ(), "RIG_CHILD=1", "TMPDIR="+t.TempDir())
	cmd.Stdout = writer
	child := Run(t, cmd)
	writer.Close()
	line, err := bufio.NewReader(reader).ReadString('\n')
	must(t, err)
	broker := &Server{Addr: strings.TrimSpace(line)}
	if !broker.accepts() {
		t.Fatalf("no broker at %q", line)
	}
	child.Kill()
	Eventually(t, "the broker to die", func() bool { return !broker.accepts() })
}
