package status

import (
	"cmp"
	"context"
	"embed"
	"encoding/base64"
	"fmt"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"
)

//go:embed page
var page embed.FS

const (
	defaultListed = 50
	maxListed     = 1000
	answerTime    = 5 * time.Second
	scanTime      = 30 * time.Second
)

// API serves the page, the JSON API, /metrics and /healthz. It changes nothing.
type API struct {
	source Source
	census censusTaker
}

// NewAPI returns a handler with no guards: see Listen.
func NewAPI(source Source) *API {
	paced := newPaced(source)
	return &API{source: paced, census: censusTaker{source: paced}}
}

// Assess returns a snapshot with its census, health and advice.
func (a *API) Assess(ctx context.Context) (*Snapshot, error) {
	s, err := a.source.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	s.Census = a.census.get(s.readings())
	s.assess()
	return s, nil
}

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Type", "text/plain; charset=utf-8")
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "this listener is read-only", http.StatusMethodNotAllowed)
		return
	}
	var err error
	switch r.URL.Path {
	case "/healthz", "/metrics", "/api/status":
		err = a.serveSnapshot(w, r)
	case "/api/devices":
		err = a.serveDevices(w, r)
	case "/api/device":
		err = a.serveDevice(w, r)
	case "/api/plot":
		err = a.servePlot(w, r)
	default:
		serveFile(w, r)
	}
	if err != nil {
		http.Error(w, "the agent does not answer: "+err.Error(), http.StatusServiceUnavailable)
	}
}

func (a *API) serveSnapshot(w http.ResponseWriter, r *http.Request) error {
	ctx, cancel := context.WithTimeout(r.Context(), answerTime)
	defer cancel()
	s, err := a.Assess(ctx)
	if err != nil {
		return err
	}
	switch r.URL.Path {
	case "/metrics":
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		writeMetrics(w, s)
	case "/api/status":
		return serveJSON(w, s)
	default:
		if len(s.Problems) > 0 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprint(w, s.Verdict())
	}
	return nil
}

func (a *API) serveDevices(w http.ResponseWriter, r *http.Request) error {
	query, limit := r.URL.Query(), defaultListed
	if query.Has("limit") {
		given, err := strconv.Atoi(query.Get("limit"))
		if limit = given; err != nil || limit < 0 || limit > maxListed {
			return badRequest(w, fmt.Sprintf("limit must be a number from 0 to %d; narrow the list with q", maxListed))
		}
	}
	ctx, cancel := context.WithTimeout(r.Context(), scanTime)
	defer cancel()
	list, err := listDevices(ctx, a.source, query.Get("q"), limit)
	if err != nil {
		return err
	}
	return serveJSON(w, list)
}

func (a *API) serveDevice(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	name := query.Get("name")
	id, err := base64.StdEncoding.DecodeString(query.Get("id"))
	byID := query.Has("pipeline") && query.Has("id")
	if name == "" && !byID || err != nil {
		return badRequest(w, "give the device's name, and optionally its pipeline and id as /api/devices lists them")
	}
	ctx, cancel := context.WithTimeout(r.Context(), scanTime)
	defer cancel()
	var report *DeviceReport
	if byID {
		report, err = reportByID(ctx, a.source, name, query.Get("pipeline"), id)
	} else {
		report, err = reportDevice(ctx, a.source, name)
	}
	if err != nil {
		return err
	}
	return serveJSON(w, report)
}

func (a *API) servePlot(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	span := cmp.Or(query.Get("span"), "hour")
	id, err := base64.StdEncoding.DecodeString(query.Get("id"))
	if err != nil || !query.Has("pipeline") || plotSpans[span] == 0 {
		return badRequest(w, "give the device's pipeline and id as /api/devices lists them, and optionally a field and a span of hour, day or week")
	}
	ctx, cancel := context.WithTimeout(r.Context(), scanTime)
	defer cancel()
	plot, err := plotDevice(ctx, a.source, query.Get("pipeline"), id, span, query.Get("field"))
	if err != nil {
		return err
	}
	return serveJSON(w, plot)
}

func badRequest(w http.ResponseWriter, why string) error {
	http.Error(w, why, http.StatusBadRequest)
	return nil
}

func serveJSON[T Answer](w http.ResponseWriter, value *T) error {
	w.Header().Set("Content-Type", "application/json")
	return WriteJSON(w, value)
}

// serveFile names the types itself, since package mime would load the system's whole table.
func serveFile(w http.ResponseWriter, r *http.Request) {
	name := strings.TrimPrefix(r.URL.Path, "/")
	if name == "" {
		name = "index.html"
	}
	content, err := page.ReadFile("page/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	types := map[string]string{".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
	w.Header().Set("Content-Type", types[path.Ext(name)]+"; charset=utf-8")
	_, _ = w.Write(content) // the browser has gone
}
