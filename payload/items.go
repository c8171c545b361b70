package payload

import (
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"weir/payload/document"
)

// itemNamer has a flattener name a list's items by what they say they are. Their
// places would merge signals, as a device lists only those that it has this time.
type itemNamer struct {
	keys   []string
	counts map[uint64]int // of each item's name in the record
	text   []byte
	hasMet bool // an object in a list, so that names depend on more than the record's shape
}

func (n *itemNamer) start() {
	if n.hasMet {
		clear(n.counts)
		n.hasMet = false
	}
}

func (n *itemNamer) isName(member *document.Node) bool {
	isKey := func(key string) bool { return key == string(member.Key) }
	return !member.IsContainer() && !member.IsBlank() && slices.ContainsFunc(n.keys, isKey)
}

// isNamed reports whether an item is an object with both a name and something else.
func (n *itemNamer) isNamed(item *document.Node) bool {
	if item.Kind != document.Object {
		return false
	}
	n.hasMet = true
	hasName, hasOther := false, false
	for member := range item.Children() {
		isName := n.isName(member)
		hasName, hasOther = hasName || isName, hasOther || !isName
	}
	return hasName && hasOther
}

func (n *itemNamer) holdsNamed(list *document.Node) bool {
	for item := list.First(); item != nil && list.Kind == document.Array; item = item.Next() {
		if n.isNamed(item) {
			return true
		}
	}
	return false
}

// appendName appends all of an item's names, and a number if the record has had such an item already.
func (n *itemNamer) appendName(name []byte, item *document.Node) []byte {
	for _, key := range n.keys {
		if member := item.Child(key); member != nil && n.isName(member) {
			n.text = member.AppendScalar(n.text[:0])
			name = append(appendName(name, n.text), '_')
		}
	}
	if n.counts == nil {
		n.counts = map[uint64]int{}
	}
	hash := xxhash.Sum64(name)
	n.counts[hash]++
	if count := n.counts[hash]; count > 1 {
		name = append(strconv.AppendInt(name, int64(count), 10), '_')
	}
	return name
}

// walkNamed visits an item of the list whose name, with its joint, is f.name, and reports whether its place was not needed.
func (f *flattener) walkNamed(item *document.Node) bool {
	if f.items.holdsNamed(item) { // a list of lists is one list
		f.name = f.name[:len(f.name)-1]
		f.walkArray(item)
		return true
	}
	if !f.items.isNamed(item) {
		return false
	}
	f.name = f.items.appendName(f.name, item)
	stem := len(f.name)
	for member := item.First(); member != nil && !f.builder.report.Refused(); member = member.Next() {
		if !f.items.isName(member) {
			f.name = appendName(f.name[:stem], member.Key)
			f.walk(member)
		}
	}
	return true
}
