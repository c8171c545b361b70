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
	HasClock    bool      `json:"has_clock"`                // its readings carry their own time
	ClockOffset Seconds   `json:"clock_offset_seconds"`     // ahead of the gateway's clock
	Steady      bool      `json:"clock_steady"`             // the offset has stayed the same
	PutBack     bool      `json:"clock_put_back,omitempty"` // since it was ahead, so its offset is not known
	Watermark   time.Time `json:"watermark,omitzero"`

	Readings    uint64  `json:"readings"`
	Stragglers  uint64  `json:"stragglers"` // behind the watermark, and not a backlog
	MaxDisorder Seconds `json:"max_disorder_seconds"`
	Backlog     uint64  `json:"backlog"`
	TooLate     uint64  `json:"too_late"`
	Duplicates  uint64  `json:"duplicates"`

	// What its counters did, other than rise.
	Resets uint64 `json:"counter_resets"`
	Dips   uint64 `json:"counter_dips"`
	Spikes uint64 `json:"counter_spikes"`

	// TimeFault is why its latest reading was stamped on arrival, if it gave a time that could not be used.
	TimeFault string `json:"time_fault,omitempty"`

	// These are its pipeline's.
	OutOfOrderness Seconds `json:"out_of_orderness_seconds"`
	TakesAnyAge    bool    `json:"-"` // there is no allowed_lateness
	// ZoneOffset is that of time.zone just now. It is nil unless the pipeline's times carry no zone of their own.
	ZoneOffset *Seconds `json:"-"`

	// The API adds these.
	Name      string   `json:"name"`
	States    []string `json:"states"`              // of silent, late, skewed and untimed
	Pipelines []string `json:"pipelines,omitempty"` // in a list: all that hear it. The figures are those of the one where it fares worst
	elsewhere trouble  // in those other pipelines
}

// DeviceDetail is a device with its windows and results.
type DeviceDetail struct {
	Device
	Windows     []Window `json:"open_windows"` // oldest first
	MoreWindows bool     `json:"more_open_windows"`
	Recent      []Point  `json:"recent_results"` // oldest first
	Advice      []string `json:"advice"`         // the API adds it

	Gathered bool      `json:"-"` // its key is not its own, so its results may have other devices' readings
	Episodes []Episode `json:"-"` // what its plots mark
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
	untimed trouble = 1 << iota
	skewed
	late
	silent
)

const (
	skewLimit       Seconds = 120
	leastSilence    Seconds = 30
	unknownSilence  Seconds = 900 // for a device whose interval is not known yet
	missedIntervals         = 3
)

// patience is how long something that usually comes at an interval may be away.
func patience(interval Seconds) Seconds { return max(leastSilence, missedIntervals*interval) }

func (d *Device) patience() Seconds {
	if d.Interval == 0 {
		return unknownSilence
	}
	return patience(d.Interval)
}

func (d *Device) trouble() trouble { return d.ownTrouble() | d.elsewhere }

func (d *Device) ownTrouble() (t trouble) {
	if d.Derived {
		return 0 // the pipeline that hears it knows better
	}
	if d.SilentFor > d.patience() {
		t |= silent
	}
	if d.overruns() || d.straggles() {
		t |= late
	}
	if d.TimeFault != "" {
		t |= untimed
	} else if d.HasClock && !d.PutBack && d.ClockOffset.abs() > skewLimit {
		t |= skewed
	}
	return t
}

// overruns reports whether one reading in a hundred has been too late, and more still could be.
func (d *Device) overruns() bool {
	return d.TooLate > 0 && d.TooLate*100 >= d.Readings && !d.TakesAnyAge
}

// straggles reports whether stragglers are a habit, which the watermark does not yet allow for.
// The first few readings of a backlog pass for stragglers, so they must outnumber it too.
func (d *Device) straggles() bool {
	isHabit := d.Stragglers >= 5 && d.Stragglers*100 >= d.Readings && d.Stragglers > d.Backlog
	return isHabit && d.MaxDisorder > d.OutOfOrderness
}

func (t trouble) names() []string {
	names := []string{}
	for i, name := range []string{"silent", "late", "skewed", "untimed"} {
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
	id, labels, pipelines := append(d.ID[:0], from.ID...), append(d.Labels[:0], from.Labels...), append(d.Pipelines[:0], from.Pipelines...)
	*d = *from
	d.ID, d.Labels, d.Pipelines = id, labels, pipelines
}

// join adds what another pipeline has heard of the same device.
func (d *Device) join(other *Device) {
	all, pipelines := d.trouble()|other.trouble(), append(d.Pipelines, other.Pipeline)
	if other.trouble() > d.ownTrouble() {
		d.Pipelines = nil
		d.copyFrom(other)
	}
	d.elsewhere, d.Pipelines = all, pipelines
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
