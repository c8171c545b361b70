package stages

import (
	"hash/fnv"
	"math"
	"time"

	"github.com/cespare/xxhash/v2"

	"weir/devices"
	"weir/stream"
)

// sameSequence is how close in time two readings with one sequence number must be.
// Further apart, the device has restarted its counter.
const sameSequence = 5 * time.Minute

// Dedup drops a reading that its device has sent before: one with the same time or sequence number.
type Dedup struct {
	Sequence string                   // a field; empty to go by time
	Keep     int                      // readings remembered for each device
	Takes    func(*stream.Field) bool // tells a field's text from that which only an expression reads
}

// Apply implements DeviceStage.
func (s Dedup) Apply(d *devices.Device, r *stream.Reading) Verdict {
	order, identity, known := s.identify(r)
	if !known {
		return Keep
	}
	if d.Seen == nil {
		d.Seen = devices.NewSeen()
	}
	within := sameSequence
	if r.OnArrival {
		within = math.MaxInt64
	}
	sighting := devices.Sighting{Identity: identity + s.hashOfNames(r), Time: r.Time}
	if d.Seen.Has(sighting, order, within) {
		return Duplicate
	}
	d.Seen.Remember(sighting, order, s.Keep)
	return Keep
}

func (s Dedup) identify(r *stream.Reading) (order float64, identity int64, known bool) {
	if s.Sequence == "" {
		return float64(r.Time), int64(r.Time), !r.OnArrival
	}
	v := r.Value(s.Sequence)
	if v.Kind() == stream.KindText { // which has no order, so that each is looked for
		return 0, int64(xxhash.Sum64String(v.String())), s.Takes(&r.Fields[r.Index(s.Sequence)])
	}
	return v.Float(), int64(v.Bits()), v.IsNumber()
}

// hashOfNames tells apart the messages of a device that sends each of its fields alone, all with one time.
func (s Dedup) hashOfNames(r *stream.Reading) (sum int64) {
	for i := range r.Fields {
		if f := &r.Fields[i]; f.Value.IsNumber() || s.Takes(f) {
			h := fnv.New64a()
			h.Write([]byte(f.Name))
			sum += int64(h.Sum64())
		}
	}
	return sum
}
