package status

import (
	"fmt"
	"slices"
	"strings"
)

// settle is how long an agent runs before a pipeline's silence is worth a remark.
const settle Seconds = 10

// notes collects advice.
type notes []string

func (n *notes) add(format string, args ...any) { *n = append(*n, fmt.Sprintf(format, args...)) }

// advise says what the figures of a snapshot call for, the gravest first.
func advise(s *Snapshot) []string {
	n := notes{}
	for _, damage := range s.Disk.Damage {
		n.add("The saved state was damaged: %s. Check the storage and its power supply.", strings.TrimSuffix(damage, "."))
	}
	n.aboutOutbox(s)
	if s.Broker.SessionsLost > 0 {
		n.add("The broker said %s that it had no session for weir, so what it had queued is lost. Turn on its persistence (mosquitto: persistence true).",
			counted(s.Broker.SessionsLost, "time"))
	}
	if s.Broker.IDGaps > 0 {
		n.add("The broker skipped %s, which suggests that its queue overflowed. Raise its limit (mosquitto: max_queued_messages).",
			counted(s.Broker.IDGaps, "packet id"))
	}
	n = append(n, s.Broker.Advice...)
	if s.Broker.AtMostOnce > 0 {
		n.add("%s came at QoS 0, which the broker does not keep while weir is down. Publish at QoS 1 (or in mosquitto: upgrade_outgoing_qos true).",
			counted(s.Broker.AtMostOnce, "message"))
	}
	if s.Listener.Error != "" {
		n.add("The page and /metrics are not being served, and weir keeps trying. %s.", s.Listener.Error)
	}
	for i := range s.Pipelines {
		n.aboutPipeline(s, &s.Pipelines[i])
	}
	return n
}

func (n *notes) aboutOutbox(s *Snapshot) {
	var slowest Upstream
	for _, u := range s.Upstreams {
		if u.Results.Dropped > 0 {
			n.add("Upstream %s has lost %s to a full outbox. Raise outbox.max_size to last through longer outages.",
				u.Name, counted(u.Results.Dropped, "result"))
		}
		if stillAside := min(u.Results.SetAside, u.Kept); stillAside > 0 {
			n.add("Upstream %[1]s rejected %[2]s, now set aside. `weir outbox show %[1]s` says why; mend that, and then run `weir outbox retry %[1]s`.",
				u.Name, counted(stillAside, "result"))
		}
		if u.Error != "" && u.OldestAge > slowest.OldestAge {
			slowest = u
		}
	}
	// What this run has added to the queue came since its oldest result, which gives the rate.
	o, waiting := s.Outbox, slowest.Results.Waiting
	if slowest.OldestAge >= grace && o.Bytes > 0 && waiting > slowest.Inherited {
		added := Seconds(o.Bytes) * Seconds(waiting-slowest.Inherited) / Seconds(waiting)
		left := slowest.OldestAge * Seconds(max(0, o.Max-o.Bytes)) / added
		n.add("The outbox is filling while upstream %s fails: %s of %s used, about %s left at this rate. After that, results are dropped.",
			slowest.Name, size(o.Bytes), size(o.Max), roughly(left))
	}
}

func roughly(s Seconds) string {
	switch {
	case s < 2*3600:
		return counted(int(s/60), "minute")
	case s < 72*3600:
		return counted(int(s/3600), "hour")
	default:
		return counted(uint64(s/86400), "day")
	}
}

func (n *notes) aboutPipeline(s *Snapshot, p *Pipeline) {
	r := p.Readings
	switch {
	case p.From != "":
	case p.Matched == 0 && s.Broker.Connected && s.Uptime >= settle:
		hint := "Check the pattern, and that the broker lets weir read it; `weir init` shows what is being published."
		if len(s.Unmatched) > 0 {
			hint = fmt.Sprintf("Messages that no pipeline wants have come on %q.", s.Unmatched[0])
		}
		n.add("Pipeline %s has matched no topic: nothing has come on %s yet. %s", p.Name, strings.Join(p.Topics, " or "), hint)
	case p.Matched >= 3 && r.Received == 0:
		n.add("Pipeline %s found no reading in %s%s. Check its format and fields: `weir check --connect` shows what they decode to.",
			p.Name, counted(p.Matched, "message"), p.commonestSkip())
	case r.Received >= 3 && r.Filtered == r.Received:
		n.add("Pipeline %s has filtered out all %s. Check its filter, and the valid ranges of its fields.", p.Name, counted(r.Filtered, "reading"))
	}
	if r.Refused > 0 {
		n.add("Pipeline %s refused %s past a limit. The refusals name it; raise it under limits, or narrow the topic.",
			p.Name, counted(r.Refused, "reading"))
	}
	if r.TooLate > 0 {
		n.add("Pipeline %s had %s past allowed_lateness. Raise it, or remove it so that every reading counts.",
			p.Name, counted(r.TooLate, "reading"))
	}
	if len(p.Valueless) > 0 && r.Received >= 3 {
		n.add("In pipeline %s, %s. Check the names against what `weir check --connect` shows.", p.Name, strings.Join(p.Valueless, "; "))
	}
	if p.Unlisted != "" {
		n.add("In pipeline %s, %s. Add the rows to the file, and reload.", p.Name, p.Unlisted)
	}
	if p.TimeFallbacks > 0 && p.TimeFallbacks*100 >= r.Received {
		n.add("Pipeline %s stamped %s on arrival, for want of a usable time. Check time.field, time.unit and time.layout.",
			p.Name, counted(p.TimeFallbacks, "reading"))
	}
}

func (p *Pipeline) commonestSkip() string {
	if len(p.Skips) == 0 {
		return ""
	}
	return fmt.Sprintf(", and left out %q (%s)", p.Skips[0].Name, p.Skips[0].Reason)
}

// untraced lists the ways in which a device's messages may have gone without leaving its name.
func untraced(s *Snapshot) []string {
	n := notes{}
	if !s.Broker.Connected {
		n.add("The broker is not connected.")
	}
	if s.Messages.Retained > 0 {
		n.add("weir ignored %s, as they may be of any age. A device counts from its next message on.", counted(s.Messages.Retained, "retained message"))
	}
	var topics []string
	for _, p := range s.Pipelines {
		topics = append(topics, p.Topics...)
		if p.Readings.Filtered > 0 {
			n.add("Pipeline %s filtered out %s. Check its filter, and the valid ranges of its fields.", p.Name, counted(p.Readings.Filtered, "reading"))
		}
		if p.Readings.Refused > 0 {
			n.add("Pipeline %s refused %s past a limit.", p.Name, counted(p.Readings.Refused, "reading"))
		}
		if p.From == "" && p.Matched > p.Readings.Received {
			n.add("Pipeline %s had messages with no reading in them%s.", p.Name, p.commonestSkip())
		}
	}
	slices.Sort(topics)
	n.add("Check that it publishes on %s: `weir init` shows what the broker carries.", strings.Join(slices.Compact(topics), " or "))
	return n
}
