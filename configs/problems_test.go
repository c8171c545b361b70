package configs_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"weir/configs"
)

func refusal(t *testing.T, name, text string) string {
	t.Helper()
	_, err := configs.Parse(name, []byte(text), configs.ForRun)
	if _, ok := errors.AsType[*configs.Problems](err); !ok {
		t.Fatalf("%s: got %v, want problems", text, err)
	}
	return err.Error()
}

func TestEachMistakeIsReportedOnce(t *testing.T) {
	edit := func(old, replacement string) string { return strings.Replace(minimal, old, replacement, 1) }
	for _, tc := range []struct{ text, want string }{
		{minimal + "bogus:", "6: bogus: unknown key; use one of state_dir,"},
		{minimal + "bogus: {}", "6: bogus: unknown key"},
		{edit("window", "windw"), `5: pipelines[0].windw: unknown key; did you mean "window"?`},
		{edit("size", "szie"), `5: pipelines[0].window.szie: unknown key; did you mean "size"?`},
		{edit("tumbling", "tumblng"), `5: pipelines[0].window.type: "tumblng" is not known; did you mean "tumbling"?`},
		{minimal + "    idle_timeout: 5s", `6: pipelines[0].idle_timeout: unknown key; it belongs under "watermark"`},
		{minimal + "mqtt.url: x", "6: mqtt.url: unknown key; nest it"},
		{minimal + "state_ttl: 1d\nState_TTL: 2d", "7: state_ttl: this key is already on line 6"},
		{minimal + "---\nstate_ttl: 1d", "6: a second YAML document"},
		{minimal + "state_ttl: 60", `6: state_ttl: "60" has no unit`},
		{minimal + "state_ttl: 1.5", `6: state_ttl: "1.5" has no unit`},
		{minimal + "state_ttl: -1h", `6: state_ttl: "-1h" is negative`},
		{minimal + "state_ttl: 99999w", `6: state_ttl: "99999w" is over 100 years`},
		{minimal + "memory_limit: 64", `6: memory_limit: "64" is not a size`},
		{edit("1m", "60"), "5: pipelines[0].window.size: 60 has no unit"},
		{minimal + "limits: {nesting: 1.9}", `6: limits.nesting: "1.9" is not a whole number`},
		{minimal + "limits: {keys: 3000000000}", `6: limits.keys: "3000000000" is out of range`},
		{minimal + "limits: {keys: -1}", "6: limits.keys: this must be more than zero"},
		{edit(`"sensors/{device}/env"`, "#"), "4: pipelines[0].topic: this key has no value; write one, in quotes"},
		{edit(`"sensors/{device}/env"`, "{site}"), "4: pipelines[0].topic: one value is needed here"},
		{edit(`"sensors/{device}/env"`, "{site}/x"), "not valid YAML"},
		{minimal + "    fields: a, b", "6: pipelines[0].fields: a list is needed"},
		{minimal + "    fields: [{name: t, valid: {min: 1,5}}]", "6: pipelines[0].fields[0].valid.min: the value ends at a comma"},
		{minimal + "    preset: tasmotta", `6: pipelines[0].preset: there is no preset "tasmotta"; did you mean "tasmota"?`},
		{minimal + "    upstreams: [bd]\nupstreams: [{name: db1, type: stdout}]", `6: pipelines[0].upstreams[0]: there is no upstream "bd"`},
		{edit("env\n", "'#env'\n"), "3: pipelines[0].name: InfluxDB takes a name that starts with # for a comment"},
		{edit("env\n", `'a\b'`+"\n"), "3: pipelines[0].name: the name"},
		{minimal + "tags: [{name: time, value: x}]", `6: tags[0].name: InfluxDB reserves the name "time"`},
		{minimal + "tags: [{name: _field, value: x}]", "6: tags[0].name: InfluxDB reserves names that start with _"},
		{minimal + "tags: [{name: device, value: x}]", `6: tags[0].name: pipeline "env" has a label named "device" too`},
		{minimal + "tags: [{name: a, value: '${WEIR_TEST_UNSET}'}]", "6: tags[0].value: the environment variable WEIR_TEST_UNSET is unset"},
		{minimal + "tags: {site: north}", "6: tags: a list is needed"},
		{minimal + "status: {listen: ':9476'}", "6: status.listen: :9476 is open to the network"},
		{minimal + "status: {listen: 9476}", `6: status.listen: "9476" is not an address and a port`},
		{minimal + "mqtt: {url: 'broker:1883'}", "6: mqtt.url: this is not a URL"},
		{minimal + "mqtt: {tls: {server_name: b}}", "6: mqtt.url: tls is set, but tcp:// does not encrypt"},
		{minimal + "mqtt: {url: 'mqtts://b', tls: {ca_file: absent.pem}}", "6: mqtt.tls.ca_file: read the CA"},
		{minimal + "\"\\e[2J\": 1", "6: \ufffd[2j: unknown key"},
		{"a: &a [*a]", "nested more than 64 deep"},
		{"", "pipelines: there is no pipeline"},
	} {
		if got := refusal(t, "w.yaml", tc.text); !strings.HasPrefix(got, "w.yaml") || !strings.Contains(got, tc.want) || strings.Contains(got, "\n") {
			t.Errorf("%s\n got %s\nwant %s", tc.text, got, tc.want)
		}
	}
}

