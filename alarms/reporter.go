package alarms

import (
	"fmt"

	"github.com/cespare/xxhash/v2"

	"weir/history"
	"weir/operator"
	"weir/placeholders"
	"weir/points"
	"weir/state/wire"
	"weir/stream"
)

// Why an alarm was cleared, if not by its condition.
const (
	ReasonChanged  = "the alarm was changed"
	ReasonRemoved  = "the alarm was removed"
	ReasonRelisted = "its row in the lookup was changed or removed"
)

// reporter sends one alarm's events, and keeps the record of its episodes.
type reporter struct {
	*Identity
	pipeline string
	labels   []string
	series   points.Series
	out      operator.Emitter
	// board has the last event of each key that is raised, or that an edit has cleared. ended has the episodes that are over.
	board operator.Register
	ended *history.Log

	roll *roll // nil until it is asked for, and after each event
}

func newReporter(id *Identity, env operator.Env, labels []string) *reporter {
	return &reporter{
		Identity: id, pipeline: env.Pipeline, labels: labels, series: points.Series{Measurement: id.Measurement, Tags: env.Tags},
		out: env.Out, board: env.Register("alarm " + id.Name), ended: env.History,
	}
}

// standing is what the reporter needs of every key.
type standing struct {
	name string
	last stream.Time // of its latest event, or -stream.Forever
}

func (s *standing) hasReported() bool { return s.last != -stream.Forever }

func (s *standing) code(c *wire.Codec, hasReported bool) {
	if hasReported {
		c.Time(&s.last)
	} else {
		s.last = -stream.Forever
	}
}

// event is one raising or clearing.
type event struct {
	raised      bool
	since, time stream.Time
	fields      []stream.Field
	late        bool
	reason      string
}

func (e *event) code(c *wire.Codec) {
	c.Flags(&e.raised)
	c.Time(&e.since)
	c.Time(&e.time)
	for i := range wire.List(c, &e.fields) {
		c.String(&e.fields[i].Name)
		c.Value(&e.fields[i].Value)
	}
}

// notice is an entry of the board. It has its series, since an episode must end there though an edit has changed the tags.
type notice struct {
	event
	series points.Series
}

func (n *notice) code(c *wire.Codec) {
	n.event.code(c)
	n.series.Code(c)
}

func readNotice(record []byte) (n notice, found bool) {
	if record == nil {
		return n, false
	}
	var c wire.Codec
	c.Read(record)
	n.code(&c)
	return n, c.Err() == nil
}

func (r *reporter) post(name string, n notice) {
	var c wire.Codec
	n.code(&c)
	r.board.Put(name, c.Bytes())
}

// resume starts a new key from the board, and reports whether it is raised there, as after its own record was lost.
func (r *reporter) resume(s *standing, name string) (raised bool) {
	*s = standing{name, -stream.Forever}
	n, found := readNotice(r.board.Get(name))
	if !found {
		return false
	}
	s.last = n.time
	if !n.raised {
		r.board.Delete(name)
	}
	return n.raised
}

// report sends a live event, later than the one before.
func (r *reporter) report(s *standing, e event) {
	e.time = max(e.time, s.last+1)
	s.last, r.roll = e.time, nil
	if e.raised {
		r.post(s.name, notice{e, r.series})
		r.send(s.name, e, r.series)
		return
	}
	raising, found := readNotice(r.board.Get(s.name))
	if !found {
		raising = notice{e, r.series}
	}
	r.board.Delete(s.name)
	r.remember(s.name, Episode{Since: raising.since, Raised: raising.time, Cleared: e.time})
	r.send(s.name, e, raising.series)
}

// withdraw clears a key, if it is raised, because of an edit. The alarm's successor will find when that was.
func (r *reporter) withdraw(s *standing, cause operator.Cause, now stream.Time) {
	raising, _ := readNotice(r.board.Get(s.name))
	if !raising.raised {
		return
	}
	e := event{since: now, time: now, fields: raising.fields, reason: ReasonChanged}
	switch {
	case cause == operator.Relisted:
		e.reason = ReasonRelisted
	case r.board.Abandoned():
		e.reason = ReasonRemoved
	}
	r.report(s, e)
	if e.reason == ReasonChanged {
		r.post(s.name, notice{event: event{time: s.last}})
	}
}

// reportLate sends both events of an episode in a backlog, unless some of its time is known to be in another.
func (r *reporter) reportLate(s *standing, raising, clearing event) {
	if r.ended.Get(s.name, raising.time) != nil { // the one before was cleared at that very time
		raising.time++
	}
	clearing.time = max(clearing.time, raising.time+1)
	open, _ := readNotice(r.board.Get(s.name))
	next, hasNext := r.firstEnded(s.name, raising.since+1)
	if open.raised && open.since <= clearing.time || hasNext && next.Since <= clearing.time {
		return
	}
	raising.late, clearing.late = true, true
	s.last = max(s.last, clearing.time)
	r.remember(s.name, Episode{Since: raising.since, Raised: raising.time, Cleared: clearing.time, Late: true})
	r.send(s.name, raising, r.series)
	r.send(s.name, clearing, r.series)
}

func (r *reporter) send(name string, e event, series points.Series) {
	result := r.resultOf(name, e, series)
	r.out.Result(&result)
}

func (r *reporter) resultOf(name string, e event, series points.Series) stream.Result {
	result := stream.Result{
		Pipeline: r.pipeline, Measurement: series.Measurement, Tags: series.Tags, Upstreams: r.Upstreams,
		Key:   stream.NameLabels(nil, r.labels, name),
		Shape: stream.Single, Pane: stream.Final, Start: e.time, Point: e.time, Fields: e.fields,
		Event: &stream.Event{Alarm: r.Name, Severity: r.Severity, Raised: e.raised, Since: e.since, Late: e.late, Reason: e.reason},
	}
	// No two events of a series have one time, so this names the event, and is the same after a crash.
	result.Event.ID = xxhash.Sum64(fmt.Appendf(nil, "%q %q %q %q %t %d", r.pipeline, series.Tags, r.Name, name, e.raised, e.time))
	result.Event.Message = string(r.Message.Append(nil, func(name string) string { return placeholders.Value(&result, name) }))
	return result
}
