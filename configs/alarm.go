package configs

import (
	"slices"
	"time"
)

// Alarm is raised once when something is wrong with a device or a key, and cleared once when it is right again.
type Alarm struct {
	Name      string   `json:"name"`
	Watch     Watch    `json:"watch"`
	Raise     string   `json:"raise,omitempty"`
	For       Duration `json:"for,omitempty"`
	Clear     string   `json:"clear,omitempty"` // empty: when Raise is false
	ClearFor  Duration `json:"clear_for,omitempty"`
	Silent    Duration `json:"silent,omitempty"` // in place of Raise
	Severity  string   `json:"severity"`
	Message   string   `json:"message,omitempty"`
	Upstreams []string `json:"upstreams"` // nil: the pipeline's
}

// Watch is what an alarm's conditions are about.
type Watch string

// The values of watch.
const (
	WatchReadings Watch = "readings"
	WatchResults  Watch = "results"
)

// AlarmSuffix follows a pipeline's measurement in that of its alarms.
const AlarmSuffix = "_alarms"

// OnlyAlarms reports that the pipeline has no window, and so no results.
func (p *Pipeline) OnlyAlarms() bool { return p.Window.Type == "" && len(p.Alarms) > 0 }

// upstreamsOf is nil for all.
func (p *Pipeline) upstreamsOf(a *Alarm) []string {
	if a.Upstreams != nil {
		return a.Upstreams
	}
	return p.Upstreams
}

// AlarmsFor returns the alarms whose events go to the upstream of that name.
func (p *Pipeline) AlarmsFor(upstream string) []Alarm {
	return slices.DeleteFunc(slices.Clone(p.Alarms), func(a Alarm) bool {
		to := p.upstreamsOf(&a)
		return to != nil && !slices.Contains(to, upstream)
	})
}

// AlarmLabels names the labels that an alarm's events have.
func (p *Pipeline) AlarmLabels(a *Alarm) []string {
	if a.Watch == WatchResults {
		return p.KeyLabels()
	}
	return p.DeviceLabels()
}

// ShortestSilence returns the least time for which an alarm lets a device be silent, or 0 if none waits for that.
func (j *Job) ShortestSilence() (shortest time.Duration) {
	for i := range j.Pipelines {
		for _, a := range j.Pipelines[i].Alarms {
			if silent := time.Duration(a.Silent); silent > 0 && (shortest == 0 || silent < shortest) {
				shortest = silent
			}
		}
	}
	return shortest
}

// AlarmWaits returns every length of time that an alarm may wait for, or nil if the job has no alarm.
func (j *Job) AlarmWaits() (waits []time.Duration) {
	for i := range j.Pipelines {
		p := &j.Pipelines[i]
		patience := p.Watermark.OutOfOrderness
		for _, a := range p.Alarms {
			waits = append(waits, time.Duration(max(a.For+patience, a.Silent)))
			if a.ClearFor > 0 {
				waits = append(waits, time.Duration(a.ClearFor+patience))
			}
		}
	}
	return waits
}