func TestAllMistakesComeTogetherWithTheirLines(t *testing.T) {
	for name, text := range map[string]string{
		"w.yaml": "\nstate_ttl: 7\npipelines:\n- name: a\n  topic: a/#/b\n  window: {type: tumbling}\n  aggregats: [mean]",
		"w.toml": "\nstate_ttl = 7\n[[pipelines]]\nname = 'a'\ntopic = 'a/#/b'\nwindow.type = 'tumbling'\naggregats = ['mean']",
		"w.json": "{\n\"state_ttl\": 7,\n\"pipelines\": [{\n\"name\": \"a\",\n\"topic\": \"a/#/b\",\n\"window\": {\"type\": \"tumbling\"},\n\"aggregats\": [\"mean\"]}]}",
	} {
		_, err := configs.Parse(name, []byte(text), configs.ForRun)
		var places []string
		for _, p := range err.(*configs.Problems).List { //nolint:errorlint // the type is promised
			places = append(places, fmt.Sprint(p.Line, " ", p.Key))
		}
		equal(t, name, places, []string{"2 state_ttl", "5 pipelines[0].topic", "6 pipelines[0].window.size", "7 pipelines[0].aggregats"})
	}
}

func TestSyntaxErrorsHaveALine(t *testing.T) {
	for _, tc := range []struct{ name, text, want string }{
		{"w.yaml", "a: 1\nb:\n\tc: 1", "w.yaml:3: not valid YAML"},
		{"w.toml", "a = 1\nstate_ttl = 7d", "w.toml:2: not valid TOML"},
		{"w.toml", "state_ttl = '1d'\nstate_ttl = '2d'", "w.toml:2: state_ttl: this key is already on line 1"},
		{"w.json", "{\"a\": 1,\n}", "w.json:2: not valid JSON"},
		{"w.json", "{\"state_ttl\": \"1d\",\n\"state_ttl\": \"2d\"}", "w.json:2: state_ttl: this key is already on line 1"},
		{"w.yaml", "# a site\n```yaml" + minimal + "```", "w.yaml:2: this line is a Markdown code fence"},
		{"w.yaml", "# a\u00a0site\nstate_dir:\u00a0/a" + minimal, "w.yaml:2: this line has a no-break space"},
		{"w.yaml", minimal + "mqtt:\n\u00a0\u00a0username: a", "w.yaml:7: \u00a0\u00a0username: unknown key; this line has a no-break space"},
		{"w.toml", "state_dir = 'a\u00a0b'\nstate_ttl =\u00a0'1d'", "w.toml:2: this line has a no-break space"},
		{"w.json", "{\n\u00a0\"state_ttl\": \"1d\"}", "w.json:2: this line has a no-break space"},
		{"w.conf", minimal, "w.conf: the name does not tell the file's format"},
	} {
		if got := refusal(t, tc.name, tc.text); !strings.Contains(got, tc.want) {
			t.Errorf("%s\n got %s\nwant %s", tc.text, got, tc.want)
		}
	}
}

func TestTextIsKeptAsWritten(t *testing.T) {
	t.Setenv("WEIR_TEST_N", "010")
	cfg := parse(t, "w.yaml", minimal+`
limits: {nesting: "${WEIR_TEST_N}"}
tags:
  - &first {name: SiteID, value: 010}
  - {<<: *first, name: site.id}
  - {name: b, value: 1.10}
  - {name: c, value: true}
  - {name: d, value: "${WEIR_TEST_UNSET:-x y}/$${HOME}/$HOME"}
---
`, configs.ForRun)
	equal(t, "tags", fmt.Sprint(cfg.Tags), "[{SiteID 010} {site.id 010} {b 1.10} {c true} {d x y/${HOME}/$HOME}]")
	equal(t, "nesting", cfg.Limits.Nesting, 10)
}

