package status

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

const (
	// grace is how long something that has worked may fail before the agent is unhealthy,
	// so that one retry, or a burst of noise, raises no alarm.
	grace Seconds = 10
	// stallLimit is how long an upstream may keep results waiting without a word.
	stallLimit Seconds = 30
	// deadSilence is the least time without a reading that makes the agent unhealthy.
	deadSilence Seconds = 300
	// habit is how many messages in a row are no accident.
	habit = 3
)

// A Part is where a Finding lies.
type Part string

// The parts, as /metrics labels them.
const (
	InBroker   Part = "broker"
	InDisk     Part = "disk"
	InUpstream Part = "upstream"
	InPipeline Part = "pipeline"
	InDevices  Part = "devices"
)

// A Finding is one reason why readings are not reaching the upstreams. A healthy agent has none.
type Finding struct {
	Part   Part   `json:"part"`
	Name   string `json:"name,omitempty"` // of the upstream or pipeline
	Cause  string `json:"cause"`          // in the words of whatever refused
	Remedy string `json:"remedy"`         // empty if the cause says it

	summary string // what has been going wrong, and for how long
}

func (f Finding) String() string { return f.summary + ": " + f.Cause }

// Judge is the one judgement of health. The page, the commands, /healthz, /metrics and systemd all show it.
func Judge(s *Snapshot) []Finding {
	found := []Finding{}
	note := func(f Finding, isFailing bool) {
		if isFailing {
			found = append(found, f)
		}
	}
	note(judgeBroker(&s.Broker))
	note(judgeDisk(&s.Disk))
	note(judgeKeys(&s.Disk))
	for i := range s.Upstreams {
		note(judgeUpstream(&s.Upstreams[i], s.Time))
	}
	for i := range s.Pipelines {
		note(judgePipeline(&s.Pipelines[i]))
	}
	if len(found) == 0 { // any of those explains a lack of readings
		note(judgeDevices(s))
	}
	return found
}

// assess fills in what the API adds to a snapshot.
func (s *Snapshot) assess() {
	s.Findings, s.Problems = Judge(s), []string{}
	for _, f := range s.Findings {
		s.Problems = append(s.Problems, f.String())
	}
	for i := range s.Upstreams {
		s.Upstreams[i].State = s.Upstreams[i].state(s.Time)
	}
	s.Advice = advise(s.sinceReload())
}

// Verdict is "ok", or a line for each problem.
func (s *Snapshot) Verdict() string {
	var lines strings.Builder
	for _, problem := range s.Problems {
		lines.WriteString(Printable(problem) + "\n")
	}
	return cmp.Or(lines.String(), "ok\n")
}

func failingFor(what string, length Seconds) string {
	return fmt.Sprintf("%s has been failing for %v", what, length)
}

func judgeBroker(b *Broker) (Finding, bool) {
	f := Finding{Part: InBroker, Cause: b.Error, summary: failingFor("the connection to the broker", b.FailingFor),
		Remedy: fmt.Sprintf("Check that the broker at %s is running, and that it lets weir in: `weir check --connect` tries it.", b.Address)}
	return f, !b.Connected || b.Error != "" && b.FailingFor >= grace
}

func judgeDisk(d *Disk) (Finding, bool) {
	f := Finding{Part: InDisk, Cause: d.Error, summary: failingFor("the disk", d.FailingFor),
		Remedy: "Make room in the state directory, or mend its storage. weir carries on by itself once it can write."}
	return f, d.Error != ""
}

func judgeKeys(d *Disk) (Finding, bool) {
	return Finding{Part: InDisk, summary: "new devices are being refused", Cause: "the keys on disk have reached limits.state_size",
		Remedy: "Raise limits.state_size, or shorten state_ttl. If a device makes up ids, mend it or add its topic to exclude."}, d.KeysFull
}

