package main

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"time"

	"github.com/influxdata/line-protocol/v2/lineprotocol"
)

// A receiver stands in for InfluxDB. While traffic flows it only keeps the bodies.
type receiver struct {
	url  string
	down atomic.Bool

	mutex    sync.Mutex
	requests []request
}

type request struct {
	at        time.Time
	body      []byte
	gzipped   bool
	precision lineprotocol.Precision
}

func newReceiver(t *trial) *receiver {
	r := &receiver{}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, in *http.Request) {
	got := request{at: time.Now(), gzipped: in.Header.Get("Content-Encoding") == "gzip"}
	if in.URL.Query().Get("precision") == "ms" {
		got.precision = lineprotocol.Millisecond
	}
	var err error
	got.body, err = io.ReadAll(in.Body)
	if err != nil || r.down.Load() {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	if len(got.body) > 0 {
		r.mutex.Lock()
		r.requests = append(r.requests, got)
		r.mutex.Unlock()
	}
	w.WriteHeader(http.StatusNoContent)
}

// moveTo decodes the requests that have come since the last call, and reports whether there were any.
func (r *receiver) moveTo(t *trial, l *ledger) bool {
	r.mutex.Lock()
	requests := r.requests
	r.requests = nil
	r.mutex.Unlock()
	for _, got := range requests {
		var lines io.Reader = bytes.NewReader(got.body)
		if got.gzipped {
			var err error
			lines, err = gzip.NewReader(lines)
			t.must(err)
		}
		t.must(l.read(lines, got.precision, got.at))
	}
	return len(requests) > 0
}
