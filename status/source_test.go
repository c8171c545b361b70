package status

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"testing"
	"time"

	"weir/stream"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// site is a Source with fixed figures. Like the agent, it reuses one Device for all visits.
type site struct {
	snapshot Snapshot
	devices  []Device
	history  []stream.Result // of every device
	episodes []Episode
	err      error
}

func healthySite() *site {
	return &site{snapshot: Snapshot{
		Version: "1.2.3", Time: noon, Uptime: 3900,
		Broker:   Broker{Address: "tcp://broker:1883", Connected: true, LastMessage: noon.Add(-2 * time.Second)},
		Messages: Messages{Received: 12345, Decoded: 12340, Ignored: 3, Refused: 2},
		Pipelines: []Pipeline{{
			Name: "env", Topics: []string{"sensors/{device}/env"}, Window: "tumbling 1m", Upstreams: []string{"db"}, Matched: 12342,
			Readings: Readings{Received: 12340, Counted: 12300, Filtered: 30, Duplicates: 10},
			Skips:    []Skip{}, Firings: map[string]uint64{"final": 200, "late": 5}, Keys: 3, OpenWindows: 4, WatermarkLag: 5,
		}},
		Disk: Disk{Commits: Writes{3900, 8, 500000}, Checkpoints: Writes{6, 0.1, 9000}, BytesWritten: 3 << 20,
			Recent: []Checkpoint{{Time: noon.Add(-time.Minute), Took: 0.02, Bytes: 1500}}},
		Outbox: Outbox{Max: 100 << 20},
		Upstreams: []Upstream{{Name: "db", Type: "influxdb", Address: "http://influx:8086",
			Results: Results{Produced: 205, Delivered: 204, Waiting: 1}, LastDelivery: noon.Add(-time.Minute)}},
		Refusals: []Refusal{}, Unmatched: []string{},
	}}
}

// add gives the site a device that is well, until change says otherwise.
func (s *site) add(change func(*Device), labels ...string) *site {
	d := Device{Pipeline: "env", ID: []byte(strconv.Itoa(len(s.devices))), Labels: labels, SilentFor: 2, Interval: 10,
		HasClock: true, Steady: true, Watermark: noon, Readings: 1000, OutOfOrderness: 5}
	if change != nil {
		change(&d)
	}
	s.devices = append(s.devices, d)
	return s
}

func quiet(d *Device) { d.SilentFor = 600 }

func straggling(d *Device) { d.Stragglers, d.MaxDisorder = 50, 23 }

func offBy(offset Seconds) func(*Device) { return func(d *Device) { d.ClockOffset = offset } }

// localTime is a device whose times carry no zone, and so are read at the assumed offset.
func localTime(assumed, offset Seconds) func(*Device) {
	return func(d *Device) { d.ZoneOffset, d.ClockOffset = &assumed, offset }
}

func (s *site) Snapshot(context.Context) (*Snapshot, error) {
	snapshot := s.snapshot
	snapshot.Upstreams = slices.Clone(snapshot.Upstreams)
	return &snapshot, s.err
}

func (s *site) Devices(_ context.Context, visit func(*Device)) error {
	var reused Device
	for i := range s.devices {
		reused.copyFrom(&s.devices[i])
		visit(&reused)
	}
	return s.err
}

func (s *site) Device(_ context.Context, pipeline string, id []byte) (*DeviceDetail, error) {
	for _, d := range s.devices {
		if d.Pipeline == pipeline && string(d.ID) == string(id) {
			detail := &DeviceDetail{Device: d, Episodes: s.episodes, Windows: []Window{{Start: noon, End: noon.Add(time.Minute), Readings: 7}}}
			for i := range 5 {
				detail.Recent = append(detail.Recent, Point{Time: noon.Add(time.Duration(i-5) * time.Minute), Pane: "final",
					Fields: map[string]float64{"t_mean": float64(20 + i), d.Labels[0]: 1}})
			}
			return detail, s.err
		}
	}
	return nil, s.err
}

func (s *site) History(_ context.Context, q HistoryQuery, visit func(*stream.Result) bool) error {
	for i := range s.history {
		if r := &s.history[i]; r.Point >= q.From && !visit(r) {
			break
		}
	}
	return s.err
}

func serve(t *testing.T, source Source, token string) *Listener {
	t.Helper()
	l, err := Listen("127.0.0.1:0", token, NewAPI(source), slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	return l
}

func get(t *testing.T, url string, change func(*http.Request)) (code int, body string) {
	t.Helper()
	request, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	if change != nil {
		change(request)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(text)
}
