package hostile

import (
	"bufio"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"weir/internal/testing/rig"
)

var (
	full  = flag.Bool("full", false, "run the named cases at their whole size")
	seeds = flag.Uint64("seeds", 3, "how many random cases to run")
)

const (
	epoch        = 1767225600
	maxAnonymous = 128 << 20
	// The agent's CPU time, which other load on the machine does not stretch, must be linear in its work.
	cpuAtLeast, cpuForEachByte = 10 * time.Second, 200 * time.Nanosecond
)

// size is n in full, and otherwise a part of it.
func size(n, divisor int) int {
	if *full {
		return n
	}
	return n / divisor
}

// misuse is a pipeline's keys, and what is sent to it. A bystander then sends one reading to another.
type misuse struct {
	pipeline string
	send     func(publish func(device, payload string))
}

// records is an array of readings, each step seconds after the one before.
func records(n int, first, step int64, fields string) string {
	var b strings.Builder
	for i := range int64(n) {
		fmt.Fprintf(&b, `,{"ts":%d,%s}`, first+i*step, fields)
	}
	return "[" + b.String()[1:] + "]"
}

func fields(prefix string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, `,"%s%d":%d`, prefix, i, i)
	}
	return b.String()[1:]
}

const minute = "window: {type: tumbling, size: 1m}"

func wideDevice(n int, first, step int64) misuse {
	return misuse{minute, func(publish func(device, payload string)) {
		publish("wide", records(1, epoch, 0, fields("f", 500)))
		publish("wide", records(n, first, step, `"f499":1`))
	}}
}

func TestNamedCases(t *testing.T) {
	for name, a := range map[string]misuse{
		"months of hourly readings, sliding by the second": {"window: {type: sliding, size: 1h, slide: 1s}", func(publish func(device, payload string)) {
			publish("logger", records(size(90*24, 8), epoch, 3600, `"a":1,"b":2,"c":3`))
		}},
		"a year of daily readings, held": {"hold: 1d, window: {type: tumbling, size: 10s}", func(publish func(device, payload string)) {
			publish("logger", records(size(365, 8), epoch, 86400, `"a":1,"b":2,"c":3`))
		}},
		"500 fields, then late records": wideDevice(30_000, epoch-30_000*60, 60),
		"500 fields, then newest first": wideDevice(20_000, epoch+20_000*60, -60),
		"a long new field name in each message": {minute, func(publish func(device, payload string)) {
			for i := range 2000 {
				publish("wordy", records(1, epoch, 0, fmt.Sprintf(`"known":1,"%0500d":1`, i)))
			}
		}},
		"devices with field names of their own": {minute, func(publish func(device, payload string)) {
			for i := range 2000 {
				publish(fmt.Sprint("d", i), records(1, epoch, 0, fields(fmt.Sprint("d", i, "_"), 200)))
			}
		}},
		"very many ids in one key": {"key: [], labels: [id], " + minute, func(publish func(device, payload string)) {
			for batch := range size(400, 4) {
				var b strings.Builder
				for i := range 1000 {
					fmt.Fprintf(&b, `,{"ts":%d,"id":"%d-%d","v":1}`, epoch, batch, i)
				}
				publish("many", "["+b.String()[1:]+"]")
			}
		}},
	} {
		t.Run(name, func(t *testing.T) { a.run(t) })
	}
}

// fleet is devices that report rising values in turn, every 5 s of their own time, as fast as weir takes it.
type fleet struct {
	devices, fields, rounds int
	keys                    string
}

func (f fleet) send(publish func(device, payload string)) {
	random := rand.New(rand.NewPCG(1, 2))
	var batch []byte
	for i := range f.devices * f.rounds {
		round := i / f.devices
		batch = fmt.Appendf(batch, `,{"ts":%d,"id":"d%d"`, epoch+round*5, i%f.devices)
		for field := range f.fields {
			batch = fmt.Appendf(batch, `,"f%d":%.3f`, field, 100*(float64(round)+random.Float64()))
		}
		if batch = append(batch, '}'); len(batch) > 32<<10 {
			publish("fleet", "["+string(batch[1:])+"]")
			batch = batch[:0]
		}
	}
}

