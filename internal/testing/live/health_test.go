package live

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"weir/status"
)

func TestAFailingUpstreamIsNamedWithoutItsSecrets(t *testing.T) {
	g := newGateway(t)
	var mended atomic.Bool
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if mended.Load() {
			w.WriteHeader(http.StatusNoContent)
			return
		}
		w.Header().Set("Retry-After", "1")
		http.Error(w, fmt.Sprint(r.URL, r.Header), http.StatusServiceUnavailable)
	}))
	t.Cleanup(echo.Close)
	g.start(fmt.Sprintf(`upstreams:
  - {name: db, type: influxdb, url: %[1]q, org: o, bucket: b, token: SECRET-token}
  - {name: hook, type: webhook, url: "%[1]s/SECRET-path?key=SECRET-query", headers: [{name: X-Key, value: SECRET-header}]}
pipelines: [%s]`, echo.URL, env))
	g.awaitHealth(http.StatusOK, "ok")
	for i := range 3 {
		g.send("a", time.Now().Add(time.Duration(i)*time.Second))
	}
	g.awaitHealth(http.StatusServiceUnavailable, "upstream db has been failing")
	g.awaitHealth(http.StatusServiceUnavailable, "upstream hook has been failing")
	g.awaitAdvice("left at this rate")

	shown := g.agent.Log() + g.status(0) + g.status(0, "--json") + g.status(0, "a")
	for _, path := range []string{"/healthz", "/metrics", "/api/status", "/api/devices"} {
		_, body := g.get(path)
		shown += body
	}
	g.expect(shown, "UNHEALTHY", "503 Service Unavailable", `weir_upstream_up{upstream="db"} 0`)
	if strings.Contains(shown, "SECRET") {
		t.Errorf("a secret is shown:\n%s", shown)
	}

	mended.Store(true)
	g.awaitHealth(http.StatusOK, "ok")
	g.await("an empty outbox", func(s *status.Snapshot) bool {
		u := s.Upstreams[0]
		return u.Results.Waiting == 0 && u.OldestAge == 0 && !u.LastDelivery.IsZero()
	})
}

func TestALostBrokerIsUnhealthy(t *testing.T) {
	g := newGateway(t)
	g.start(onScreen + "pipelines: [" + env + "]")
	g.awaitAdvice("Pipeline env has matched no topic")
	g.broker.Stop()
	g.awaitHealth(http.StatusServiceUnavailable, "the connection to the broker has been failing")
	g.expect(g.status(0), "NOT CONNECTED")
	g.broker.Start()
	g.awaitHealth(http.StatusOK, "ok")
}

func TestItAnswersWhileTheDiskFails(t *testing.T) {
	g := newGateway(t)
	g.start(onScreen + "pipelines: [" + env + "]")
	limitFiles := func(size uint64) {
		if err := unix.Prlimit(g.agent.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil); err != nil {
			t.Fatal(err)
		}
	}
	limitFiles(1)
	g.send("a", time.Now())
	g.awaitHealth(http.StatusServiceUnavailable, "the disk has been failing")
	_, metrics := g.get("/metrics")
	g.expect(metrics+g.status(0), "weir_disk_up 0", "file too large")
	limitFiles(unix.RLIM_INFINITY)
	g.awaitHealth(http.StatusOK, "ok")
	g.awaitMessages(1)
}

func TestATakenPortStopsNothing(t *testing.T) {
	g := newGateway(t)
	squatter, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	g.address = squatter.Addr().String()
	g.start(onScreen + "pipelines: [" + env + "]")
	g.send("a", time.Now())
	g.awaitMessages(1)
	g.expect(g.agent.Log(), "address already in use")
	g.expect(g.status(0), "address already in use")

	squatter.Close()
	g.await("the listener", func(s *status.Snapshot) bool { return s.Listener == status.Fault{} })
	g.awaitHealth(http.StatusOK, "ok")
	if code, _ := fetch(t, "http://"+g.address+"/metrics"); code != http.StatusUnauthorized {
		t.Errorf("without the token: %d", code)
	}
	if code, _ := g.get("/savepoint"); code != http.StatusNotFound {
		t.Errorf("the listener answers %d for the savepoint, which only the socket may serve", code)
	}
	g.agent.Stop()
	g.expect(g.status(1), "weir is not running")
}
