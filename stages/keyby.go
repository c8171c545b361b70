package stages

import (
	"slices"

	"weir/devices"
	"weir/stream"
)

// KeyBy returns the stage that gives a reading its key, which is some of its device's labels.
func KeyBy(keyLabels, deviceLabels []string) DeviceStage {
	if slices.Equal(keyLabels, deviceLabels) {
		return keyByDevice{}
	}
	k := new(keyByLabels)
	for _, name := range keyLabels {
		k.places = append(k.places, slices.Index(deviceLabels, name))
	}
	return k
}

type keyByDevice struct{}

func (keyByDevice) Apply(_ *devices.Device, r *stream.Reading) Verdict {
	r.Key = r.Device
	return Keep
}

type keyByLabels struct {
	places []int // among the device's labels
	key    stream.Labels
}

func (k *keyByLabels) Apply(_ *devices.Device, r *stream.Reading) Verdict {
	k.key = k.key[:0]
	for _, place := range k.places {
		k.key = k.key.Append(r.Device.At(place))
	}
	r.Key = k.key
	return Keep
}
