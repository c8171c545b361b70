package status

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestGuards(t *testing.T) {
	host := func(name string) func(*http.Request) { return func(r *http.Request) { r.Host = name } }
	method := func(name string) func(*http.Request) { return func(r *http.Request) { r.Method = name } }
	bearer := func(token string) func(*http.Request) {
		return func(r *http.Request) { r.Host = "gateway.test"; r.Header.Set("Authorization", "Bearer "+token) }
	}
	for _, tc := range []struct {
		name, token string
		change      func(*http.Request)
		want        int
	}{
		{"loopback", "", nil, 200},
		{"a tunnel to another port", "", host("LOCALHOST:8000"), 200},
		{"IPv6", "", host("[::1]:9476"), 200},
		{"a foreign host", "", host("other.test"), 403},
		{"a host that starts like loopback", "", host("127.0.0.1.other.test:9476"), 403},
		{"a host that starts like localhost", "", host("localhost.other.test"), 403},
		{"POST", "", method("POST"), 405},
		{"DELETE", "", method("DELETE"), 405},
		{"no token", "s3cret", nil, 401},
		{"an empty token", "s3cret", bearer(""), 401},
		{"part of the token", "s3cret", bearer("s3cre"), 401},
		{"the token, by any name of the gateway", "s3cret", bearer("s3cret"), 200},
		{"the token as a password", "s3cret", func(r *http.Request) { r.SetBasicAuth("", "s3cret") }, 200},
	} {
		address := serve(t, healthySite(), tc.token).Address
		for _, path := range []string{"/", "/app.js", "/metrics", "/healthz", "/api/status", "/api/devices", "/api/device?name=a"} {
			if code, body := get(t, "http://"+address+path, tc.change); code != tc.want || strings.Contains(body, "s3cret") {
				t.Errorf("%s: %s = %d %.80q, want %d", tc.name, path, code, body, tc.want)
			}
		}
	}
}

func TestOnlyLoopbackGoesWithoutAToken(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		l, err := Listen(address, "", nil, slog.Default())
		if err == nil {
			l.Close()
		}
		if err == nil || !strings.Contains(err.Error(), "status.token_file") {
			t.Errorf("Listen(%q) = %v", address, err)
		}
	}
}

func TestBadRequests(t *testing.T) {
	address := serve(t, healthySite(), "").Address
	for path, want := range map[string]int{
		"/api/devices?limit=1001": 400, "/api/devices?limit=-1": 400, "/api/devices?limit=x": 400, "/api/devices?limit=0": 200,
		"/api/device": 400, "/api/device?name=a&pipeline=env&id=*": 400, "/api/device?name=a&pipeline=none&id=": 200,
		"/../api.go": 404, "/savepoint": 404,
	} {
		if code, body := get(t, "http://"+address+path, nil); code != want {
			t.Errorf("%s = %d %q, want %d", path, code, body, want)
		}
	}
}

func TestHealth(t *testing.T) {
	for _, tc := range []struct {
		change func(*site)
		code   int
		want   string
	}{
		{func(*site) {}, 200, "ok\n"},
		{func(s *site) { s.snapshot.Broker.Fault = Fault{"EOF", 2} }, 200, "ok\n"},
		{func(s *site) { s.snapshot.Broker.Fault = Fault{"EOF", 75} }, 503, "the connection to the broker has been failing for 1m15s: EOF\n"},
		{func(s *site) { s.snapshot.Disk.Fault = Fault{"no space", 1} }, 503, "the disk has been failing for 1s: no space\n"},
		{func(s *site) { s.snapshot.Upstreams[0].Fault = Fault{"401\x1b", 10} }, 503, "upstream db has been failing for 10s: 401\\x1b\n"},
		{func(s *site) { s.err = context.DeadlineExceeded }, 503, "the agent does not answer: context deadline exceeded\n"},
	} {
		s := healthySite()
		tc.change(s)
		if code, body := get(t, "http://"+serve(t, s, "").Address+"/healthz", nil); code != tc.code || body != tc.want {
			t.Errorf("got %d %q, want %d %q", code, body, tc.code, tc.want)
		}
	}
}

func TestAddressKeepsNoSecret(t *testing.T) {
	for given, want := range map[string]string{
		"https://me:pw@hooks.test:8443/T0/secret?key=k#f": "https://hooks.test:8443",
		"tcp://me:p w@broker":                             "",
		"me:pw@broker":                                    "",
	} {
		if got := Address(given); got != want {
			t.Errorf("Address(%q) = %q, want %q", given, got, want)
		}
	}
}

func TestSocketAtAnyDepth(t *testing.T) {
	for _, name := range []string{"s", strings.Repeat("deep/", 40)} {
		dir := filepath.Join(t.TempDir(), name)
		path := filepath.Join(dir, SocketName)
		client := NewClient(dir)
		notRunning := func(when string) {
			if _, err := client.Snapshot(t.Context()); !errors.Is(err, ErrNotRunning) {
				t.Errorf("%s: %v", when, err)
			}
		}
		notRunning("with no directory")
		if err := os.MkdirAll(dir, 0o700); err != nil {
			t.Fatal(err)
		}
		dead, err := ListenSocket(dir)
		if err != nil {
			t.Fatal(err)
		}
		dead.(socket).UnixListener.Close()
		notRunning("after a crash")

		listener, err := ListenSocket(dir)
		if err != nil {
			t.Fatal(err)
		}
		go http.Serve(listener, NewAPI(healthySite())) //nolint:errcheck // it ends with Close
		if s, err := client.Snapshot(t.Context()); err != nil || s.Messages.Received != 12345 {
			t.Errorf("Snapshot = %v, %v", s, err)
		}
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("the socket is %v, %v", info, err)
		}
		listener.Close()
		if _, err := os.Stat(path); err == nil {
			t.Error("Close left the socket")
		}
	}
}
