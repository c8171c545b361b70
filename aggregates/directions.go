package aggregates

import (
	"math"

	"weir/state/wire"
	"weir/stream"
)

// directions is the sum of unit vectors, for angles in degrees.
type directions struct{ east, north float64 }

func (d *directions) Add(o Observation, _ Plan) {
	east, north := math.Sincos(math.Mod(o.Value.Float(), 360) * (math.Pi / 180))
	d.east += east
	d.north += north
}

func (d *directions) Merge(from *Cell, _ Plan) {
	other := from.accumulator(Directions).(*directions)
	d.east += other.east
	d.north += other.north
}

// mean is null where the directions cancel out.
func (d *directions) mean() stream.Value {
	const noise = 1e-9
	if math.Hypot(d.east, d.north) < noise {
		return stream.Value{}
	}
	return finite(bearing(math.Atan2(d.east, d.north) * (180 / math.Pi)))
}

// bearing is from 0 up to 360. It is rounded first, or north would come out as 359.99999999999994.
func bearing(degrees float64) float64 {
	const steps = 1e9 // in a degree
	rounded := math.Round(math.Mod(degrees, 360) * steps)
	return math.Mod(rounded+360*steps, 360*steps) / steps
}

func (d *directions) Reset()    { *d = directions{} }
func (d *directions) Size() int { return 16 }

func (d *directions) Code(c *wire.Codec) {
	c.Float(&d.east)
	c.Float(&d.north)
}
