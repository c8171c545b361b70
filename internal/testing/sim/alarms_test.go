package sim

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"weir/configs"
)

const alarmsConfig = `
upstreams: [{name: db, type: stdout}]
checkpoint: {interval: 5s}
pipelines:
  - name: fridge
    topic: "s/{device}"
    time: {field: ts}
    watermark: {out_of_orderness: 10s}
    alarms: [{name: warm, raise: "v > 8", for: 20s}, {name: dead, silent: 15s}%s]
`

var eventLine = regexp.MustCompile(`fridge_alarms,alarm=(warm|dead),device=(\w+)\S* active=(\d)i (\d+)\n`)

// eventLog is a receiver that drops repeats, and keeps the order in which each device's events first came.
type eventLog struct {
	*database
	seen   map[string]bool
	events map[string][]string // by alarm and device
}

func (l *eventLog) Write(ctx context.Context, batch []byte) error {
	for _, line := range eventLine.FindAllStringSubmatch(string(batch), -1) {
		if l.down || l.seen[line[0]] {
			continue
		}
		event, series := line[3], line[1]+" "+line[2]
		if at, _ := strconv.ParseInt(line[4], 10, 64); line[1] == "warm" { // silence is on the gateway's clock, which jumps
			event += " at " + time.Duration(at-epoch).String()
		}
		l.seen[line[0]], l.events[series] = true, append(l.events[series], event)
	}
	return l.database.Write(ctx, batch)
}

// fridgeFeed has each device report every 7 s, and returns the events that must come of that.
func fridgeFeed(seed uint64) (feed []message, want map[string][]string) {
	const period, readingsToRaise = 7 * time.Second, 3 // the third warm reading is the last within 20 s
	random, want := rand.New(rand.NewPCG(seed, 4)), map[string][]string{}
	var warmFor [devices]int
	for round := range 50 {
		for d := range devices {
			at, series, value := time.Duration(round)*period, fmt.Sprint("warm d", d), 4
			if staysWarm := warmFor[d] > 0 && random.IntN(4) > 0; round < 49 && (staysWarm || random.IntN(5) == 0) {
				value = 9
				warmFor[d]++
			}
			switch {
			case value == 9 && warmFor[d] == readingsToRaise:
				want[series] = append(want[series], fmt.Sprint("1 at ", at-2*period+20*time.Second))
			case value == 4 && warmFor[d] >= readingsToRaise:
				want[series] = append(want[series], fmt.Sprint("0 at ", at))
			}
			if value == 4 {
				warmFor[d] = 0
			}
			feed = append(feed, message{topic: fmt.Sprint("s/d", d), payload: fmt.Sprintf(`{"ts":%d,"v":%d}`, (epoch+int64(at))/1e6, value)})
			want[fmt.Sprint("dead d", d)] = []string{"1"} // when the feed has ended, and not in any outage
		}
	}
	return feed, want
}

// longOutages takes the broker away now and then, for longer than any alarm waits.
func longOutages(w *world) func(feeding bool) error {
	stepsLeft := 0
	return func(feeding bool) error {
		if feeding && stepsLeft == 0 && w.random.IntN(40) == 0 {
			stepsLeft = 10
		}
		if stepsLeft > 0 {
			stepsLeft--
			w.broker.drop()
			w.broker.started = stepsLeft == 0
			if w.agent != nil && !w.broker.started {
				w.pass(min(w.sleep, 5*time.Second))
			}
		}
		return nil
	}
}

func TestEachEpisodeIsRaisedOnceAndClearedOnce(t *testing.T) {
	var variants []*configs.Config
	for _, another := range []string{"", `, {name: other, raise: "v > 5"}`} {
		cfg, err := configs.Parse("sim.yaml", fmt.Appendf(nil, alarmsConfig, another), configs.ForRun)
		if err != nil {
			t.Fatal(err)
		}
		variants = append(variants, cfg)
	}
	crashes := 0
	for seed := *first; seed < *first+*seeds/10 && !t.Failed(); seed++ {
		feed, want := fridgeFeed(seed)
		w := newWorld(seed, variants, sabotage{})
		log := &eventLog{w.database, map[string]bool{}, map[string][]string{}}
		w.sink, w.meddle = log, longOutages(w)
		w.broker.window = max(w.broker.window, 20) // with fewer, this broker can leave a device unheard for 15 s
		if err := w.live(feed, true); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for d := range devices {
			for _, series := range []string{fmt.Sprint("warm d", d), fmt.Sprint("dead d", d)} {
				if !slices.Equal(log.events[series], want[series]) {
					t.Errorf("seed %d: %s has %q, and should have %q", seed, series, log.events[series], want[series])
				}
			}
		}
		crashes += w.crashes
	}
	t.Logf("%d kills and power cuts", crashes)
}
