package payload

import (
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"

	"weir/state/wire"
	"weir/stream"
)

// maxKeptTypes bounds the types that are remembered. Any further field's values go as they come.
const maxKeptTypes = 16384

// keptTypes remembers the type of each field's first value, as a database would.
type keptTypes struct {
	kinds map[uint64]stream.Kind // by a hash of the name, and of where it is written
}

func (k *keptTypes) learn(id uint64, kind stream.Kind) {
	if k.kinds == nil {
		k.kinds = map[uint64]stream.Kind{}
	}
	if len(k.kinds) < maxKeptTypes {
		k.kinds[id] = kind
	}
}

func (k *keptTypes) code(c *wire.Codec) {
	ids := slices.Sorted(maps.Keys(k.kinds))
	for _, id := range wire.Counted(c, &ids) {
		kind := k.kinds[id]
		c.Uint(&id)
		wire.Byte(c, &kind)
		c.Require(stream.KindFloat <= kind && kind <= stream.KindText)
		if c.Reading() {
			k.learn(id, kind)
		}
	}
}

// MeasurementLabel stands in Types.KeptBy for the measurement that a format gives.
const MeasurementLabel = "_measurement"

// typeKeeper is a Builder's use of its decoder's keptTypes.
type typeKeeper struct {
	types         *keptTypes
	by            []slot
	byMeasurement bool
	measurement   uint64 // a hash of that of the record in hand
}

func newTypeKeeper(t *Types, labels *labelSet, types *keptTypes) typeKeeper {
	by := slices.DeleteFunc(labels.slots(t.KeptBy), func(s slot) bool { return s == noSlot })
	return typeKeeper{types: types, by: by, byMeasurement: slices.Contains(t.KeptBy, MeasurementLabel)}
}

func (k *typeKeeper) identify(name string, labels *labelSet) uint64 {
	id := mix(k.measurement, xxhash.Sum64String(name))
	for _, place := range k.by {
		id = mix(id, xxhash.Sum64(labels.values[place]))
	}
	return id
}

// SetMeasurement says what measurement the records that begin from now on belong to.
func (b *Builder) SetMeasurement(name []byte) {
	if b.kept.byMeasurement {
		b.kept.measurement = xxhash.Sum64(name)
	}
}
