package payload

import (
	"weir/payload/document"
	"weir/payload/number"
	"weir/stream"
)

// scope is where the paths that describe a record are looked up: in the record, then in each object around it.
type scope struct {
	nodes []*document.Node // the outermost first
	taken []*document.Node // the record's labels, time and so on, which are not values
}

func (s *scope) enter(n *document.Node) { s.nodes = append(s.nodes, n) }

func (s *scope) enterRecord(n *document.Node) {
	s.enter(n)
	s.taken = s.taken[:0]
}

func (s *scope) leave() { s.nodes = s.nodes[:len(s.nodes)-1] }

// take looks up a scalar that describes the record, so that it does not become a field too.
// A boolean remains one.
func (s *scope) take(p path) *document.Node {
	n := p.scalar(s.nodes)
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
