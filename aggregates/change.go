package aggregates

import (
	"weir/state/wire"
	"weir/stream"
)

// change is how far a field moved, up or down.
type change struct{ amount Amount }

func (d *change) Credit(c Credit) { d.amount = d.amount.Plus(c.amount()) }
func (d *change) Merge(from *Cell, _ Plan) {
	d.amount = d.amount.Plus(from.accumulator(Change).(*change).amount)
}
func (d *change) difference() stream.Value { return d.amount.result() }
func (d *change) Reset()                   { *d = change{} }
func (d *change) Size() int                { return 16 }
func (d *change) Code(c *wire.Codec)       { d.amount.Code(c) }
