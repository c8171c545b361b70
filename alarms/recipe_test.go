package alarms_test

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"weir/configs"
	recipes "weir/internal/testing/site"
)

// The door of f1 is open from 0:10 to 0:40. It is over its limit from 0:12 to 0:45, and a degree under it from 0:50.
func propsItsDoorOpen(at time.Duration) (t float64, door string) {
	t, door = 4, "closed"
	if 10*minute <= at && at < 40*minute {
		door = "open"
	}
	switch {
	case 12*minute <= at && at < 45*minute:
		t = 9
	case 45*minute <= at && at < 50*minute:
		t = 7.5
	}
	return t, door
}

func TestTheColdChainsAlarms(t *testing.T) {
	dir := t.TempDir()
	pipelines, _, err := recipes.Recipe("../docs/recipes/cold-chain.md", dir)
	must(t, err)
	config, err := configs.Parse(filepath.Join(dir, "weir.yaml"), []byte(pipelines), configs.ForReplay)
	must(t, err)
	eitherWay(t, only(warm), func(s *site) {
		s.adopt(config.Job(""))
		for at := time.Duration(0); at < hour; at += minute {
			t, door := propsItsDoorOpen(at)
			s.send("cold/f1", at, fmt.Sprintf(`"t":%v,"door":%q`, t, door))
			if at <= 25*minute { // and f3 never speaks
				s.send("cold/f2", at, `"t":-22,"door":"closed"`)
			}
			s.waitUntil(at + minute)
		}
		s.expect(
			"f1 North door raised 15m0s since 10m0s door=open",
			"f1 North warm raised 27m0s since 12m0s t=9 limit=8",
			"f3 South silent raised 30m0s since 0s",
			"f1 North door cleared 40m0s since 40m0s door=closed",
			"f1 North warm cleared 50m0s since 50m0s t=4 limit=8",
			"f2 North silent raised 55m0s since 25m0s",
		)
	})
}
