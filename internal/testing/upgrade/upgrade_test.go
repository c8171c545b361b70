package upgrade

import (
	"slices"
	"testing"
	"time"
)

func TestStateAfterACleanStop(t *testing.T) {
	eachArchive(t, func(t *testing.T, a archive) { goesOnWhole(t, a, a.state("stopped")) })
}

func TestStateAfterAKill(t *testing.T) {
	eachArchive(t, func(t *testing.T, a archive) { goesOnWhole(t, a, a.state("killed")) })
}

func TestSavepoint(t *testing.T) {
	eachArchive(t, func(t *testing.T, a archive) { goesOnWhole(t, a, a.imported("north.savepoint")) })
}

// The first start may end at once: before a checkpoint of its own, or after one that found no key in use.
func TestStateAfterAShortFirstStart(t *testing.T) {
	eachArchive(t, func(t *testing.T, a archive) {
		for _, state := range []string{"stopped", "killed"} {
			dir := a.state(state)
			t.Run(state+", then killed", func(t *testing.T) { resume(t, dir).step(0, nil) })
			t.Run(state+", then stopped", func(t *testing.T) { must(t, resume(t, dir).Checkpoint()) })
			goesOnWhole(t, a, dir)
		}
	})
}

// goesOnWhole gives north the rest of the feed, and checks its database and a new hub's.
func goesOnWhole(t *testing.T, a archive, dir string) {
	t.Helper()
	got := slices.Concat(a.deliveries("north.json"), runToTheEnd(t, dir))
	want := undisturbed(t, "north")
	judge(t, gatewayJobs, newFeed().all(), got, want)
	judge(t, hubJobs, newFeed().all(), throughNewHub(t, got), throughNewHub(t, want))
}

func TestMessagesToANewHub(t *testing.T) {
	eachArchive(t, func(t *testing.T, a archive) {
		sent := a.deliveries("south.json")
		twice := slices.Concat(sent, sent)
		judge(t, hubJobs, newFeed().all(), throughNewHub(t, twice), throughNewHub(t, undisturbed(t, "south")))
	})
}

func TestAReturningGatewayCorrectsAHubInPlace(t *testing.T) {
	eachArchive(t, func(t *testing.T, a archive) {
		hub := open(t, "hub", hubConfig(), a.state("hub"), int(3*stateTTL.Seconds()))
		for _, gateway := range []string{"south.json", "north.json"} {
			sent := forHub(a.deliveries(gateway))
			last := sent[len(sent)-1]
			hub.step(time.Second, last[len(last)-1:]) // again, as after a lost acknowledgement
		}
		hub.take(forHub(runToTheEnd(t, a.state("stopped"))))
		before, after := a.deliveries("hub.json"), hub.finish()

		bothFeeds := slices.Concat(newFeed().all(), newFeed().all())
		want := throughNewHub(t, slices.Concat(undisturbed(t, "south"), undisturbed(t, "north")))
		judge(t, hubJobs, bothFeeds, slices.Concat(before, after), want)
		closed := written(before)
		for p := range written(after) {
			if closed[p] == nil {
				t.Errorf("%+v is a new point, not a correction", p)
			}
		}
	})
}

// The other tests prove something only of jobs that had state to lose.
func TestEveryJobNoticesLostState(t *testing.T) {
	eachArchive(t, func(t *testing.T, a archive) {
		north := resume(t, a.state("stopped"))
		north.step(0, nil)
		waiting := north.deliver()
		previewed := func(d delivery) bool { return d.Measurement == "tumbling" && d.Device == "q" && d.Pane == "idle" }
		if !slices.ContainsFunc(waiting, previewed) {
			t.Error("no preview waits in the outbox")
		}
		got := written(slices.Concat(a.deliveries("north.json"), waiting, runToTheEnd(t, t.TempDir())))
		want := written(undisturbed(t, "north"))
		for _, j := range gatewayJobs {
			if j.judge(newFeed().all(), got, want) == nil {
				t.Errorf("%s is right without its state", j.name)
			}
		}
	})
}

func resume(t *testing.T, dir string) *node {
	t.Helper()
	return open(t, "north", gatewayConfig("north"), dir, upgrade)
}

func runToTheEnd(t *testing.T, dir string) []delivery {
	t.Helper()
	north := resume(t, dir)
	north.take(newFeed().rounds[upgrade:])
	return north.finish()
}

var undisturbedRuns = map[string][]delivery{}

// undisturbed returns what a gateway delivers when the present code runs the whole feed.
func undisturbed(t *testing.T, site string) []delivery {
	t.Helper()
	if undisturbedRuns[site] == nil {
		f := newFeed()
		gateway := newGateway(t, site, t.TempDir(), f)
		gateway.take(f.rounds[:])
		undisturbedRuns[site] = gateway.finish()
	}
	return slices.Clone(undisturbedRuns[site])
}

func throughNewHub(t *testing.T, fromGateways []delivery) []delivery {
	t.Helper()
	hub := open(t, "hub", hubConfig(), t.TempDir(), 0)
	hub.take(forHub(fromGateways))
	return hub.finish()
}

func judge(t *testing.T, jobs []job, feed []message, got, undisturbed []delivery) {
	t.Helper()
	points, undisturbedPoints := written(got), written(undisturbed)
	for _, j := range jobs {
		if err := j.judge(feed, points, undisturbedPoints); err != nil {
			t.Error(err)
		}
	}
}
