package status

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode/utf8"
)

// screen builds a view for a terminal. All text passes through Printable on its way in.
type screen struct {
	strings.Builder
	width int // where sentences wrap
}

func (s *screen) line(format string, args ...any) {
	s.WriteString(Printable(fmt.Sprintf(format, args...)) + "\n")
}

// table writes a blank line and the rows, unless there is only a heading.
func (s *screen) table(rows [][]string) {
	if len(rows) < 2 {
		return
	}
	s.line("")
	w := tabwriter.NewWriter(s, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = Printable(row[i])
		}
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	w.Flush()
}

// list writes a blank line, a heading and wrapped sentences, unless there are none.
func (s *screen) list(heading string, sentences []string) {
	if len(sentences) == 0 {
		return
	}
	s.line("")
	s.line("%s", heading)
	for _, sentence := range sentences {
		line := "-"
		for word := range strings.SplitSeq(Printable(sentence), " ") {
			if len(line) > 1 && utf8.RuneCountInString(line+" "+word) > s.width {
				s.line("%s", line)
				line = " "
			}
			line += " " + word
		}
		s.line("%s", line)
	}
}

func ago(now, then time.Time) string {
	if then.IsZero() {
		return "never"
	}
	return In(now.Sub(then)).ago()
}

func (s Seconds) ago() string {
	if s < 1 {
		return "just now"
	}
	return s.String() + " ago"
}

func clock(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.UTC().Format("2006-01-02 15:04:05Z")
}

// shownRefusals is how many the overview has room for.
const shownRefusals = 3

// Text is the overview for a terminal of the given width. With an earlier snapshot of
// the same run it adds rates, and lists the devices that are in no trouble too.
func (o Overview) Text(width int, earlier *Snapshot) string {
	s := &screen{width: width}
	health := "healthy"
	if len(o.Problems) > 0 {
		health = "UNHEALTHY"
	}
	s.line("weir %s, up %v: %s", o.Version, o.Uptime, health)
	problems := slices.Clone(o.Problems)
	for i, f := range o.Findings {
		problems[i] = strings.TrimSpace(strings.TrimSuffix(problems[i], ".") + ". " + f.Remedy)
	}
	s.list("PROBLEMS", problems)
	s.alarms(o.Snapshot)
	s.totals(o, earlier)
	s.pipelines(o.Snapshot, earlier)
	s.upstreams(o.Snapshot, earlier)
	advice, refusals := slices.Concat(o.Advice, o.Devices.Advice), shownRefusals
	if earlier != nil { // one screen has to hold the devices too
		if refusals = 1; len(advice) > 2 {
			advice = append(advice[:1], fmt.Sprintf("`weir status` has %d more.", len(advice)-1))
		}
	}
	s.list("ADVICE", advice)
	s.refusals(o.Time, o.Refusals[:min(len(o.Refusals), refusals)])

	rows := [][]string{{"DEVICE", "PIPELINE", "STATE", "HEARD", "CLOCK", "READINGS"}}
	for _, d := range o.Devices.Devices {
		if earlier != nil || len(d.States) > 0 {
			rows = append(rows, []string{shorten(d.Name, 32), strings.Join(d.Pipelines, ","), d.state(), d.SilentFor.ago(), d.offset(), count(d.Readings)})
		}
	}
	s.table(rows)
	return s.String()
}

func shorten(text string, most int) string {
	if runes := []rune(text); len(runes) > most { // names often differ only at the end
		return string(runes[:most/2]) + "…" + string(runes[len(runes)-(most-1)/2:])
	}
	return text
}

// rate returns the growth of a counter, each second, between two snapshots.
func rate(now, earlier *Snapshot, counter func(*Snapshot) uint64) string {
	if now.Uptime <= earlier.Uptime || counter(now) < counter(earlier) {
		return "-"
	}
	perSecond := float64(counter(now)-counter(earlier)) / float64(now.Uptime-earlier.Uptime)
	if perSecond < 100 {
		return fmt.Sprintf("%.1f/s", perSecond)
	}
	return count(uint64(perSecond+0.5)) + "/s"
}

func (s *screen) totals(o Overview, earlier *Snapshot) {
	link := "connected"
	if !o.Broker.Connected {
		link = "NOT CONNECTED"
	}
	m, d := o.Messages, o.Disk
	received := count(m.Received) + " received"
	if earlier != nil {
		received += " (" + rate(o.Snapshot, earlier, func(s *Snapshot) uint64 { return s.Messages.Received }) + ")"
	}
	checkpoint := "no checkpoint yet"
	if len(d.Recent) > 0 {
		checkpoint = "checkpoint " + ago(o.Time, d.Recent[0].Time)
	}
	rows := [][]string{{"broker", fmt.Sprintf("%s %s, last message %s", o.Broker.Address, link, ago(o.Time, o.Broker.LastMessage))}}
	if o.Broker.Holds != "" {
		rows = append(rows, []string{"promise", o.Broker.Holds})
	}
	s.table(append(rows, [][]string{
		{"messages", fmt.Sprintf("%s = %s decoded + %s ignored + %s refused", received, count(m.Decoded), count(m.Ignored), count(m.Refused))},
		{"devices", o.Devices.summary()},
		{"disk", fmt.Sprintf("%s written, %s, outbox %s of %s", size(d.BytesWritten), checkpoint, size(o.Outbox.Bytes), size(o.Outbox.Max))},
	}...))
}

