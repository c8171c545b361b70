package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"weir/internal/testing/rig"
)

// A program is weir or one of its peers. command writes its config for the site.
type program struct {
	name    string
	command func(t *trial, s *site) *exec.Cmd
}

const weirName = "weir"

// everyone is weir on the reference job, and the peers that were given.
func (b *bench) everyone() []program {
	programs := []program{b.weirWith(referenceJob)}
	if b.telegraf != "" {
		programs = append(programs, program{"Telegraf", b.telegrafCommand})
	}
	if b.ekuiper != "" {
		programs = append(programs, program{"eKuiper", b.ekuiperCommand})
	}
	return programs
}

// weirWith runs a job, which is a config without its addresses, under an optional wrapper command.
func (b *bench) weirWith(job string, wrapper ...string) program {
	return b.weirTo(toReceiver("influxdb"), job, wrapper...)
}

func toReceiver(kind string) func(*trial, *site) string {
	return func(_ *trial, s *site) string {
		return fmt.Sprintf("type: %s, url: %q, database: sensors", kind, s.receiver.url)
	}
}

// weirTo is weirWith for any upstream, whose keys are the inside of a YAML flow mapping.
func (b *bench) weirTo(upstream func(*trial, *site) string, job string, wrapper ...string) program {
	return program{weirName, func(t *trial, s *site) *exec.Cmd {
		s.statusAddress = fmt.Sprintf("127.0.0.1:%d", rig.FreePort(t))
		config := t.write("weir.yaml", fmt.Sprintf(`state_dir: %q
mqtt: {url: %q}
status: {listen: %q}
upstreams: [{name: db, %s}]
%s`, filepath.Join(t.dir, "state"), s.broker.URL, s.statusAddress, upstream(t, s), job))
		line := append(wrapper[:len(wrapper):len(wrapper)], b.weir, "run", "--config", config)
		return exec.Command(line[0], line[1:]...)
	}}
}

func (b *bench) telegrafCommand(t *trial, s *site) *exec.Cmd {
	cmd := exec.Command(b.telegraf, "--config", rig.Shared(t, "peers", "telegraf.conf"))
	cmd.Env = append(os.Environ(), "MQTT_URL="+s.broker.URL, "INFLUX_URL="+s.receiver.url, "HOME="+t.dir)
	return cmd
}

// ekuiperCommand gives eKuiper a home of its own. Its listeners, which are public by default, go on loopback.
func (b *bench) ekuiperCommand(t *trial, s *site) *exec.Cmd {
	t.write("data/init.json", ekuiperRuleset(t, s.receiver.url))
	t.write("etc/mqtt_source.yaml", fmt.Sprintf("default: {server: %q, qos: 1, protocolVersion: 3.1.1}\n", s.broker.URL))
	t.write("etc/kuiper.yaml", fmt.Sprintf(`basic:
  {ip: 127.0.0.1, port: %d, restIp: 127.0.0.1, restPort: %d, pprof: false, prometheus: false,
   pluginHosts: "", logLevel: warn, consoleLog: true, fileLog: false}
source: {httpServerIp: 127.0.0.1, httpServerPort: %d}
store: {type: sqlite, extStateType: sqlite}
openTelemetry: {enableRemoteCollector: false}
`, rig.FreePort(t), rig.FreePort(t), rig.FreePort(t)))
	for _, name := range []string{"log", "plugins"} {
		t.must(os.Mkdir(filepath.Join(t.dir, name), 0o700))
	}
	cmd := exec.Command(b.ekuiper, "-loadFileType", "relative")
	cmd.Env = append(os.Environ(), "KuiperBaseKey="+t.dir)
	return cmd
}

// ekuiperRuleset quotes each rule of the job, because eKuiper imports a rule as a string of JSON.
func ekuiperRuleset(t *trial, influxURL string) string {
	text, err := os.ReadFile(rig.Shared(t, "peers", "ekuiper-ruleset.json"))
	t.must(err)
	var ruleset map[string]map[string]json.RawMessage
	t.must(json.Unmarshal([]byte(strings.ReplaceAll(string(text), "INFLUX_URL", influxURL)), &ruleset))
	for name, rule := range ruleset["rules"] {
		ruleset["rules"][name], err = json.Marshal(string(rule))
		t.must(err)
	}
	text, err = json.Marshal(ruleset)
	t.must(err)
	return string(text)
}

// keys are the keys of a pipeline, with their values in YAML.
type keys map[string]string

var referencePipeline = keys{
	"name":       "env",
	"topic":      `"sensors/{device}/env"`,
	"time":       "{field: ts, unit: ms}",
	"window":     "{type: tumbling, size: 10s}",
	"watermark":  "{out_of_orderness: 2s}",
	"aggregates": "[mean, count]",
}

var referenceJob = job(keys{})

// job lists one pipeline for each set of changes to the reference pipeline. An empty value removes a key.
func job(changes ...keys) string {
	var text strings.Builder
	text.WriteString("pipelines:\n")
	for _, change := range changes {
		merged := maps.Clone(referencePipeline)
		maps.Copy(merged, change)
		text.WriteString("  -\n")
		for _, key := range slices.Sorted(maps.Keys(merged)) {
			if merged[key] != "" {
				fmt.Fprintf(&text, "    %s: %s\n", key, merged[key])
			}
		}
	}
	return text.String()
}
