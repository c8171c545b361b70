package expression

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"

	decimal "weir/payload/number"
)

// parse reads text that is a number and no more, or gives NaN.
func parse(content []byte) float64 {
	v, ok := decimal.FromText(content, '.')
	if !ok {
		return math.NaN()
	}
	return finite(v.Float())
}

func spelledNumber(x text) number {
	return func() float64 {
		content, _ := x()
		return parse(content)
	}
}

// numberInText compiles number(x), and number(x, ",").
func (c *compiler) numberInText(call *Node) number {
	arguments, mark := call.Operands, byte(0)
	if len(arguments) == 2 && arguments[1].Kind == Text && (arguments[1].Value == "," || arguments[1].Value == ".") {
		arguments, mark = arguments[:1], arguments[1].Value[0]
	}
	if len(arguments) != 1 || !mayBeText(arguments[0]) {
		return c.fail(call, `number takes a text, and perhaps its decimal mark; write number(x) or number(x, ",")`)
	}
	x := c.operand(arguments[0])
	return func() float64 {
		in := x()
		if v, found := decimal.Find(in.Text, mark); found {
			return finite(v)
		}
		if bytes.ContainsAny(in.Text, "0123456789") {
			return math.NaN()
		}
		return in.Number // it came as a number, or as ON or OFF
	}
}

func (c *compiler) hexadecimal(call *Node) number {
	if len(call.Operands) != 1 {
		return c.fail(call, "hex takes one text; write hex(x)")
	}
	x := c.text(call.Operands[0])
	return func() float64 {
		content, _ := x()
		digits := trimHexPrefix(bytes.TrimSpace(content))
		if !decimal.IsHex(digits) {
			return math.NaN()
		}
		v, err := strconv.ParseUint(string(digits), 16, 53)
		if err != nil {
			return math.NaN()
		}
		return float64(v)
	}
}

// isPacked reports whether a function reads a binary number, as uint16le does.
func isPacked(name string) bool {
	name = strings.TrimSuffix(strings.TrimSuffix(name, "le"), "be")
	return slices.Contains([]string{"int8", "int16", "int24", "int32", "uint8", "uint16", "uint24", "uint32", "float32", "float64"}, name)
}

func (c *compiler) packed(call *Node) number {
	name := call.Value
	// Encoded text would give a number too, but a wrong one.
	if len(call.Operands) != 2 || call.Operands[0].Kind != Call || decoders[call.Operands[0].Value] == nil {
		return c.fail(call, "%s takes decoded bytes and an offset; write %[1]s(fromBase64(x), 0) or %[1]s(fromHex(x), 0)", name)
	}
	x, offset := c.text(call.Operands[0]), c.number(call.Operands[1])
	bits, _ := strconv.Atoi(strings.Trim(name, "abefilnotu"))
	size, isLittle, convert := bits/8, strings.HasSuffix(name, "le"), conversion(name, bits)
	return func() float64 {
		content, _ := x()
		start, isWhole := place(offset(), len(content))
		if !isWhole || start < 0 || start > len(content)-size {
			return math.NaN()
		}
		var word uint64
		for i, b := range content[start : start+size] {
			if isLittle {
				word |= uint64(b) << (8 * i)
			} else {
				word = word<<8 | uint64(b)
			}
		}
		return finite(convert(word))
	}
}

// conversion returns what a word of so many bits means to the function of that name.
func conversion(name string, bits int) func(word uint64) float64 {
	switch {
	case strings.HasPrefix(name, "uint"):
		return func(word uint64) float64 { return float64(word) }
	case strings.HasPrefix(name, "int"):
		return func(word uint64) float64 { return float64(int64(word<<(64-bits)) >> (64 - bits)) }
	case bits == 32:
		return func(word uint64) float64 { return float64(math.Float32frombits(uint32(word))) }
	}
	return math.Float64frombits
}
