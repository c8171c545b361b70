package aggregates

import (
	"weir/state/wire"
	"weir/stream"
)

// change is how far a field moved, up or down.
type change struct{ amount float64 }

func (d *change) Credit(c Credit)          { d.amount += c.amount() }
func (d *change) Merge(from *Cell, _ Plan) { d.amount += from.accumulator(Change).(*change).amount }
func (d *change) difference() stream.Value { return finite(d.amount) }
func (d *change) Reset()                   { *d = change{} }
func (d *change) Size() int                { return 8 }
func (d *change) Code(c *wire.Codec)       { c.Float(&d.amount) }