func TestDurationsAndSizesReadBackAsPrinted(t *testing.T) {
	equal(t, "1d12h", parse(t, "w.yaml", minimal+"state_ttl: 1d 12h", configs.ForRun).StateTTL, configs.Duration(36*time.Hour))
	equal(t, "1.5 MB", parse(t, "w.yaml", minimal+"memory_limit: 1.5 MB", configs.ForRun).MemoryLimit, 1_500_000)
	rapid.Check(t, func(r *rapid.T) {
		unit := rapid.SampledFrom([]time.Duration{1, time.Millisecond, time.Second, time.Minute, time.Hour}).Draw(r, "unit")
		d := configs.Duration(unit) * configs.Duration(rapid.IntRange(1, 100_000).Draw(r, "count"))
		size := configs.Size(rapid.IntRange(1, 4096).Draw(r, "size")) << rapid.IntRange(0, 30).Draw(r, "shift")
		cfg, err := configs.Parse("w.yaml", fmt.Appendf(nil, "%sstate_ttl: %v\nmemory_limit: %v", minimal, d, size), configs.ForRun)
		if err != nil || cfg.StateTTL != d || cfg.MemoryLimit != size {
			r.Fatalf("%v and %v: got %+v, %v", d, size, cfg, err)
		}
	})
}

func writeFiles(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestDropIns(t *testing.T) {
	dir := writeFiles(t, map[string]string{
		"weir.yaml":               minimal + "mqtt: {username: a, keep_alive: 5s}",
		"conf.d/10-hour.toml":     "mqtt.username = 'b'\n[[pipelines]]\nname = 'hour'\nfrom = 'env'\nwindow = {type = 'tumbling', size = '1h'}",
		"conf.d/20-user.json":     `{"mqtt": {"username": "c"}}`,
		"conf.d/30-off.yaml":      "pipelines:\n# - name: old",
		"conf.d/a.yaml.dpkg-dist": "nonsense", "conf.d/.#b.yaml": "nonsense",
	})
	cfg, err := configs.Load(filepath.Join(dir, "weir.yaml"), configs.ForRun)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "merged", fmt.Sprintf("%s %v %d %s", cfg.MQTT.Username, cfg.MQTT.KeepAlive, len(cfg.Pipelines), cfg.Pipelines[1].Name), "c 5s 2 hour")

	dir = writeFiles(t, map[string]string{"weir.yaml": minimal, "conf.d/again.yaml": minimal})
	if _, err = configs.Load(filepath.Join(dir, "weir.yaml"), configs.ForRun); !strings.Contains(fmt.Sprint(err), "conf.d/again.yaml:3: pipelines[1].name: there are two") {
		t.Errorf("got %v, want the drop-in's own line", err)
	}
}

func TestSecretsAreFoundAndNeverPrinted(t *testing.T) {
	t.Setenv("CREDENTIALS_DIRECTORY", writeFiles(t, map[string]string{"influx": "hunter2-credential\n"}))
	t.Setenv("WEIR_TEST_TOKEN", "hunter2-variable")
	dir := writeFiles(t, map[string]string{"status": "\ufeffhunter2 file\r\n", "weir.yaml": minimal + `
mqtt: {url: "mqtts://me:hunter2%2Furl@broker"}
status: {listen: ":9476", token_file: status}
upstreams:
  - {name: a, type: influxdb, url: "http://a", org: o, bucket: b, token_file: influx}
  - {name: b, type: influxdb, url: "http://b", org: o, bucket: b, token: "${WEIR_TEST_TOKEN}"}`})
	cfg, err := configs.Load(filepath.Join(dir, "weir.yaml"), configs.ForRun)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "secrets", []string{cfg.MQTT.URL, cfg.MQTT.Username, string(cfg.MQTT.Password), string(cfg.Status.Token), string(cfg.Upstreams[0].Token), string(cfg.Upstreams[1].Token)},
		[]string{"mqtts://broker:8883", "me", "hunter2/url", "hunter2 file", "hunter2-credential", "hunter2-variable"})

	var printed strings.Builder
	fmt.Fprintf(&printed, "%v %+[1]v %#[1]v %[2]q %[2]s", *cfg, cfg.Status.Token)
	slog.New(slog.NewTextHandler(&printed, nil)).Info("", "token", cfg.Status.Token)
	if err := json.NewEncoder(&printed).Encode(cfg); err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{
		"mqtt: {url: 'tcp://me:hunter2@bad host'}", "mqtt: {url: 'tcp://me:12/hunter2@host'}", "mqtt: {url: 'me:hunter2@host'}",
		"mqtt: {password: *hunter2}", "mqtt: {password: !hunter2 }", "mqtt: {password: a,hunter2}", "mqtt: {password: a,b,hunter2}",
		"mqtt: {password: {hunter2}}", "mqtt: {pasword: hunter2}", "mqtt: {password_file: hunter2}", "mqtt: {password:hunter2}",
		"mqtt: {password hunter2}", "mqtt: {password=hunter2}", "mqtt: {password: a,hunter2,hunter2}",
		"state_ttl: ${WEIR_TEST_TOKEN}", "status: {listen: '${WEIR_TEST_TOKEN}'}",
	} {
		printed.WriteString("\n" + refusal(t, "w.yaml", minimal+line))
	}
	printed.WriteString("\n" + refusal(t, "w.toml", "[mqtt]\npassword = 12hunter2") + refusal(t, "w.json", `{"password": hunter2}`))
	for line := range strings.Lines(printed.String()) {
		if strings.Contains(line, "hunter2") {
			t.Errorf("a secret is printed: %s", line)
		}
	}
}

