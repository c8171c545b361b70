package payload

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// maxBirthBytes bounds the memory of a pipeline's birth certificates: about 200,000 metrics.
const maxBirthBytes = 32 << 20

// entryBytes is roughly what a name takes in the maps, beyond its own bytes.
const entryBytes = 128

const birthsVersion = 1

var (
	errTooManyBirths = fmt.Errorf("the Sparkplug births take more than %d MiB; share the edge nodes among several pipelines", maxBirthBytes>>20)
	errBadState      = errors.New("the saved Sparkplug births are damaged or from a newer weir")
)

// certificate is what a Sparkplug birth says that later data leaves out.
type certificate struct {
	session uint64            // bdSeq, in a node's
	names   map[uint64]string // by alias
	types   map[string]uint32 // by name
	size    int
}

func newCertificate() *certificate {
	return &certificate{names: map[uint64]string{}, types: map[string]uint32{}}
}

func (c *certificate) add(name []byte, m *metric) {
	text := string(name)
	c.types[text] = m.datatype
	if m.hasAlias {
		c.names[m.alias] = text
	}
}

func (c *certificate) nameOf(alias uint64) string {
	if c == nil {
		return ""
	}
	return c.names[alias]
}

func (c *certificate) typeOf(name []byte) uint32 {
	if c == nil {
		return 0
	}
	return c.types[string(name)]
}

// births holds certificates by edge node and device. A node's own has the device "".
type births struct {
	nodes map[string]map[string]*certificate
	size  int
}

func (b *births) find(node, device []byte) *certificate {
	return b.nodes[string(node)][string(device)]
}

func (b *births) forget(node, device []byte) {
	if c := b.find(node, device); c != nil {
		b.size -= c.size
		if delete(b.nodes[string(node)], string(device)); len(b.nodes[string(node)]) == 0 {
			delete(b.nodes, string(node))
		}
	}
}

func (b *births) forgetNode(node []byte) {
	for _, c := range b.nodes[string(node)] {
		b.size -= c.size
	}
	delete(b.nodes, string(node))
}

func (b *births) add(node, device []byte, c *certificate) error {
	c.size = len(node) + len(device) + 4*entryBytes + len(c.names)*entryBytes/4
	for name := range c.types {
		c.size += len(name) + entryBytes*3/4
	}
	if b.size+c.size > maxBirthBytes {
		return errTooManyBirths
	}
	if b.nodes == nil {
		b.nodes = map[string]map[string]*certificate{}
	}
	if b.nodes[string(node)] == nil {
		b.nodes[string(node)] = map[string]*certificate{}
	}
	b.nodes[string(node)][string(device)] = c
	b.size += c.size
	return nil
}

// AppendState appends what the decoder must remember across a restart: nothing, or a version
// and then each Sparkplug certificate as node, device, bdSeq, types and aliases.
func (d *Decoder) AppendState(b []byte) []byte {
	if len(d.births.nodes) == 0 {
		return b
	}
	b = append(b, birthsVersion)
	for _, node := range slices.Sorted(maps.Keys(d.births.nodes)) {
		devices := d.births.nodes[node]
		for _, device := range slices.Sorted(maps.Keys(devices)) {
			c := devices[device]
			b = binary.AppendUvarint(protowire.AppendString(protowire.AppendString(b, node), device), c.session)
			b = binary.AppendUvarint(b, uint64(len(c.types)))
			for _, name := range slices.Sorted(maps.Keys(c.types)) {
				b = binary.AppendUvarint(protowire.AppendString(b, name), uint64(c.types[name]))
			}
			b = binary.AppendUvarint(b, uint64(len(c.names)))
			for _, alias := range slices.Sorted(maps.Keys(c.names)) {
				b = binary.AppendUvarint(protowire.AppendString(b, c.names[alias]), alias)
			}
		}
	}
	return b
}

// Restore replaces the decoder's state with what AppendState wrote. After an error it has none.
func (d *Decoder) Restore(b []byte) error {
	d.births = births{}
	if len(b) == 0 {
		return nil
	}
	r := stateReader{rest: b[1:], bad: b[0] != birthsVersion}
	for len(r.rest) > 0 && !r.bad {
		node, device, c := r.bytes(), r.bytes(), newCertificate()
		c.session = r.number()
		for n := r.number(); n > 0 && !r.bad; n-- {
			name := string(r.bytes())
			c.types[name] = uint32(r.number())
		}
		for n := r.number(); n > 0 && !r.bad; n-- {
			name := string(r.bytes())
			c.names[r.number()] = name
		}
		r.bad = r.bad || d.births.add(node, device, c) != nil
	}
	if r.bad {
		d.births = births{}
		return errBadState
	}
	return nil
}

type stateReader struct {
	rest []byte
	bad  bool
}

func (r *stateReader) number() uint64 {
	number, size := protowire.ConsumeVarint(r.rest)
	r.rest, r.bad = r.rest[max(size, 0):], r.bad || size < 0
	return number
}

func (r *stateReader) bytes() []byte {
	b, size := protowire.ConsumeBytes(r.rest)
	r.rest, r.bad = r.rest[max(size, 0):], r.bad || size < 0
	return b
}
