package wire

import "encoding/binary"

// The methods here put an unsigned varint before a list or a string, as protowire does.
// The journal, the outbox and savepoints use them. Len and String put an Int there.

// More reports whether a read has bytes left, which it has not after a failure.
func (c *Codec) More() bool { return c.left() > 0 }

// Failed reports whether a read has gone wrong so far. Unlike Err, it lets bytes be left.
func (c *Codec) Failed() bool { return c.failed }

// Take reads the next n bytes in place. It returns nil if there are fewer.
func (c *Codec) Take(n uint64) []byte {
	if n > uint64(c.left()) {
		c.Require(false)
		return nil
	}
	taken := c.Bytes()[:n:n]
	c.at += int(n)
	return taken
}

// Byte codes one byte as it is.
func Byte[T ~uint8](c *Codec, v *T) {
	if c.reading {
		*v = T(c.readByte())
	} else {
		c.bytes = append(c.bytes, byte(*v))
	}
}

func (c *Codec) readByte() byte {
	if taken := c.Take(1); !c.failed {
		return taken[0]
	}
	return 0
}

// Count codes the length of a list whose items take at least a byte each.
func (c *Codec) Count(n int) int {
	wide := uint64(n)
	c.Uint(&wide)
	if c.reading && wide > uint64(c.left()) {
		c.Require(false)
		return 0
	}
	return int(wide)
}

// Counted is List with a Count for the length.
func Counted[T any](c *Codec, list *[]T) []T { return resize(c, list, c.Count(len(*list))) }

// AppendBlob appends what Blob and Text read. Unlike protowire's, it is small enough to be inlined.
func AppendBlob[T string | []byte](b []byte, blob T) []byte {
	return append(binary.AppendUvarint(b, uint64(len(blob))), blob...)
}

// Blob codes a Count and the bytes. A read returns them in place.
func (c *Codec) Blob(b []byte) []byte {
	if c.reading {
		return c.Take(uint64(c.Count(0)))
	}
	c.bytes = AppendBlob(c.bytes, b)
	return b
}

// Text codes a Count and the bytes of a string.
func (c *Codec) Text(s *string) {
	if !c.reading {
		c.bytes = AppendBlob(c.bytes, *s)
	} else if view := c.Blob(nil); string(view) != *s {
		*s = string(view)
	}
}
