package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"weir/internal/testing/rig"
	simulated "weir/internal/testing/site"
)

func TestTheRecipesGiveTheSitesOwnTotals(t *testing.T) {
	recipes := []struct {
		page     string
		site     *simulated.Site
		tags     []string
		from, to time.Duration // since midnight
		query    string
	}{
		{page: "cold-chain", site: simulated.ColdChain(1), tags: []string{"store", "device"}, to: simulated.Length},
		{page: "oee", site: simulated.Line(1), tags: []string{"hall", "device", "shift", "order"}, from: 22 * time.Hour, to: 38 * time.Hour},
		{page: "home-energy", site: simulated.Home(1), tags: []string{"device"}, to: simulated.Length},
	}
	s, dir := newSite(t), t.TempDir()
	config := fmt.Sprintf("state_dir: state\nstatus: {listen: \"off\"}\nmqtt: {%s}\nupstreams: [{name: db, type: influxdb, url: %q, database: %s}]\npipelines:\n",
		s.mqtt, s.influx.URL, rig.Database)
	for i := range recipes {
		r := &recipes[i]
		pipelines, query, err := simulated.Recipe("../../../docs/recipes/"+r.page+".md", dir)
		if err != nil {
			t.Fatal(err)
		}
		config += strings.ReplaceAll(strings.TrimPrefix(pipelines, "pipelines:\n"), "file: ", "file: "+dir+"/")
		shown := fmt.Sprintf("time >= %d AND time < %d", simulated.Midnight.Add(r.from).UnixNano(), simulated.Midnight.Add(r.to).UnixNano())
		r.query = strings.ReplaceAll(query, "$timeFilter", shown)
	}
	s.agent.Configure(config)
	s.agent.Start()
	s.agent.AwaitSubscription()
	for _, r := range recipes {
		for _, m := range r.site.Messages {
			s.devices.Publish(m.Topic, m.Payload)
		}
		s.devices.Flush()
	}
	deadline := time.Now().Add(time.Minute)
	for _, r := range recipes {
		for {
			err := r.site.CheckAll(totalsOf(s.influx.Query(r.query), r.tags))
			if err == nil {
				break
			}
			if time.Now().After(deadline) {
				t.Errorf("%s: %v", r.page, err)
				break
			}
			time.Sleep(100 * time.Millisecond)
		}
	}
}

func totalsOf(rows []rig.Row, tags []string) map[simulated.Total]float64 {
	totals := map[simulated.Total]float64{}
	for _, row := range rows {
		name := ""
		for _, tag := range tags {
			name += row[tag] + "/"
			delete(row, tag)
		}
		name += time.Duration(row.Int("time") - simulated.Midnight.UnixNano()).String()
		delete(row, "time")
		for column := range row {
			totals[simulated.Total{Device: name, Field: column}] += row.Float(column)
		}
	}
	return totals
}
