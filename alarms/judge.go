package alarms

import (
	"time"
	"unsafe"

	"weir/operator"
	"weir/state/wire"
	"weir/stream"
	"weir/watermark"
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

// subject is one device, or one key, under one alarm. It implements operator.Key.
type subject struct {
	judge *judge
	standing
	clock clock
	live  timeline
	// latest is the verdict of the newest sample.
	latest verdict
	// unbroken is since when live samples have come too often for an episode to fit between two of them.
	unbroken stream.Time
	backlog  *backlog
	previews []preview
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
	k.live.add(s)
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

// step follows a clock that has been put forward or back, and now shows t. A condition has held no longer for that.
func (j *judge) step(k *subject, t stream.Time, by time.Duration) {
	k.live.shift(by)
	k.live.judged = min(k.live.judged, t)
	k.unbroken = k.unbroken.Add(by)
	k.clock.set(t, j.listening.Now())
}

// followGateway takes a time from the gateway's clock, which counts for no more than the time in which weir has listened.
func (j *judge) followGateway(k *subject, t stream.Time) {
	now := j.listening.Now()
	shown := k.clock.shows(now)
	switch ahead := t.Sub(shown); {
	case t >= k.clock.newest && ahead.Abs() < shortestBeat:
	case ahead > 0 && ahead < watermark.Implausible && j.listening.StoppedSince(k.clock.heard):
		j.judgeBefore(k, shown+1)
		k.live.unheard += ahead
		k.clock.set(t, now)
	default:
		j.step(k, t, ahead)
	}
}

// keepsPace reports whether a device's readings have been arriving as they were made, up to now.
func (j *judge) keepsPace(k *subject) bool {
	return k.clock.pace.isKept() && !j.listening.StoppedSince(k.clock.pace.heard)
}

// leaps reports whether a time is further ahead than can be believed of one sample.
func (j *judge) leaps(k *subject, t, wall stream.Time) bool {
	c := &k.clock
	ahead := t.Sub(c.shows(j.listening.Now()))
	switch {
	case ahead <= j.slip:
		return false
	case j.keepsPace(k):
		return true
	case ahead <= j.leap || ahead/2 <= c.stride:
		return false
	}
	passedUnheard := j.listening.StoppedSince(c.heard) && t <= wall.Add(j.slip) && ahead < watermark.Implausible
	return !passedUnheard
}

// followLeap takes a time that leaps, and reports whether it is now believed.
func (j *judge) followLeap(k *subject, t, wall stream.Time) bool {
	c := &k.clock
	if c.ahead == nil || !c.ahead.agrees(t) {
		offset := t.Sub(c.shows(j.listening.Now()))
		c.ahead = &leap{offset: offset, isStep: offset >= watermark.Implausible || j.keepsPace(k)}
	}
	run := c.ahead
	run.count++
	putRight := t.Sub(wall).Abs() <= jitter
	switch {
	case run.isStep && (run.count >= agreeing || putRight):
		j.step(k, t, run.offset)
	case !run.isStep && run.count > 1:
		j.believeGap(k)
	case !run.isStep && putRight:
	default:
		run.latest = t
		return false
	}
	return true
}

// believeGap gives a doubted sample its own time back, as the time before it has really passed.
func (j *judge) believeGap(k *subject) {
	run := k.clock.ahead
	k.live.postpone(run.latest.Add(-run.offset), run.latest)
	k.unbroken = run.latest
	k.clock.advance(run.latest, j.listening.Now())
}

// followBack takes a time that is behind those judged, and reports whether the clock has turned out to be put back.
func (j *judge) followBack(k *subject, t stream.Time) bool {
	c, now := &k.clock, j.listening.Now()
	if c.behind == nil {
		c.behind = &relapse{began: t, pace: pace{time: t, heard: now}}
	}
	run := c.behind
	run.observe(t, now)
	if !run.isKept() {
		if now == run.heard && run.beats == 0 {
			run.began = t
		}
		return false
	}
	j.judgeBefore(k, c.newest+1)
	j.step(k, t, t.Sub(c.shows(now)))
	j.adoptBacklog(k, run.began)
	return true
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

// Due implements operator.Key. While all is well, nothing is.
func (k *subject) Due() stream.Due {
	j, next := k.judge, never
	if due := k.live.due(j.rule); due != stream.EndOfTime {
		next = k.clock.when(due + 1).Add(j.wait(k, j.patience))
	}
	if k.backlog != nil {
		next = min(next, k.backlog.due(j))
	}
	if len(k.previews) > 0 { // they are judged in order
		next = min(next, k.previews[0].stands)
	}
	return dueAt(j.listening, next)
}

const never = stream.Listening(stream.Never)

func dueAt(clock operator.ListeningClock, t stream.Listening) stream.Due {
	if t == never {
		return stream.NotDue()
	}
	return stream.Due{Running: clock.When(t), Event: stream.EndOfTime}
}

// Size implements operator.Key.
func (k *subject) Size() int {
	size := int(unsafe.Sizeof(*k)) + k.live.waiting.size() + len(k.previews)*int(unsafe.Sizeof(preview{}))
	if k.backlog != nil {
		size += int(unsafe.Sizeof(*k.backlog)) + k.backlog.waiting.size()
	}
	return size
}

// forgetValues leaves null all but the first of each sample's values, since an edit of the message has changed what the others are.
func (k *subject) forgetValues(keep int) {
	k.live.forgetValues(keep)
	if k.backlog != nil {
		k.backlog.forgetValues(keep)
	}
	for _, p := range k.previews {
		clear(p.values[keep:])
	}
}

// Pack implements operator.Key, and also reads.
func (k *subject) Pack(c *wire.Codec) {
	hasBacklog, hasPreviews, hasReported := k.backlog != nil, len(k.previews) > 0, k.hasReported()
	c.Flags(&hasBacklog, &hasPreviews, &hasReported)
	width, shown := len(k.judge.rule.Shown), k.judge.shown
	wire.Small(c, &shown)
	if shown != k.judge.shown {
		defer k.forgetValues(k.judge.rule.Judged)
	}
	k.clock.code(c)
	wire.Byte(c, &k.latest)
	k.live.code(c, width)
	c.Time(&k.unbroken)
	k.code(c, hasReported)
	if present(&k.backlog, hasBacklog) {
		k.backlog.code(c, width)
	}
	if !hasPreviews {
		k.previews = nil
		return
	}
	for i := range wire.List(c, &k.previews) {
		k.previews[i].code(c, width)
	}
}
