package agent_test

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

// checkpointTimes runs for some seconds, calling each before every one, and returns those at which a checkpoint was due.
func (g *gateway) checkpointTimes(seconds int, each func(second int)) (times []int) {
	for second := 1; second <= seconds; second++ {
		each(second)
		g.pass(time.Second)
		if c := g.DueCheckpoint(); c != nil {
			g.Checkpointed(c.Commit())
			times = append(times, second)
		}
	}
	return times
}

func TestCheckpointsFollowTheIntervalAndStopWithTheTraffic(t *testing.T) {
	g := newGateway(t, 1, usual+"checkpoint: {interval: 30s}")
	got := g.checkpointTimes(300, func(second int) {
		if second <= 70 {
			g.send("a", second, 1)
		}
	})
	if want := []int{30, 60, 90}; !slices.Equal(got, want) {
		t.Errorf("checkpoints at %v s, want %v", got, want)
	}
}

func TestAnIdleAgentWritesNothing(t *testing.T) {
	g := newGateway(t, 1, usual)
	must(t, g.Checkpoint())
	before := g.disk.Operations()
	g.checkpointTimes(3600, func(int) {})
	if made := g.disk.Operations() - before; made > 0 {
		t.Errorf("%d disk operations in an hour", made)
	}
}

func TestAFailedCheckpointIsTriedAgainAfterAPause(t *testing.T) {
	g := newGateway(t, 1, usual+"checkpoint: {interval: 1m, min_pause: 10s}")
	g.closeAWindow()
	g.pass(time.Minute)
	c := g.DueCheckpoint()
	g.disk.SetFull(true)
	err := c.Commit()
	g.disk.SetFull(false)
	g.Checkpointed(err)
	if err == nil {
		t.Fatal("the checkpoint did not fail")
	}
	if got := g.checkpointTimes(50, func(int) {}); !slices.Equal(got, []int{10}) {
		t.Errorf("checkpoints at %v s after the failure, want one at 10", got)
	}
	g.send("a", 20, 8)
	g.cutPower(usual)
	g.expect(4, firstSum, "sums a 10s final v_sum=4")
}

func TestMessagesFlowWhileACheckpointIsWritten(t *testing.T) {
	g := newGateway(t, 1, usual+"checkpoint: {interval: 5m}")
	g.send("a", 1, 1)
	g.pass(10 * time.Minute)
	c := g.DueCheckpoint()
	g.send("a", 2, 2)
	g.send("a", 10, 4)
	g.pass(10 * time.Minute)
	g.expect(3, firstSum)
	if g.DueCheckpoint() != nil {
		t.Error("a second checkpoint began beside the first")
	}
	g.Checkpointed(c.Commit())
	g.cutPower(usual)
	g.expect(3, firstSum)
}

func TestFullMemoryHastensACheckpointAndThenHoldsTheBrokerBack(t *testing.T) {
	g := newGateway(t, 1, usual+"memory_limit: 1MiB\ncheckpoint: {interval: 1h, min_pause: 1m}")
	const crowd = 8000
	for i := range crowd {
		g.send(fmt.Sprint("d", i), 1, 1)
	}
	g.step()
	c := g.DueCheckpoint()
	if c == nil {
		t.Fatal("no checkpoint is due")
	}
	g.send("a", 1, 1)
	g.step()
	g.expect(crowd)
	g.Checkpointed(c.Commit())
	g.step()
	g.expect(crowd + 1)
}
