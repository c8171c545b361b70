package alarms

import (
	"time"

	"weir/operator"
	"weir/state/wire"
	"weir/stream"
)

// judge is what alarms on readings and on results share: it puts each sample in its place in time, and reports what follows.
type judge struct {
	*reporter
	timing
	rule      *Rule
	shown     uint16 // a digest of the names that only the message reads; 0 for none
	listening operator.ListeningClock
	spares    spares[subject]
	sample    sample // memory for the one in hand
}

func newJudge(id *Identity, rule *Rule, env operator.Env, labels []string, times timing) *judge {
	return &judge{reporter: newReporter(id, env, labels), timing: times, rule: rule, shown: rule.messageDigest(), listening: env.Listening}
}

// arrival is what is known of how a sample came.
type arrival struct {
	unstamped  bool // its time is the gateway's
	historical bool // it is said to be old
	wall       stream.Time
}

// NewKey implements operator.Operator.
func (j *judge) NewKey(name string, _ operator.Now) operator.Key {
	k := j.spares.take()
	*k = subject{judge: j, live: k.live}
	k.live.reset(j.resume(&k.standing, name))
	return k
}

// Unpack implements operator.Operator.
func (j *judge) Unpack(name string, c *wire.Codec) operator.Key {
	k := j.spares.take()
	k.judge, k.name = j, name
	k.Pack(c)
	return k
}

// Recycle implements operator.Operator.
func (j *judge) Recycle(k operator.Key) { j.spares.keep(k.(*subject)) }

// Admit implements operator.Operator.
func (*judge) Admit(operator.Key, *stream.Reading) error { return nil }

// sampleOf returns nil if a reading has nothing for the alarm. The sample is valid until the next call.
func (j *judge) sampleOf(r *stream.Reading) *sample {
	s := &j.sample
	s.time, s.verdict, s.values = r.Time, j.rule.verdictOn(r), s.values[:0]
	if s.verdict == 0 {
		return nil
	}
	for _, name := range j.rule.Shown {
		s.values = append(s.values, r.Value(name))
	}
	return s
}

// take judges a sample, which it may give another time.
func (j *judge) take(k *subject, s *sample, a arrival) {
	c, now := &k.clock, j.listening.Now()
	switch {
	case !c.started:
		c.set(s.time, now)
		c.stamped, k.unbroken = !a.unstamped, s.time
	case a.unstamped && c.stamped:
		j.takeAt(k, s, c.shows(now))
		return
	case a.unstamped:
		j.followGateway(k, s.time)
	case !c.stamped:
		c.stamped = true
		j.step(k, s.time, s.time.Sub(c.shows(now)))
	case s.time < k.live.judged:
		if a.historical || !j.followBack(k, s.time) {
			j.takeLate(k, s)
			return
		}
	case j.leaps(k, s.time, a.wall):
		if !j.followLeap(k, s.time, a.wall) {
			j.takeAt(k, s, s.time.Add(-c.ahead.offset))
			return
		}
	}
	j.believe(k, s)
}

func (j *judge) believe(k *subject, s *sample) {
	c := &k.clock
	c.ahead, c.behind = nil, nil
	switch {
	case s.time > c.newest:
		if s.time.Sub(c.newest) > j.rule.For {
			k.unbroken = s.time
		}
		c.advance(s.time, j.listening.Now())
		k.latest = s.verdict
	case s.time == c.newest && s.verdict != k.latest: // if the clock is stuck, the wait still starts now
		c.heard, k.latest = j.listening.Now(), s.verdict
	}
	k.live.addLive(s, j.rule)
	mark := c.newest.Add(-j.wait(k, j.disorder))
	j.judgeBefore(k, mark)
	k.live.judged = max(k.live.judged, mark)
}

// takeAt takes a sample whose own time is of no use, and leaves the clock as it is.
func (j *judge) takeAt(k *subject, s *sample, t stream.Time) {
	s.time = max(t, k.live.judged)
	k.live.add(s)
	j.judgeBefore(k, j.markNow(k))
}

// wait is nothing for samples that are stamped on arrival, as those are never out of order.
func (j *judge) wait(k *subject, stamped time.Duration) time.Duration {
	if k.clock.stamped {
		return stamped
	}
	return 0
}

// markNow is the time before which nothing more is waited for, by the time that has passed.
func (j *judge) markNow(k *subject) stream.Time {
	return k.clock.shows(j.listening.Now()).Add(-j.wait(k, j.patience))
}

func (j *judge) judgeBefore(k *subject, mark stream.Time) {
	mark = max(mark, k.live.overflow())
	for c, changed := k.live.nextChange(j.rule, mark); changed; c, changed = k.live.nextChange(j.rule, mark) {
		j.report(&k.standing, j.eventOf(c))
	}
}

func (j *judge) eventOf(c change) event {
	return event{raised: c.raised, since: c.since, time: c.time, fields: j.rule.fields(c.values)}
}

// OnTimer implements operator.Operator.
func (j *judge) OnTimer(key operator.Key, _ operator.Now) {
	k := key.(*subject)
	if k.backlog != nil && k.backlog.due(j) <= j.listening.Now() {
		j.judgeBacklog(k, stream.Forever)
	}
	if mark := j.markNow(k); k.live.due(j.rule) < mark {
		j.judgeBefore(k, mark)
	}
}

// Retire implements operator.Operator.
func (j *judge) Retire(key operator.Key, cause operator.Cause, _ operator.Now) (keep bool) {
	k := key.(*subject)
	j.judgeBacklog(k, stream.Forever)
	if cause == operator.Expired {
		return k.live.raised || k.live.due(j.rule) != stream.EndOfTime
	}
	if k.clock.ahead != nil && !k.clock.ahead.isStep && cause == operator.Finished {
		j.believeGap(k)
	}
	end := k.clock.shows(j.listening.Now())
	j.judgeBefore(k, end+1)
	if cause != operator.Finished {
		j.withdraw(&k.standing, cause, end)
	}
	return false
}
