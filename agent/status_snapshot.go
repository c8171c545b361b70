package agent

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"weir/configs"
	"weir/internal/buildinfo"
	"weir/pipeline"
	"weir/source"
	"weir/status"
)

// Snapshot implements status.Source.
func (m *monitor) Snapshot(ctx context.Context) (s *status.Snapshot, err error) {
	err = m.ask(ctx, func() { s = m.snapshot() })
	return s, err
}

func (m *monitor) snapshot() *status.Snapshot {
	summary, outbox := m.Summary(), m.Store.Outbox().Stats()
	s := &status.Snapshot{
		Version: buildinfo.Version(), Time: time.Now().UTC(), Uptime: m.since(m.started), Goroutines: runtime.NumGoroutine(),
		Broker: m.describeBroker(), Disk: m.describeDisk(), Outbox: status.Outbox{Bytes: outbox.Bytes, Max: outbox.Max},
		Messages: status.Messages{
			Received: summary.Received, Decoded: summary.Decoded, Ignored: summary.Ignored, Refused: summary.Refused, Retained: summary.Retained,
		},
		Upstreams: m.describeUpstreams(outbox), Refusals: []status.Refusal{}, Unmatched: []string{}, AtReload: m.atReload,
	}
	if m.pageError != nil {
		s.Listener = status.Fault{Error: m.pageError.Error(), FailingFor: s.Uptime}
	}
	for i := range summary.Pipelines {
		p := describePipeline(&m.settings, i, &summary.Pipelines[i])
		p.Streaks, p.Alarms = m.describeStreaks(p.Name), m.describeAlarms(i)
		s.Pipelines = append(s.Pipelines, p)
	}
	for _, r := range slices.Backward(summary.Refusals) {
		s.Refusals = append(s.Refusals, describeRefusal(r))
	}
	for _, topic := range summary.UnmatchedTopics {
		s.Unmatched = append(s.Unmatched, pipeline.Excerpt(topic))
	}
	return s
}

func describeRefusal(r pipeline.Refusal) status.Refusal {
	return status.Refusal{Time: r.At.UTC(), Pipeline: r.Pipeline, Topic: r.Topic, Payload: r.Payload, Reason: r.Reason.Error()}
}

func (m *monitor) describeStreaks(pipelineName string) (streaks []status.Streak) {
	for _, s := range m.graph.Streaks(pipelineName) {
		streaks = append(streaks, status.Streak{
			Sender: s.Sender, Messages: s.Messages, Began: m.since(s.First.Duration()), Paused: m.since(s.Last.Duration()),
			LongestPause: status.In(s.LongestPause), Latest: describeRefusal(s.Latest),
		})
	}
	return streaks
}

func (m *monitor) since(running time.Duration) status.Seconds {
	return status.In(max(m.running()-running, 0))
}

func (m *monitor) describeBroker() status.Broker {
	h := m.source.Health()
	b := status.Broker{
		Address: status.Address(m.config.MQTT.URL), Connected: h.Connected, SessionsLost: h.SessionsLost,
		IDGaps: h.SkippedIDs, Redelivered: h.Redelivered + m.graph.Stamps().Known(), AtMostOnce: h.AtMostOnce,
		AtLeastOnce: h.Guarantee >= source.ExactIfStamped, Guarantee: h.Guarantee.String(), Holds: h.Guarantee.Explain(), Advice: h.Advice,
	}
	if m.config.Kafka != nil {
		b.Address = strings.Join(m.config.Kafka.Brokers, ",")
	}
	if h.Error != "" {
		b.Fault = status.Fault{Error: h.Error, FailingFor: m.since(max(h.FailingSince, m.started))}
	} else if !h.Connected {
		b.Fault = status.Fault{Error: "no answer yet", FailingFor: m.since(m.started)}
	}
	if m.graph.Ledger().Received > 0 {
		b.LastMessage = time.Now().Add(m.heard - m.running()).UTC()
	}
	return b
}

