package payload

import "github.com/cespare/xxhash/v2"

// fold places hourly readings in the repeated hour of a recording that has no arrival times. They do
// not step back there, as others do: the hour's start just comes twice.
type fold struct {
	first, second int64            // the start of each pass, in nanoseconds
	taken         map[uint64]int64 // which of the two each device and field has had
}

const maxFoldDevices = 100_000

func (f *fold) open(first, second int64) {
	if first != f.first {
		*f = fold{first, second, map[uint64]int64{}}
	}
}

// place returns the other pass's start if the device has had a reading at this one's.
func (f *fold) place(at int64, device []byte, values []namedNumber) int64 {
	if at != f.first && at != f.second || f.taken == nil || len(values) == 0 || len(f.taken) == maxFoldDevices {
		return at
	}
	id := xxhash.Sum64(device) + 31*xxhash.Sum64String(values[0].Name)
	if f.taken[id] == at {
		at = f.first + f.second - at
	}
	f.taken[id] = at
	return at
}
