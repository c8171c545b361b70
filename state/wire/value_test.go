package wire

import (
	"bytes"
	"encoding/hex"
	"math"
	"math/rand/v2"
	"testing"

	"weir/stream"
)

func written(code func(*Codec)) []byte {
	var c Codec
	code(&c)
	return c.Bytes()
}

// These bytes are on users' disks.
func TestBytesOfValues(t *testing.T) {
	for _, tc := range []struct {
		value stream.Value
		want  string
	}{
		{stream.Float(0), "00"},
		{stream.Float(-0.001), "03"},
		{stream.Float(21.5), "f09f05"},
		{stream.Float(999999999999.999), "fcffe798a9bf8d07"},
		{stream.Float(1e12), "02000000a2941a6d42"},
		{stream.Float(math.Copysign(0, -1)), "020000000000000080"},
		{stream.Value{}, "06"},
		{stream.Boolean(false), "0a"},
		{stream.Boolean(true), "0e"},
		{stream.Integer(-2), "1203"},
		{stream.Integer(math.MinInt64), "12ffffffffffffffffff01"},
		{stream.Text(""), "1600"},
		{stream.Text("a\xff"), "160461ff"},
		{stream.Boolean(true).Spelled("ON"), "1a044f4e0e"},
		{stream.Value{}.Spelled("?"), "1a023f06"},
	} {
		stored := written(func(c *Codec) { c.Value(&tc.value) })
		if got := hex.EncodeToString(stored); got != tc.want {
			t.Errorf("%#v is written as %s, want %s", tc.value, got, tc.want)
		}
		number := tc.value.Float()
		if tc.value.Kind() == stream.KindFloat && !bytes.Equal(stored, written(func(c *Codec) { c.Float(&number) })) {
			t.Errorf("Value and Float write %v differently", number)
		}
		var c Codec
		for size := range len(stored) + 1 {
			read := stream.Text("left over")
			c.Read(stored[:size])
			c.Value(&read)
			whole := size == len(stored)
			if whole != (c.Err() == nil) || whole && read != tc.value {
				t.Errorf("%d bytes of %#v read as %#v, %v", size, tc.value, read, c.Err())
			}
		}
	}
}

func TestDecimalsAreExactAndSmall(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var last Form
	for range 20_000 {
		count := float64(1 + random.IntN(100))
		hundredths := float64(random.IntN(16000)-8000) / 100
		tc := []struct {
			value float64
			most  int
		}{{hundredths, 7}, {hundredths / count, 7}, {math.Float64frombits(random.Uint64()), 8}}[random.IntN(3)]
		stored := written(func(c *Codec) { last = c.WriteDecimal(tc.value, last, count) })
		var c Codec
		c.Read(stored)
		read := c.ReadDecimal(last, count)
		if c.Err() != nil || math.Float64bits(read) != math.Float64bits(tc.value) || len(stored) > tc.most {
			t.Fatalf("%v in form %#x took %d bytes and read as %v, %v", tc.value, last, len(stored), read, c.Err())
		}
	}
}

func FuzzValue(f *testing.F) {
	f.Add([]byte("\x1a\x04ON\x0e"))
	f.Add([]byte("\x1a\x00\x1a\x00\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var c Codec
		var first, second stream.Value
		c.Read(data)
		c.Value(&first)
		if c.Err() != nil {
			return
		}
		c.Read(written(func(c *Codec) { c.Value(&first) }))
		c.Value(&second)
		if c.Err() != nil || first != second {
			t.Errorf("%#v came back as %#v, %v", first, second, c.Err())
		}
	})
}
