package status

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"weir/stream"
)

// A sample is one figure, for Prometheus or for the report that goes upstream.
type sample struct {
	family, kind, help string
	suffix             string       // a summary's _sum or _count
	owner              stream.Label // the pipeline or upstream, if any
	detail             stream.Label // the outcome or pane, if any
	cause              stream.Label // of a problem; or an alarm's severity or key
	value              float64
}

// meter lists samples on behalf of one owner.
type meter struct {
	samples []sample
	owner   stream.Label
}

func (m *meter) add(s sample) {
	s.owner = m.owner
	m.samples = append(m.samples, s)
}

func (m *meter) gauge(name, help string, value float64) {
	m.add(sample{family: name, kind: "gauge", help: help, value: value})
}

func (m *meter) flag(name, help string, set bool) {
	value := 0.0
	if set {
		value = 1
	}
	m.gauge(name, help, value)
}

// timestamp is 0 for what has not happened.
func (m *meter) timestamp(name, help string, t time.Time) {
	m.gauge(name+"_timestamp_seconds", help, max(0, float64(t.UnixMilli())/1000))
}

func (m *meter) counter(name, help string, value uint64) {
	m.add(sample{family: name + "_total", kind: "counter", help: help, value: float64(value)})
}

// counters returns a function that adds one counter of a family for each value of a label.
func (m *meter) counters(name, help, label string) func(labelValue string, value uint64) {
	return func(labelValue string, value uint64) {
		m.counter(name, help, value)
		m.samples[len(m.samples)-1].detail = stream.Label{Name: label, Value: labelValue}
	}
}

func (m *meter) summary(name, help string, sum float64, count uint64) {
	m.add(sample{family: name, kind: "summary", help: help, suffix: "_sum", value: sum})
	m.add(sample{family: name, kind: "summary", help: help, suffix: "_count", value: float64(count)})
}

func measure(s *Snapshot) []sample {
	var m meter
	m.flag("healthy", "Whether /healthz passes.", len(Judge(s)) == 0)
	m.gauge("uptime_seconds", "Time since the agent started.", float64(s.Uptime))
	m.gauge("goroutines", "Goroutines that exist.", float64(s.Goroutines))
	m.broker(s)
	m.disk(s)
	if s.Census != nil {
		m.census(s.Census)
	}
	for i := range s.Pipelines {
		m.pipeline(&s.Pipelines[i])
	}
	for i := range s.Upstreams {
		m.upstream(&s.Upstreams[i], s.Time)
	}
	return m.samples
}

func (m *meter) broker(s *Snapshot) {
	b := s.Broker
	m.flag("broker_connected", "Whether the broker is connected.", b.Connected)
	m.counter("broker_sessions_lost", "Times that the broker had forgotten the session.", b.SessionsLost)
	m.counter("broker_skipped_ids", "Packet ids that the broker skipped, a hint that it dropped messages.", b.IDGaps)
	m.counter("broker_redeliveries", "Messages sent again that had already been counted.", b.Redelivered)
	m.counter("broker_qos0_messages", "Messages that came at QoS 0, which a crash or an outage can lose.", b.AtMostOnce)
	m.flag("broker_at_least_once", "Whether repeats go unrecognised, so that a crash can count a message twice.", b.AtLeastOnce)
	m.timestamp("last_message", "When the last message came, or 0.", b.LastMessage)
	m.counter("messages_received", "Messages received.", s.Messages.Received)
	outcome := m.counters("messages", "Messages received, by what became of them.", "outcome")
	outcome("decoded", s.Messages.Decoded)
	outcome("ignored", s.Messages.Ignored)
	outcome("refused", s.Messages.Refused)
}

func (m *meter) disk(s *Snapshot) {
	d := s.Disk
	m.flag("disk_up", "Whether writes to the state directory succeed.", d.Error == "")
	m.gauge("disk_damage_reports", "Findings of damage to the saved state in this run.", float64(len(d.Damage)))
	m.counter("disk_written_bytes", "Bytes written to the state directory.", d.BytesWritten)
	m.summary("commit_duration_seconds", "Time to write and sync a batch to the journal.", float64(d.Commits.Took), d.Commits.Count)
	m.summary("commit_size_bytes", "Size of a batch, before compression.", float64(d.Commits.Bytes), d.Commits.Count)
	m.summary("checkpoint_duration_seconds", "Time to write a checkpoint.", float64(d.Checkpoints.Took), d.Checkpoints.Count)
	m.summary("checkpoint_size_bytes", "Size of a checkpoint.", float64(d.Checkpoints.Bytes), d.Checkpoints.Count)
	m.gauge("checkpoint_pause_max_seconds", "The longest that a checkpoint has held up the intake.", float64(d.LongestPause))
	var last time.Time
	if len(d.Recent) > 0 {
		last = d.Recent[0].Time
	}
	m.timestamp("last_checkpoint", "When the last checkpoint was committed, or 0.", last)
	m.gauge("journal_size_bytes", "Size of the journal.", float64(d.JournalSize))
	m.gauge("database_size_bytes", "Size of the database file.", float64(d.DatabaseSize))
	m.gauge("outbox_size_bytes", "Space that waiting results take.", float64(s.Outbox.Bytes))
	m.gauge("outbox_limit_bytes", "Size past which the outbox drops results.", float64(s.Outbox.Max))
}

