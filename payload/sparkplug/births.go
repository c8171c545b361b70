package sparkplug

import (
	"fmt"
)

// maxBirthBytes bounds the memory of a pipeline's birth certificates: about 200,000 metrics.
const maxBirthBytes = 32 << 20

// entryBytes is roughly what a name takes in the maps, beyond its own bytes.
const entryBytes = 128

var errTooManyBirths = fmt.Errorf("the Sparkplug births take more than %d MiB; share the edge nodes among several pipelines", maxBirthBytes>>20)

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
		delete(b.nodes[string(node)], string(device))
		if len(b.nodes[string(node)]) == 0 {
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
