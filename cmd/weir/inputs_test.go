package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/internal/testing/rig"
)

// The files in testdata/inputs are made after what devices and exports really send. Their right values are model-labelled.

// inBerlin runs the binary in a zone that is not UTC, and returns its standard output and error.
func inBerlin(t *testing.T, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, said bytes.Buffer
	cmd := exec.Command(rig.Weir(t), args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "TZ=Europe/Berlin"), &out, &said
	if err := cmd.Run(); err != nil {
		fmt.Fprintln(&said, err)
	}
	return out.String(), said.String()
}

// means replays a file, and gives "key start field=mean" for each window's last result, sorted. It shows an increase in place of a mean.
// The start is in UTC, and is left out unless timed.
func means(t *testing.T, timed bool, args ...string) (windows []string, stderr string) {
	t.Helper()
	out, stderr := inBerlin(t, append([]string{"replay", "--output", "json"}, args...)...)
	last := map[string]string{}
	for line := range strings.Lines(out) {
		var result struct {
			Pipeline string
			Key      map[string]string
			Start    time.Time
			Fields   map[string]float64
		}
		if err := json.Unmarshal([]byte(line), &result); err != nil {
			t.Fatal(err)
		}
		var words []string
		for _, label := range slices.Sorted(maps.Keys(result.Key)) {
			words = append(words, result.Key[label])
		}
		id := fmt.Sprint(result.Pipeline, words, result.Start)
		if timed {
			words = append(words, result.Start.UTC().Format("06-01-02T15:04"))
		}
		for _, name := range slices.Sorted(maps.Keys(result.Fields)) {
			if field, isMean := strings.CutSuffix(name, "_mean"); isMean || strings.HasSuffix(name, "_increase") {
				words = append(words, fmt.Sprint(field, "=", result.Fields[name]))
			}
		}
		last[id] = strings.Join(words, " ")
	}
	return slices.Compact(slices.Sorted(maps.Values(last))), stderr
}

// An input is a file, the windows that it must give, and words that the config or the summary must have.
type input struct{ file, want, says string }

func (in input) check(t *testing.T, config string, flags ...string) {
	t.Helper()
	timed := strings.Contains(in.want, ":")
	windows, said := means(t, timed, append(flags, "--config", saveAs(t, "weir.yaml", config), filepath.Join("testdata", "inputs", in.file))...)
	if got := strings.Join(windows, "; "); got != in.want || !strings.Contains(config+said, in.says) {
		t.Errorf("%s:\n got %s\nwant %s, and %q in\n%s%s", in.file, got, in.want, in.says, config, said)
	}
}

func TestInitThenReplayGivesTheRightValues(t *testing.T) {
	for _, in := range []input{
		// Two signals never become one series, and one never becomes many.
		{"init-constant-column-as-device.csv", "indoor temperature=21; outdoor temperature=-3", ""},
		{"init-counter-or-time-as-device.txt", "bath temp=32.5", ""},
		{"init-merges-series-sorted-export.csv", "flow Value=900; temp Value=20", ""},
		{"init-misses-payload-device.jsonl", "31 nvalue=0 svalue=18.5; 44 nvalue=0 svalue=1009", ""},
		{"init-named-list-by-position.txt", "field-1 messages_Air Humidity_2_measurementValue=70 messages_Air Temperature_1_measurementValue=11.5 " +
			"messages_Barometric Pressure_3_measurementValue=100500", ""},
		{"home-assistant-history.csv", "sensor.boiler_power state=1000; sensor.kitchen_temperature state=22", ""},
		{"domoticz-out.txt", "12 Battery=100 RSSI=7 nvalue=0 svalue1=5 unit=1; 40 Battery=255 RSSI=12 nvalue=0 svalue1=800 unit=1", ""},
		{"numbered-probes.csv", "1 Temperatur=21; 2 Temperatur=62", ""},
		{"two-labels.csv", "lights A kw=1; lights B kw=2; ovens A kw=30; ovens B kw=40", ""},
		{"taking-turns.txt", "tank level=81; well level=4", ""},
		{"one-after-the-other.csv", "Nord p=2 q=5; Ost p=20 q=6", ""},
		{"channels.txt", "1 l1 amps=2; 1 l2 amps=5; 2 l1 amps=16", ""},
		{"named-items.txt", "n1 hum val=61; n1 temp val=20", ""},
		{"named-parts.txt", "r1 back rpm=3100; r1 front rpm=1000", ""},
		{"a-list-beside-values.txt", "b1 left n=2; b1 right n=7; b1 soc=50", ""},
		{"unnamed-items.txt", "b1 cells_0_v=3 cells_1_v=4", ""},
		{"only-the-unit-tells.csv", "a C value=20.5; a hPa value=1000.5", ""},
		{"plug.txt", "plug ENERGY_Power=60; plug ENERGY_Total_increase=0.5", ""},

		// What it cannot tell, it says.
		{"a-state-is-no-label.txt", "p1 bar=2.5", "# recipe is A, B. If it tells sensors apart"},
		{"nothing-tells.csv", "temp=9", "two values of temp at one time"},
		{"mixed-units.txt", "i1 hz=50", "several units (W, kW)"},
		{"lorawan-bytes.txt", "a84041000181c061 fPort=2 rssi=-80", "int16(fromBase64(data), 0)"},

		// Times.
		{"csv-dotted-time-of-day.csv", "25-05-20T05:00 co=1.5; 25-05-20T06:00 co=2.5; 25-05-21T05:00 co=3.5; 25-05-21T06:00 co=4.5", ""},
		{"csv-zone-in-header.csv", "25-07-01T12:00 Energy Wh=30; 25-07-01T12:10 Energy Wh=31", ""},
		{"init-misses-time.csv", "24-08-30T23:58 Temp=15; 24-08-31T00:03 Temp=16; 24-09-01T00:03 Temp=17", ""},
		{"date-and-time-in-two-keys.txt", "log1 26-01-01T07:15 v=1; log1 26-01-01T13:45 v=3", ""},
		{"uptime-as-time.jsonl", "n1 26-01-01T00:00 t=20", "counts milliseconds since the device started"},
		{"time-in-numbers.csv", "25-01-01T23:00 pm=129; 25-01-02T00:00 pm=148", ""},
		{"year-first.txt", "m1 25-03-14T22:59 v=1; m1 25-03-14T23:01 v=2", ""},
		{"fourteen-digits.csv", "25-03-14T09:00 TT=8", ""},
		{"times-as-keys.txt", "roof 26-01-01T09:00 watts=200", ""},
		{"parallel-arrays.jsonl", "a 26-01-01T00:00 level=1; a 26-01-01T00:01 level=3; a 26-01-01T01:01 level=8", ""},
		{"pairs.txt", "l1 26-01-01T00:00 value_1=2", ""},

		// Values.
		{"csv-formula-quoted-id.csv", "000111222333 25-01-14T05:00 kwh=0.25; 000111222333 25-01-14T06:00 kwh=0.75", ""},
		{"decimal-comma-in-message.jsonl", "oven temp=180.5", ""},
		{"hex-text-as-decimal.txt", "m1 reg=305.75", ""},
		{"json-in-a-string.txt", "c1 26-01-01T00:00 volts=222", ""},
		{"base64-json.txt", "a 26-01-01T00:00 v=222", ""},
		{"names-and-values.txt", "d1 s1=1.5 s2=71", ""},
		{"number-with-unit.txt", "genset volts=230", ""},
		{"bare-units.jsonl", "attic humidity=40 lux=300 temperature=21.5", ""},
		{"packed-text-values.jsonl", "12 svalue_0=20 svalue_1=61 svalue_2=0", ""},
		{"keys-in-text.txt", "s1 line_H=41 line_T=22", ""},
	} {
		config, _ := inBerlin(t, "init", filepath.Join("testdata", "inputs", in.file))
		in.check(t, config)
	}
}