func (m *meter) census(c *Census) {
	m.gauge("devices_known", "Devices that have state, however many pipelines hear each.", float64(c.Total))
	inState := func(state string, devices int) {
		m.add(sample{family: "devices", kind: "gauge", help: "Devices in each state. One may be in several.",
			detail: stream.Label{Name: "state", Value: state}, value: float64(devices)})
	}
	inState("ok", c.OK)
	inState("silent", c.Silent)
	inState("late", c.Late)
	inState("skewed", c.Skewed)
	inState("untimed", c.Untimed)
}

func (m *meter) pipeline(p *Pipeline) {
	m.owner = stream.Label{Name: "pipeline", Value: p.Name}
	if p.From == "" {
		m.counter("pipeline_messages", "Messages that matched the pipeline's topics.", p.Matched)
	}
	m.counter("readings_received", "Readings given to the pipeline.", p.Readings.Received)
	outcome := m.counters("readings", "Readings, by what became of them.", "outcome")
	outcome("counted", p.Readings.Counted)
	outcome("filtered", p.Readings.Filtered)
	outcome("duplicate", p.Readings.Duplicates)
	outcome("too_late", p.Readings.TooLate)
	outcome("refused", p.Readings.Refused)
	m.counter("time_fallbacks", "Readings stamped on arrival for want of a usable time.", p.TimeFallbacks)
	firings := m.counters("firings", "Results that the pipeline emitted.", "pane")
	for pane := range stream.Panes {
		firings(pane.String(), p.Firings[pane.String()])
	}
	m.alarms(p)
	m.gauge("keys", "Keys that have state.", float64(p.Keys))
	m.gauge("open_windows", "Windows that are open.", float64(p.OpenWindows))
	m.gauge("watermark_lag_seconds", "How far the watermark is behind the gateway's clock.", float64(p.WatermarkLag))
}

func (m *meter) upstream(u *Upstream, now time.Time) {
	m.owner = stream.Label{Name: "upstream", Value: u.Name}
	_, isFailing := judgeUpstream(u, now)
	m.flag("upstream_up", "Whether the last attempt to send succeeded, and none has stalled.", u.Error == "" && !isFailing)
	m.counter("results_produced", "Results for the upstream, with those that were waiting at the start.", u.Results.Produced)
	outcome := m.counters("results", "Results that have left the outbox, by how.", "outcome")
	outcome("delivered", u.Results.Delivered)
	outcome("set_aside", u.Results.SetAside)
	outcome("dropped", u.Results.Dropped)
	m.gauge("results_waiting", "Results in the outbox.", float64(u.Results.Waiting))
	m.gauge("results_kept", "Results in the outbox that are set aside or held.", float64(u.Kept))
	m.counter("text_values_left_out", "Text values that the upstream cannot store, and was not sent.", u.TextLeftOut)
	m.gauge("oldest_result_age_seconds", "How long the oldest result has waited, or 0.", float64(u.OldestAge))
	m.timestamp("last_delivery", "When the upstream last accepted a result, or 0.", u.LastDelivery)
}

// writeMetrics writes Prometheus's text format.
func writeMetrics(w io.Writer, s *Snapshot) {
	samples := append(measure(s), sample{family: "build_info", kind: "gauge", help: "The version, as a label.",
		detail: stream.Label{Name: "version", Value: s.Version}, value: 1})
	samples = append(samples, raisedSamples(s)...)
	for _, f := range Judge(s) {
		samples = append(samples, sample{family: "problem", kind: "gauge", help: "A reason why /healthz fails.", value: 1,
			owner: stream.Label{Name: "part", Value: string(f.Part)}, detail: stream.Label{Name: "name", Value: f.Name},
			cause: stream.Label{Name: "cause", Value: Printable(f.Cause)}})
	}
	slices.SortStableFunc(samples, func(a, b sample) int { return strings.Compare(a.family, b.family) })
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	for i, x := range samples {
		if i == 0 || x.family != samples[i-1].family {
			fmt.Fprintf(w, "# HELP weir_%[1]s %[2]s\n# TYPE weir_%[1]s %[3]s\n", x.family, x.help, x.kind)
		}
		var labels []string
		for _, l := range []stream.Label{x.owner, x.detail, x.cause} {
			if l.Name != "" {
				labels = append(labels, l.Name+`="`+escape.Replace(l.Value)+`"`)
			}
		}
		series := x.family + x.suffix
		if labels != nil {
			series += "{" + strings.Join(labels, ",") + "}"
		}
		fmt.Fprintf(w, "weir_%s %s\n", series, strconv.FormatFloat(x.value, 'f', -1, 64))
	}
}

// Report emits the metrics as results, for a gateway that nobody can scrape: one in the measurement
// weir, and one for each pipeline and upstream in weir_pipeline and weir_upstream.
func Report(s *Snapshot, emit func(*stream.Result)) {
	at := stream.Time(s.Time.UnixNano())
	var fields []stream.Field
	samples := measure(s)
	for i, x := range samples {
		name := strings.TrimSuffix(x.family, "_total") + x.suffix
		if x.detail.Name != "" {
			name += "_" + x.detail.Value
		}
		fields = append(fields, stream.Field{Name: name, Value: stream.Float(x.value)})
		if i+1 < len(samples) && samples[i+1].owner == x.owner {
			continue
		}
		r := stream.Result{Measurement: "weir", Shape: stream.Single, Pane: stream.Final, Start: at, Point: at, Fields: fields}
		if x.owner.Name != "" {
			r.Measurement, r.Key = "weir_"+x.owner.Name, []stream.Label{x.owner}
		}
		r.Pipeline = r.Measurement
		emit(&r)
		fields = nil
	}
}
