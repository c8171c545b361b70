package sim

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"weir/configs"
)

// An option is a part of the config that an operator edits, and the texts that it may have.
type option struct {
	name  string
	texts []string
}

// options edit the pipeline p, but for those that say otherwise. q reads the same readings into longer windows, and above is fed by p.
var options = []option{
	{"names", []string{"a b", "b a", "c b", "a c", "c a", "b c"}}, // of p and q
	{"name above", []string{"above", "over"}},
	{"topic", []string{"s/+/{device}", "s/{site}/{device}", "s/{hall}/{device}", "s/{device}/{id}"}},
	{"exclude", []string{"", "exclude: [s/none/#],"}},
	{"labels", []string{"", "labels: [{name: kind, identity: true}],", "labels: [{name: kind, identity: false}],"}},
	{"key", []string{"", "key: [device],", "key: [],"}},
	{"fields", []string{"", ", {name: w}", `, {name: twice, expr: "2 * v"}`}},
	{"time", []string{"{field: ts}", "{field: local}", "{field: local, zone: Asia/Tokyo}", "{}"}},
	{"window", []string{
		"{type: tumbling, size: 10s}", "{type: tumbling, size: 20s}", "{type: tumbling, size: 1d, zone: UTC}",
		"{type: tumbling, size: 1d, zone: Europe/Berlin}", "{type: tumbling, size: 1d, zone: Local}",
	}},
	{"trigger", []string{"", "trigger: {count: 2},", "trigger: {count: 3, purge: true},"}},
	{"aggregates", []string{"", ", mean, max", ", median, time_mean"}},
	{"watermark", []string{"{out_of_orderness: 2s, idle_timeout: 5s}", "{out_of_orderness: 0s}", "{out_of_orderness: 1m}", "{scope: pipeline}"}},
	{"output", []string{"", "measurement: own,", "timestamp: end,"}},
	{"tags", []string{"", "tags: [{name: area, value: north}]", "tags: []"}},
	{"limits", []string{"", "limits: {fields: 10, keys: 5}", "history: {max_size: 1MiB}", "state_ttl: 1d"}},
	{"machine's zone", []string{"UTC", "Europe/Berlin", "EST5EDT,M3.2.0,M11.1.0"}},
}

// choices is the text of each option, by its name.
type choices map[string]string

func (c choices) config() (*configs.Config, error) {
	p, q, _ := strings.Cut(c["names"], " ")
	meter := "fields: [{name: v}, {name: e, aggregates: [increase]}%s], aggregates: [count, sum%s]"
	above := "{type: tumbling, size: 1m}"
	if strings.Contains(c["window"], "zone") {
		above = c["window"]
	}
	text := fmt.Sprintf(`upstreams: [{name: db, type: stdout}]
%s
%s
pipelines:
  - {name: subscribes, topic: "s/#", window: {type: none}, upstreams: []}
  - {name: %s, topic: %q, %s %s %s time: %s, window: %s, %s watermark: %s, output: {%s}, `+meter+`}
  - {name: %s, topic: "s/+/{device}", time: {field: ts}, window: {type: tumbling, size: 2m}, `+meter+`}
  - {name: %s, from: %s, key: [], window: %s, output: {field_name: "above_{field}_{aggregate}"}, `+meter+`}
`, c["tags"], c["limits"],
		p, c["topic"], c["exclude"], c["labels"], c["key"], c["time"], c["window"], c["trigger"], c["watermark"], c["output"], c["fields"], c["aggregates"],
		q, "", "", c["name above"], p, above, "", "")
	cfg, err := configs.Parse("edited.yaml", []byte(text), configs.ForRun)
	if err != nil {
		return nil, fmt.Errorf("%w in\n%s", err, text)
	}
	cfg.Zone, cfg.Checkpoint.Interval = c["machine's zone"], configs.Duration(10*time.Second)
	return cfg, nil
}

// pipelineEditor makes one edit after another, by a reload or while weir is down, among the world's other faults.
type pipelineEditor struct {
	*world
	options  []option
	chosen   choices
	made     []string
	editedAt int // how many messages had been published
}

func (e *pipelineEditor) meddle(feeding bool) (err error) {
	isStored := e.agent != nil && e.broker.published-e.editedAt > len(e.broker.queue)+1 // a message since the edit is acknowledged
	if !feeding || !isStored || e.random.IntN(2) > 0 {
		return nil
	}
	o := e.options[e.random.IntN(len(e.options))]
	e.chosen[o.name] = o.texts[e.random.IntN(len(o.texts))]
	e.made, e.editedAt = append(e.made, o.name+": "+e.chosen[o.name]), e.broker.published
	if e.config, err = e.chosen.config(); err != nil {
		return err
	}
	e.configs = []*configs.Config{e.config}
	if e.random.IntN(2) == 0 {
		return e.reconfigure()
	}
	e.crash()
	return nil
}

