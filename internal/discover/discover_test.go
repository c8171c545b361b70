package discover

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"weir/configs"
	"weir/internal/recording"
	samples "weir/internal/testing/families"
)

var site = Site{Broker: "tcp://127.0.0.1:1883", Influx: "http://127.0.0.1:8086", Database: "sensors"}

// find surveys lines of "topic payload", and checks that any config made of them loads.
func find(t *testing.T, lines ...string) Findings {
	t.Helper()
	var s Survey
	for _, line := range lines {
		topic, body, _ := strings.Cut(line, " ")
		s.Add(&recording.Message{Topic: []byte(topic), Payload: []byte(body)})
	}
	found := s.Find()
	if _, err := configs.Parse("init.yaml", []byte(found.Config(site)), configs.ForRun); err != nil && len(found.Pipelines) > 0 {
		t.Errorf("%v in\n%s", err, found.Config(site))
	}
	return found
}

// describe gives each pipeline's keys without comments, then its devices and fields.
func describe(found Findings) string {
	var pipelines []string
	for _, p := range found.Pipelines {
		var keys []string
		for _, line := range p.Keys {
			if key, _, _ := strings.Cut("  "+line, "  # "); key != "" {
				keys = append(keys, strings.TrimSpace(key))
			}
		}
		pipelines = append(pipelines, fmt.Sprintf("%s => %d %v", strings.Join(keys, ", "), p.Devices, p.Fields))
	}
	return strings.Join(pipelines, "\n")
}

func TestFamiliesAreRecognisedAloneAndTogether(t *testing.T) {
	var all Survey
	var want []string
	for _, preset := range configs.Presets() {
		var alone Survey
		for _, m := range samples.Messages(t, preset.Name) {
			alone.Add(&recording.Message{Topic: m.Topic, Payload: m.Payload})
			all.Add(&recording.Message{Topic: m.Topic, Payload: m.Payload})
		}
		found := alone.Find()
		if got := describe(found); len(found.Pipelines) != 1 || !strings.HasPrefix(got, "preset: "+preset.Name+" =>") || len(found.LeftOut) > 0 {
			t.Errorf("%s: got %s, leaving out %v", preset.Name, got, found.LeftOut)
		}
		want = append(want, describe(found))
	}
	got := strings.Split(describe(all.Find()), "\n")
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("together they give\n%s", strings.Join(got, "\n"))
	}
}

