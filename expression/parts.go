package expression

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"math"
	"slices"
	"strconv"
)

// text is a compiled part of an expression that gives text or bytes, which last until it is called again.
type text func() (content []byte, present bool)

func noText() ([]byte, bool) { return nil, false }

var decoders = map[string]func(into, encoded []byte) ([]byte, bool){"fromHex": appendFromHex, "fromBase64": appendFromBase64}

func givesText(n *Node) bool {
	return n.Kind == Call && (decoders[n.Value] != nil || slices.Contains([]string{"split", indexCall, sliceCall}, n.Value))
}

func (c *compiler) failText(at *Node, format string, args ...any) text {
	c.fail(at, format, args...)
	return noText
}

func (c *compiler) text(n *Node) text {
	switch {
	case n.Kind == Name:
		c.input(n).IsTakenApart = true
		return spelling(c.operand(n))
	case !givesText(n):
		return c.failText(n, `text is needed here; write a name, or a part of one such as split(x, ";")[0]`)
	case n.Value == "split":
		return c.failText(n, `split gives several parts; choose one, as in split(x, ";")[0]`)
	case n.Value == indexCall:
		return c.splitPart(n.Operands[0], c.number(n.Operands[1]))
	case n.Value == sliceCall:
		return slice(c.text(n.Operands[0]), c.number(n.Operands[1]), c.number(n.Operands[2]))
	case len(n.Operands) != 1:
		return c.failText(n, "%s takes one text; write %[1]s(x)", n.Value)
	}
	return decoded(c.text(n.Operands[0]), decoders[n.Value])
}

// spelling gives an operand's text, or else its number's digits.
func spelling(x operand) text {
	var digits []byte
	return func() ([]byte, bool) {
		in := x()
		if in.HasText || in.missing() {
			return in.Text, in.HasText
		}
		digits = strconv.AppendFloat(digits[:0], in.Number, 'f', -1, 64)
		return digits, true
	}
}

func (c *compiler) splitPart(call *Node, index number) text {
	isSplit := call.Kind == Call && call.Value == "split" && len(call.Operands) == 2
	if !isSplit || call.Operands[1].Kind != Text || call.Operands[1].Value == "" {
		return c.failText(call, `an index follows split with a quoted separator; write split(x, ";")[0], or x[0:1] for a character`)
	}
	x, separator := c.text(call.Operands[0]), []byte(call.Operands[1].Value)
	return func() ([]byte, bool) {
		rest, present := x()
		parts := bytes.Count(rest, separator) + 1
		wanted, isWhole := place(index(), parts)
		if !present || !isWhole || wanted < 0 || wanted >= parts {
			return nil, false
		}
		for range wanted {
			_, rest, _ = bytes.Cut(rest, separator)
		}
		part, _, _ := bytes.Cut(rest, separator)
		return bytes.TrimSpace(part), true
	}
}

// place turns an index, which counts from the end if it is negative, into one from the start.
func place(index float64, length int) (_ int, isWhole bool) {
	if index < 0 {
		index += float64(length)
	}
	return int(min(max(index, -1), math.MaxInt32)), index == math.Trunc(index)
}

// slice gives nothing for text that is too short, since a part of a number would be another number.
func slice(x text, from, to number) text {
	return func() ([]byte, bool) {
		whole, present := x()
		start, hasStart := place(from(), len(whole))
		end, hasEnd := place(to(), len(whole))
		if end == math.MaxInt32 {
			end = len(whole)
		}
		fits := hasStart && hasEnd && 0 <= start && start <= end && end <= len(whole)
		if !present || !fits {
			return nil, false
		}
		return whole[start:end], true
	}
}

func decoded(x text, decode func(into, encoded []byte) ([]byte, bool)) text {
	var buffer []byte
	return func() ([]byte, bool) {
		encoded, ok := x()
		if ok {
			buffer, ok = decode(buffer[:0], bytes.TrimSpace(encoded))
		}
		if !ok {
			return nil, false
		}
		return buffer, true
	}
}

func trimHexPrefix(digits []byte) []byte {
	return bytes.TrimPrefix(bytes.TrimPrefix(digits, []byte("0x")), []byte("0X"))
}

func appendFromHex(into, encoded []byte) ([]byte, bool) {
	for len(encoded) > 0 {
		encoded = trimHexPrefix(encoded)
		var err error
		if into, err = hex.AppendDecode(into, encoded[:min(2, len(encoded))]); err != nil {
			return into, false
		}
		encoded = bytes.TrimLeft(encoded[min(2, len(encoded)):], " :-")
	}
	return into, true
}

// appendFromBase64 takes either alphabet, with or without padding.
func appendFromBase64(into, encoded []byte) ([]byte, bool) {
	alphabet := base64.RawStdEncoding
	if bytes.ContainsAny(encoded, "-_") {
		alphabet = base64.RawURLEncoding
	}
	into, err := alphabet.AppendDecode(into, bytes.TrimRight(encoded, "="))
	return into, err == nil
}
