package upstream

import (
	"compress/gzip"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"weir/results"
)

// A mock is an HTTP server that records requests, and answers as it is told.
type mock struct {
	*httptest.Server
	sync.Mutex
	answer http.HandlerFunc
	last   *http.Request
	bodies []string
}

func newMock(t *testing.T) *mock {
	m := new(mock)
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/ping") {
			return
		}
		var body io.Reader = r.Body
		if r.Header.Get("Content-Encoding") == "gzip" {
			var err error
			if body, err = gzip.NewReader(r.Body); err != nil {
				t.Error(err)
				return
			}
		}
		text, err := io.ReadAll(body)
		if err != nil {
			t.Error(err)
		}
		m.Lock()
		m.last, m.bodies = r, append(m.bodies, string(text))
		answer := m.answer
		m.Unlock()
		answer(w, r)
	}))
	m.replies(http.StatusNoContent, "")
	t.Cleanup(m.Close)
	return m
}

func (m *mock) answers(answer http.HandlerFunc) {
	m.Lock()
	defer m.Unlock()
	m.answer = answer
}

func (m *mock) replies(status int, body string, header ...string) {
	m.answers(func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	})
}

func TestRequestsFollowEachDocumentedAPI(t *testing.T) {
	const line = "env,device=d1 v_count=3i 1767225600000000000\n"
	for _, tc := range []struct{ keys, uri, authorization, body string }{
		{"type: influxdb, database: 'a b&c', retention_policy: week, username: u, password: p", "/base/write?db=a+b%26c&precision=ns&rp=week", "Basic dTpw", line},
		{"type: influxdb, org: acme, bucket: b, token: t", "/base/api/v2/write?bucket=b&org=acme&precision=ns", "Token t", line},
		{"type: influxdb3, database: d, token: t", "/base/api/v3/write_lp?db=d&precision=nanosecond", "Bearer t", line},
		{"type: influxdb3, bucket: b, token: t", "/base/api/v2/write?bucket=b&precision=ns", "Token t", line},
		{"type: victoriametrics, token: t", "/base/write?precision=ns", "Bearer t", line},
		{"type: webhook, format: line, headers: [{name: authorization, value: Key k}]", "/base/", "Key k", line},
		{"type: webhook, token: t", "/base/", "Bearer t", string(results.AppendJSON(nil, minute("d1", 0, 3))) + "\n"},
	} {
		m := newMock(t)
		routeTo(t, "url: '%s/base/', %s", m.URL, tc.keys).send(minute("d1", 0, 3))
		if got := m.last; got.RequestURI != tc.uri || got.Header.Get("Authorization") != tc.authorization || m.bodies[0] != tc.body {
			t.Errorf("%s: got %s, %q, %q", tc.keys, got.RequestURI, got.Header.Get("Authorization"), m.bodies)
		}
	}
}

