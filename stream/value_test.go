package stream

import (
	"math"
	"testing"
)

func TestValues(t *testing.T) {
	type seen struct {
		kind     string
		isNumber bool
		float    float64
		integer  int64
		text     string
		hasText  bool
		shown    string
	}
	for value, want := range map[Value]seen{
		{}:                           {kind: "null", shown: "null"},
		Float(0):                     {"float", true, 0, 0, "", false, "0"},
		Float(-21.5):                 {"float", true, -21.5, -21, "", false, "-21.5"},
		Float(21.5).Spelled("21.50"): {"float", true, 21.5, 21, "21.50", true, "21.5"},
		Integer(1<<53 + 1):           {"integer", true, 1 << 53, 1<<53 + 1, "", false, "9007199254740993"},
		Integer(math.MinInt64):       {"integer", true, -1 << 63, math.MinInt64, "", false, "-9223372036854775808"},
		Boolean(false):               {"boolean", true, 0, 0, "", false, "false"},
		Boolean(true).Spelled("ON"):  {"boolean", true, 1, 1, "ON", true, "true"},
		Text(""):                     {kind: "text", hasText: true},
		Text("21"):                   {kind: "text", text: "21", hasText: true, shown: "21"},
	} {
		got := seen{kind: value.Kind().String(), isNumber: value.IsNumber(), integer: value.Integer(), shown: value.String()}
		got.text, got.hasText = value.Text()
		if value.IsNumber() {
			got.float = value.Float()
		} else if !math.IsNaN(value.Float()) {
			t.Errorf("%#v is the number %v", value, value.Float())
		}
		if got != want {
			t.Errorf("%#v: got %+v, want %+v", value, got, want)
		}
	}
}

func TestKindsAreNeverEqual(t *testing.T) {
	zeros := map[Value]bool{{}: true, Float(0): true, Integer(0): true, Boolean(false): true, Text(""): true}
	if len(zeros) != 5 {
		t.Errorf("five kinds make only %v", zeros)
	}
}

func TestReadingTellsNullFromAbsent(t *testing.T) {
	r := Reading{Fields: []Field{{"gone", Value{}}, {"t", Float(21)}}}
	if r.Index("gone") != 0 || r.Index("t") != 1 || r.Index("other") != -1 {
		t.Errorf("the indexes are %d, %d and %d", r.Index("gone"), r.Index("t"), r.Index("other"))
	}
	if r.Value("t") != Float(21) || r.Value("other").Kind() != KindNull {
		t.Errorf("the values are %v and %v", r.Value("t"), r.Value("other"))
	}
}
