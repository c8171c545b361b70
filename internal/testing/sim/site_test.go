package sim

import (
	"testing"
	"time"

	"weir/configs"
	"weir/internal/testing/site"
)

func TestASitesTotalsSurviveKills(t *testing.T) {
	crashes := 0
	for seed := *first; seed < *first+max(*seeds/200, 1); seed++ {
		config, err := configs.Parse("site.yaml", []byte("upstreams: [{name: db, type: stdout}]\npipelines:\n"+site.Pipeline), configs.ForRun)
		if err != nil {
			t.Fatal(err)
		}
		config.Checkpoint.Interval = configs.Duration(10 * time.Second)
		if seed%2 == 0 {
			config.MemoryLimit = 2 << 10 // devices keep leaving memory
		}
		factory, w := site.New(seed, 20*time.Minute), newWorld(seed, []*configs.Config{config}, sabotage{})
		var feed []message
		for _, m := range factory.Messages {
			feed = append(feed, message{topic: m.Topic, payload: m.Payload})
		}
		if err := w.live(feed, true); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		totals := map[site.Total]float64{}
		for p, fields := range w.database.points {
			for name, value := range fields {
				totals[site.Total{Device: p.device, Field: name}] += value
			}
		}
		if err := factory.Check(totals); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
		crashes += w.crashes
	}
	t.Logf("%d kills and power cuts", crashes)
	if crashes == 0 {
		t.Error("nothing was killed")
	}
}
