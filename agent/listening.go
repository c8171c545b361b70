package agent

import (
	"encoding/binary"
	"slices"
	"time"

	"weir/stream"
)

const (
	// backlogGrace is how long after an outage nothing falls due, so that the source's backlog can begin to arrive.
	// It need not have ended: it comes in order and faster than it was made, so from then on each device is heard sooner than usual.
	backlogGrace = 2 * time.Second
	// longestStall is how late a step may come before weir counts as having been away, as when the machine was suspended.
	longestStall = time.Second
	longestStep  = 5 * time.Second // the same, for how long one may take on a slow card

	// While an alarm waits, the time goes to disk this many times in its wait, within these bounds. A kill loses no more of it.
	ticksPerWait              = 10
	shortestTick, longestTick = time.Second, time.Minute
)

// listener decides in what time weir could have heard its devices. Only that counts towards an alarm.
type listener struct {
	waits       []time.Duration // of the alarms in force; none, and nothing is decided or journaled
	hasHeard    bool            // the source could be heard at the last step
	since       time.Duration   // when that became so
	expected    time.Duration   // when the last step asked for the next
	connections uint64
	probe       probe
}

// listen tells the graph of a change, before anything is stepped.
func (a *Agent) listen(now time.Duration) {
	l := &a.listener
	if len(l.waits) == 0 {
		l.hasHeard = false
		return
	}
	health := a.source.Health()
	canHear := health.Connected && health.Error == "" && !l.probe.unanswered(a.source, now)
	stalled := l.hasHeard && now-longestStall > l.expected
	switch {
	case stalled:
		a.setListening(false, l.expected)
	case !l.hasHeard:
		a.setListening(false, 0)
	case !canHear || health.Connections != l.connections:
		a.setListening(false, now)
	}
	if stalled || !l.hasHeard || health.Connections != l.connections {
		l.since = now
	}
	l.hasHeard, l.connections = canHear, health.Connections
	if canHear && now >= l.since+backlogGrace {
		a.setListening(true, now)
		l.probe.askIfQuiet(a.source, now) // not in the grace, or a slow link would stop the clock for good
	}
}

// expectStep notes when the step after this one, which began at some time, should come.
func (a *Agent) expectStep(began, next time.Duration) {
	l := &a.listener
	if a.waitsForDisk() { // it hears nothing meanwhile
		l.expected = min(l.expected, began)
	} else {
		l.expected = max(next, min(a.running(), began+longestStep))
	}
}

func (a *Agent) setListening(listening bool, from time.Duration) {
	if listening == a.graph.Listening() {
		return
	}
	a.graph.SetListening(listening, stream.Running(from))
	var flag []byte
	if listening {
		flag = []byte{1}
	}
	a.record = appendEntry(a.record, listeningEntry, binary.LittleEndian.AppendUint64(nil, uint64(from)), flag)
}

// listenBy is when the listener next needs a step: to end the grace, or to put the time on disk.
func (a *Agent) listenBy() time.Duration {
	l := &a.listener
	switch {
	case !l.hasHeard:
		return never
	case !a.graph.Listening():
		return l.since + backlogGrace
	}
	due, pending := a.graph.NextDue()
	if !pending || due.Sub(a.graph.Now().Running) > 2*slices.Max(l.waits) {
		return never
	}
	return a.committed + min(max(slices.Min(l.waits)/ticksPerWait, shortestTick), longestTick)
}

// probeBy is when the probe next needs a step.
func (a *Agent) probeBy() time.Duration {
	if !a.listener.hasHeard || !a.graph.Listening() {
		return never
	}
	return a.listener.probe.by(a.source)
}

// keepLastTime journals the time at a stop, so that no alarm's wait is counted again.
func (a *Agent) keepLastTime() {
	if a.listener.hasHeard && !a.waitsForDisk() {
		a.listen(a.running())
		a.advance()
	}
}

// keepTime journals the time if nothing else has for a while, since running time goes on from the last that is on disk.
func (a *Agent) keepTime(now time.Duration) {
	if a.graph.Listening() && a.listenBy() <= now {
		a.advance()
		a.urgent = true
	}
}