func judgeUpstream(u *Upstream, now time.Time) (Finding, bool) {
	hasWorked, stalled := !u.LastDelivery.IsZero(), u.OldestAge
	if hasWorked {
		stalled = min(stalled, In(now.Sub(u.LastDelivery)).abs())
	}
	f := Finding{Part: InUpstream, Name: u.Name, Cause: u.Error, summary: failingFor("upstream "+u.Name, u.FailingFor),
		Remedy: fmt.Sprintf("Mend upstream %s, or its settings: `weir check --connect` tries them. What waits in the outbox is then sent.", u.Name)}
	if u.Stranded {
		f.Remedy, f.summary = "", fmt.Sprintf("not every result is reaching upstream %s", u.Name)
		return f, true
	}
	if u.Error == "" {
		f.Cause, f.summary = "it does not answer", failingFor("upstream "+u.Name, stalled)
		return f, stalled >= stallLimit
	}
	return f, !hasWorked || max(u.FailingFor, stalled) >= grace
}

// state is the word for an upstream's condition. It is ok only once it has accepted something.
func (u *Upstream) state(now time.Time) string {
	_, isFailing := judgeUpstream(u, now)
	switch {
	case isFailing:
		return "failing"
	case u.Error != "":
		return "retrying"
	case u.LastDelivery.IsZero():
		return "untried"
	}
	return "ok"
}

// A Streak is the messages of one topic or device that a pipeline has refused since it last took one.
type Streak struct {
	Sender       string  `json:"sender"`
	Messages     uint64  `json:"messages"`
	Began        Seconds `json:"began_seconds_ago"`
	Paused       Seconds `json:"paused_seconds"` // since the latest
	LongestPause Seconds `json:"longest_pause_seconds"`
	Latest       Refusal `json:"latest"`
}

// longestPatience keeps a few strays, days apart, from counting for days more.
const longestPatience Seconds = 25 * 3600

// goesOn reports that a whole device is being refused: this is its habit, and it has not fallen silent.
func (s *Streak) goesOn() bool {
	return s.Messages >= habit && s.Began >= grace && s.Paused <= min(patience(s.LongestPause), longestPatience)
}

func judgePipeline(p *Pipeline) (Finding, bool) {
	var first *Streak
	others := 0
	for i := range p.Streaks {
		switch streak := &p.Streaks[i]; {
		case !streak.goesOn():
		case first == nil:
			first = streak
		default:
			others++
		}
	}
	if first == nil {
		return Finding{}, false
	}
	who := fmt.Sprintf("%q", first.Sender)
	if others > 0 {
		who += fmt.Sprintf(" (and at least %s)", counted(others, "other"))
	}
	remedy := "Mend the device or the config, as that says."
	if first.Sender == first.Latest.Topic { // otherwise sound devices may share the topic
		remedy += fmt.Sprintf(" If %q is not meant for the pipeline, add it to exclude.", first.Sender)
	}
	return Finding{
		Part: InPipeline, Name: p.Name, Cause: first.Latest.Reason,
		summary: fmt.Sprintf("pipeline %s has refused every message from %s for %v", p.Name, who, first.Began),
		Remedy:  remedy,
	}, true
}

// judgeDevices finds that no readings are coming at all, though nothing reports an error.
func judgeDevices(s *Snapshot) (Finding, bool) {
	since := s.sinceReload()
	var matched uint64
	for i := range since.Pipelines {
		matched += since.Pipelines[i].Matched
	}
	c := s.Census
	switch {
	case matched >= habit && s.readings() == 0 && s.Uptime >= grace:
		return Finding{Part: InDevices, summary: "nothing is being counted", Cause: "no pipeline has found a reading in its messages",
			Remedy: "Check the pipelines' format and fields: `weir check --connect` shows what the messages decode to."}, true
	case c != nil && c.Total > 0 && c.Silent == c.Total && c.Quiet >= deadSilence && c.readings == s.readings():
		return Finding{Part: InDevices, summary: fmt.Sprintf("no reading has come for %v", c.Quiet), Cause: "every device is silent",
			Remedy: "Check what the devices share, such as a radio bridge or a network: `weir init` shows what the broker carries."}, true
	}
	return Finding{}, false
}

// readings is how many the pipelines have found in messages.
func (s *Snapshot) readings() (total uint64) {
	for i := range s.Pipelines {
		if p := &s.Pipelines[i]; p.From == "" {
			total += p.Readings.Received
		}
	}
	return total
}
