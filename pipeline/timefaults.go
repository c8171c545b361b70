package pipeline

import (
	"errors"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"weir/payload/clock"
	"weir/stream"
)

// timeFaultsKept bounds the memory that devices with unusable clocks can take. Past it, only their pipeline counts them.
const timeFaultsKept = 4096

// timeFaults is why the latest reading of each of some devices was stamped on arrival, by the digest of its name.
// It is empty while all clocks are usable, and then costs a reading nothing.
type timeFaults map[uint64]error

func (f timeFaults) note(r *stream.Reading) {
	if r.TimeFault != nil || len(f) > 0 {
		f.update(r)
	}
}

func (f timeFaults) update(r *stream.Reading) {
	switch device := xxhash.Sum64(r.Device); {
	case r.TimeFault == nil:
		delete(f, device)
	case errors.Is(r.TimeFault, clock.ErrNoTime): // many sound devices give none
	case len(f) < timeFaultsKept:
		f[device] = r.TimeFault
	}
}

// Clocks is what a pipeline's decoder has noticed of its devices' clocks, since the last Reconfigure.
type Clocks struct {
	// ZoneOffset is what it assumes of times that carry no zone. It is nil if they need none.
	ZoneOffset *time.Duration
	faults     timeFaults
}

// Fault returns why a device's time could not be used, or nil. It takes a DeviceInfo.Device.
func (c Clocks) Fault(device string) error {
	if len(c.faults) == 0 {
		return nil
	}
	return c.faults[xxhash.Sum64String(device)]
}

// Clocks returns those of a pipeline.
func (r *router) Clocks(pipeline int) (c Clocks) {
	for _, in := range r.inputs {
		feedsIt := slices.ContainsFunc(in.Consumers, func(c Consumer) bool { return c.Pipeline == pipeline })
		if !feedsIt || in.decoder == nil {
			continue
		}
		c.faults = in.timeFaults
		if offset, isAssumed := in.decoder.ZoneOffset(r.graph.now.Wall.UTC()); isAssumed {
			c.ZoneOffset = &offset
		}
	}
	return c
}
