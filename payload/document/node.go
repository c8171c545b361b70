package document

import (
	"iter"
	"strconv"

	"weir/stream"
)

// Kind is what a Node holds.
type Kind uint8

// Text is apart from the other scalars because it stays bytes until something wants to keep it.
const (
	Value     Kind = iota // a null, a float, an integer or a boolean
	Text                  // which may yet read as a number
	Malformed             // meant as a number, such as 1.2.3; it can still serve as a label
	Object
	Array
)

// Node is one value of a document. The zero value is a null.
type Node struct {
	Key   []byte // in the object around it
	Text  []byte // a text's content, or a number as it was written, if it was
	Value stream.Value
	Kind  Kind

	first, last, next *Node
}

// SetValue makes n a null, a number or a boolean. The spelling may be nil.
func (n *Node) SetValue(v stream.Value, spelling []byte) {
	n.Kind, n.Value, n.Text = Value, v, spelling
}

// SetText makes n a text.
func (n *Node) SetText(text []byte) { n.Kind, n.Text = Text, text }

// SetContent makes n the same as another node, whose children it shares. It keeps its key and its place.
func (n *Node) SetContent(other *Node) {
	n.Kind, n.Text, n.Value, n.first, n.last = other.Kind, other.Text, other.Value, other.first, other.last
}

// IsContainer reports whether n is an object or an array.
func (n *Node) IsContainer() bool { return n.Kind >= Object }

// Is reports whether n is a value of that type.
func (n *Node) Is(kind stream.Kind) bool { return n.Kind == Value && n.Value.Kind() == kind }

// IsNumber reports whether n is a float or an integer.
func (n *Node) IsNumber() bool { return n.Is(stream.KindFloat) || n.Is(stream.KindInteger) }

// IsBlank reports whether n is null or empty text.
func (n *Node) IsBlank() bool { return n.Is(stream.KindNull) || n.Kind == Text && len(n.Text) == 0 }

// First returns a container's first child, or nil.
func (n *Node) First() *Node { return n.first }

// Next returns the child that follows n in its container, or nil.
func (n *Node) Next() *Node { return n.next }

// Children gives an object's members or an array's items, in order.
func (n *Node) Children() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for child := n.first; child != nil; child = child.next {
			if !yield(child) {
				return
			}
		}
	}
}

// Len counts the children.
func (n *Node) Len() int {
	count := 0
	for range n.Children() {
		count++
	}
	return count
}

// Child returns an object's first member with that key, an array's item at that index, or nil.
func (n *Node) Child(key string) *Node {
	if n.Kind == Array {
		return n.item(key)
	}
	for child := n.first; child != nil; child = child.next {
		if string(child.Key) == key {
			return child
		}
	}
	return nil
}

func (n *Node) item(key string) *Node {
	if key == "" || key[0] < '0' || key[0] > '9' { // Atoi would allocate an error
		return nil
	}
	index, err := strconv.Atoi(key)
	if err != nil {
		return nil
	}
	child := n.first
	for ; child != nil && index > 0; index-- {
		child = child.next
	}
	return child
}

// Find follows keys down from n, and returns nil if one is missing.
func (n *Node) Find(keys ...string) *Node {
	for i := 0; i < len(keys) && n != nil; i++ {
		n = n.Child(keys[i])
	}
	return n
}

// AppendScalar appends a scalar as it was written, less any quotes: an id such as 1e5 or 007 stays itself.
func (n *Node) AppendScalar(b []byte) []byte {
	switch {
	case n.Kind != Value || len(n.Text) > 0:
		return append(b, n.Text...)
	case n.Is(stream.KindFloat):
		return strconv.AppendFloat(b, n.Value.Float(), 'g', -1, 64)
	case n.Is(stream.KindInteger):
		return strconv.AppendInt(b, n.Value.Integer(), 10)
	}
	return append(b, n.Value.String()...)
}
