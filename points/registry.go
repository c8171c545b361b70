package points

import (
	"fmt"
	"hash/fnv"
	"slices"

	"weir/state/wire"
	"weir/stream"
)

// Series is all that names a point, but for its key and its time.
type Series struct {
	Measurement string
	Tags        []stream.Label
}

// Code writes or reads the series.
func (s *Series) Code(c *wire.Codec) {
	c.String(&s.Measurement)
	for i := range wire.List(c, &s.Tags) {
		c.String(&s.Tags[i].Name)
		c.String(&s.Tags[i].Value)
	}
}

// Registry is what all pipelines know of their points, beyond what any key does.
type Registry struct {
	Era       uint32             // changes whenever state is lost
	floor     int64              // added to every n since then
	forgotten map[string]*Ledger // by measurement: the points of keys that are gone
	foreign   map[string]*Ledger // those of them whose operators are gone too
	all       []Series           // each that has been in force
}

func (r *Registry) number(s Series) uint32 {
	i := slices.IndexFunc(r.all, func(known Series) bool { return known.Measurement == s.Measurement && slices.Equal(known.Tags, s.Tags) })
	if i < 0 {
		i, r.all = len(r.all), append(r.all, s)
	}
	return uint32(i + 1)
}

// Distrust says that state was lost: from here on no result lands on a point that might have been written.
func (r *Registry) Distrust(salt uint64) {
	const lowest, choices = 100_000, 800_000 // above any n in ordinary use, and still within the millisecond
	h := fnv.New32a()
	fmt.Fprint(h, r.Era, salt)
	r.Era = h.Sum32()
	r.floor = lowest + int64(r.Era%choices)
}

// Code writes or reads the registry.
func (r *Registry) Code(c *wire.Codec) {
	wire.Small(c, &r.Era)
	c.Int(&r.floor)
	wire.Map(c, &r.forgotten, func(l *Ledger) { l.Code(c) })
	wire.Map(c, &r.foreign, func(l *Ledger) { l.Code(c) })
	for i := range wire.List(c, &r.all) {
		r.all[i].Code(c)
	}
}
