package status

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"weir/internal/testing/rig"
	"weir/results"
	"weir/stream"
)

const (
	rulesFile     = "../packaging/prometheus/weir.rules.yml"
	dashboardFile = "../packaging/grafana/weir.json"
)

func metricsText(s *site) string {
	var b strings.Builder
	s.snapshot.Census, s.snapshot.Disk.Fault = &Census{}, Fault{Error: "a \"cause\"\n\xff"} // so that it has every metric
	writeMetrics(&b, &s.snapshot)
	return b.String()
}

func TestPromtool(t *testing.T) {
	s := healthySite()
	s.snapshot.Pipelines = append(s.snapshot.Pipelines, Pipeline{Name: "a \"b\"\\\n"})
	for _, args := range [][]string{{"check", "metrics"}, {"check", "rules", rulesFile}, {"test", "rules", "testdata/alerts.yml"}} {
		cmd := exec.Command(rig.Tool(t, "promtool"), args...)
		cmd.Stdin = strings.NewReader(metricsText(s))
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("promtool %v: %v\n%s", args, err, out)
		}
	}
}

func TestRulesDashboardAndManualNameRealMetrics(t *testing.T) {
	metrics := metricsText(healthySite())
	for _, path := range []string{rulesFile, dashboardFile} {
		for _, name := range regexp.MustCompile(`weir_\w+`).FindAllString(readFile(t, path), -1) {
			if !regexp.MustCompile(`(?m)^` + name + `[ {]`).MatchString(metrics) {
				t.Errorf("%s names %s, which is not a metric", path, name)
			}
		}
	}
	manual := readFile(t, "../docs/status.md")
	for _, family := range regexp.MustCompile(`# TYPE weir_(\w+)`).FindAllStringSubmatch(metrics, -1) {
		if !strings.Contains(manual, "`"+family[1]+"`") {
			t.Errorf("the manual lacks %s", family[1])
		}
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestPrometheusScrapes(t *testing.T) {
	t.Parallel()
	s := healthySite()
	s.snapshot.Disk.Fault = Fault{Error: "no space"} // so that every panel has something to show
	prometheus := rig.Prometheus(t, fmt.Sprintf(`scrape_configs:
- {job_name: weir, scrape_interval: 200ms, authorization: {credentials: s3cret}, static_configs: [{targets: [%q]}]}`,
		serve(t, s, "s3cret").Address))
	hasData := func(query string) bool {
		code, body := get(t, prometheus.URL+"/api/v1/query?query="+url.QueryEscape(query), nil)
		if code != 200 {
			t.Fatalf("%s: %s", query, body)
		}
		return strings.Contains(body, `"value"`)
	}
	rig.Eventually(t, "two scrapes", func() bool { return hasData(`count_over_time(weir_healthy[1m]) >= 2`) })
	queries := []string{
		`weir_readings_total{pipeline="env",outcome="counted"} == 12300`,
		`sum without (outcome) (weir_messages_total) == weir_messages_received_total`,
		`sum without (outcome) (weir_readings_total) == weir_readings_received_total`,
		`sum without (outcome) (weir_results_total) + weir_results_waiting == weir_results_produced_total`,
		`weir_last_checkpoint_timestamp_seconds == 1767268740`,
	}
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	if err := json.Unmarshal([]byte(readFile(t, dashboardFile)), &dashboard); err != nil || len(dashboard.Panels) == 0 {
		t.Fatalf("the dashboard has no panels: %v", err)
	}
	variables := strings.NewReplacer("$instance", ".+", "$__rate_interval", "1m", "$__range", "6h")
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, variables.Replace(target.Expr))
		}
	}
	for _, query := range queries {
		if !hasData(query) {
			t.Errorf("no data for %s", query)
		}
	}
}

func TestReport(t *testing.T) {
	var lines []string
	Report(&healthySite().snapshot, func(r *stream.Result) {
		line, err := new(results.LineEncoder).Append(nil, r)
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, string(line))
	})
	patterns := []string{
		`^weir .*messages_refused=2,.* 1767268800000000000\n$`,
		`^weir_pipeline,pipeline=env .*readings_counted=12300,.*firings_late=5,`,
		`^weir_upstream,upstream=db .*results_delivered=204,.*results_waiting=1,`,
	}
	if len(lines) != len(patterns) {
		t.Fatalf("lines = %q", lines)
	}
	for i, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(lines[i]) {
			t.Errorf("%q does not match %s", lines[i], pattern)
		}
	}
}
