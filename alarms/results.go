package alarms

import (
	"slices"
	"time"

	"weir/operator"
	"weir/state/wire"
	"weir/stream"
	"weir/watermark"
)

// previewWait is how long a silent device has to complete a window that has been previewed. Then the preview stands.
const previewWait = 5 * time.Minute

// resultsAlarm is the operator of OnResults. A result is a sample at its window's end.
type resultsAlarm struct {
	*judge
	spec    *OnResults
	reading stream.Reading // memory for the result in hand
}

// preview is a result that may lack some of its window's readings.
type preview struct {
	sample
	start  stream.Time
	early  bool // a trigger caused it, and not silence
	stands stream.Listening
}

func (p *preview) code(c *wire.Codec, width int) {
	p.sample.code(c, width)
	c.Time(&p.start)
	c.Flags(&p.early)
	c.Since((*int64)(&p.stands), 0)
}

// OnReading implements operator.Operator. A Watcher is given none.
func (*resultsAlarm) OnReading(operator.Key, *operator.Element, operator.Now) operator.Outcome {
	return operator.Counted
}

// OnResult implements operator.Watcher.
func (a *resultsAlarm) OnResult(key operator.Key, r *stream.Result, partial bool, now operator.Now) {
	k, bounded := key.(*subject), r.Shape == stream.Bounded
	unfinished := r.Pane == stream.Early && !a.spec.Early || r.Pane == stream.Idle
	if partial {
		k.previews = nil
	}
	if partial || unfinished && !bounded {
		return
	}
	a.reading = stream.Reading{Device: append(a.reading.Device[:0], k.name...), Time: r.Start, Fields: append(a.reading.Fields[:0], r.Fields...)}
	if a.spec.Lookup != nil {
		device := a.reading.Device
		a.spec.Lookup.Apply(&a.reading)
		a.reading.Device = device
	}
	if bounded {
		a.reading.Time = r.End
	}
	k.previews = slices.DeleteFunc(k.previews, func(p preview) bool {
		replaced := p.time == r.End || p.start == r.Start
		isBack := r.Pane == stream.Final && (!p.early || p.time < r.End) // so its other windows will close too
		return replaced || isBack
	})
	a.spec.Census.Apply(&a.reading)
	switch s := a.sampleOf(&a.reading); {
	case s == nil:
	case unfinished:
		a.hold(k, s, r)
	default:
		a.takeResult(k, s, arrival{historical: r.Pane == stream.Late, wall: now.Wall})
	}
}

func (a *resultsAlarm) takeResult(k *subject, s *sample, how arrival) {
	a.take(k, s, how)
	a.judgeBefore(k, k.clock.newest+1) // results do not straggle
}

// hold keeps a result of a window that has not closed, in case no other comes.
func (a *resultsAlarm) hold(k *subject, s *sample, r *stream.Result) {
	now, wait := a.listening.Now(), previewWait
	if a.spec.OnArrival {
		wait = time.Millisecond // so still not while the source is down
	}
	if r.Pane == stream.Early { // all of the window may be still to come
		wait += r.End.Sub(r.Start) + a.patience
	}
	leaps := k.clock.started && r.Start.Sub(k.clock.shows(now)) > watermark.Leap
	if !leaps && len(k.previews) < maxWaiting {
		k.previews = append(k.previews, preview{sample{s.time, s.verdict, slices.Clone(s.values)}, r.Start, r.Pane == stream.Early, now.Add(wait)})
	}
}

// OnTimer implements operator.Operator.
func (a *resultsAlarm) OnTimer(key operator.Key, now operator.Now) {
	k := key.(*subject)
	for len(k.previews) > 0 && k.previews[0].stands <= a.listening.Now() {
		standing := k.previews[0].sample
		k.previews = k.previews[1:]
		a.takeResult(k, &standing, arrival{wall: now.Wall})
	}
	a.judge.OnTimer(k, now)
}

// Retire implements operator.Operator.
func (a *resultsAlarm) Retire(k operator.Key, cause operator.Cause, now operator.Now) (keep bool) {
	return a.judge.Retire(k, cause, now) || cause == operator.Expired && len(k.(*subject).previews) > 0
}
