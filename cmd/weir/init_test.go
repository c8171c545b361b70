package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"weir/configs"
	"weir/internal/testing/families"
	"weir/internal/testing/rig"
)

// weirOutput runs the binary, which must succeed, and returns its standard output.
func weirOutput(t *testing.T, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(rig.Weir(t), args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("weir %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return string(out)
}

func saveAs(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// valuesCounted checks a config, replays a recording through it, and adds up the counts in each window's last result.
func valuesCounted(t *testing.T, config, recording string) (total int) {
	t.Helper()
	path := saveAs(t, "weir.yaml", config)
	weirOutput(t, "check", "--config", path)
	counts := map[string]int{}
	for line := range strings.Lines(weirOutput(t, "replay", "--config", path, "--output", "json", recording)) {
		var result struct {
			Pipeline, Start string
			Key             json.RawMessage
			Fields          map[string]float64
		}
		if err := json.Unmarshal([]byte(line), &result); err != nil {
			t.Fatal(err)
		}
		for name, value := range result.Fields {
			if strings.HasSuffix(name, "_count") {
				counts[result.Pipeline+string(result.Key)+result.Start+name] = int(value)
			}
		}
	}
	for _, count := range counts {
		total += count
	}
	return total
}

func TestInitCountsEveryValueOfEveryFamily(t *testing.T) {
	recordings, _ := filepath.Glob(filepath.Join(families.Dir(t), "*", "messages.*"))
	if len(recordings) != len(configs.Presets())+1 {
		t.Fatalf("found %d families", len(recordings))
	}
	for _, recording := range recordings {
		t.Run(filepath.Base(filepath.Dir(recording)), func(t *testing.T) {
			expected, err := os.ReadFile(filepath.Join(filepath.Dir(recording), "expected.jsonl"))
			if err != nil {
				t.Fatal(err)
			}
			want := 0
			for line := range bytes.Lines(expected) {
				var reading struct{ Fields map[string]float64 }
				if err := json.Unmarshal(line, &reading); err != nil {
					t.Fatal(err)
				}
				want += len(reading.Fields)
			}
			config := weirOutput(t, "init", recording)
			if got := valuesCounted(t, config, recording); got != want {
				t.Errorf("%d values were counted, not %d, with\n%s", got, want, config)
			}
		})
	}
}

func TestInitOnUnknownRecordings(t *testing.T) {
	for name, text := range map[string]string{
		"topics.txt":  "farm/a1/air {\"at\":\"2025-03-14T09:00:00Z\",\"air\":{\"t\":1,\"h\":2}}\nfarm/b2/air {\"at\":\"2025-03-14T09:00:00Z\",\"air\":{\"t\":3,\"h\":4}}\n",
		"plain.jsonl": "{\"ts\":1741942800,\"id\":\"a\",\"t\":1,\"h\":2}\n{\"ts\":1741942800,\"id\":\"b\",\"t\":3,\"h\":4}\n",
		"shared.txt":  "data {\"location\":\"roof\",\"time\":\"14/03/2025 10:00:00\",\"t\":1,\"h\":2}\ndata {\"location\":\"cellar\",\"time\":\"14/03/2025 10:00:01\",\"t\":3,\"h\":4}\n",
		"rooms.csv":   "Date,Time,Messstelle,t,h\n3/14/2025,9:00 AM,hall,1,2\n3/14/2025,9:00 AM,attic,3,4\n",
		"export.csv":  "\ufeffSite log\r\nTime;Sensor;t;h\r\n14.03.2025 09:00:00;007;1,5;2\r\n14.03.2025 09:00:00;7;3,5;4\r\n",
	} {
		recording := saveAs(t, name, text)
		config := weirOutput(t, "init", recording)
		if got := valuesCounted(t, config, recording); got != 4 || !strings.Contains(config, "Heard 2 devices") || !strings.Contains(config, "\n    time: {field") {
			t.Errorf("%s: %d values were counted with\n%s", name, got, config)
		}
	}
}

func TestInitListensToABroker(t *testing.T) {
	broker := rig.Mosquitto(t)
	if out, err := exec.Command(rig.Weir(t), "init", "--for", "200ms", broker.URL).CombinedOutput(); err == nil || !strings.Contains(string(out), "no message came") {
		t.Errorf("on a silent broker: %v\n%s", err, out)
	}
	publisher, recording := rig.Publisher(t, broker.URL), ""
	for _, message := range []string{`tele/plug/SENSOR {"Time":"2025-03-14T10:00:07","ENERGY":{"Power":148}}`, `tele/plug/LWT Online`, `sensors/d1/env {"ts":1741942800000,"t":1}`} {
		topic, body, _ := strings.Cut(message, " ")
		publisher.Retain(topic, body)
		recording += message + "\n"
	}
	publisher.Flush()
	config := weirOutput(t, "init", "--for", "2s", broker.URL)
	if got := valuesCounted(t, config, saveAs(t, "heard.txt", recording)); got != 2 || !strings.Contains(config, broker.URL) || !strings.Contains(config, "preset: tasmota") {
		t.Errorf("%d values were counted with\n%s", got, config)
	}
}

func TestAPrintedPresetCanBePasted(t *testing.T) {
	for line := range strings.Lines(weirOutput(t, "preset")) {
		name := strings.Fields(line)[0]
		keys := strings.ReplaceAll(weirOutput(t, "preset", name), "\n", "\n  ")
		if _, err := configs.Parse("pasted.yaml", []byte("pipelines:\n- name: p\n  window: {type: tumbling, size: 1m}\n  "+keys), configs.ForReplay); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	cmd := exec.Command(rig.Weir(t), "preset", "tasmotta")
	if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 2 || !strings.Contains(string(out), `did you mean "tasmota"`) {
		t.Errorf("a misspelt name: %v\n%s", cmd.ProcessState, out)
	}
}