func (m *monitor) describeDisk() status.Disk {
	sizes := m.Store.Stats()
	d := status.Disk{
		Commits: m.journal.writes(), Checkpoints: m.checkpoints.writes(), LongestPause: status.In(m.checkpoints.longestPause),
		JournalSize: sizes.JournalSize, DatabaseSize: sizes.DatabaseSize, BytesWritten: uint64(sizes.BytesWritten), KeysFull: m.graph.Full(),
		Recent: append([]status.Checkpoint{}, m.checkpoints.latest...), Damage: append([]string{}, m.Store.Damage()...),
	}
	if n := m.graph.Damaged(); n > 0 {
		d.Damage = append(d.Damage, fmt.Sprintf("records of windows that would not decode: %d", n))
	}
	for _, w := range []*Activity{&m.checkpoints.Activity, &m.journal} { // the journal's failure is the graver
		if w.Error != nil {
			d.Fault = status.Fault{Error: w.Error.Error(), FailingFor: m.since(w.FailingSince)}
		}
	}
	return d
}

func (w *Activity) writes() status.Writes {
	return status.Writes{Count: w.Done, Took: status.In(w.Total), Bytes: w.Bytes}
}

func describePipeline(s *settings, index int, counts *pipeline.Stats) status.Pipeline {
	config, in := &s.Pipelines[index], counts.Intake
	p := status.Pipeline{
		Name: config.Name, Topics: []string{}, From: config.From, Window: describeWindow(config.Window),
		Upstreams: []string{}, Skips: []status.Skip{}, Valueless: counts.Valueless, Unlisted: counts.Unlisted, Matched: in.Matched, TimeFallbacks: in.TimeFallbacks,
		Readings: status.Readings{
			Received: in.Readings, Filtered: in.Filtered,
			Counted: counts.Counted, Duplicates: counts.Duplicates, TooLate: counts.TooLate, Refused: counts.Refused,
		},
		Firings: status.ByPane(counts.Firings), Keys: counts.Keys, OpenWindows: counts.OpenWindows, WatermarkLag: status.In(counts.WatermarkLag),
	}
	for _, source := range config.Sources() {
		p.Topics = append(p.Topics, source.Topic)
	}
	if config.From != "" || config.Format == configs.FormatAccumulators {
		p.Readings.Received = in.Filtered + counts.Offered() // only the core sees inside accumulators
	}
	for _, name := range s.Upstreams {
		if config.SendsTo(name) || len(config.AlarmsFor(name)) > 0 {
			p.Upstreams = append(p.Upstreams, name)
		}
	}
	for _, skip := range counts.Skips {
		p.Skips = append(p.Skips, status.Skip(skip))
	}
	return p
}

func describeWindow(w configs.Window) string {
	switch {
	case w.Type == "":
		return "alarms only"
	case w.Type == configs.NoWindow:
		return "no window"
	case w.Type == configs.Session && w.GapFrom != "":
		return "session, gap from " + w.GapFrom
	case w.Type == configs.Session:
		return fmt.Sprint("session, gap ", w.Gap)
	case w.Type == configs.Adaptive:
		return fmt.Sprintf("adaptive %v to %v", w.MinSize, w.MaxSize)
	case w.Type == configs.Global:
		return "global"
	case w.Slide != configs.Span{} && w.Slide != w.Size:
		return fmt.Sprintf("%s %s by %s", w.Type, describeSpan(w.Size), describeSpan(w.Slide))
	}
	return fmt.Sprint(w.Type, " ", describeSpan(w.Size))
}

func describeSpan(s configs.Span) string {
	for unit, n := range map[string]int{"": s.Readings, "d": s.Days, "w": s.Weeks, "mo": s.Months} {
		if n > 0 {
			return fmt.Sprintf("%d%s", n, unit)
		}
	}
	return s.Duration.String()
}
