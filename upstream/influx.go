package upstream

import (
	"context"
	"net/http"

	"weir/results"
)

const lineProtocol = "text/plain; charset=utf-8"

// InfluxDB is a server that overwrites a point: 1.x with Database, or 2.x with Org and Bucket.
type InfluxDB struct {
	HTTP
	Database, RetentionPolicy string
	Org, Bucket               string
}

func (d InfluxDB) open() (*receiver, error) {
	api := writeAPI{"write", map[string]string{"db": d.Database, "rp": d.RetentionPolicy, "precision": "ns"}, "Token"}
	if d.Bucket != "" {
		api = writeAPI{"api/v2/write", map[string]string{"org": d.Org, "bucket": d.Bucket, "precision": "ns"}, "Token"}
	}
	return d.openWriteAPI(api, new(results.LineEncoder).Append)
}

// InfluxDB3 is a server that keeps any one of several writes to a point, so it is sent increments.
type InfluxDB3 struct {
	HTTP
	Database string
}

func (d InfluxDB3) open() (*receiver, error) {
	api := writeAPI{"api/v3/write_lp", map[string]string{"db": d.Database, "precision": "nanosecond"}, "Bearer"}
	parts := increments{lines: results.LineEncoder{Dialect: results.InfluxDB3}}
	return d.openWriteAPI(api, parts.append)
}

// A writeAPI is where a server takes line protocol.
type writeAPI struct {
	path        string
	query       map[string]string // empty values are left out
	tokenScheme string
}

func (h HTTP) openWriteAPI(api writeAPI, encode encoder) (*receiver, error) {
	e, err := h.endpoint(lineProtocol, api.tokenScheme)
	if err != nil {
		return nil, err
	}
	e.compress, e.judge = true, judgeInflux
	e.url = e.url.JoinPath(api.path)
	query := e.url.Query()
	for name, value := range api.query {
		if value != "" {
			query.Set(name, value)
		}
	}
	e.url.RawQuery = query.Encode()

	// An empty write is checked for its credentials and its database like any other.
	probe := func(ctx context.Context) error {
		r, err := e.request(ctx, http.MethodPost, nil)
		onlyEmpty := r.status == http.StatusBadRequest && r.mentions("requires points", "was empty")
		if err != nil || onlyEmpty {
			return err
		}
		return judgeInflux(r)
	}
	return &receiver{Sink: e, encode: encode, secrets: h.secrets(), probe: probe, close: e.client.CloseIdleConnections}, nil
}

func judgeInflux(r reply) error {
	switch r.status {
	case http.StatusNoContent:
		return nil
	case http.StatusBadRequest, http.StatusUnprocessableEntity:
		// These also report a missing parameter or a fault in the server, which must not cost any data.
		return r.failure(r.mentions("partial write", "unable to parse", "parsing failed", "field type conflict",
			"invalid column type", "beyond retention", "outside retention", "number of columns"))
	}
	f := r.failure(false)
	if r.mentions("retention policy not found") { // 1.x calls this a 500
		f.Cause = Misconfigured
	}
	return f
}
