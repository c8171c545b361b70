package sim

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"weir/configs"
	"weir/hub"
	"weir/stream"
)

// adder is a server that cannot overwrite: it has the readings in each part of each point.
type adder map[point]map[uint32]float64

func (a adder) take(r *stream.Result, u *configs.Upstream) error {
	var readings float64
	fields := r.Fields
	if r.Revision > 0 {
		fields = r.Increment
	}
	if i := slices.IndexFunc(fields, func(f stream.Field) bool { return f.Name == "v_count" }); i >= 0 {
		readings = fields[i].Value.Float()
	}
	if u.Needs().Accumulators && len(r.Accumulators) > 0 {
		var m hub.Message
		if err := m.Decode(r.Accumulators); err != nil {
			return err
		}
		readings = float64(m.Set.Readings)
	}
	if r.Superseded || len(r.Fields) == 0 {
		return nil
	}
	p := point{measurement: r.Measurement, time: int64(r.Point)}
	if len(r.Key) > 0 {
		p.device = r.Key[0].Value
	}
	if a[p] == nil {
		a[p] = map[uint32]float64{}
	}
	a[p][r.Revision] = readings
	return nil
}

// check compares each point that the server has heard of with a database that overwrites, and was there all along.
func (a adder) check(j *job, truth map[point]map[string]float64) (revised int, err error) {
	var total, trueTotal float64
	for p, fields := range truth {
		if p.measurement == j.name {
			trueTotal += fields["v_count"]
		}
	}
	for p, parts := range a {
		if p.measurement != j.name {
			continue
		}
		var readings float64
		for _, n := range parts {
			readings += n
		}
		total += readings
		want := truth[p]["v_count"]
		if _, hasFirst := parts[0]; !hasFirst {
			revised++
		}
		if j.name != "session" && want > 0 && readings != want {
			return 0, fmt.Errorf("%v has the parts %v, and %v readings", p, parts, want)
		}
	}
	if j.name == "session" && total > trueTotal { // a session's readings stay at the points that it has left
		return 0, fmt.Errorf("the sessions have %v readings of %v", total, trueTotal)
	}
	return revised, nil
}

// editor brings in upstreams that add up a window's revisions, one edit after another, and takes their results.
type editor struct {
	*world
	edits   [][]configs.Upstream
	servers map[string]adder // by type and name
}

func (e *editor) meddle(feeding bool) (err error) {
	if e.agent == nil {
		return nil
	}
	for i := range e.config.Upstreams[1:] {
		if u := &e.config.Upstreams[1+i]; !feeding || e.random.IntN(12) == 0 {
			err = errors.Join(err, e.deliver(u))
		}
	}
	if err != nil || !feeding || len(e.edits) == 0 || e.random.IntN(15) > 0 {
		return err
	}
	edited := *e.config
	edited.Upstreams, e.edits = e.edits[0], e.edits[1:]
	e.config, e.configs = &edited, []*configs.Config{&edited}
	return e.reconfigure()
}

func (e *editor) deliver(u *configs.Upstream) (err error) {
	queue, server := e.store.Outbox().Queue(u.Name), u.Type+" "+u.Name
	if e.servers[server] == nil {
		e.servers[server] = adder{}
	}
	n, _ := queue.Peek(1+e.random.IntN(40), func(r *stream.Result) { // it fails only if the disk does
		if u.Type != configs.ToInfluxDB {
			err = errors.Join(err, e.servers[server].take(r, u))
		}
	})
	if e.random.IntN(8) > 0 { // or else the reply is lost
		queue.Done(n, 0)
	}
	return err
}

func TestAnUpstreamThatAnEditBringsInGetsWholeWindows(t *testing.T) {
	upstream := func(name, kind string) configs.Upstream { return configs.Upstream{Name: name, Type: kind, URL: name} }
	db, second := upstream("db", configs.ToInfluxDB), upstream("second", configs.ToInfluxDB)
	changed, added := upstream("second", configs.ToVictoriaMetrics), upstream("added", configs.ToInfluxDB3)
	toHub := configs.Upstream{Name: "hub", Type: configs.ToMQTT, Format: "accumulators"}
	var joinedMidway int
	for seed := *first; seed < *first+max(*seeds/32, 1); seed++ {
		chosen, variants, err := scenario(seed)
		must(t, err)
		base := *variants[0]
		base.Upstreams = []configs.Upstream{db, second}
		last := []configs.Upstream{db, changed, added, toHub}
		if slices.ContainsFunc(base.Pipelines, func(p configs.Pipeline) bool { return p.CannotFeed() != "" }) {
			last[3] = upstream("last", configs.ToVictoriaMetrics)
		}
		w := newWorld(seed, []*configs.Config{&base}, sabotage{})
		e := &editor{world: w, servers: map[string]adder{}, edits: [][]configs.Upstream{{db, changed}, {db, changed, added}, last}}
		if seed%2 == 0 {
			e.edits[0] = []configs.Upstream{db, second, added}
		}
		w.meddle = e.meddle
		feed := newFeed(seed, seed%3 == 0)
		err = w.live(feed, true)
		for _, j := range chosen {
			err = errors.Join(err, j.verify(feed, w.database.points))
			if strings.Contains(j.keys, "evictor") { // a part cannot give back what is evicted after a preview
				continue
			}
			for name, server := range e.servers {
				revised, wrong := server.check(j, w.database.points)
				if joinedMidway += revised; wrong != nil {
					err = errors.Join(err, fmt.Errorf("%s: %w", name, wrong))
				}
			}
		}
		if err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
	if t.Logf("%d windows were first heard of in a revision", joinedMidway); *seeds >= 160 && joinedMidway == 0 {
		t.Error("no edit came between a window's revisions")
	}
}
