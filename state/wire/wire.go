// Package wire is the byte layout of weir's records, the same on every architecture.
//
// A type describes its layout once, in a method that takes a Codec, and that method both
// writes and reads it. Reading never panics, and allocates in proportion to its input.
package wire

import (
	"encoding/binary"
	"errors"
	"slices"

	"weir/stream"
)

// ErrMalformed means that bytes are not what a Codec wrote.
var ErrMalformed = errors.New("the record is cut short or malformed")

// Codec writes values to bytes, or fills them in from bytes. After a failure it reads zeros.
type Codec struct {
	bytes   []byte
	at      int // how many have been read
	instant int64
	running int64
	reading bool
	failed  bool
}

// Write starts appending to b.
func (c *Codec) Write(b []byte) { *c = Codec{bytes: b} }

// Read starts reading b, which is neither changed nor kept by what is read.
func (c *Codec) Read(b []byte) { *c = Codec{bytes: b, reading: true} }

// Reading reports the direction.
func (c *Codec) Reading() bool { return c.reading }

// Bytes is what has been written, or what is left to read.
func (c *Codec) Bytes() []byte { return c.bytes[c.at:] }

func (c *Codec) left() int { return len(c.bytes) - c.at }

// Require fails a read unless ok.
func (c *Codec) Require(ok bool) {
	if c.reading && !ok {
		c.bytes, c.at, c.failed = nil, 0, true
	}
}

// Err ends a read, which must have used every byte.
func (c *Codec) Err() error {
	if c.failed || c.reading && c.More() {
		return ErrMalformed
	}
	return nil
}

// Int codes a zigzag varint.
func (c *Codec) Int(v *int64) {
	if c.reading {
		*v = c.readInt()
	} else {
		c.writeInt(*v)
	}
}

// Uint codes an unsigned varint.
func (c *Codec) Uint(v *uint64) {
	if c.reading {
		*v = c.readUint()
	} else {
		c.writeUint(*v)
	}
}

func (c *Codec) writeInt(v int64) { c.writeUint(uint64(v<<1 ^ v>>63)) }

func (c *Codec) readInt() int64 {
	zigzag := c.readUint()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// writeUint is binary.AppendUvarint in place, which spares each number the copying of a slice.
func (c *Codec) writeUint(v uint64) {
	for ; v >= 0x80; v >>= 7 {
		c.bytes = append(c.bytes, byte(v)|0x80)
	}
	c.bytes = append(c.bytes, byte(v))
}

func (c *Codec) readUint() uint64 {
	if at := c.at; uint(at) < uint(len(c.bytes)) && c.bytes[at] < 0x80 {
		c.at++
		return uint64(c.bytes[at])
	}
	v, used := binary.Uvarint(c.Bytes())
	c.at += used
	c.Require(used > 0)
	return v
}

// Small codes a narrower integer as Int does.
func Small[T ~int | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32](c *Codec, v *T) {
	wide := int64(*v)
	c.Int(&wide)
	*v = T(wide)
	c.Require(int64(*v) == wide)
}

// Time codes an event time as its distance from the previous one.
func (c *Codec) Time(instant *stream.Time) {
	t := (*int64)(instant)
	const sentinel = 8.5e18 // beyond it are the times that mean never, which no other is near
	c.Since(t, c.instant)
	if -sentinel < *t && *t < sentinel {
		c.instant = *t
	}
}

// Running codes a running time as its distance from the first one.
func (c *Codec) Running(running *stream.Running) {
	t := (*int64)(running)
	c.Since(t, c.running)
	if c.running == 0 {
		c.running = *t
	}
}

// A distance in time is an Int: four times a count of its unit, plus one of these.
const (
	seconds = iota
	milliseconds
	nanoseconds
	inFull // too long for that: the nanoseconds follow as an Int
)

var units = [...]int64{seconds: 1e9, milliseconds: 1e6, nanoseconds: 1}

// Since codes a time as its wrapping distance from base.
func (c *Codec) Since(t *int64, base int64) {
	if c.reading {
		*t = base + c.readDistance()
	} else {
		c.writeDistance(*t - base)
	}
}

func (c *Codec) writeDistance(distance int64) {
	switch {
	case distance%1e9 == 0:
		c.writeInt(distance/1e9<<2 + seconds)
	case distance%1e6 == 0:
		c.writeInt(distance/1e6<<2 + milliseconds)
	case distance<<2>>2 == distance:
		c.writeInt(distance<<2 + nanoseconds)
	default:
		c.writeInt(inFull)
		c.writeInt(distance)
	}
}

func (c *Codec) readDistance() int64 {
	tagged := c.readInt()
	if tagged&3 == inFull {
		return c.readInt()
	}
	return tagged >> 2 * units[tagged&3]
}

// Flags codes up to eight booleans as the bits of a byte, the first one lowest.
func (c *Codec) Flags(flags ...*bool) {
	if !c.reading {
		var bits byte
		for i, flag := range flags {
			if *flag {
				bits |= 1 << i
			}
		}
		c.bytes = append(c.bytes, bits)
		return
	}
	bits := c.readByte()
	for i, flag := range flags {
		*flag = bits&(1<<i) != 0
	}
}

// Len codes the length of a list whose items take at least a byte each.
func (c *Codec) Len(n int) int {
	wide := int64(n)
	c.Int(&wide)
	if c.reading && uint64(wide) > uint64(c.left()) {
		c.Require(false)
		return 0
	}
	return int(wide)
}

// View writes s, or reads a string and returns its bytes in place.
func (c *Codec) View(s string) []byte {
	n := c.Len(len(s))
	if !c.reading {
		c.bytes = append(c.bytes, s...)
		return nil
	}
	return c.Take(uint64(n))
}

// String codes a length and the bytes.
func (c *Codec) String(s *string) {
	view := c.View(*s)
	if c.reading && string(view) != *s {
		*s = string(view)
	}
}

// List codes a slice's length, and returns the slice for the caller to code each item.
// A read reuses the slice's capacity, so its items hold old values until they are coded.
func List[T any](c *Codec, list *[]T) []T { return resize(c, list, c.Len(len(*list))) }

func resize[T any](c *Codec, list *[]T, n int) []T {
	if c.reading {
		*list = slices.Grow((*list)[:0], n)[:n]
	}
	return *list
}

// Optional codes whether a pointer is set, and reports whether the caller should code its target.
func Optional[T any](c *Codec, pointer **T) bool {
	present := *pointer != nil
	c.Flags(&present)
	if !present {
		*pointer = nil
	} else if *pointer == nil {
		*pointer = new(T)
	}
	return present
}