func TestInitNamesWhatItCannotRead(t *testing.T) {
	for file, want := range map[string]string{"python-dict-payload.jsonl": "single quotes", "csv-latin1-header.csv": "--encoding"} {
		if config, said := inBerlin(t, "init", filepath.Join("testdata", "inputs", file)); config != "" || !strings.Contains(said, want) {
			t.Errorf("%s: got %s%s", file, config, said)
		}
	}
}

// configOf returns the config that lies beside an input.
func configOf(t *testing.T, in input) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", "inputs", strings.TrimSuffix(in.file, filepath.Ext(in.file))+".yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestConfigsAsPeopleWriteThem(t *testing.T) {
	for _, in := range []input{
		{"csv-latin1-header.csv", "", "not UTF-8"},
		{"csv-repeated-column-name.csv", "Total Wh=1025", ""},
		{"date-and-time-in-two-keys.txt", "log1 26-01-01T08:00 v=1; log1 26-01-01T14:00 v=3", ""},
		{"hex-text-as-decimal.txt", "", `skipped "reg" 4 times, first on line 1: hexadecimal`},
		{"json-in-a-string.txt", "c1 26-01-01T00:00 volts=222", ""},
		{"json-infinity.txt", "pump cop=3.5 watts=200", ""},
		{"parallel-arrays.jsonl", "a 26-01-01T00:00 level=2; a 26-01-01T01:00 level=8", ""},
		{"python-dict-payload.jsonl", "", "single quotes"},
		{"uptime-as-time.jsonl", "n1 11-03-13T07:06; n1 11-03-13T09:53; n1 26-01-01T00:00", "uptime in milliseconds"},
	} {
		in.check(t, configOf(t, in))
	}
	latin1 := input{"csv-latin1-header.csv", "Temp (°C)=21", ""}
	latin1.check(t, configOf(t, latin1), "--encoding", "latin1")

	const start = "pipelines: [{name: p, window: {type: tumbling, size: 1h}, "
	input{"csv-zone-in-header.csv", "25-07-01T12:00 Energy Wh=30.5", ""}.check(t, start+`topic: x, time: {field: "Date/time UTC"}}]`)
	input{"lorawan-bytes.txt", "t=25", ""}.check(t, start+`topic: lora/up, fields: [{name: t, expr: "int16(fromBase64(data), 2) / 100"}]}]`)
}

func TestWhatNeverHasAValueIsNamed(t *testing.T) {
	in := input{file: "field-never-produced.txt"}
	_, said := means(t, false, "--config", saveAs(t, "weir.yaml", configOf(t, in)), filepath.Join("testdata", "inputs", in.file))
	want := `  field "godo" has never had a value
  field "per_part" has never had a value
  field "per_part2" has never had a value, as no reading had kwh_increase or good_increase
`
	if !strings.HasSuffix(said, "result\n"+want) {
		t.Errorf("the summary is\n%s", said)
	}
	config := `pipelines: [{name: p, topic: "line/{device}/parts", filter: "god > 0", window: {type: tumbling, size: 1h}}]`
	input{in.file, "", "the filter has never had a value, as no reading had god"}.check(t, config)
	config = `pipelines: [{name: p, topic: "line/{device}/parts", having: "god_sum > 0", trigger: {when: "bda_max > 1"}, window: {type: tumbling, size: 1h}}]`
	input{in.file, "", `"god_sum" in having has never had a value, as no reading had god`}.check(t, config)
	input{in.file, "", `"bda_max" in when has never had a value`}.check(t, config)
}