// seriesStore stands before the database, and keeps the fields of each point, whatever its tags.
type seriesStore struct {
	*database
	points map[string]map[string]float64
}

func (s *seriesStore) Write(ctx context.Context, batch []byte) error {
	if s.down {
		return s.database.Write(ctx, batch)
	}
	for line := range bytes.Lines(batch) {
		parts := strings.Fields(string(line)) // no name here needs escaping
		id := parts[0] + " " + parts[2]
		if s.points[id] == nil {
			s.points[id] = map[string]float64{}
		}
		for field := range strings.SplitSeq(parts[1], ",") {
			name, value, _ := strings.Cut(field, "=")
			s.points[id][name], _ = strconv.ParseFloat(strings.TrimSuffix(value, "i"), 64)
		}
	}
	return s.database.Write(ctx, nil) // its reply may be lost
}

// meterFeed returns the messages of some meters, and what a query should find of them.
func meterFeed(seed uint64) (feed []message, truth map[string]float64) {
	random := rand.New(rand.NewPCG(seed, 5))
	truth = map[string]float64{}
	var meters [devices]int
	at := time.Unix(0, epoch).UTC()
	for range 150 {
		d, v, rise := random.IntN(devices), random.IntN(100), random.IntN(9)
		at = at.Add(time.Duration(1+random.IntN(2000)) * time.Millisecond)
		if meters[d] == 0 {
			meters[d], rise = 50_000*(d+1), 0
		}
		meters[d] += rise
		truth["v_count"]++
		truth["v_sum"] += float64(v)
		truth["e_increase"] += float64(rise)
		feed = append(feed, message{topic: fmt.Sprintf("s/h%d/d%[1]d", d), payload: fmt.Sprintf(`{"ts":%d,"local":%q,"kind":"k","v":%d,"w":1,"e":%d}`,
			at.UnixMilli(), at.Format("2006-01-02T15:04:05.000"), v, meters[d])})
	}
	return feed, truth
}

// throughEdits starts with some options at random, and then those that are given.
func throughEdits(seed uint64, edited []option, given choices) (edits int, err error) {
	e := &pipelineEditor{options: edited, chosen: choices{}}
	for _, o := range options {
		e.chosen[o.name] = o.texts[0]
	}
	random := rand.New(rand.NewPCG(seed, 6))
	for range 3 {
		o := options[random.IntN(len(options))]
		e.chosen[o.name] = o.texts[random.IntN(len(o.texts))]
		e.made = append(e.made, "at first "+o.name+": "+e.chosen[o.name])
	}
	maps.Copy(e.chosen, given)
	cfg, err := e.chosen.config()
	if err != nil {
		return 0, err
	}
	e.world = newWorld(seed, []*configs.Config{cfg}, sabotage{})
	e.broker.window = 1000 // or it falls so far behind that few edits are seen to be stored
	stored := &seriesStore{e.database, map[string]map[string]float64{}}
	e.sink, e.world.meddle = stored, e.meddle
	feed, truth := meterFeed(seed)
	if err := e.live(feed, true); err != nil {
		return 0, err
	}
	totals := map[string]float64{}
	for _, fields := range stored.points {
		for name, value := range fields {
			totals[name] += value
		}
	}
	for _, name := range slices.Sorted(maps.Keys(truth)) {
		if totals[name] != 2*truth[name] || totals["above_"+name] != truth[name] {
			return 0, fmt.Errorf("%s is %v, but %v in p and q together, and %v above, after\n  %s",
				name, truth[name], totals[name], totals["above_"+name], strings.Join(e.made, "\n  "))
		}
	}
	return len(e.made) - 3, nil
}

func TestNoEditOfAPipelineLosesOrDoubles(t *testing.T) {
	run := func(name string, edited []option, runs uint64) {
		t.Run(name, func(t *testing.T) {
			edits, failures := 0, 0
			for seed := *first; seed < *first+runs && failures < 3; seed++ {
				n, err := throughEdits(seed, edited, nil)
				if edits += n; err != nil {
					failures++
					t.Errorf("seed %d: %v", seed, err)
				}
			}
			if t.Logf("%d edits", edits); edits == 0 {
				t.Error("nothing was edited")
			}
		})
	}
	for _, o := range options {
		run(o.name, []option{o}, max(*seeds/400, 2))
	}
	run("all", options, max(*seeds/50, 2))
}

func TestAMeterStampedOnArrivalAddsUpThroughStepsOfTheGatewaysClock(t *testing.T) {
	unedited := []option{{"time", []string{"{}"}}}
	for seed := *first; seed < *first+max(*seeds/10, 2); seed++ {
		if _, err := throughEdits(seed, unedited, choices{"time": "{}"}); err != nil {
			t.Errorf("seed %d: %.300v", seed, err)
		}
	}
}
