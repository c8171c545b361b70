package migrate

import (
	"weir/devices"
	"weir/series"
	"weir/state/wire"
	"weir/stream"
)

// device is one clock within a key of format 1, and what was remembered of its readings.
type device struct {
	known, named, active bool // one that is not named has its key's name
	name, member         string
	heard, idleAt        stream.Running
	devices.Device
	series []pastSeries // by the key's fields
}

func (d *device) code(c *wire.Codec) {
	c.Flags(&d.known, &d.named, &d.active)
	if d.named {
		c.String(&d.name)
	}
	c.String(&d.member)
	d.Clock.Code(c)
	c.Running(&d.heard)
	c.Running(&d.idleAt)
	d.Tally.Code(c)
	if wire.Optional(c, &d.Seen) {
		d.Seen.Code(c)
	}
	for i := range wire.List(c, &d.series) {
		d.series[i].code(c)
	}
}

// convertSeries names the series, which format 1 numbered by its key's fields.
func (d *device) convertSeries(fields []string) {
	for i, s := range d.series {
		d.Series.Restore(fields[i], series.Past(s))
	}
}

// pastSeries is the samples of one field.
type pastSeries series.Past

func (s *pastSeries) code(c *wire.Codec) {
	c.Time(&s.Credited)
	if wire.Optional(c, &s.Doubtful) {
		s.Doubtful.Code(c)
	}
	wire.Small(c, &s.Arrivals)
	wire.Small(c, &s.ThinAt)
	thinnedAfter := false
	for i := range wire.List(c, &s.Samples) {
		p := &s.Samples[i]
		var age uint32
		p.Code(c)
		wire.Small(c, &age)
		p.Arrival, p.Thinned = s.Arrivals-age, thinnedAfter
		c.Flags(&thinnedAfter)
	}
}