func TestUnknownDevices(t *testing.T) {
	for _, tc := range []struct {
		name  string
		lines []string
		want  string
	}{
		{"the reference job", []string{`sensors/d1/env {"ts":1741942800000,"t":1}`, `sensors/d2/env {"ts":1741942800000,"t":1}`},
			`topic: "sensors/{device}/env", time: {field: ts} => 2 [t]`},
		{"one device", []string{`sensors/kitchen/env {"t":1}`}, `topic: "sensors/{device}/env" => 1 [t]`},
		{"the device last", []string{`home/air/kitchen {"t":1,"h":2}`, `home/air/garage {"t":1,"h":2}`}, `topic: "home/air/{device}" => 2 [t h]`},
		{"the device first", []string{`kitchen/air {"co2":1}`, `garage/air {"co2":1}`}, `topic: "{device}/air" => 2 [co2]`},
		{"sites", []string{`p/north/m1/data {"a":1}`, `p/south/m1/data {"a":1}`, `p/south/m2/data {"a":1}`}, `topic: "p/{level_2}/{device}/data" => 3 [a]`},
		{"two kinds of message", []string{`s/d1/env {"a":1}`, `s/d1/power {"w":1}`, `s/d1/set {"w":1}`, `s/d1/status online`},
			"topic: \"s/{device}/env\" => 1 [a]\ntopic: \"s/{device}/power\" => 1 [w]"},
		{"unlike devices on like topics", []string{`s/kitchen {"a":1,"ts":1741942800}`, `s/garage {"b":1,"time":"2025-03-14 09:00"}`},
			`topic: "s/{device}", time: {field: "ts|time"} => 2 [a b]`},
		{"bare values", []string{`home/kitchen/temperature 21`, `home/kitchen/co2 600`, `home/garage/temperature 5`},
			`topic: "home/{device}/{field}", format: value => 2 [temperature co2]`},
		{"bare values by id", []string{`temperature/d1 21`, `temperature/d2 22`}, `topic: "temperature/{device}", format: value => 2 [value]`},
		{"the device in the payload", []string{`up {"meta":{"deviceId":7,"sent_at":"2025-03-14T09:00:00Z"},"a":1}`, `up {"meta":{"deviceId":8,"sent_at":"2025-03-14T09:00:01Z"},"a":1}`},
			`topic: up, labels: [{name: device, path: meta.deviceId}], time: {field: meta.sent_at} => 2 [a]`},
		{"behind a gateway", []string{`gw/g1/up {"mac":"a","v":1}`, `gw/g1/up {"mac":"b","v":1}`}, `topic: "gw/g1/up", labels: [{name: device, path: mac}] => 2 [v]`},
		{"the payload confirms a level", []string{`a/b/c/d {"id":"b","v":1}`}, `topic: "a/{device}/c/d" => 1 [v]`},
		{"ids, and numbers that are no times", []string{`s/d1 {"id":5,"energy":1741942800,"uptime":99,"timestamp":1741942800}`},
			`topic: "s/{device}", time: {field: timestamp}, skip: [id] => 1 [energy uptime]`},
		{"a layout", []string{`s/d1 {"when":"14.03.2025 10:00:00","a":1}`}, `topic: "s/{device}", time: {field: when, layout: "%d.%m.%Y %H:%M:%S"} => 1 [a]`},
		{"a list of readings", []string{`s/d1 {"data":{"log":[{"ts":1741942800,"a":1},{"ts":1741942801,"a":2}]}}`},
			`topic: "s/{device}", records: data.log, time: {field: ts} => 1 [a]`},
		{"rows", []string{`s {"device":"x","ts":1741942800,"tags":[{"tag":"a","value":1,"quality":"Good"},{"tag":"b","value":0,"quality":"Bad"}]}`},
			`topic: "s", records: tags, labels: [{name: device, path: device}, {name: field, path: tag}], quality: {path: quality, good: [Good]}, values: value, time: {field: ts} => 1 [a]`},
		{"devices as keys", []string{`all {"m1":{"a":1},"m2":{"a":2}}`}, `topic: all, records: "{device}" => 2 [a]`},
		{"samples", []string{`s/d1 {"ts":1741942800,"interval_us":100,"x":[1,2,3]}`},
			`topic: "s/{device}", time: {field: ts}, samples: {interval_from: interval_us, unit: us} => 1 [x]`},
		{"a family on other topics", []string{`house/lamp/tele/SENSOR {"Time":"2025-03-14T10:00:00","A":{"P":1}}`, `house/fan/tele/SENSOR {"Time":"2025-03-14T10:00:00","A":{"P":1}}`},
			`preset: tasmota, topic: "house/{device}/tele/SENSOR" => 2 [A_P]`},
		{"not esphome", []string{`plant/m1/speed/state 4`, `plant/m2/speed/state 4`}, `topic: "plant/{device}/{field}/state", format: value => 2 [speed]`},
		{"line protocol", []string{"telegraf cpu,host=a v=1\ncpu,host=b v=1"}, `preset: line-protocol, topic: telegraf => 2 [v]`},
		{"senml", []string{`up [{"bn":"a:","n":"t","v":1}]`}, `preset: senml, topic: up => 1 [t]`},
		{"csv with no header", []string{"log 1741942800;x;1,5"},
			`topic: log, format: csv, csv: {columns: [column_1, column_2, column_3], separator: ";"}, labels: [{name: device, path: column_2}], time: {field: column_1} => 1 [column_3]`},
		{"rows with no topic", []string{` {"time":"2025-03-14 09:00","Device ID":"x","a":"1"}`},
			`topic: "readings/#", labels: [{name: device, path: "Device ID"}], time: {field: time} => 1 [a]`},
		{"names stay text", []string{"a${HOME}/d1/\"a\":\x1b {\"x\\ny: 1\":1}"}, "topic: \"+/{device}/+\" => 1 [x\ny: 1]"},
		{"nothing to measure", []string{`a/b hello`, `$SYS/broker/load 5`}, ""},
	} {
		if got := describe(find(t, tc.lines...)); got != tc.want {
			t.Errorf("%s:\n got %s\nwant %s", tc.name, got, tc.want)
		}
	}
}

func TestCredentialsInAURLAreNeverPrinted(t *testing.T) {
	for _, broker := range []string{"tcp://u:hunter2@host", "u:hunter2@host", "tcp://u:hunter2/%@host"} {
		s := site
		s.Broker = broker
		if _, err := s.MQTT(); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", broker, err)
		}
	}
}

func FuzzAnyMessagesGiveAConfigThatLoads(f *testing.F) {
	f.Add(`s/d1/env {"ts":1741942800,"id":"a","l":[{"t":1,"v":2}]}`, "s/d2/x 1,2\n3,4")
	f.Add(`$a/b [{"name":"a","value":1}]`, `/ 5`)
	f.Fuzz(func(t *testing.T, first, second string) { find(t, first, second) })
}

func TestTheWholeOfALongFileIsSampled(t *testing.T) {
	for name, series := range map[string]func(row int) string{
		"a rare name at the end": func(row int) string { return map[bool]string{false: "flow", true: "temp"}[row >= 59_997] },
		"a number in the middle": func(row int) string { return map[bool]string{false: "1", true: "2"}[row/3000 == 11] },
	} {
		var s Survey
		for row := range 60_000 {
			s.Add(&recording.Message{Payload: fmt.Appendf(nil, `{"series":%q,"time":%d,"value":%d}`, series(row), 1767225600+row, row%7)})
		}
		if kept := len(s.sample.messages()); kept > 2*maxRuns*runLength {
			t.Errorf("%s: %d messages are kept", name, kept)
		}
		if got := describe(s.Find()); !strings.HasSuffix(got, "labels: [{name: device, path: series}], time: {field: time} => 2 [value]") {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestCoarseTimesMakeNoLabelOfAMeasurement(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var lines []string
	for row := range 1000 {
		lines = append(lines, fmt.Sprintf(` {"time":%d,"a":%d,"b":%d,"sky":"s%d"}`, 1767225600+row/4, random.IntN(6), random.IntN(6), random.IntN(4)))
	}
	found := find(t, lines...)
	if got := describe(found); !strings.HasSuffix(got, "=> 1 [a b]") || !strings.Contains(found.Config(site), "two values of") {
		t.Errorf("got %s", found.Config(site))
	}
}
