package upstream

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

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
	api := version1API(d.Database, d.RetentionPolicy, "Token")
	if d.Bucket != "" {
		api = version2API(d.Org, d.Bucket)
	}
	e, err := d.writeEndpoint(api)
	if err != nil {
		return nil, err
	}
	ping, _ := url.Parse(d.URL) // writeEndpoint has parsed it
	guard := &overwriteGuard{endpoint: e, ping: ping.JoinPath("ping")}
	to := d.receiver(e, new(results.LineEncoder).Append)
	to.Sink, to.probe = guard, func(ctx context.Context) error { return cmp.Or(guard.check(ctx), e.writeNothing(ctx)) }
	return to, nil
}

// An overwriteGuard keeps revisions from an InfluxDB 3, which takes them on its older endpoints, and then keeps any one.
type overwriteGuard struct {
	*endpoint
	ping    *url.URL
	checked bool // since the last failure, which may have been an upgrade
}

func (g *overwriteGuard) check(ctx context.Context) error {
	r, err := g.exchange(ctx, http.MethodGet, g.ping, nil)
	if err != nil {
		return err
	}
	return r.refuseVersion3()
}

func (g *overwriteGuard) Write(ctx context.Context, batch []byte) error {
	if !g.checked {
		if err := g.check(ctx); err != nil {
			return err
		}
	}
	r, err := g.request(ctx, http.MethodPost, batch)
	err = cmp.Or(err, r.refuseVersion3())
	if g.checked = err == nil; !g.checked {
		return err
	}
	return g.judge(r)
}

func (r reply) refuseVersion3() error {
	version := strings.TrimPrefix(r.header.Get("X-Influxdb-Version"), "v")
	isCloudDedicated := strings.HasSuffix(r.host, ".a.influxdb.io")
	if r.header.Get("Cluster-Uuid") == "" && !strings.HasPrefix(version, "3.") && !isCloudDedicated {
		return nil
	}
	return &Failure{Cause: Misconfigured, Err: fmt.Errorf(
		"%s is InfluxDB 3, which may keep the older of two writes to a point; set type: influxdb3, and the waiting results follow", r.host)}
}

// InfluxDB3 is a server that keeps any one of several writes to a point, so it is sent increments.
// Core and Enterprise take Database. Cloud Serverless and Dedicated have only version 2's endpoint, and take Bucket.
type InfluxDB3 struct {
	HTTP
	Database    string
	Org, Bucket string
}

// It answers at its next flush, once a second, so a request must carry all of a second's results. It takes 10 MiB.
var influxDB3Limit = batchLimit{results: 25_000, bytes: 6 << 20}

func (d InfluxDB3) open() (*receiver, error) {
	api := writeAPI{"api/v3/write_lp", map[string]string{"db": d.Database, "precision": "nanosecond"}, "Bearer"}
	if d.Bucket != "" {
		api = version2API(d.Org, d.Bucket)
	}
	e, err := d.writeEndpoint(api)
	if err != nil {
		return nil, err
	}
	parts := increments{lines: results.LineEncoder{Dialect: results.InfluxDB3}}
	to := d.receiver(e, parts.append)
	to.limit = influxDB3Limit
	return to, nil
}

// A writeAPI is where a server takes line protocol.
type writeAPI struct {
	path        string
	query       map[string]string // empty values are left out
	tokenScheme string
}

func version1API(database, retentionPolicy, tokenScheme string) writeAPI {
	return writeAPI{"write", map[string]string{"db": database, "rp": retentionPolicy, "precision": "ns"}, tokenScheme}
}

func version2API(org, bucket string) writeAPI {
	return writeAPI{"api/v2/write", map[string]string{"org": org, "bucket": bucket, "precision": "ns"}, "Token"}
}

func (h HTTP) writeEndpoint(api writeAPI) (*endpoint, error) {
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
	return e, nil
}

func (h HTTP) receiver(e *endpoint, encode encoder) *receiver {
	return &receiver{Sink: e, encode: encode, secrets: h.secrets(), probe: e.writeNothing, close: e.client.CloseIdleConnections}
}

// writeNothing makes an empty write, which is checked for its credentials and its database like any other.
func (e *endpoint) writeNothing(ctx context.Context) error {
	r, err := e.request(ctx, http.MethodPost, nil)
	onlyEmpty := r.status == http.StatusBadRequest && r.mentions("requires points", "was empty", "empty write")
	if err != nil || onlyEmpty {
		return err
	}
	return judgeInflux(r)
}