func TestEachResponseGetsItsAction(t *testing.T) {
	const soon, slowly, setAside = firstRetry, slowestRetry, time.Duration(0)
	const influx, webhook = "type: influxdb, org: o, bucket: b", "type: webhook"
	elsewhere := newMock(t)
	for _, tc := range []struct {
		keys   string
		status int
		body   string
		header []string
		want   time.Duration
	}{
		{influx, 200, "<html>Log in</html>", nil, slowly},
		{influx, 307, "", []string{"Location", elsewhere.URL}, slowly},
		{influx, 500, "timeout", nil, soon},
		{influx, 500, `{"error":"retention policy not found: week"}`, nil, slowly},
		{influx, 500, `{"code":"internal error","message":"unexpected error writing points to database: partial write: points beyond retention policy dropped=1"}`, nil, setAside},
		{influx, 400, `{"code":"invalid","message":"no data written, errors encountered on line(s): line 1: timestamp overflows i64"}`, nil, setAside},
		{influx, 400, `{"code":"invalid","message":"failed to parse line protocol: errors encountered on line(s):\nerror parsing line 1 (1-based): Invalid measurement"}`, nil, setAside},
		{influx, 400, `{"code":"invalid","message":"dml handler error: schema conflict: table env, column v_count is type f64 but write has type i64"}`, nil, setAside},
		{influx, 400, `{"code":"invalid","message":"line protocol parse failed"}`, nil, setAside},
		{influx, 502, "", nil, soon},
		{influx, 429, "", []string{"Retry-After", "120"}, 2 * time.Minute},
		{influx, 503, "", []string{"Retry-After", "Thu, 01 Jan 2026 00:01:30 GMT", "Date", "Thu, 01 Jan 2026 00:00:00 GMT"}, 90 * time.Second},
		{influx, 503, "", []string{"Retry-After", "4000000000"}, longestWait},
		{influx, 401, "", nil, slowly},
		{influx, 403, "", nil, slowly},
		{influx, 404, `{"code":"not found","message":"bucket \"b\" not found"}`, nil, slowly},
		{influx, 413, "", nil, setAside},
		{influx, 400, `{"code":"invalid","message":"unable to parse 'x': missing fields"}`, nil, setAside},
		{influx, 422, `{"message":"failure writing points to database: partial write: field type conflict"}`, nil, setAside},
		{influx, 400, `{"error":"partial write of line protocol occurred","data":[]}`, nil, setAside},
		{influx, 400, `{"error":"database is required"}`, nil, slowly},
		{influx, 400, `{"error":"write buffer error: wal is shutting down"}`, nil, slowly},
		{webhook, 200, "<!DOCTYPE html><title>Hotel Wi-Fi</title>", nil, slowly},
		{webhook, 302, "", []string{"Location", elsewhere.URL}, slowly},
		{webhook, 400, "", nil, slowly},
		{webhook, 422, "", nil, setAside},
		{webhook, 503, "", nil, soon},
	} {
		t.Run(fmt.Sprint(tc.status, tc.body), func(t *testing.T) {
			m := newMock(t)
			m.replies(tc.status, tc.body, tc.header...)
			r := routeTo(t, "url: '%s', %s", m.URL, tc.keys)
			r.backoff.RandomizationFactor = 0
			r.put(minute("d1", 0, 1), minute("d2", 0, 1))
			if tc.want == setAside {
				if r.send(); len(r.aside) != 2 || !strings.Contains(r.aside[1], "d2") || !strings.Contains(r.aside[1], fmt.Sprint(tc.status)) {
					t.Errorf("set aside %q", r.aside)
				}
				return
			}
			if got := r.fails(fmt.Sprint(tc.status)); got != tc.want {
				t.Errorf("retry in %v, want %v", got, tc.want)
			}
			m.replies(http.StatusNoContent, "")
			if r.send(); r.delivered != 2 || m.bodies[0] != m.bodies[1] {
				t.Errorf("%d delivered, in %q", r.delivered, m.bodies)
			}
		})
	}
	if len(elsewhere.bodies) > 0 {
		t.Error("a redirect was followed")
	}
}

