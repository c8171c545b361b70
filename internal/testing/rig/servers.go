package rig

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Mosquitto starts a broker with the settings that weir recommends. Each extra line of
// mosquitto.conf replaces the rig's line for the same option. $WEIR_MOSQUITTO names another build.
func Mosquitto(t T, extraConfig ...string) *Server {
	t.Helper()
	path := os.Getenv("WEIR_MOSQUITTO")
	if path == "" {
		path = Tool(t, "mosquitto")
	}
	s := newServer(t, "tcp")
	extra := strings.Split(strings.Join(extraConfig, "\n"), "\n")
	defaults := slices.DeleteFunc([]string{
		"user root", // a change of user would cancel the signal that ends it with the test
		"allow_anonymous true",
		"persistence true",
		"persistence_location " + s.Dir + "/",
		"max_inflight_messages 1000",
		"max_queued_messages 1000000",
		"set_tcp_nodelay true",
	}, func(line string) bool {
		option, _, _ := strings.Cut(line, " ")
		return slices.ContainsFunc(extra, func(given string) bool { return strings.HasPrefix(given, option+" ") })
	})
	lines := slices.Concat(defaults, []string{fmt.Sprintf("listener %d 127.0.0.1", s.Port)}, extra, []string{""})
	return s.run(path, "-c", s.writeFile("mosquitto.conf", strings.Join(lines, "\n")))
}

// Redis starts a Redis server that keeps its data through a restart.
func Redis(t T, extraArgs ...string) *Server {
	t.Helper()
	s := newServer(t, "redis")
	return s.run(append([]string{Tool(t, "redis-server"), "--bind", "127.0.0.1", "--port", strconv.Itoa(s.Port),
		"--dir", s.Dir, "--save", "", "--appendonly", "yes"}, extraArgs...)...)
}

// VictoriaMetrics starts a single node that accepts old points and shows new ones at once.
// GET /internal/force_flush makes what was written searchable.
func VictoriaMetrics(t T, extraArgs ...string) *Server {
	t.Helper()
	s := newHTTPServer(t, "/health")
	return s.run(append([]string{Tool(t, "victoria-metrics"), "-httpListenAddr", s.Addr, "-storageDataPath", s.Dir + "/data",
		"-retentionPeriod", "100y", "-search.latencyOffset", "0s", "-search.disableCache", "-memory.allowedBytes", "256MB"}, extraArgs...)...)
}

// Prometheus starts a server with the given prometheus.yml.
func Prometheus(t T, config string, extraArgs ...string) *Server {
	t.Helper()
	s := newHTTPServer(t, "/-/ready")
	return s.run(append([]string{Tool(t, "prometheus"), "--web.listen-address", s.Addr, "--storage.tsdb.path", s.Dir + "/data",
		"--config.file", s.writeFile("prometheus.yml", config)}, extraArgs...)...)
}

func newHTTPServer(t T, readyPath string) *Server {
	t.Helper()
	s := newServer(t, "http")
	s.ready = func() bool {
		response, err := httpClient().Get(s.URL + readyPath)
		if err != nil {
			return false
		}
		response.Body.Close()
		return response.StatusCode < 300
	}
	return s
}

// httpClient keeps no connection, so that none outlives a server's restart.
func httpClient() *http.Client {
	return &http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true}}
}
