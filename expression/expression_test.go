package expression

import (
	"math"
	"strconv"
	"strings"
	"testing"
)

var given = map[string]string{"a": "2", "b": "-7.5", "on": "1", "off": "0", "count": "4", "x.y": "3", "x.0": "5", "PM 2.5": "9", "mode": "auto", "copy": "auto"}

func bind(e *Expression) {
	for _, in := range e.Inputs {
		in.Clear()
		if v, err := strconv.ParseFloat(given[in.Name], 64); err == nil {
			in.Number = v
		} else if given[in.Name] != "" && in.WantsText {
			in.Text, in.HasText = []byte(given[in.Name]), true
		}
	}
}

func TestValues(t *testing.T) {
	missing := math.NaN()
	for source, want := range map[string]float64{
		`a * 1.8 + 32`: 35.6, `1 / a`: 0.5, `-a ** 3`: -8, `b % a`: -1.5, `count + x.y + x[0]`: 12, `field("PM 2.5")`: 9,
		`abs(b)`: 7.5, `max(a, b, 3)`: 3, `min(a, b)`: -7.5, `sqrt(count)`: 2, `bitand(7, a)`: 2, `int(b)`: -7,
		`a > 1`: 1, `b < a <= 2`: 1, `a >= 3`: 0, `a != 2`: 0, `on and not off`: 1, `on == true`: 1, `a > 1 ? 10 : 20`: 10,
		`a in [1, 2]`: 1, `a not in [1, 2]`: 0, `a in 1..3`: 1, `mode in ["off", "auto"]`: 1,
		`mode == "auto"`: 1, `"manual" == mode`: 0, `mode == copy`: 1, `mode == a`: 0, `a == "2"`: 1, `a != "error"`: 1,
		`mode contains "ut"`: 1, `mode startsWith "ut"`: 0, `mode endsWith "to"`: 1, `mode matches "^a.*o$"`: 1,
		`not a > 3`: 1, `!off && on`: 1, `2 ^ 3 ^ 2`: 512, `a - 1 - 1`: 0, `0x10 + 1e1`: 26, `a + 1 in [3]`: 1, `x["y"]`: 3, `off ? 1 : on ? 2 : 3`: 2,
		// A missing value behaves as SQL's NULL.
		`gone + 1`: missing, `gone > 1`: missing, `gone != 1`: missing, `not (gone > 1)`: missing, `gone == "x"`: missing,
		`gone > 1 or on`: 1, `gone > 1 or off`: missing, `gone > 1 and off`: 0, `gone > 1 and on`: missing, `gone ? 1 : 2`: 2,
		`gone ?? a`: 2, `gone == nil`: 1, `mode == nil`: 0, `a != nil`: 1, `gone + 1 == nil`: 1, `gone ** 0`: missing,
		`a / off`: missing, `a / off > 1`: missing, `log(0)`: missing, `mode + 1`: missing, `max(gone, a)`: missing,
	} {
		e, err := Compile(source)
		if err != nil {
			t.Errorf("%s: %v", source, err)
			continue
		}
		bind(e)
		if got, ok := e.Value(); ok == math.IsNaN(want) || ok && got != want || e.Holds() != (ok && want != 0) {
			t.Errorf("%s = %v, %v; want %v", source, got, ok, want)
		}
		if allocations := testing.AllocsPerRun(100, func() { e.Holds() }); allocations > 0 && !strings.Contains(source, "matches") {
			t.Errorf("%s allocates", source)
		}
	}
}

func TestMistakesNameThePlaceAndTheFix(t *testing.T) {
	for source, want := range map[string]string{
		`a > `:                           "write an expression such as",
		`a = 1`:                          "at character 3",
		`a + "x"`:                        "at character 5: text is not a number",
		`sqr(a)`:                         `no function "sqr"; use one of abs,`,
		`max(a)`:                         "temperature_max",
		`a in b`:                         "needs a list or a range",
		`mode matches "("`:               "missing closing )",
		`[1, 2]`:                         "a list is not a number",
		strings.Repeat("(", 2*MaxLength): "the limit is",
	} {
		if _, err := Compile(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: got %v, want %q", source, err, want)
		}
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(`a > 1 and mode in ["x", "auto"] ? max(b, x.y) : gone ?? 0`)
	f.Fuzz(func(t *testing.T, source string) {
		e, err := Compile(source)
		if err != nil {
			return
		}
		bind(e)
		if v, ok := e.Value(); ok && e.Holds() != (v != 0) {
			t.Errorf("%s is %v, and Holds disagrees", source, v)
		}
	})
}
