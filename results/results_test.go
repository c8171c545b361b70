package results

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/influxdata/line-protocol/v2/lineprotocol"

	"weir/stream"
)

const newYear = stream.Time(1767225600e9)

func minute() *stream.Result {
	return &stream.Result{
		Pipeline: "env", Measurement: "env", Key: []stream.Label{{Name: "device", Value: "d1"}},
		Start: newYear, End: newYear + 60e9, Point: newYear, Pane: stream.Final,
		Fields: []stream.Field{{Name: "temperature_mean", Value: stream.Float(21.5)}, {Name: "temperature_count", Value: stream.Integer(60)}},
	}
}

func printed(t testing.TB, format string, all ...*stream.Result) string {
	t.Helper()
	var out strings.Builder
	p, err := NewPrinter(&out, format)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range all {
		if err := p.Print(r); err != nil {
			t.Fatal(err)
		}
	}
	if err := p.Flush(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestFormats(t *testing.T) {
	tooLate := &stream.Result{
		Pipeline: "env", Measurement: "env_late", Key: []stream.Label{{Name: "device", Value: "d1"}},
		Shape: stream.Single, Start: newYear + 3e9, Point: newYear + 3e9, Pane: stream.TooLate, Fields: []stream.Field{{Name: "temperature", Value: stream.Float(21)}},
	}
	superseded := minute()
	superseded.Tags = []stream.Label{{Name: "device", Value: "gw"}, {Name: "area", Value: ""}}
	superseded.Point, superseded.Revision, superseded.Superseded, superseded.Pane = newYear+2, 1, true, stream.Late
	superseded.Fields = []stream.Field{{Name: "v_count", Value: stream.Integer(0)}, {Name: "v_max", Value: stream.Float(1.0 / 3)}}

	for format, want := range map[string]string{
		"json": `{"pipeline":"env","key":{"device":"d1"},"start":"2026-01-01T00:00:00Z","end":"2026-01-01T00:01:00Z","pane":"final","fields":{"temperature_mean":21.5,"temperature_count":60}}
{"pipeline":"env","key":{"device":"d1"},"time":"2026-01-01T00:00:03Z","pane":"too_late","fields":{"temperature":21}}
{"pipeline":"env","key":{"device":"d1"},"tags":{"device":"gw","area":""},"start":"2026-01-01T00:00:00Z","end":"2026-01-01T00:01:00Z","pane":"late","n":2,"revision":1,"superseded":true,"fields":{"v_count":0,"v_max":0.3333333333333333}}
`,
		"line": `env,device=d1 temperature_mean=21.5,temperature_count=60i 1767225600000000000
env_late,device=d1 temperature=21 1767225603000000000
env,device=d1,gateway_device=gw v_count=0i,v_max=0.3333333333333333,superseded=true 1767225600000000002
`,
		"table": `PIPELINE  KEY        START (UTC)          END                  PANE      FIELDS
env       device=d1  2026-01-01 00:00:00  2026-01-01 00:01:00  final     temperature_mean=21.5 temperature_count=60
env       device=d1  2026-01-01 00:00:03  -                    too_late  temperature=21
env       device=d1  2026-01-01 00:00:00  2026-01-01 00:01:00  late      v_count=0 v_max=0.333333 (superseded)
`,
	} {
		if got := printed(t, format, minute(), tooLate, superseded); got != want {
			t.Errorf("%s:\n%s\nwant:\n%s", format, got, want)
		}
	}
}

func TestJSONNumbersSurviveExactly(t *testing.T) {
	for _, v := range []float64{0, -1, 0.1, 1e-7, 5e-324, 1 << 53, 1e21, -math.MaxFloat64, 123456789.125} {
		var got float64
		if err := json.Unmarshal(appendNumber(nil, v), &got); err != nil || got != v {
			t.Errorf("%v came back as %v, %v", v, got, err)
		}
	}
}

func TestBadLineLeavesTheBatchAlone(t *testing.T) {
	var e LineEncoder
	bad := minute()
	bad.Fields[1].Value = stream.Float(math.Inf(1))
	b, err := e.Append([]byte("kept\n"), bad)
	if err == nil || string(b) != "kept\n" {
		t.Fatalf("got %q, %v", b, err)
	}
	if b, err = e.Append(b, minute()); err != nil || string(b) != "kept\n"+printed(t, "line", minute()) {
		t.Errorf("then got %q, %v", b, err)
	}
}

// influx3Field is the place where written has a field meet a tag of its name.
const influx3Field = 6

// written returns what each format makes of a name, in each place that a name can stand.
func written(t *testing.T, name string) []string {
	r := minute()
	r.Measurement, r.Pipeline = name, name
	r.Key, r.Fields = []stream.Label{{Name: name, Value: "v"}, {Name: "~~~~~~~~~", Value: name}}, []stream.Field{{Name: name, Value: stream.Float(1)}}

	var object struct{ Pipeline string }
	text := printed(t, "json", r)
	if err := json.Unmarshal([]byte(text), &object); err != nil {
		t.Fatalf("%q: %v in %s", name, err, text)
	}
	for _, shown := range []string{strings.TrimSuffix(text, "\n"), strings.Replace(printed(t, "table", r), "\n", "", 2)} {
		if !utf8.ValidString(shown) || strings.ContainsFunc(shown, unicode.IsControl) {
			t.Fatalf("%q is not safe on a terminal", shown)
		}
	}

	forms := []string{object.Pipeline}
	for _, dialect := range []Dialect{InfluxDB, InfluxDB3, VictoriaMetrics} {
		line, err := (&LineEncoder{Dialect: dialect}).Append(nil, r)
		d := lineprotocol.NewDecoderWithBytes(line)
		if err != nil || bytes.Count(line, []byte("\n")) != 1 || !d.Next() {
			t.Fatalf("%q: %q, %v", name, line, err)
		}
		var tagName, tagValue string
		for {
			key, value, err := d.NextTag()
			if err != nil {
				t.Fatalf("%q: %q: %v", name, line, err)
			} else if key == nil {
				break
			} else if string(key) == "~~~~~~~~~" {
				tagValue = string(value)
			} else {
				tagName = string(key)
			}
		}
		field, _, err := d.NextField()
		if err != nil || field[0] == '_' || tagName[0] == '_' || tagName == "time" || dialect == InfluxDB3 && tagName == string(field) {
			t.Fatalf("%q: %q, %v", name, line, err)
		}
		forms = append(forms, tagName, tagValue, string(field))
	}
	return forms
}

func TestNoTwoNamesBecomeOne(t *testing.T) {
	pieces := []string{"", "%", "25", "0A", "5C", "FF", "22", "\n", "\xff", `\`, `"`, " ", ",", "=", "_", "#", "time", "superseded", "a", "\u009b"}
	owners := map[int]map[string]string{}
	for _, a := range pieces {
		for _, b := range pieces {
			for _, c := range pieces {
				name := a + b + c
				for place, form := range written(t, name) {
					if owners[place] == nil {
						owners[place] = map[string]string{}
					}
					if other, taken := owners[place][form]; taken && other != name {
						t.Fatalf("place %d: %q and %q both become %q", place, name, other, form)
					}
					owners[place][form] = name
				}
			}
		}
	}
}

func TestEverydayNamesStayAsTheyAre(t *testing.T) {
	for _, name := range []string{"Living room, north", "humidity%", "50% a=b", "Küche 温度", `DOMAIN\pump`, "room%20a", "it's"} {
		for place, form := range written(t, name) {
			if form != name && place != influx3Field {
				t.Errorf("place %d: %q became %q", place, name, form)
			}
		}
	}
}

func FuzzNames(f *testing.F) {
	f.Add("%0A", "\n")
	f.Fuzz(func(t *testing.T, a, b string) {
		if a == b || strings.Contains(a+b, "~~~~~~~~~") {
			return
		}
		others := written(t, b)
		for place, form := range written(t, a) {
			if form == others[place] {
				t.Fatalf("place %d: %q and %q both become %q", place, a, b, form)
			}
		}
	})
}

func TestPrintingDoesNotAllocate(t *testing.T) {
	r := minute()
	r.Tags = []stream.Label{{Name: "site", Value: "north hall"}}
	r.Fields = append(r.Fields, typedFields...)
	for _, format := range []string{"table", "json", "line"} {
		p, _ := NewPrinter(io.Discard, format)
		if n := testing.AllocsPerRun(2000, func() { _ = p.Print(r) }); n > 0 {
			t.Errorf("%s allocates %v times for a result", format, n)
		}
	}
}

func BenchmarkPrint(b *testing.B) {
	for _, format := range []string{"table", "json", "line"} {
		b.Run(format, func(b *testing.B) {
			p, _ := NewPrinter(io.Discard, format)
			r := minute()
			for b.Loop() {
				_ = p.Print(r)
			}
		})
	}
}
