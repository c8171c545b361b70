package results

import (
	"encoding/json"
	"math"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/influxdata/line-protocol/v2/lineprotocol"

	"weir/stream"
)

var typedFields = []stream.Field{
	{Name: "t", Value: stream.Text("21")},
	{Name: "i", Value: stream.Integer(math.MaxInt64)},
	{Name: "b", Value: stream.Boolean(true).Spelled("ON")},
	{Name: "s", Value: stream.Text("a \"b\"\n%25\\")},
	{Name: "f", Value: stream.Float(21.5).Spelled("21.50")},
	{Name: "x", Value: stream.Text("\xff")},
}

func TestEachKindKeepsItsType(t *testing.T) {
	r := minute()
	r.Fields = typedFields
	for format, want := range map[string]string{
		"json":  `"fields":{"t":"21","i":9223372036854775807,"b":true,"s":"a \"b\"\u000A%25\\","f":21.5,"x":"%FF"}}`,
		"line":  ` t="21",i=9223372036854775807i,b=true,s="a \"b\"` + "\n" + `%25\\",f=21.5,x="%FF" 1767225600000000000`,
		"table": ` t="21" i=9223372036854775807 b=true s="a \"b\"\n%25\\" f=21.5 x="\xff"`,
	} {
		if got := printed(t, format, r); !strings.HasSuffix(got, want+"\n") {
			t.Errorf("%s: %s\nwant it to end %s", format, got, want)
		}
	}
}

func TestLinesLeaveOutWhatCannotBeStored(t *testing.T) {
	for _, tc := range []struct {
		dialect Dialect
		fields  []stream.Field
		want    string
	}{
		{VictoriaMetrics, typedFields, "env,device=d1 i=9223372036854775807i,b=true,f=21.5 1767225600000000000\n"},
		{VictoriaMetrics, typedFields[:1], ""},
		{InfluxDB, []stream.Field{{Name: "null"}}, ""},
	} {
		r := minute()
		r.Fields = tc.fields
		got, err := (&LineEncoder{Dialect: tc.dialect}).Append(nil, r)
		if err != nil || string(got) != tc.want {
			t.Errorf("%v gave %q, %v; want %q", tc.fields, got, err, tc.want)
		}
	}
}

func FuzzTextStaysText(f *testing.F) {
	for _, text := range []string{"", `\`, `\n`, "\"\n", "x\" 1\nevil v=2 2\n", "%FF", "\x1b[2J\u009b\x00\r\t", "温度\U0001F321", "\xc2"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r := minute()
		r.Fields = []stream.Field{{Name: "a", Value: stream.Text(text)}, {Name: "b", Value: stream.Text(text)}}

		var object struct{ Fields struct{ A, B string } }
		encoded := AppendJSON(nil, r)
		if err := json.Unmarshal(encoded, &object); err != nil || strings.ContainsFunc(string(encoded), unicode.IsControl) {
			t.Fatalf("%q: %v", encoded, err)
		}
		arrived := []string{object.Fields.A, object.Fields.B}

		d := lineprotocol.NewDecoderWithBytes([]byte(printed(t, "line", r)))
		d.Next()
		for range r.Fields {
			_, value, err := d.NextField()
			if err != nil {
				t.Fatal(err)
			}
			arrived = append(arrived, value.StringV())
		}
		if d.Next() {
			t.Errorf("%q made a second point", text)
		}
		for _, got := range arrived {
			if got != arrived[0] || utf8.ValidString(text) && got != text {
				t.Fatalf("%q arrived as %q", text, arrived)
			}
		}
	})
}
