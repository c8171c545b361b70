package placeholders

import (
	"testing"

	"weir/stream"
)

func TestFilling(t *testing.T) {
	r := &stream.Result{
		Pipeline: "p", Key: []stream.Label{{Name: "device", Value: "{t}"}}, Tags: []stream.Label{{Name: "host", Value: "gw"}},
		Event: &stream.Event{Alarm: "warm", Raised: true, ID: 255},
		Fields: []stream.Field{
			{Name: "t", Value: stream.Float(9.13333)}, {Name: "small", Value: stream.Float(0.000123456)}, {Name: "state", Value: stream.Boolean(true).Spelled("ON")},
		},
	}
	for text, want := range map[string]string{
		"":                           "",
		"{device} at {t} on {host}":  "{t} at 9.133 on gw",
		"{state} {fields.state}":     "raised ON",
		`{"a":{"b":"{id}"}} {} { t}`: `{"a":{"b":"00000000000000ff"}} {} { t}`,
		"{small}{absent}":            "0.0001235",
	} {
		if got := string(Parse(text).Append(nil, func(name string) string { return Value(r, name) })); got != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}

func FuzzNoTextIsLost(f *testing.F) {
	for _, text := range []string{"", "{a}", "{a}{b}", "x{{a}}y{", "\xff{é.1}"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := string(Parse(text).Append(nil, func(name string) string { return "{" + name + "}" })); got != text {
			t.Errorf("%q came back as %q", text, got)
		}
	})
}
