package topics

import (
	"bytes"
	"slices"
)

// Index finds the patterns that a topic fits, at a cost that does not grow with those that it does not.
// It is a trie over levels. The zero value is empty.
type Index struct{ root node }

// node is where some patterns have got to after the same levels.
type node struct {
	literals map[string]*node
	oneLevel *node
	// The ids of the patterns that end here, with # next, and with {label...} next.
	ending, anyRest, someRest []int
}

// Add files a pattern under an id. Several may share one.
func (x *Index) Add(p Pattern, id int) {
	n := &x.root
	for _, l := range p.levels {
		switch {
		case l.kind != rest:
			n = n.child(l)
		case l.label == "":
			n.anyRest = append(n.anyRest, id)
			return
		default:
			n.someRest = append(n.someRest, id)
			return
		}
	}
	n.ending = append(n.ending, id)
}

func (n *node) child(l level) *node {
	if l.kind == oneLevel {
		if n.oneLevel == nil {
			n.oneLevel = new(node)
		}
		return n.oneLevel
	}
	if n.literals == nil {
		n.literals = map[string]*node{}
	}
	if n.literals[l.text] == nil {
		n.literals[l.text] = new(node)
	}
	return n.literals[l.text]
}

// Match returns the ids of the patterns that topic fits, in order and each once. It reuses the memory of ids.
func (x *Index) Match(topic []byte, ids []int) []int {
	root := &x.root
	if isSystem(topic) {
		root = &node{literals: root.literals}
	}
	ids = root.collect(topic, ids[:0])
	if len(ids) > 1 {
		slices.Sort(ids)
		ids = slices.Compact(ids)
	}
	return ids
}

// collect appends the ids of the patterns below n that fit the rest of a topic, which has at least one level.
func (n *node) collect(topic []byte, ids []int) []int {
	for _, rests := range [...][]int{n.anyRest, n.someRest} {
		if len(rests) > 0 {
			ids = append(ids, rests...)
		}
	}
	end := bytes.IndexByte(topic, '/')
	if end < 0 {
		end = len(topic)
	}
	for _, next := range [...]*node{n.literals[string(topic[:end])], n.oneLevel} {
		switch {
		case next == nil:
		case end < len(topic):
			ids = next.collect(topic[end+1:], ids)
		default:
			ids = append(append(ids, next.ending...), next.anyRest...)
		}
	}
	return ids
}
