package fleet

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"weir/internal/testing/rig"
)

const gatewayJob = `tags: [{name: site, value: %s}]
upstreams: [{type: mqtt, url: %q, topic: "fleet/{pipeline}/{site}", format: accumulators}]
pipelines:
  - name: env
    topic: "sensors/+/{device}"
    time: {field: ts}
    window: {type: tumbling, size: 10m}
    watermark: {idle_timeout: 1s}
    trigger: {count: 3}
`

const (
	hourly = "window: {type: tumbling, size: 1h}, aggregates: [count, mean, stddev, min, max, p50, p95, p99]"
	hubJob = `upstreams: [{type: influxdb, url: %q, database: sensors}]
pipelines:
  - {name: site, topic: "fleet/env/+", format: accumulators, key: [site], watermark: {idle_timeout: 1s}, ` + hourly + `}
  - {name: fleet, topic: "fleet/env/+", format: accumulators, key: [], watermark: {idle_timeout: 1s}, ` + hourly + "}\n"
	// It waits for the end of the recording, so each window has one result.
	wholeJob = `pipelines:
  - {name: site, topic: "sensors/{site}/{device}", time: {field: ts}, key: [site], watermark: {out_of_orderness: 2d}, ` + hourly + `}
  - {name: fleet, topic: "sensors/{site}/{device}", time: {field: ts}, key: [], watermark: {out_of_orderness: 2d}, ` + hourly + "}\n"
)

const (
	hours  = 28 // that are compared; one more closes them
	stride = 2 * time.Minute
)

var (
	sites = []string{"north", "south", "west"}
	epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
)

type fleet struct {
	*testing.T
	random    *rand.Rand
	database  *rig.InfluxServer
	hub       *node
	gateways  []*node
	sensors   []*rig.Client
	clock     time.Time
	recording strings.Builder
	readings  int // in the hours that are compared
	kills     int
}

func TestAHubEqualsOneWeirFedEverything(t *testing.T) {
	f := &fleet{T: t, random: rand.New(rand.NewPCG(1, 0)), database: rig.Influx(t), clock: epoch}
	f.hub = newNode(t, fmt.Sprintf(hubJob, f.database.URL))
	for _, site := range sites {
		g := newNode(t, fmt.Sprintf(gatewayJob, site, f.hub.broker.URL))
		f.gateways, f.sensors = append(f.gateways, g), append(f.sensors, rig.Publisher(t, g.broker.URL))
	}
	setWestUplink := func(url string) {
		f.gateways[2].configure(fmt.Sprintf(gatewayJob, "west", url))
		f.gateways[2].crash()
	}

	f.live(2)
	setWestUplink(fmt.Sprint("tcp://127.0.0.1:", rig.FreePort(t)))
	f.live(10)
	f.hub.broker.Stop()
	f.live(4)
	f.hub.broker.Start()
	f.live(10)
	rig.Eventually(t, "the hub to close an hour without west", func() bool {
		f.send(0, 0, f.clock) // the hub looks at its watermark
		f.clock = f.clock.Add(time.Second)
		stored := f.stored()
		return stored[point{"fleet", "", 20}] != nil && stored[point{"site", "west", 20}] == nil
	})
	setWestUplink(f.hub.broker.URL)
	f.live(3)
	for _, sensors := range f.sensors {
		sensors.Flush()
	}

	want := f.fedEverything()
	var difference string
	defer func() { t.Logf("%d readings, %d kills, %d windows %s", f.readings, f.kills, len(want), difference) }()
	rig.Eventually(t, "the hub to agree", func() bool {
		f.hub.agent.ExpectSound()
		difference = differ(f.stored(), want)
		return difference == ""
	})
}

// live sends some hours of readings, and kills an agent in each, and the hub in most.
func (f *fleet) live(hours int) {
	for range hours {
		for range time.Hour / stride {
			for site := range sites {
				for device := range 4 {
					f.send(site, device, f.clock)
				}
			}
			f.clock = f.clock.Add(stride)
			time.Sleep(10 * time.Millisecond)
		}
		// A straggler, at the very end of a window so that silence soon emits it.
		back := time.Duration(f.random.IntN(6)) * 10 * time.Minute
		f.send(f.random.IntN(len(sites)), 0, f.clock.Truncate(time.Hour).Add(-back-time.Millisecond))
		for _, victim := range []*node{f.gateways[f.random.IntN(len(sites))], f.hub}[:1+f.random.IntN(2)] {
			victim.crash()
			f.kills++
		}
	}
}

// The sites differ, so that a mean of their means, deviations or percentiles would be wrong.
func (f *fleet) send(site, device int, at time.Time) {
	topic := fmt.Sprintf("sensors/%s/d%d", sites[site], device)
	payload := fmt.Sprintf(`{"ts":%d,"v":%.3f}`, at.UnixMilli(), float64(20+30*site)+float64(1+4*site)*f.random.NormFloat64())
	f.sensors[site].Publish(topic, payload)
	fmt.Fprintln(&f.recording, topic, payload)
	if at.Sub(epoch) < hours*time.Hour {
		f.readings++
	}
}

type point struct {
	pipeline, site string
	hour           float64 // a fraction shows a second point for one window
}

type figures = map[point]map[string]float64

func (f *fleet) fedEverything() figures {
	config := filepath.Join(f.TempDir(), "whole.yaml")
	if err := os.WriteFile(config, []byte(wholeJob), 0o600); err != nil {
		f.Fatal(err)
	}
	var complaints bytes.Buffer
	replay := exec.Command(rig.Weir(f), "replay", "--config", config, "--output", "json", "-")
	replay.Stdin, replay.Stderr = strings.NewReader(f.recording.String()), &complaints
	output, err := replay.Output()
	if err != nil {
		f.Fatalf("%v: %s", err, &complaints)
	}
	all, counted := figures{}, 0
	for line := range bytes.Lines(output) {
		var r struct {
			Pipeline string
			Key      struct{ Site string }
			Start    time.Time
			Fields   map[string]float64
		}
		if err := json.Unmarshal(line, &r); err != nil {
			f.Fatal(err)
		}
		if hour := r.Start.Sub(epoch).Hours(); hour < hours {
			all[point{r.Pipeline, r.Key.Site, hour}] = r.Fields
			counted += int(r.Fields["v_count"])
		}
	}
	if len(all) != hours*(len(sites)+1) || counted != 2*f.readings {
		f.Fatalf("the replay has %d windows, and its two pipelines counted %d of %d readings", len(all), counted, f.readings)
	}
	return all
}

func (f *fleet) stored() figures {
	all := figures{}
	for _, pipeline := range []string{"site", "fleet"} {
		for _, row := range f.database.Query("SELECT * FROM " + pipeline) {
			fields := map[string]float64{}
			for name := range row {
				fields[name] = row.Float(name)
			}
			if hour := time.Unix(0, row.Int("time")).Sub(epoch).Hours(); hour < hours {
				all[point{pipeline, row["site"], hour}] = fields
			}
		}
	}
	return all
}

func differ(got, want figures) string {
	for p, fields := range want {
		for name, value := range fields {
			if math.Abs(got[p][name]-value) > 1e-9 {
				return fmt.Sprintf("%+v is %v, not %v", p, got[p], fields)
			}
		}
	}
	for p, fields := range got {
		if want[p] == nil {
			return fmt.Sprintf("%+v is one too many: %v", p, fields)
		}
	}
	return ""
}
