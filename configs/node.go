package configs

import (
	"slices"
	"strings"
)

type shape uint8

const (
	blank  shape = iota // nothing follows the key
	null                // written out, to undo what a preset says
	scalar              // text, a number or a boolean
	list
	mapping
)

// node is a value as the file has it. A scalar stays text until its key says what
// type it has, so that 010 and 1.10 reach a name unchanged.
type node struct {
	shape    shape
	key      string // in the mapping that holds it, lower-cased
	text     string
	children []*node
	file     string // or the name of the variable or flag
	line     int
	override bool // it is from a variable or a flag, and is taken literally
}

func (n *node) written() bool { return n != nil && n.shape != blank && n.shape != null }

// child returns the value of a mapping's key, or nil.
func (n *node) child(key string) *node {
	if n == nil || n.shape != mapping {
		return nil
	}
	for _, child := range n.children {
		if child.key == key {
			return child
		}
	}
	return nil
}

// put adds a key to a mapping.
func (n *node) put(key string, line int, value *node) *node {
	value.key, value.line = strings.ToLower(key), line
	n.children = append(n.children, value)
	return value
}

func (n *node) walk(visit func(*node)) {
	visit(n)
	for _, child := range n.children {
		child.walk(visit)
	}
}

// underlay gives a mapping those keys of base that it lacks, at every depth.
func (n *node) underlay(base *node) {
	own := &node{shape: mapping, children: slices.Clone(n.children)}
	for _, theirs := range base.children {
		switch ours := own.child(theirs.key); {
		case ours == nil:
			n.children = append(n.children, theirs)
		case ours.shape == blank && theirs.shape == mapping:
			*ours = *theirs
		case ours.shape == mapping && theirs.shape == mapping:
			ours.underlay(theirs)
		}
	}
}
