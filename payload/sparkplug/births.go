package sparkplug

import (
	"fmt"
	"maps"
	"slices"
)

// maxBirthBytes bounds the memory of a pipeline's birth certificates: about 200,000 metrics.
const maxBirthBytes = 32 << 20

// entryBytes is roughly what a name takes in the maps, beyond its own bytes.
const entryBytes = 128

// sessionMetric pairs a node's death with its birth.
const sessionMetric = "bdSeq"

var errTooManyBirths = fmt.Errorf("the Sparkplug births take more than %d MiB; share the edge nodes among several pipelines", maxBirthBytes>>20)

// certificate is what a Sparkplug birth says that later data leaves out.
// The zero value stands for a device that sends data and whose birth was missed.
type certificate struct {
	session uint64            // bdSeq, in a node's
	names   map[uint64]string // by alias
	metrics map[string]declaration
	size    int
}

// declaration is what a birth says of one metric.
type declaration struct {
	datatype    uint32
	isTransient bool
}

func newCertificate() *certificate {
	return &certificate{names: map[uint64]string{}, metrics: map[string]declaration{}}
}

func (c *certificate) isKnown() bool { return c != nil && c.metrics != nil }

func (c *certificate) add(name []byte, m *metric) {
	text := string(name)
	c.metrics[text] = declaration{m.datatype, m.isTransient}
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

// complete gives a metric of a data message what its birth declared.
func (c *certificate) complete(name []byte, m *metric) {
	if c == nil {
		return
	}
	declared := c.metrics[string(name)]
	if m.datatype == 0 {
		m.datatype = declared.datatype
	}
	m.isTransient = m.isTransient || declared.isTransient
}

// node is a living edge node.
type node struct {
	devices map[string]*certificate // its own is that of the device ""
	progress
}

// progress is how far a node's messages have been heard.
type progress struct {
	time   uint64 // of the latest payload, in milliseconds
	heard  int64  // when that arrived
	seq    uint8
	hasSeq bool
	hasGap bool // since its birth
}

// births holds certificates by edge node and device.
type births struct {
	nodes map[string]*node
	size  int
}

func (b *births) node(key []byte) *node { return b.nodes[string(key)] }

// each visits every device in order.
func (b *births) each(visit func(nodeKey, device string, n *node)) {
	for _, key := range slices.Sorted(maps.Keys(b.nodes)) {
		for _, device := range slices.Sorted(maps.Keys(b.nodes[key].devices)) {
			visit(key, device, b.nodes[key])
		}
	}
}

func (b *births) find(nodeKey, device []byte) *certificate {
	if n := b.node(nodeKey); n != nil {
		return n.devices[string(device)]
	}
	return nil
}

// meet is find for a device that has sent data. Even with no birth it is remembered, as its node's death
// will end its values. Such devices leave half of the room to births.
func (b *births) meet(nodeKey, device []byte) *certificate {
	c := b.find(nodeKey, device)
	if c == nil && b.size < maxBirthBytes/2 {
		_ = b.add(nodeKey, device, &certificate{}) // there is room
	}
	return c
}

func (b *births) forget(nodeKey, device []byte) {
	c := b.find(nodeKey, device)
	if c == nil {
		return
	}
	b.size -= c.size
	n := b.node(nodeKey)
	delete(n.devices, string(device))
	if len(n.devices) == 0 {
		delete(b.nodes, string(nodeKey))
	}
}

func (b *births) forgetNode(key []byte) {
	if n := b.node(key); n != nil {
		for _, c := range n.devices {
			b.size -= c.size
		}
		delete(b.nodes, string(key))
	}
}

// add takes the certificate of a device that has none.
func (b *births) add(nodeKey, device []byte, c *certificate) error {
	c.size = len(nodeKey) + len(device) + 4*entryBytes + len(c.names)*entryBytes/4
	for name := range c.metrics {
		c.size += len(name) + entryBytes*3/4
	}
	if b.size+c.size > maxBirthBytes {
		return errTooManyBirths
	}
	if b.nodes == nil {
		b.nodes = map[string]*node{}
	}
	if b.node(nodeKey) == nil {
		b.nodes[string(nodeKey)] = &node{devices: map[string]*certificate{}}
	}
	b.node(nodeKey).devices[string(device)] = c
	b.size += c.size
	return nil
}