func TestATimeoutIsRetriedWithASmallerBatch(t *testing.T) {
	m := newMock(t)
	m.answers(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	r := routeTo(t, "type: webhook, url: '%s', timeout: 100ms", m.URL)
	r.put(minute("d1", 0, 1), minute("d2", 0, 1))
	r.fails("deadline")
	m.replies(http.StatusOK, "ok")
	r.timeout = time.Minute
	if r.Step(t.Context()); r.delivered != 1 {
		t.Errorf("the next batch had %d results", r.delivered)
	}
}

func TestNoSecretIsShownEvenIfTheServerEchoesIt(t *testing.T) {
	m := newMock(t)
	status := http.StatusUnprocessableEntity
	m.answers(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		w.WriteHeader(status)
		fmt.Fprint(w, "partial write \x1b[2J\n", r.RequestURI, r.Header["Authorization"], r.Header["X-Key"], user, password)
	})
	for _, keys := range []string{
		"type: influxdb, database: d, url: '" + strings.Replace(m.URL, "//", "//u:hunter2@", 1) + "'",
		"type: influxdb, org: o, bucket: b, token: hunter2, url: '" + m.URL + "'",
		"type: webhook, headers: [{name: x-key, value: hunter2}], url: '" + m.URL + "/hook/hunter2path?key=hunter2query'",
		"type: webhook, url: '" + m.URL + "/a/hunter2?k=hunter2'",
	} {
		r := routeTo(t, "%s", keys)
		status = http.StatusUnprocessableEntity
		r.send(minute("d1", 0, 1))
		status = http.StatusUnauthorized
		r.put(minute("d1", 1, 1))
		r.fails("401")
		shown := fmt.Sprint(r.log, r.Health(), r.aside, Probe(t.Context(), configured(t, "%s", keys)))
		if strings.Contains(shown, "hunter2") || strings.Contains(shown, "dTpodW50ZXIy") || strings.Contains(shown, "\x1b") || !strings.Contains(shown, "***") {
			t.Errorf("%s shows %s", keys, shown)
		}
	}
	m.Close()
	r := routeTo(t, "type: webhook, url: '%s/s3?k=s3'", m.URL)
	r.put(minute("d1", 0, 1))
	if r.fails("refused"); strings.Contains(r.Health().Error, "s3") {
		t.Errorf("the URL shows in %q", r.Health().Error)
	}
}

func TestAPrivateCAIsTrustedOnlyIfNamed(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	routeTo(t, "type: webhook, url: '%s', tls: {ca_file: '%s'}", server.URL, ca).send(minute("d1", 0, 1))
	r := routeTo(t, "type: webhook, url: '%s'", server.URL)
	r.put(minute("d1", 0, 1))
	r.fails("certificate")
}

func TestBackfillGivesUpAndSaysWhatWasRefused(t *testing.T) {
	m := newMock(t)
	for status, want := range map[int]string{503: "gave up after 0 results", 401: "credentials", 422: "took 0 results and refused 1"} {
		m.replies(status, "")
		b, err := NewBackfill(t.Context(), configured(t, "type: webhook, url: '%s'", m.URL), nil)
		if err != nil {
			t.Fatal(err)
		}
		b.patience = 400 * time.Millisecond
		forAnother := minute("d2", 0, 1)
		forAnother.Upstreams = []string{"another"}
		_, _ = b.Add(forAnother), b.Add(minute("d1", 0, 1))
		if err := b.Close(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%d: got %v, want %q", status, err, want)
		}
	}
}

func TestBlockedOutputIsPrintedOnce(t *testing.T) {
	reader, writer := io.Pipe()
	r := routeTo(t, "type: stdout, format: line, timeout: 50ms")
	r.to.Sink = &fileWriter{out: writer}
	r.put(minute("d1", 0, 1), minute("d2", 0, 1))
	r.fails("blocked")
	r.timeout = time.Minute
	go func() {
		defer writer.Close()
		r.send(minute("d3", 0, 1))
	}()
	text, _ := io.ReadAll(reader)
	if want := strings.ReplaceAll("env,device=d1 Xenv,device=d2 Xenv,device=d3 X", "X", "v_count=1i 1767225600000000000\n"); string(text) != want {
		t.Errorf("printed %q", text)
	}
}

type writes []string

func (w *writes) Write(b []byte) (int, error) {
	*w = append(*w, string(b))
	return len(b), nil
}

func TestOutputIsWrittenInWholeLinesThatAPipeCannotSplit(t *testing.T) {
	line, long := strings.Repeat("x", 1023)+"\n", strings.Repeat("y", 5000)+"\n"
	var got writes
	if err := (&fileWriter{out: &got}).Write(t.Context(), []byte(strings.Repeat(line, 5)+long+line)); err != nil {
		t.Fatal(err)
	}
	if want := (writes{strings.Repeat(line, 4), line, long, line}); !slices.Equal(got, want) {
		t.Errorf("wrote %.20q", got)
	}
}
