package payload

import (
	"bytes"
	"slices"

	"weir/payload/document"
	"weir/payload/number"
	"weir/stream"
)

// scope is where the paths that describe a record are looked up: in the record, then in each object around it.
type scope struct {
	nodes []*document.Node // the outermost first
	taken []*document.Node // the record's labels, time and so on, which are not values

	embedded *embedded
}

func (s *scope) enter(n *document.Node) { s.nodes = append(s.nodes, n) }

func (s *scope) enterRecord(n *document.Node) {
	s.enter(n)
	s.taken = s.taken[:0]
}

func (s *scope) leave() { s.nodes = s.nodes[:len(s.nodes)-1] }

// scalar returns the number, boolean or non-empty text at a path, or nil.
func (s *scope) scalar(p path) *document.Node {
	if n := p.scalar(s.nodes); n != nil {
		return n
	}
	return s.embeddedScalar(p)
}

// embeddedScalar is for a path that led nowhere, as one does that goes on into a text.
func (s *scope) embeddedScalar(p path) *document.Node {
	opened := false
	for _, n := range s.nodes {
		opened = s.embedded.openAlong(p, n) || opened
	}
	if !opened {
		return nil
	}
	return p.scalar(s.nodes)
}

// array returns the array that a path leads to, or nil.
func (s *scope) array(p path) *document.Node {
	for _, around := range slices.Backward(s.nodes) {
		if n := p.in(around); n != nil && n.Kind == document.Array {
			return n
		}
	}
	return nil
}

// sibling returns the member of the record, or of an object around it, that stands beside n and has that key in any case.
func (s *scope) sibling(n *document.Node, key string) *document.Node {
	for _, around := range slices.Backward(s.nodes) {
		var found *document.Node
		hasN := false
		for member := around.First(); member != nil; member = member.Next() {
			hasN = hasN || member == n
			if bytes.EqualFold(member.Key, []byte(key)) && member != n {
				found = member
			}
		}
		if hasN {
			return found
		}
	}
	return nil
}

// take looks up a scalar that describes the record, so that it does not become a field too.
// A boolean remains one.
func (s *scope) take(p path) *document.Node {
	n := s.scalar(p)
	if n != nil && !n.Is(stream.KindBoolean) {
		s.taken = append(s.taken, n)
	}
	return n
}

// takeNumber takes a number, or text that is one.
func (s *scope) takeNumber(p path) (float64, bool) {
	n := s.take(p)
	switch {
	case n == nil:
		return 0, false
	case n.Kind == document.Text:
		return number.Parse(n.Text, '.')
	}
	return n.Value.Float(), n.IsNumber() && isFinite(n.Value.Float())
}

// readsAsNumber reports whether a scalar is a number or a boolean, or text that spells one.
func readsAsNumber(n *document.Node) bool {
	if n.Kind == document.Value {
		return n.Value.IsNumber()
	}
	_, ok := number.FromText(n.Text, '.')
	return ok
}
