package sparkplug

import (
	"errors"
	"maps"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"weir/state/wire"
)

const birthsVersion = 1

var errBadState = errors.New("the saved Sparkplug births are damaged or from a newer weir")

// AppendState appends nothing, or a version
// and then each certificate as node, device, bdSeq, types and aliases.
func (f *Format) AppendState(b []byte) []byte {
	if len(f.births.nodes) == 0 {
		return b
	}
	b = append(b, birthsVersion)
	for _, node := range slices.Sorted(maps.Keys(f.births.nodes)) {
		devices := f.births.nodes[node]
		for _, device := range slices.Sorted(maps.Keys(devices)) {
			c := devices[device]
			b = protowire.AppendVarint(protowire.AppendString(protowire.AppendString(b, node), device), c.session)
			b = protowire.AppendVarint(b, uint64(len(c.types)))
			for _, name := range slices.Sorted(maps.Keys(c.types)) {
				b = protowire.AppendVarint(protowire.AppendString(b, name), uint64(c.types[name]))
			}
			b = protowire.AppendVarint(b, uint64(len(c.names)))
			for _, alias := range slices.Sorted(maps.Keys(c.names)) {
				b = protowire.AppendVarint(protowire.AppendString(b, c.names[alias]), alias)
			}
		}
	}
	return b
}

// Restore replaces the births with what AppendState wrote. After an error there are none.
func (f *Format) Restore(b []byte) error {
	f.births = births{}
	if len(b) == 0 {
		return nil
	}
	var restored births
	var c wire.Codec
	c.Read(b[1:])
	c.Require(b[0] == birthsVersion)
	for len(c.Bytes()) > 0 {
		node, device := readText(&c), readText(&c)
		c.Require(restored.add([]byte(node), []byte(device), readCertificate(&c)) == nil)
	}
	if c.Err() != nil {
		return errBadState
	}
	f.births = restored
	return nil
}

func readCertificate(c *wire.Codec) *certificate {
	born := newCertificate()
	c.Uint(&born.session)
	for range readCount(c) {
		name := readText(c)
		born.types[name] = uint32(readNumber(c))
	}
	for range readCount(c) {
		name := readText(c)
		born.names[readNumber(c)] = name
	}
	return born
}

func readNumber(c *wire.Codec) (n uint64) {
	c.Uint(&n)
	return n
}

// readCount reads the length of a list whose items take at least a byte each.
func readCount(c *wire.Codec) uint64 {
	count := readNumber(c)
	c.Require(count <= uint64(len(c.Bytes())))
	return min(count, uint64(len(c.Bytes())))
}

// readText reads a string as protobuf has it; the Codec's own have a signed length.
func readText(c *wire.Codec) string {
	text, size := protowire.ConsumeString(c.Bytes())
	if size < 0 {
		c.Require(false)
		return ""
	}
	c.Read(c.Bytes()[size:])
	return text
}
