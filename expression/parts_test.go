package expression

import (
	"encoding/base64"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

// evaluate gives x and y their texts, as a decoder would.
func evaluate(t testing.TB, source, x, y string) (*Expression, float64) {
	t.Helper()
	e, err := Compile(source)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	for _, in := range e.Inputs {
		in.Clear()
		if text, ok := map[string]string{"x": x, "y": y}[in.Name]; ok {
			in.Text, in.HasText, in.Number = []byte(text), true, parse([]byte(text))
		}
	}
	if v, ok := e.Value(); ok {
		return e, v
	}
	return e, math.NaN()
}

func TestNumbersInsideText(t *testing.T) {
	missing := math.NaN()
	for _, tc := range []struct {
		source, x string
		want      float64
	}{
		{`number(x)`, "229.5 V", 229.5}, {`number(x)`, "-3,5°C", -3.5}, {`number(x)`, "\u22124 dB", -4}, {`number(x)`, "45%", 45},
		{`number(x)`, "CO2: 412 ppm", 412}, {`number(x)`, "PM2.5=12", 12}, {`number(x)`, "1.5e3 Pa", 1500}, {`number(x)`, ".5 A", 0.5},
		{`number(x)`, "1,234.5 kWh", 1234.5}, {`number(x)`, "1.234,5 kWh", 1234.5}, {`number(x)`, "1 234,5", 1234.5},
		{`number(x)`, "001234.567*kWh", 1234.567}, {`number(x)`, "0,125 l", 0.125}, {`number(x)`, "21.5, 60", 21.5}, {`number(x)`, "ON", 1},
		{`number(x)`, "1,234 W", missing}, {`number(x, ",")`, "1,234 W", 1.234}, {`number(x, ".")`, "1,234 W", 1234}, {`number(x, ",")`, "1.234", 1234},
		{`number(x, ",")`, "21.5", missing}, {`number(x)`, "1.2.3", missing}, {`number(x)`, "0x1F", missing}, {`number(x)`, "n/a", missing},
		{`hex(x)`, "01E5", 485}, {`hex(x)`, "0120", 288}, {`hex(x)`, "0xfa", 250}, {`hex(x)`, "xyz", missing}, {`hex(x)`, "", missing},
		{`split(x, ";")[0]`, "19.5;60;0", 19.5}, {`split(x, ";")[-2]`, "19.5; 60 ;0", 60}, {`split(x, ";")[3]`, "1;2;3", missing},
		{`split(x, ";")[1]`, "1;;3", missing}, {`split(gone, ";")[0]`, "", missing}, {`split(x, ";")[gone]`, "1", missing},
		{`number(split(x, "RH=")[1])`, "T=21C RH=40%", 40}, {`split(x, ",")[1] == "OK"`, "1,OK", 1}, {`split(x, ",")[1] startsWith "E"`, "1,E7", 1},
		{`split(x, ",")[2] == nil`, "1,OK", 1}, {`hex(x[2:6])`, "AA00FABB", 250}, {`x[:2] + x[-1:]`, "12345", 17}, {`x[2:6]`, "12345", missing},
		{`int16(fromHex(x), 1)`, "01 FF:9C", -100}, {`uint16le(fromHex(x), 0)`, "0x3412", 0x1234}, {`int24(fromHex(x), -3)`, "00FFFFFE", -2},
		{`float32(fromHex(x), 0)`, "41AC0000", 21.5}, {`uint8(fromHex(x), 0)`, "123", missing}, {`uint32(fromHex(x), 1)`, "01020304", missing},
		{`int16(fromBase64(x), 2) / 10`, "A2cBEA==", 27.2}, {`uint8(fromBase64(x), 0)`, "_w", 255}, {`uint8(fromBase64(x), 0)`, "!!", missing},
		{`fromBase64(x)`, "MjEuNQ==", 21.5}, {`bitand(bitshr(hex(x), 4), 3)`, "F0", 3},
	} {
		e, got := evaluate(t, tc.source, tc.x, "")
		if got != tc.want && !(math.IsNaN(got) && math.IsNaN(tc.want)) {
			t.Errorf("%s of %q = %v, want %v", tc.source, tc.x, got, tc.want)
		}
		if !math.IsNaN(got) && testing.AllocsPerRun(10, func() { e.Holds() }) > 0 {
			t.Errorf("%s of %q allocates", tc.source, tc.x)
		}
	}
}

func TestQuantitiesCompareByValueAndIDsBySpelling(t *testing.T) {
	for _, tc := range []struct {
		source, x, y string
		want         float64
	}{
		{`x == y`, "21", "21.0", 1}, {`x != y`, "0.5", "0.50", 0}, {`x == "21"`, "21.0", "", 1}, {`x == "1.1"`, "1.10", "", 0},
		{`x == y`, "007", "7", 0}, {`x == y`, "89014103211118510720", "89014103211118510721", 0}, {`x == y`, "ON", "1", 0},
	} {
		if _, got := evaluate(t, tc.source, tc.x, tc.y); got != tc.want {
			t.Errorf("%s of %q and %q = %v", tc.source, tc.x, tc.y, got)
		}
	}
}

func TestPackedNumbersAreThoseOfEncodingBinary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		b := binary.BigEndian.AppendUint64(nil, random.Uint64())
		for source, want := range map[string]float64{
			`int8(fromBase64(x), 7)`:     float64(int8(b[7])),
			`int16le(fromBase64(x), 1)`:  float64(int16(binary.LittleEndian.Uint16(b[1:]))),
			`int32(fromBase64(x), 4)`:    float64(int32(binary.BigEndian.Uint32(b[4:]))),
			`uint32le(fromBase64(x), 2)`: float64(binary.LittleEndian.Uint32(b[2:])),
		} {
			if _, got := evaluate(t, source, base64.StdEncoding.EncodeToString(b), ""); got != want {
				t.Fatalf("%s of %x = %v, want %v", source, b, got, want)
			}
		}
	}
}

func TestMisusedTextFunctionsNameTheFix(t *testing.T) {
	for source, want := range map[string]string{
		`split(x, ";")`: "choose one", `split(x, y)[0]`: "quoted separator", `uint16(x, 0)`: "fromBase64(x)",
		`number(x, ";")`: "decimal mark", `hex(1)`: "text is needed", `fromHex()`: "one text",
	} {
		if _, err := Compile(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}

func FuzzAnyTextIsRead(f *testing.F) {
	f.Add("1.234,5 kWh;0xFF", "-1")
	f.Fuzz(func(t *testing.T, x, y string) {
		for _, source := range []string{`number(x)`, `hex(x[1:y])`, `split(x, ";")[y]`, `int24(fromHex(x), y)`, `float64le(fromBase64(x), y)`} {
			if _, got := evaluate(t, source, x, y); math.IsInf(got, 0) {
				t.Errorf("%s is infinite", source)
			}
		}
	})
}