func TestOnlyWhatIsUsedMustBeAvailable(t *testing.T) {
	const broker = "mqtt: {url: 'mqtts://${WEIR_TEST_UNSET}', password_file: absent, tls: {ca_file: absent}}\n"
	const upstream = "upstreams: [{name: db, type: influxdb, url: 'http://db', org: o, bucket: b, token_file: absent}]\n"
	const tags = "tags: [{name: site, value: '${WEIR_TEST_UNSET}'}, {name: b, value: c}]\n"
	equal(t, "tags", parse(t, "w.yaml", minimal+broker+upstream+tags, configs.ForReplay).Tags, []configs.Tag{{Name: "b", Value: "c"}})
	equal(t, "status", parse(t, "w.yaml", broker+"pipelines: 5", configs.ForStatus).Status.Listen, "127.0.0.1:9476")
	_, err := configs.Parse("w.yaml", []byte(minimal+broker+upstream+tags), configs.ForBackfill)
	if got := fmt.Sprint(err); strings.Contains(got, "mqtt") || !strings.Contains(got, "token_file") || !strings.Contains(got, "tags[0].value") {
		t.Errorf("backfill: got %s, want the token and the tag alone", got)
	}
}

func TestAPipelineOverridesItsPreset(t *testing.T) {
	const start = "pipelines: [{name: a, preset: tasmota, window: {type: tumbling, size: 1m}, "
	merged := parse(t, "w.yaml", start+"time: {zone: UTC}}]", configs.ForRun).Pipelines[0]
	equal(t, "merged", merged.Time, configs.Time{Field: "Time", Zone: "UTC"})
	equal(t, "undone", parse(t, "w.yaml", start+"time: null}]", configs.ForRun).Pipelines[0].Time, configs.Time{})
}

func TestASectionWithNoKeysStillSwitchesItsFeatureOn(t *testing.T) {
	if parse(t, "w.yaml", minimal+"    dedup:\n      # sequence: n", configs.ForRun).Pipelines[0].Dedup == nil {
		t.Error("dedup is off")
	}
}

func FuzzParse(f *testing.F) {
	f.Add(minimal+"    trigger: {any: [{count: 1}]}\ntags: [&a {name: a, value: '${A:-b}'}, *a]", uint8(0))
	f.Add("[[pipelines]]\nname = 'a'\ntopic = 'a'\nfields = ['a', {name = 'b'}]\n[pipelines.window]\ntype = 'count'\nsize = 0x10", uint8(1))
	f.Add(`{"pipelines": [{"name": "a", "preset": "tasmota", "window": {"type": "sliding", "size": "1w", "slide": "1d"}}]}`, uint8(2))
	f.Fuzz(func(t *testing.T, text string, syntax uint8) {
		if strings.Contains(strings.ToLower(text), "_file") {
			return // it would open whatever path the fuzzer made up
		}
		cfg, err := configs.Parse([]string{"w.yaml", "w.toml", "w.json"}[syntax%3], []byte(text), configs.ForRun)
		if err != nil {
			if problems, ok := errors.AsType[*configs.Problems](err); !ok || len(problems.List) == 0 {
				t.Fatalf("refused without a problem: %v", err)
			}
			return
		}
		stored, _ := json.Marshal(cfg.Pipelines)
		var restored []configs.Pipeline
		if err := json.Unmarshal(stored, &restored); err != nil {
			t.Fatal(err)
		}
		equal(t, "stored pipelines", restored, cfg.Pipelines)
	})
}
