package status

import (
	"slices"
	"strings"
	"time"
)

// Device is one sensor, as one pipeline has heard it.
type Device struct {
	Pipeline string   `json:"pipeline"`
	ID       []byte   `json:"id"`
	Labels   []string `json:"labels"`  // their values
	Derived  bool     `json:"derived"` // the pipeline takes an earlier one's results, and lists leave it out

	SilentFor   Seconds   `json:"silent_seconds"` // running time since it was last heard
	Interval    Seconds   `json:"interval_seconds,omitempty"`
	HasClock    bool      `json:"has_clock"`            // its readings carry their own time
	ClockOffset Seconds   `json:"clock_offset_seconds"` // ahead of the gateway's clock
	Steady      bool      `json:"clock_steady"`         // the offset has stayed the same
	Watermark   time.Time `json:"watermark,omitzero"`

	Readings    uint64  `json:"readings"`
	Stragglers  uint64  `json:"stragglers"` // behind the watermark, and not a backlog
	MaxDisorder Seconds `json:"max_disorder_seconds"`
	Backlog     uint64  `json:"backlog"`
	TooLate     uint64  `json:"too_late"`
	Duplicates  uint64  `json:"duplicates"`

	// OutOfOrderness is what its pipeline allows.
	OutOfOrderness Seconds `json:"out_of_orderness_seconds"`

	// The API adds these.
	Name   string   `json:"name"`
	States []string `json:"states"` // of silent, late and skewed
}

// DeviceDetail is a device with its windows and results.
type DeviceDetail struct {
	Device
	Windows     []Window `json:"open_windows"` // oldest first
	MoreWindows bool     `json:"more_open_windows"`
	Recent      []Point  `json:"recent_results"` // oldest first
	Advice      []string `json:"advice"`         // the API adds it
}

// Window is an open window. A count or global window has no End.
type Window struct {
	Start    time.Time `json:"start"`
	End      time.Time `json:"end,omitzero"`
	Readings uint64    `json:"readings"`
	// Supplement marks one that gathers readings for a window that had closed.
	Supplement bool `json:"supplement,omitempty"`
}

// trouble is a set of states. A greater value is listed earlier.
type trouble uint8

const (
	skewed trouble = 1 << iota
	late
	silent
)

const (
	skewLimit       Seconds = 120
	leastSilence    Seconds = 30
	unknownSilence  Seconds = 900 // for a device whose interval is not known yet
	missedIntervals         = 3
)

func (d *Device) trouble() (t trouble) {
	if d.Derived {
		return 0 // the pipeline that hears it knows better
	}
	patience := unknownSilence
	if d.Interval > 0 {
		patience = max(leastSilence, missedIntervals*d.Interval)
	}
	if d.SilentFor > patience {
		t |= silent
	}
	if d.TooLate > 0 || d.straggles() {
		t |= late
	}
	if d.HasClock && d.ClockOffset.abs() > skewLimit {
		t |= skewed
	}
	return t
}

// straggles reports whether stragglers are a habit: several, and one reading in a hundred.
// The first few readings of a backlog pass for stragglers, so they must outnumber it too.
func (d *Device) straggles() bool {
	return d.Stragglers >= 5 && d.Stragglers*100 >= d.Readings && d.Stragglers > d.Backlog
}

func (t trouble) names() []string {
	names := []string{}
	for i, name := range []string{"silent", "late", "skewed"} {
		if t&(silent>>i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// appendName writes the labels as they stand in a topic. A pipeline without labels has one device.
func (d *Device) appendName(b []byte) []byte {
	if len(d.Labels) == 0 {
		return append(b, d.Pipeline...)
	}
	for i, label := range d.Labels {
		if i > 0 {
			b = append(b, '/')
		}
		b = append(b, label...)
	}
	return b
}

// copyFrom makes d a copy that shares no slice with the Source's.
func (d *Device) copyFrom(from *Device) {
	id, labels := append(d.ID[:0], from.ID...), append(d.Labels[:0], from.Labels...)
	*d = *from
	d.ID, d.Labels = id, labels
}

// describe fills in what the API adds.
func (d *Device) describe() {
	d.Name, d.States = string(d.appendName(nil)), d.trouble().names()
}

func compareDevices(a, b *Device) int {
	if order := int(b.trouble()) - int(a.trouble()); order != 0 {
		return order
	}
	if order := slices.Compare(a.Labels, b.Labels); order != 0 {
		return order
	}
	return strings.Compare(a.Pipeline, b.Pipeline)
}
