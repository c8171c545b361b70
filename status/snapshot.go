// Package status shows what a running agent is doing: metrics, health, advice, a JSON API,
// a page and terminal views.
//
// Everything is worked out from a Source when someone asks. Counters start at zero
// with each run. No type here has a place for a secret.
package status

import (
	"context"
	"net/url"
	"time"

	"weir/stream"
)

// A Source is a running agent. Its methods may be called from any goroutine.
type Source interface {
	// Snapshot returns figures taken at one instant, so that the ledger balances.
	Snapshot(ctx context.Context) (*Snapshot, error)
	// Devices visits every device once for each pipeline that hears it, and those visits come in a row.
	// It may reuse the Device and its Labels between visits.
	Devices(ctx context.Context, visit func(*Device)) error
	// Device returns nil if the pipeline has no such device.
	Device(ctx context.Context, pipeline string, id []byte) (*DeviceDetail, error)
	// History visits the results of a device's key as they now stand, oldest first, until visit returns false.
	History(ctx context.Context, q HistoryQuery, visit func(*stream.Result) bool) error
}

// Seconds is a length of time, in the unit that JSON and Prometheus get.
type Seconds float64

// In converts a duration.
func In(d time.Duration) Seconds { return Seconds(d.Seconds()) }

// Snapshot is the agent at one instant.
type Snapshot struct {
	Version    string     `json:"version"`
	Time       time.Time  `json:"time"`
	Uptime     Seconds    `json:"uptime_seconds"`
	Goroutines int        `json:"goroutines"`
	Broker     Broker     `json:"broker"`
	Messages   Messages   `json:"messages"`
	Pipelines  []Pipeline `json:"pipelines"`
	Disk       Disk       `json:"disk"`
	Outbox     Outbox     `json:"outbox"`
	Upstreams  []Upstream `json:"upstreams"`
	Listener   Fault      `json:"listener,omitzero"` // why status.listen is not served
	Refusals   []Refusal  `json:"refusals"`          // the last few, newest first
	Unmatched  []string   `json:"unmatched_topics"`  // the last few that no pipeline wanted

	// AtReload is the snapshot of the last reload, if there has been one.
	AtReload *Snapshot `json:"-"`

	// The API adds these.
	Census   *Census   `json:"census,omitempty"` // a recent one; nil while the first is under way
	Findings []Finding `json:"findings"`         // why /healthz fails
	Problems []string  `json:"problems"`         // the same, as sentences
	Advice   []string  `json:"advice"`
}

// Fault is how long something has been failing, and its latest error. The zero value is health.
type Fault struct {
	Error      string  `json:"error,omitempty"`
	FailingFor Seconds `json:"failing_seconds,omitempty"`
}

// Broker is the connection that messages come from.
type Broker struct {
	Address   string `json:"address"`
	Connected bool   `json:"connected"`
	Fault
	LastMessage  time.Time `json:"last_message,omitzero"`
	SessionsLost uint64    `json:"sessions_lost"`
	IDGaps       uint64    `json:"id_gaps"`     // packet ids skipped: a hint that the broker dropped messages
	Redelivered  uint64    `json:"redelivered"` // sent again, recognised, and left out of the ledger
	AtMostOnce   uint64    `json:"qos0_messages"`
	AtLeastOnce  bool      `json:"at_least_once"` // repeats cannot be recognised
	Guarantee    string    `json:"guarantee"`     // exact, unproven, exact_if_stamped or at_least_once
	Holds        string    `json:"holds"`         // the same in words, with what to set
	Advice       []string  `json:"-"`             // the source's own, which joins the rest
}

// Messages is the first line of the ledger: Received = Decoded + Ignored + Refused.
type Messages struct {
	Received uint64 `json:"received"`
	Decoded  uint64 `json:"decoded"`
	Ignored  uint64 `json:"ignored"`
	Refused  uint64 `json:"refused"`
	Retained uint64 `json:"retained"` // among those ignored
}

// Readings is the second line: Received is the sum of the rest.
type Readings struct {
	Received   uint64 `json:"received"`
	Counted    uint64 `json:"counted"`
	Filtered   uint64 `json:"filtered"`
	Duplicates uint64 `json:"duplicates"`
	TooLate    uint64 `json:"too_late"`
	Refused    uint64 `json:"refused"` // past a limit
}

