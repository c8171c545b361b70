package payload

import (
	"errors"
	"slices"

	"weir/payload/document"
)

var errUnevenArrays = errors.New("an array that is longer or shorter than the array of times or names beside it")

// maxColumnSteps bounds a message's rows times the size of the record that each is read from.
const maxColumnSteps = 10 * document.MaxValues

// columns is the state of reading parallel arrays: a record whose time or label is an array
// is a table, and each index of its arrays is a row. A row may be such a table again.
type columns struct {
	open      []column                // those of the outermost table first
	constants map[*document.Node]bool // the numbers beside the arrays
	repeats   bool                    // the row in hand is not the last, which alone has the constants
	steps     int
}

type column struct {
	node *document.Node
	next *document.Node // the first item that is yet to be read
}

// isRepeat reports whether a value is one that a later row will give.
func (c *columns) isRepeat(n *document.Node) bool { return c.repeats && c.constants[n] }

// readColumns reads the record in hand as a table, if its time or the label that it lacks is an array.
func (r *DocumentReader) readColumns(m *Message, doc *document.Document, record *document.Node, missing *labelPath) (isTable bool) {
	lead := r.scope.array(r.times.field)
	if lead == nil && missing != nil {
		lead = r.scope.array(missing.choices[0][0])
	}
	if lead == nil || r.samples != nil || r.isColumn(lead) {
		return false
	}
	c, first, saved, repeated := &r.columns, len(r.columns.open), len(r.overlay.saved), r.columns.repeats
	rows := lead.Len()
	c.open = append(c.open, column{lead, lead.First()})
	c.steps += rows * r.gatherColumns(record, lead)
	if c.steps > maxColumnSteps {
		r.builder.report.refuse(document.ErrTooManyValues)
	}
	r.alignColumns(first, rows)
	for row := 0; row < rows && !r.builder.report.Refused(); row++ {
		for i := first; i < len(c.open); i++ {
			r.overlay.show(c.open[i].node, c.open[i].next)
			c.open[i].next = c.open[i].next.Next()
		}
		c.repeats = repeated || row < rows-1
		r.scope.leave() // the row takes the record's place
		r.readRecord(m, doc, record, OneRecord)
		r.scope.enter(record)
	}
	c.open, c.repeats = c.open[:first], repeated
	r.overlay.undo(saved)
	return true
}

// isColumn reports whether n is already showing one of its own items.
func (r *DocumentReader) isColumn(n *document.Node) bool {
	return slices.ContainsFunc(r.columns.open, func(c column) bool { return c.node == n })
}

// isNames reports whether n is where the label field comes from.
func (r *DocumentReader) isNames(n *document.Node) bool {
	return slices.ContainsFunc(r.labels, func(l labelPath) bool {
		return l.Name == FieldLabel && r.scope.array(l.choices[0][0]) == n
	})
}

// gatherColumns notes the arrays and the numbers under an object, and returns how many members it has in all.
func (r *DocumentReader) gatherColumns(object, lead *document.Node) (members int) {
	c := &r.columns
	for member := object.First(); member != nil; member = member.Next() {
		members++
		switch {
		case member == lead:
		case member.Kind == document.Array:
			c.open = append(c.open, column{member, member.First()})
		case member.Kind == document.Object:
			members += r.gatherColumns(member, lead)
		case readsAsNumber(member):
			if c.constants == nil {
				c.constants = map[*document.Node]bool{}
			}
			c.constants[member] = true
		}
	}
	return members
}

// alignColumns leaves open only the arrays that have an item for each row.
func (r *DocumentReader) alignColumns(first, rows int) {
	c := &r.columns
	hasMatrix := slices.ContainsFunc(c.open[first:], func(o column) bool { return o.next != nil && o.next.Kind == document.Array })
	kept := c.open[:first]
	for i, o := range c.open[first:] {
		if hasMatrix && i > 0 && r.isNames(o.node) { // they name the items of each row
			continue
		}
		r.overlay.save(o.node)
		if o.node.Len() == rows {
			kept = append(kept, o)
			continue
		}
		if o.next != nil {
			r.builder.report.Reject(string(o.node.Key), errUnevenArrays)
		}
		r.overlay.show(o.node, &emptyObject)
	}
	c.open = kept
}

var emptyObject = document.Node{Kind: document.Object}
