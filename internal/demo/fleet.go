package demo

import (
	"fmt"
	"math"
	"time"
)

// The fleet's timetable. Every device reads its sensor once a period, so each whole window counts the same.
const (
	period     = 200 * time.Millisecond
	window     = 2 * time.Second
	cycle      = 20 * time.Second // the truck loses its link once in each
	linkLost   = 4 * time.Second
	linkBack   = 9 * time.Second
	batteryOut = 6 * time.Second
	flaresAt   = 3 * time.Second // the boiler overheats once in each cycle
	settlesAt  = 11 * time.Second
	garbledAt  = 13 * time.Second
	never      = time.Duration(-1) // as a delay
)

type device struct {
	name, story string
	temperature float64
	flare       float64 // how much hotter it is from flaresAt to settlesAt
	clockAhead  time.Duration
	// delay is how long the reading taken at this point of the run needs to reach the broker.
	delay func(taken time.Duration) time.Duration
}

func devices() []device {
	prompt := func(time.Duration) time.Duration { return 0 }
	overtaken := func(every time.Duration) func(time.Duration) time.Duration {
		return func(taken time.Duration) time.Duration {
			if taken/period%every == every-1 {
				return 2 * period
			}
			return 0
		}
	}
	offline := func(taken time.Duration) time.Duration {
		taken %= cycle
		if taken >= linkLost && taken < linkBack {
			return linkBack + period - taken // the backlog follows the first live reading
		}
		return 0
	}
	dying := func(taken time.Duration) time.Duration {
		if taken >= batteryOut {
			return never
		}
		return 0
	}
	return []device{
		{"office", "sends on time", 21, 0, 0, prompt},
		{"barn", "sends out of order", 12, 0, 0, overtaken(2)},
		{"field", "sends out of order, and a garbled message now and then", 8, 0, 0, overtaken(5)},
		{"boiler", "has a clock that is an hour fast, and overheats for 8 s", 64, 25, time.Hour, prompt},
		{"truck", "goes offline for 5 s, and then sends its backlog", 4, 0, 0, offline},
		{"shed", "falls silent after 6 s", 15, 0, 0, dying},
	}
}

type message struct {
	topic   string
	payload []byte
}

// fleet is the devices and the readings that are on their way. It has no clock.
type fleet struct {
	start    time.Time
	elapsed  time.Duration
	devices  []device
	inFlight map[time.Duration][]message // by time of arrival
}

// newFleet starts at the last window boundary, so that the first window is whole too.
func newFleet(now time.Time) *fleet {
	return &fleet{start: now.Truncate(window), devices: devices(), inFlight: map[time.Duration][]message{}}
}

// step lets one period pass. It returns what reaches the broker, and any news for the viewer.
func (f *fleet) step() (arrived []message, news string) {
	for i, d := range f.devices {
		delay := d.delay(f.elapsed)
		if delay == never {
			continue
		}
		temperature := d.temperature + math.Sin(f.elapsed.Seconds()/3+float64(i))
		if at := f.elapsed % cycle; at >= flaresAt && at < settlesAt {
			temperature += d.flare
		}
		payload := fmt.Appendf(nil, `{"ts":%d,"temperature":%.1f}`, f.start.Add(f.elapsed+d.clockAhead).UnixMilli(), temperature)
		arrival := f.elapsed + delay
		f.inFlight[arrival] = append(f.inFlight[arrival], message{"sensors/" + d.name + "/env", payload})
	}
	switch f.elapsed % cycle {
	case linkLost:
		news = "truck has gone offline"
	case linkBack:
		news = "truck is back, and sends its backlog: watch its missing windows fill"
	case garbledAt:
		arrived = append(arrived, message{"sensors/field/env", []byte(`{"temperature":21.`)})
	}
	arrived = append(arrived, f.inFlight[f.elapsed]...)
	delete(f.inFlight, f.elapsed)
	f.elapsed += period
	return arrived, news
}
