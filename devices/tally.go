package devices

import (
	"time"

	"weir/series"
	"weir/state/wire"
	"weir/stream"
	"weir/watermark"
)

// Millis is a length of time, coarse enough to be stored in few bytes.
type Millis int64

func inMillis(d time.Duration) Millis { return Millis(d.Milliseconds()) }

// Duration converts m.
func (m Millis) Duration() time.Duration { return time.Duration(m) * time.Millisecond }

// Tally describes a device for the status page. It decides nothing.
type Tally struct {
	Readings int64
	Offset   Millis // its time less the gateway's, at its latest upload
	Interval Millis // the usual time between its uploads; 0 if not known
	steady   int64  // readings since the offset last moved
	behind   int64  // readings in a row behind the mark

	Stragglers int64 // behind the watermark, and not backlog
	Backlog    int64 // behind the watermark by minutes, or many in a row
	TooLate    int64
	Duplicates int64
	series.Incidents

	MaxDisorder Millis // how far the worst straggler was behind the device's newest time
}

// Arrival is the circumstances of one reading, before it has moved any clock.
type Arrival struct {
	Time  stream.Time
	Mark  stream.Time
	Wall  stream.Time
	Pause time.Duration // since the device was last heard

	Historical bool
}

// Count takes note of a reading.
func (t *Tally) Count(clock *watermark.Clock, a Arrival) {
	t.Readings++
	if a.Historical {
		t.Backlog++
		return
	}
	ahead, pause := inMillis(a.Time.Sub(clock.Newest)), inMillis(a.Pause)
	if a.Time < a.Mark {
		t.countLate(-ahead)
		return
	}
	t.behind = 0
	if clock.Started {
		// The rest of a batch, or a backlog draining, says nothing of the device's rhythm or its clock.
		if ahead <= 0 || 2*pause < ahead {
			return
		}
		t.notePause(pause)
	}
	t.noteOffset(inMillis(a.Time.Sub(a.Wall)))
}

func (t *Tally) countLate(by Millis) {
	const backlogRun, backlogAge = 3, 120_000
	t.behind++
	if t.behind > backlogRun || by > backlogAge {
		t.Backlog++
	} else {
		t.Stragglers, t.MaxDisorder = t.Stragglers+1, max(t.MaxDisorder, by)
	}
}

// notePause keeps a moving average, which one long silence cannot move far.
func (t *Tally) notePause(pause Millis) {
	if t.Interval == 0 {
		t.Interval = pause
	} else {
		t.Interval += (min(pause, 4*t.Interval+4) - t.Interval) / 4
	}
}

func (t *Tally) noteOffset(offset Millis) {
	const steadyWithin = 60_000
	t.steady = min(t.steady+1, 60)
	if max(offset-t.Offset, t.Offset-offset) > steadyWithin {
		t.steady = 0
	}
	t.Offset = offset
}

// SteadyOffset reports that Offset has stayed within a minute for the last few readings.
func (t *Tally) SteadyOffset() bool { return t.steady >= 3 }

// Code writes or reads the tally, but for its Incidents.
func (t *Tally) Code(c *wire.Codec) {
	for _, count := range [...]*int64{&t.Readings, &t.Stragglers, &t.Backlog, &t.TooLate, &t.Duplicates} {
		c.Int(count)
	}
	for _, length := range [...]*Millis{&t.MaxDisorder, &t.Offset, &t.Interval} {
		wire.Small(c, length)
	}
	c.Int(&t.steady)
	c.Int(&t.behind)
}
