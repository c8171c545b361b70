// Package document is a message as a tree of typed values, whichever encoding it came in.
// JSON, CBOR, CSV and line protocol all fill one, so a path means the same in each of them.
//
// A Document reuses its nodes: they last until its next Reset.
package document

import (
	"fmt"
	"slices"
)

// The most that one message may hold, whatever the settings.
const (
	MaxValues  = 100_000
	MaxNesting = 299
)

// ErrTooManyValues refuses a message past MaxValues.
var ErrTooManyValues = fmt.Errorf("the message has more than %d values; send it in parts", MaxValues)

// TooDeep refuses a message that is nested past the limit.
func TooDeep(limit int) error {
	return fmt.Errorf("the message is nested more than %d deep; raise limits.nesting", limit)
}

// Nodes come in blocks, so that they never move as a document grows.
const (
	blockSize   = 32
	spareBlocks = 64 // kept beyond those that the last tree used
)

// Document owns one tree at a time. The zero value is ready for Reset.
type Document struct {
	blocks []*[blockSize]Node
	used   int
	bytes  []byte
	shape  uint64
}

// Reset starts a new tree, and returns its root, which is null.
func (d *Document) Reset() *Node {
	if wanted := d.used/blockSize + spareBlocks; len(d.blocks) > 2*wanted {
		d.blocks = nil // all of them, since the first still point into the others
	}
	d.used, d.bytes = 0, d.bytes[:0]
	d.shape++
	return d.newNode(nil)
}

// Root returns the outermost value.
func (d *Document) Root() *Node { return &d.blocks[0][0] }

// Shape changes at each Reset. A format may put new scalars in the old tree instead,
// and then what was worked out from its keys still holds.
func (d *Document) Shape() uint64 { return d.shape }

// Full reports whether the tree holds more than MaxValues below its root.
func (d *Document) Full() bool { return d.used > MaxValues+1 }

// Append adds a null to an object or an array, for the caller to set. An array's items have no key.
func (d *Document) Append(parent *Node, key []byte) *Node {
	child := d.newNode(key)
	if parent.first == nil {
		parent.first = child
	} else {
		parent.last.next = child
	}
	parent.last = child
	return child
}

// Keep returns a copy of text that lasts as long as the tree.
func (d *Document) Keep(text []byte) []byte {
	start := len(d.bytes)
	d.bytes = append(d.bytes, text...)
	return slices.Clip(d.bytes[start:])
}

// Copy fills a null of this document from a node of any other.
func (d *Document) Copy(to, from *Node) {
	to.Kind, to.Value, to.Text = from.Kind, from.Value, d.Keep(from.Text)
	for child := from.first; child != nil; child = child.next {
		d.Copy(d.Append(to, d.Keep(child.Key)), child)
	}
}

func (d *Document) newNode(key []byte) *Node {
	block, place := uint(d.used)/blockSize, uint(d.used)%blockSize
	if int(block) == len(d.blocks) {
		d.blocks = append(d.blocks, new([blockSize]Node))
	}
	d.used++
	n := &d.blocks[block][place]
	*n = Node{}
	n.Key = key
	return n
}
