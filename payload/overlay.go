package payload

import "weir/payload/document"

// overlay changes a document's nodes for a while. They are put back because a format may reuse its tree for the next message.
type overlay struct {
	saved   []savedNode
	changed func() // is told whenever a node does
}

type savedNode struct {
	node *document.Node
	was  document.Node
}

// save lets undo put a node back.
func (o *overlay) save(n *document.Node) { o.saved = append(o.saved, savedNode{n, *n}) }

// show gives a saved node another's content.
func (o *overlay) show(n, content *document.Node) {
	n.SetContent(content)
	o.changed()
}

// undo puts back all but the first nodes that were saved.
func (o *overlay) undo(keep int) {
	for i := len(o.saved) - 1; i >= keep; i-- {
		o.show(o.saved[i].node, &o.saved[i].was)
	}
	o.saved = o.saved[:keep]
}
