package snapshots

import (
	"encoding/binary"
	"errors"
)

var errMalformed = errors.New("malformed record")

func appendSized[T string | []byte](b []byte, text T) []byte {
	return append(binary.AppendUvarint(b, uint64(len(text))), text...)
}

// cursor reads the fields of a record. Past a fault it yields zeros, and err is set.
type cursor struct {
	rest []byte
	err  error
}

func (c *cursor) fail() { c.rest, c.err = nil, errMalformed }

func (c *cursor) uvarint() uint64 {
	value, n := binary.Uvarint(c.rest)
	if n <= 0 {
		c.fail()
		return 0
	}
	c.rest = c.rest[n:]
	return value
}

func (c *cursor) varint() int64 {
	zigzag := c.uvarint()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// count reads the length of a list whose items take at least a byte each.
func (c *cursor) count() int {
	n := c.uvarint()
	if n > uint64(len(c.rest)) {
		c.fail()
		return 0
	}
	return int(n)
}

func (c *cursor) take(n int) []byte {
	if n > len(c.rest) {
		c.fail()
		return make([]byte, n)
	}
	taken := c.rest[:n:n]
	c.rest = c.rest[n:]
	return taken
}

func (c *cursor) byte() byte    { return c.take(1)[0] }
func (c *cursor) sized() []byte { return c.take(c.count()) }
func (c *cursor) text() string  { return string(c.sized()) }
