package upstream

import (
	"context"
	"net/http"

	"weir/configs"
	"weir/results"
)

const lineProtocol = "text/plain; charset=utf-8"

// openInflux opens a server that takes line protocol over HTTP.
func openInflux(u configs.Upstream) (*receiver, error) {
	path, tokenScheme := "write", "Token"
	query := map[string]string{"db": u.Database, "rp": u.RetentionPolicy, "precision": "ns"}
	encode := new(results.LineEncoder).Append
	switch {
	case u.Type == configs.ToVictoriaMetrics:
		tokenScheme, encode = "Bearer", (&increments{lines: results.LineEncoder{Dialect: results.VictoriaMetrics}}).append
	case u.Type == configs.ToInfluxDB3:
		tokenScheme, encode = "Bearer", (&increments{lines: results.LineEncoder{Dialect: results.InfluxDB3}}).append
		path, query = "api/v3/write_lp", map[string]string{"db": u.Database, "precision": "nanosecond"}
	case u.Bucket != "":
		path, query = "api/v2/write", map[string]string{"org": u.Org, "bucket": u.Bucket, "precision": "ns"}
	}

	e, err := newEndpoint(u, lineProtocol, tokenScheme)
	if err != nil {
		return nil, err
	}
	e.compress, e.judge = true, judgeInflux
	e.url = e.url.JoinPath(path)
	values := e.url.Query()
	for name, value := range query {
		if value != "" {
			values.Set(name, value)
		}
	}
	e.url.RawQuery = values.Encode()

	// An empty write is checked for its credentials and its database like any other.
	probe := func(ctx context.Context) error {
		r, err := e.request(ctx, http.MethodPost, nil)
		if err != nil || r.status == http.StatusBadRequest && r.mentions("requires points", "was empty") {
			return err
		}
		return judgeInflux(r)
	}
	return &receiver{Sink: e, encode: encode, probe: probe, close: e.client.CloseIdleConnections}, nil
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