// Memory is at its highest where the keys fill memory_limit and all keep changing, so that each checkpoint writes them all.
func TestBacklogOfAFleetThatJustFits(t *testing.T) {
	const short, sketches = "window: {type: tumbling, size: 10s}", "window: {type: tumbling, size: 1h}, aggregates: [median, distinct]"
	fleets := []fleet{{60_000, 3, 10, short}}
	if *full {
		fleets = append(fleets,
			fleet{40_000, 3, 20, short}, fleet{85_000, 3, 10, short}, fleet{120_000, 3, 6, short},
			fleet{15_000, 30, 10, short}, fleet{30_000, 30, 8, short}, fleet{60_000, 30, 4, short},
			fleet{2000, 300, 10, short}, fleet{6000, 300, 4, short},
			fleet{10_000, 3, 100, sketches}, fleet{30_000, 3, 30, sketches},
			fleet{10_000, 3, 100, "window: {type: sliding, size: 5m, slide: 1m}"},
			fleet{40_000, 3, 20, "window: {type: tumbling, size: 10s}, aggregates: [increase, integral]"},
		)
	}
	for _, f := range fleets {
		t.Run(fmt.Sprint(f), misuse{"labels: [id], watermark: {out_of_orderness: 2s}, " + f.keys, f.send}.run)
	}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func TestRandomCases(t *testing.T) {
	for seed := range *seeds {
		random := rand.New(rand.NewPCG(seed, 7))
		window := pick(random, "tumbling, size: 1s", "tumbling, size: 1m", "sliding, size: 10m, slide: 1s", "cumulate, size: 1h, slide: 10s",
			"session, gap: 5s", "count, size: 1000, slide: 1", "adaptive, target: 2, min_size: 1s, max_size: 64s", "none")
		pipeline := "window: {type: " + window + "}" + pick(random, "", ", key: []") + pick(random, "", ", watermark: {out_of_orderness: 30d}", ", watermark: {scope: pipeline}")
		if window != "none" {
			pipeline += pick(random, "", ", aggregates: [median, p99, distinct]", ", aggregates: [stddev, last]")
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Log(pipeline)
			misuse{pipeline, func(publish func(device, payload string)) {
				for range 3 {
					width := pick(random, 1, 3, 40, 900)
					count, step := size(min(20_000, 80_000/width), 8), pick[int64](random, 0, 1, -1, 61, -61, 3601)
					publish(pick(random, "a", "b"), records(count, epoch+pick[int64](random, 0, -86400, 86400), step, fields("f", width)))
				}
			}}.run(t)
		})
	}
}

// sink is a webhook that counts the bytes of results, and notices the bystander's.
type sink struct {
	bytes     atomic.Int64
	bystander atomic.Bool
}

func (s *sink) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	lines := bufio.NewScanner(r.Body)
	lines.Buffer(nil, 4<<20)
	for lines.Scan() {
		s.bytes.Add(int64(len(lines.Bytes())))
		if strings.HasPrefix(string(lines.Bytes()[:min(len(lines.Bytes()), 9)]), "bystander") {
			s.bystander.Store(true)
		}
	}
}

func (a misuse) run(t *testing.T) {
	broker, agent, results := rig.Mosquitto(t, "max_queued_messages 100000", "max_inflight_messages 1000"), rig.NewAgent(t), new(sink)
	server := httptest.NewServer(results)
	defer server.Close()
	agent.Configure(fmt.Sprintf(`state_dir: state
status: {listen: "off"}
mqtt: {url: %q}
upstreams: [{type: webhook, url: %q, format: line}]
pipelines:
  - {name: p, topic: "s/{device}", time: {field: ts}, %s}
  - {name: bystander, topic: "other", window: {type: none}}
`, broker.URL, server.URL, a.pipeline))
	agent.Start()
	agent.AwaitSubscription()
	devices, sent := rig.Publisher(t, broker.URL), 0
	a.send(func(device, payload string) {
		devices.Publish("s/"+device, payload)
		sent += len(payload)
	})
	devices.Publish("other", `{"v":1}`)
	devices.Flush()

	var peak int
	var cpu time.Duration
	for quiet := 0; quiet < 20 || !results.bystander.Load(); time.Sleep(25 * time.Millisecond) {
		anonymous, used := usage(t, agent.PID())
		quiet++
		if used > cpu {
			quiet = 0
		}
		peak, cpu = max(peak, anonymous), used
		allowed := cpuAtLeast + cpuForEachByte*time.Duration(results.bytes.Load()+int64(sent))
		if peak > maxAnonymous || cpu > allowed || quiet > 4000 {
			t.Fatalf("%d MiB, %v of CPU, %d MiB of results, the bystander heard: %t\n%s", peak>>20, cpu, results.bytes.Load()>>20, results.bystander.Load(), agent.Log())
		}
	}
	t.Logf("%d KiB sent, %d MiB of results, %d MiB of anonymous memory, %v of CPU", sent>>10, results.bytes.Load()>>20, peak>>20, cpu)
	agent.Kill()
}

var anonymousLine = regexp.MustCompile(`RssAnon:\s*(\d+) kB`)

func usage(t *testing.T, pid int) (anonymous int, cpu time.Duration) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	found, columns := anonymousLine.FindSubmatch(status), strings.Fields(string(stat))
	if found == nil || len(columns) < 15 {
		t.Fatal("the agent has died")
	}
	kib, _ := strconv.Atoi(string(found[1]))
	user, _ := strconv.Atoi(columns[13])
	system, _ := strconv.Atoi(columns[14])
	return kib << 10, time.Duration(user+system) * 10 * time.Millisecond
}