func (s *screen) pipelines(now, earlier *Snapshot) {
	rows := [][]string{{"PIPELINE", "COUNTED", "FILTERED", "DUPLICATE", "TOO LATE", "REFUSED", "OPEN", "RESULTS"}}
	for i, p := range now.Pipelines {
		r := p.Readings
		total := count(r.Counted)
		if earlier != nil && i < len(earlier.Pipelines) && earlier.Pipelines[i].Name == p.Name {
			total += " (" + rate(now, earlier, func(s *Snapshot) uint64 { return s.Pipelines[i].Readings.Counted }) + ")"
		}
		rows = append(rows, []string{p.Name, total, count(r.Filtered), count(r.Duplicates), count(r.TooLate), count(r.Refused),
			count(p.OpenWindows), count(p.Fired())})
	}
	s.table(rows)
}

func (s *screen) upstreams(now, earlier *Snapshot) {
	rows := [][]string{{"UPSTREAM", "STATE", "DELIVERED", "WAITING", "SET ASIDE", "DROPPED", "LAST DELIVERY"}}
	for i, u := range now.Upstreams {
		r, state := u.Results, u.state(now.Time)
		if state == "failing" {
			state = "FAILING"
		}
		total := count(r.Delivered)
		if earlier != nil && i < len(earlier.Upstreams) && earlier.Upstreams[i].Name == u.Name {
			total += " (" + rate(now, earlier, func(s *Snapshot) uint64 { return s.Upstreams[i].Results.Delivered }) + ")"
		}
		rows = append(rows, []string{u.Name, state, total, count(r.Waiting), count(r.SetAside), count(r.Dropped), ago(now.Time, u.LastDelivery)})
	}
	s.table(rows)
}

func (s *screen) refusals(now time.Time, refusals []Refusal) {
	var sentences []string
	for _, r := range refusals {
		sentences = append(sentences, fmt.Sprintf("%s, by %s, on %s: %s. Payload: %s", ago(now, r.Time), r.Pipeline, r.Topic, r.Reason, shorten(r.Payload, 80)))
	}
	s.list("REFUSED", sentences)
}

func (d *Device) state() string {
	if len(d.States) == 0 {
		return "ok"
	}
	return strings.Join(d.States, ", ")
}

func (d *Device) offset() string {
	switch {
	case !d.HasClock || d.TimeFault != "" || d.PutBack:
		return "-"
	case d.ClockOffset.abs() < 1:
		return "0s"
	case d.ClockOffset > 0:
		return "+" + d.ClockOffset.String()
	}
	return d.ClockOffset.String()
}

// shownWindows is how many of a device's open windows a terminal gets.
const shownWindows = 10

// Text is the report for a terminal of the given width.
func (r *DeviceReport) Text(width int, now time.Time) string {
	s := &screen{width: width}
	if r.Found == 0 {
		s.line("No pipeline has a reading from %q.", r.Name)
	}
	for i, d := range r.Devices {
		if i > 0 {
			s.line("")
		}
		s.device(d)
	}
	if more := r.Found - len(r.Devices); more > 0 && len(r.Devices) > 0 {
		s.line("")
		s.line("Not shown: %s with this label. Give a whole name, as in %q.", counted(more, "more device"), r.Devices[len(r.Devices)-1].Name)
	}
	s.refusals(now, r.Refusals)
	s.list("TOPICS THAT NO PIPELINE MATCHES", r.Unmatched)
	s.list("SIMILAR NAMES", r.Similar)
	if len(r.Refusals)+len(r.Unmatched) == 0 {
		s.list("NO RECENT REFUSAL NAMES IT. WHERE ELSE TO LOOK", r.Advice)
	}
	return s.String()
}

func (s *screen) device(d *DeviceDetail) {
	s.line("%s in pipeline %s: %s", d.Name, d.Pipeline, d.state())
	heard, offset := d.SilentFor.ago(), d.offset()+" from the gateway's"
	if d.Interval > 0 {
		heard += fmt.Sprintf(", usually every %v", d.Interval)
	}
	switch {
	case d.TimeFault != "":
		offset = "unknown: " + d.TimeFault
	case d.PutBack:
		offset = "unknown: it was ahead, and has been put back"
	case !d.HasClock:
		offset = "none: it gives no time of its own"
	}
	windows := count(len(d.Windows))
	if d.MoreWindows {
		windows += " or more"
	}
	facts := [][]string{
		{"last heard", heard},
		{"clock offset", offset},
		{"watermark", clock(d.Watermark)},
		{"readings", fmt.Sprintf("%s, with %s and %s from a backlog", count(d.Readings), counted(d.Stragglers, "straggler"), count(d.Backlog))},
		{"dropped", fmt.Sprintf("%s, %s too late for allowed_lateness", counted(d.Duplicates, "duplicate"), count(d.TooLate))},
		{"open windows", windows},
		{"last result", d.lastResult()},
	}
	if d.Resets+d.Dips+d.Spikes > 0 {
		facts = append(facts, []string{"counters", fmt.Sprintf("%s, %s, %s", counted(d.Resets, "reset"), counted(d.Dips, "dip"), counted(d.Spikes, "spike"))})
	}
	s.table(facts)
	rows := [][]string{{"WINDOW START", "END", "READINGS"}}
	for _, w := range d.Windows[:min(len(d.Windows), shownWindows)] {
		readings := count(w.Readings)
		if w.Supplement {
			readings += " that came after it closed"
		}
		rows = append(rows, []string{clock(w.Start), clock(w.End), readings})
	}
	s.table(rows)
	s.list("ADVICE", d.Advice)
}

func (d *DeviceDetail) lastResult() string {
	if len(d.Recent) == 0 {
		return "none lately"
	}
	last := d.Recent[len(d.Recent)-1]
	return fmt.Sprintf("%s (%s)", clock(last.Time), last.Pane)
}
