package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"weir/stream"
)

// queries is an endpoint that takes a form, and answers in JSON.
type queries struct{ *endpoint }

func (h HTTP) queries(path, tokenScheme string) (queries, error) {
	e, err := h.endpoint("application/x-www-form-urlencoded", tokenScheme)
	if err == nil {
		e.url = e.url.JoinPath(path)
	}
	return queries{e}, err
}

func (q queries) ask(ctx context.Context, form url.Values) (*json.Decoder, error) {
	r, err := q.request(ctx, http.MethodPost, []byte(form.Encode()))
	if err == nil && r.status != http.StatusOK {
		err = fmt.Errorf("%s answered a query with %d %s %.200s", r.host, r.status, http.StatusText(r.status), r.body)
	}
	return json.NewDecoder(strings.NewReader(r.body)), err
}

// influxQL is /query, which every version of InfluxDB has. In version 2, a bucket is a database of the same name.
type influxQL struct {
	queries
	database, retentionPolicy string
}

func (h HTTP) influxQL(database, retentionPolicy, bucket, tokenScheme string) (server, error) {
	if bucket != "" {
		database, retentionPolicy, _ = strings.Cut(bucket, "/")
		tokenScheme = "Token"
	}
	q, err := h.queries("query", tokenScheme)
	return influxQL{q, database, retentionPolicy}, err
}

func (d InfluxDB) server() (server, error) {
	return d.influxQL(d.Database, d.RetentionPolicy, d.Bucket, "Token")
}

func (d InfluxDB3) server() (server, error) { return d.influxQL(d.Database, "", d.Bucket, "Bearer") }

var (
	quoteIdentifier = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	quoteText       = strings.NewReplacer(`\`, `\\`, `'`, `\'`)
)

func selectPoint(p *point) string {
	query := fmt.Sprintf(`SELECT * FROM "%s" WHERE time = %d`, quoteIdentifier.Replace(p.measurement), p.time)
	for _, name := range slices.Sorted(maps.Keys(p.tags)) {
		query += fmt.Sprintf(` AND "%s"::tag = '%s'`, quoteIdentifier.Replace(name), quoteText.Replace(p.tags[name]))
	}
	return query + " GROUP BY *"
}

type influxSeries struct {
	Tags    map[string]string
	Columns []string
	Values  [][]any
}

func (s *influxSeries) point(of *point) point {
	p := newPoint(of.measurement, of.time)
	for name, value := range s.Tags {
		p.addTag(name, value)
	}
	for _, row := range s.Values {
		for i, value := range row[:min(len(row), len(s.Columns))] {
			if value != nil {
				p.fields[s.Columns[i]] = valueOf(value)
			}
		}
	}
	return p
}

func (q influxQL) stored(ctx context.Context, wanted []point) ([][]point, error) {
	var statements []string
	for i := range wanted {
		statements = append(statements, selectPoint(&wanted[i]))
	}
	body, err := q.ask(ctx, url.Values{"db": {q.database}, "rp": {q.retentionPolicy}, "q": {strings.Join(statements, "; ")}})
	if err != nil {
		return nil, err
	}
	var answer struct {
		Error   string
		Results []struct {
			Error  string
			Series []influxSeries
		}
	}
	if err := body.Decode(&answer); err != nil {
		return nil, fmt.Errorf("read its answer to a query: %w", err)
	}
	for _, result := range answer.Results {
		answer.Error = cmp.Or(answer.Error, result.Error)
	}
	if answer.Error != "" || len(answer.Results) != len(wanted) {
		return nil, errors.New(cmp.Or(answer.Error, "its answer to a query is incomplete"))
	}
	stored := make([][]point, len(wanted))
	for i, result := range answer.Results {
		for _, series := range result.Series {
			if p := series.point(&wanted[i]); maps.Equal(p.tags, wanted[i].tags) {
				stored[i] = append(stored[i], p)
			}
		}
	}
	return stored, nil
}

// victoriaExport is /api/v1/export, which gives samples as they are stored. Each field is a metric of its own.
type victoriaExport struct {
	queries
	database string
}

func (d VictoriaMetrics) server() (server, error) {
	q, err := d.queries("api/v1/export", "Bearer")
	return victoriaExport{q, d.Database}, err
}

func (v victoriaExport) stored(ctx context.Context, wanted []point) (stored [][]point, err error) {
	stored = make([][]point, len(wanted))
	for i := 0; i < len(wanted) && err == nil; i++ {
		stored[i], err = v.samples(ctx, &wanted[i])
	}
	return stored, err
}

// samples returns a point for each sample.
func (v victoriaExport) samples(ctx context.Context, wanted *point) (stored []point, err error) {
	prefix, labels := wanted.measurement+"_", maps.Clone(wanted.tags)
	if v.database != "" {
		labels["db"] = v.database
	}
	filters := []string{"__name__=~" + strconv.Quote(regexp.QuoteMeta(prefix)+".+")}
	for name, value := range labels {
		if isPlainLabel(name) {
			filters = append(filters, name+"="+strconv.Quote(value))
		}
	}
	millisecond := wanted.time / 1e6
	body, err := v.ask(ctx, url.Values{
		"match[]": {"{" + strings.Join(filters, ",") + "}"},
		"start":   {strconv.FormatInt(millisecond/1000-1, 10)}, "end": {strconv.FormatInt(millisecond/1000+1, 10)},
	})
	if err != nil {
		return nil, err
	}
	for body.More() {
		var series struct {
			Metric     map[string]string
			Values     []float64
			Timestamps []int64
		}
		if err := body.Decode(&series); err != nil {
			return nil, fmt.Errorf("read its answer to a query: %w", err)
		}
		p, field := newPoint(wanted.measurement, wanted.time), strings.TrimPrefix(series.Metric["__name__"], prefix)
		delete(series.Metric, "__name__")
		for name, value := range series.Metric {
			p.addTag(name, value)
		}
		_, isOurs := wanted.fields[field]
		for k, value := range series.Values[:min(len(series.Values), len(series.Timestamps))] {
			if isOurs && series.Timestamps[k] == millisecond && maps.Equal(p.tags, labels) {
				p.fields = map[string]stream.Value{field: stream.Float(value)}
				stored = append(stored, p)
			}
		}
	}
	return stored, nil
}

// isPlainLabel reports whether a label's name can be written in a selector as it is.
func isPlainLabel(name string) bool {
	const letters, digits = "abcdefghijklmnopqrstuvwxyz_", "0123456789"
	return strings.Trim(strings.ToLower(name), letters+digits) == "" && !strings.ContainsAny(name[:1], digits)
}
