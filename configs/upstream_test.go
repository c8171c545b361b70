package configs

import (
	"strings"
	"testing"
)

func TestUpstreamRules(t *testing.T) {
	const window = ", window: {type: tumbling, size: 1m}"
	const env = "{name: env, topic: 'sensors/{device}/env'" + window + "}"
	const everything = "{name: env, topic: '#'" + window
	const broker = "type: mqtt, url: 'tcp://127.0.0.1:1883'"
	withoutKafka := map[bool]string{false: "-tags full"}[withKafka]
	for _, tc := range []struct{ upstream, pipelines, want string }{
		{"type: influxdb, url: 'http://db', database: d", env, ""},
		{"type: influxdb, url: 'http://db'", env, "set database for 1.x"},
		{"type: influxdb, url: 'http://db', bucket: b", env, "set org"},
		{"type: influxdb, url: 'http://db', org: o, bucket: b, database: d", env, "this is for 1.x"},
		{"type: influxdb, url: 'http://db/write?db=d&p=hunter2', database: d", env, "address alone"},
		{"type: influxdb, url: 'http://db', database: d, topic: t", env, "no use for it"},
		{"type: influxdb, url: 'http://db', database: d, tls: {server_name: db}", env, "use https://"},
		{"type: influxdb, url: 'http://db', database: d, username: u, token: hunter2", env, "keep one"},
		{"type: influxdb, url: 'http://db', database: d", env + ", {name: b, topic: b, output: {measurement: env, counts: float}" + window + "}", "same output.counts"},
		{"type: influxdb, url: 'http://db', database: d", "{name: a, topic: a, time: {field: ts}, allowed_lateness: 0s" + window + "}, {name: a_late, topic: b" + window + "}", "too-late readings"},
		{"type: influxdb3, url: 'http://db'", env, "set database"},
		{"type: influxdb3, url: 'http://db', bucket: b", env, ""},
		{"type: influxdb3, url: 'http://db', bucket: b, database: d", env, "bucket is for Cloud"},
		{"type: victoriametrics, url: 'http://db'", "{name: s, topic: a, window: {type: session, gap: 1m}, having: 'count > 2'}", "filter in the query"},
		{"type: webhook, url: 'http://h', headers: [{name: 'a b', value: v}]", env, "cannot name a header"},
		{`type: webhook, url: 'http://h', headers: [{name: a, value: "hunter2\r\nB: c"}]`, env, "line break"},
		{"type: webhook, url: 'http://h', format: accumulators", env, "json, line"},
		{"type: redis, url: 'redis://h/cache'", env, "database number"},
		{broker, env, ""},
		{broker + ", format: accumulators", env, ""},
		{broker + ", format: accumulators", "{name: s, topic: a, window: {type: session, gap: 1m}}", `weir.yaml:2: pipelines[0].upstreams: upstream "mqtt" takes accumulators`},
		{broker + ", format: accumulators", "{name: s, topic: a, window: {type: session, gap: 1m}, upstreams: []}", ""},
		{broker + ", topic: 'out/+'", env, "wildcard"},
		{broker + ", topic: 'out/{devcie}'", env, `did you mean "device"`},
		{broker + ", topic: 'sensors/{device}/{pipeline}'", env, "its own results"},
		{broker + ", topic: 'sensors/{key...}'", env, "its own results"},
		{broker + ", topic: 'sensors/{device}/summary'", env, ""},
		{broker, everything + "}", "its own results"},
		{broker, everything + ", exclude: ['weir/#']}", ""},
		{broker, everything + ", exclude: ['weir/+/+']}", "its own results"},
		{broker + ", separate_broker: true", everything + "}", "the broker that weir reads from"},
		{"type: mqtt, url: 'tcp://localhost'", everything + "}", "its own results"},
		{"type: mqtt, url: 'tcp://cloud', separate_broker: true", everything + "}", ""},
		{"type: kafka, brokers: ['k:9092']", env, withoutKafka},
	} {
		_, err := Parse("weir.yaml", []byte("upstreams: [{"+tc.upstream+"}]\npipelines: ["+tc.pipelines+"]"), ForRun)
		got := ""
		if err != nil {
			got = err.Error()
		}
		if (got == "") != (tc.want == "") || !strings.Contains(got, tc.want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %q, want %q", tc.upstream, got, tc.want)
		}
	}
}

func TestTheHostTagStaysUnlessItIsReplacedOrRemoved(t *testing.T) {
	const rest = "\nupstreams: [{type: mqtt, url: 'tcp://b', topic: 'out/{host}'}]\npipelines: [{name: p, topic: a, window: {type: none}}]"
	for _, tc := range []struct {
		tags           string
		added, hasHost bool
	}{
		{"", true, true},
		{"tags: [{name: site, value: north}]", true, true},
		{"tags: [{name: site, value: '${WEIR_TEST_UNSET}'}]", true, true},
		{"tags: [{name: host, value: gw}]", false, true},
		{"tags: []", false, false},
	} {
		cfg, err := Parse("weir.yaml", []byte(tc.tags+rest), ForReplay)
		if (err == nil) != tc.hasHost || err == nil && cfg.AddsHostTag() != tc.added {
			t.Errorf("%s: got %+v, %v", tc.tags, cfg, err)
		}
	}
}

func TestKafkaCannotFeedItself(t *testing.T) {
	_, err := Parse("weir.yaml", []byte(`
kafka: {brokers: ["k:9092"], topics: [weir_late]}
upstreams: [{type: kafka, brokers: ["k:9092"], tls: {}}]
pipelines: [{name: env, topic: "#", window: {type: tumbling, size: 1m}}]`), ForRun)
	if want := map[bool]string{true: "its own results", false: "-tags full"}[withKafka]; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestEmptyTLSEncryptsKafka(t *testing.T) {
	cfg, err := Parse("weir.yaml", []byte(`
upstreams: [{type: kafka, brokers: ["k:9092"], tls: {}}]
pipelines: [{name: env, topic: a, window: {type: tumbling, size: 1m}}]`), ForRun)
	if (err == nil) != withKafka || withKafka && cfg.Upstreams[0].Cluster().TLS == nil {
		t.Errorf("got %+v, %v", cfg, err)
	}
}