// Results is the third line: Produced is the sum of the rest.
type Results struct {
	Produced  uint64 `json:"produced"`
	Delivered uint64 `json:"delivered"`
	Waiting   uint64 `json:"waiting"`
	SetAside  uint64 `json:"set_aside"`
	Dropped   uint64 `json:"dropped"`
}

// Pipeline is one pipeline's settings, in brief, and its figures.
type Pipeline struct {
	Name      string   `json:"name"`
	Topics    []string `json:"topics"`
	From      string   `json:"from,omitempty"`
	Window    string   `json:"window"`
	Upstreams []string `json:"upstreams"`

	Matched       uint64            `json:"messages"`
	Readings      Readings          `json:"readings"`
	TimeFallbacks uint64            `json:"time_fallbacks"` // readings stamped on arrival for want of a usable time
	Skips         []Skip            `json:"skipped_fields"`
	Valueless     []string          `json:"valueless,omitempty"`       // a sentence for each field or expression that has never had a value
	Unlisted      string            `json:"unlisted,omitempty"`        // a sentence on the readings that its lookup has no row for
	Streaks       []Streak          `json:"refusal_streaks,omitempty"` // the longest-standing first
	Firings       map[string]uint64 `json:"firings"`                   // by pane
	Alarms        []Alarm           `json:"alarms,omitempty"`
	Keys          int               `json:"keys"`
	OpenWindows   int               `json:"open_windows"`
	WatermarkLag  Seconds           `json:"watermark_lag_seconds"`
}

// Fired returns the firings of all panes.
func (p *Pipeline) Fired() (total uint64) {
	for _, n := range p.Firings {
		total += n
	}
	return total
}

// ByPane names the counts of firings.
func ByPane(firings [stream.Panes]uint64) map[string]uint64 {
	named := make(map[string]uint64, len(firings))
	for pane, n := range firings {
		named[stream.Pane(pane).String()] = n
	}
	return named
}

// Skip is a field that was left out of otherwise good readings.
type Skip struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
	Count  uint64 `json:"count"`
}

// Disk is the journal and the database.
type Disk struct {
	Fault
	Commits      Writes       `json:"commits"`
	Checkpoints  Writes       `json:"checkpoints"`
	Recent       []Checkpoint `json:"recent_checkpoints"`               // newest first
	LongestPause Seconds      `json:"longest_checkpoint_pause_seconds"` // that one held up the intake
	JournalSize  int64        `json:"journal_bytes"`
	DatabaseSize int64        `json:"database_bytes"`
	BytesWritten uint64       `json:"written_bytes"`
	KeysFull     bool         `json:"keys_full"` // new devices are refused
	Damage       []string     `json:"damage"`
}

// Writes totals one kind of write.
type Writes struct {
	Count uint64  `json:"count"`
	Took  Seconds `json:"seconds"`
	Bytes uint64  `json:"bytes"`
}

// Checkpoint is one that was committed.
type Checkpoint struct {
	Time  time.Time `json:"time"`
	Took  Seconds   `json:"seconds"`
	Bytes int64     `json:"bytes"`
}

// Outbox is the space that waiting results take.
type Outbox struct {
	Bytes int64 `json:"bytes"`
	Max   int64 `json:"max_bytes"`
}

// Upstream is one receiver of results.
type Upstream struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Address string `json:"address"`
	State   string `json:"state"` // ok, untried, retrying or failing; the API adds it
	Fault
	Stranded     bool      `json:"stranded"` // the Fault is about results that were set aside, dropped or kept back, and says what to do
	Results      Results   `json:"results"`
	OldestAge    Seconds   `json:"oldest_waiting_seconds"`
	Inherited    uint64    `json:"waiting_since_before_start"` // among those waiting; their age counts from the start
	LastDelivery time.Time `json:"last_delivery,omitzero"`
	Kept         uint64    `json:"kept"`                 // set aside or held, by this run or an earlier one, and still in the outbox
	TextLeftOut  uint64    `json:"text_values_left_out"` // of the delivered results, as the upstream stores no text
}

// Refusal is a message, or a reading of it, that was not counted.
type Refusal struct {
	Time     time.Time `json:"time"`
	Pipeline string    `json:"pipeline"`
	Topic    string    `json:"topic"`
	Payload  string    `json:"payload"` // its start
	Reason   string    `json:"reason"`
}

// Address returns a URL's scheme and host. Its user, path and query can all hold secrets.
func Address(rawURL string) string {
	u, err := url.Parse(rawURL)
	if err != nil || u.Host == "" {
		return ""
	}
	return u.Scheme + "://" + u.Host
}
