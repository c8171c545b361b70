package agent_test

import (
	"encoding/hex"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

const smallState = usual + "limits: {state_size: 1MiB}\n"

// flood sends a reading from each of so many devices with long ids that do not compress, and lets checkpoints happen.
func (g *gateway) flood(seed byte, devices int) {
	random, id := rand.NewChaCha8([32]byte{seed}), make([]byte, 2000)
	for i := range devices {
		_, _ = random.Read(id) // it cannot fail
		g.send(hex.EncodeToString(id), 1, 1)
		if i%50 == 49 {
			g.settle()
		}
	}
}

// settle steps, and commits any checkpoint that is due.
func (g *gateway) settle() {
	g.step()
	if c := g.DueCheckpoint(); c != nil {
		g.Checkpointed(c.Commit())
	}
	g.step()
}

func TestPastTheCapOnKeysNewDevicesAreRefused(t *testing.T) {
	g := newGateway(t, 1, smallState)
	g.send("a", 1, 1)
	g.flood(1, 1000)
	if size := g.Store.KeyBytes(); size < 900<<10 || size > 1100<<10 {
		t.Errorf("the keys take %d bytes", size)
	}
	g.send("b", 1, 1)
	g.send("a", 2, 2)
	g.send("a", 10, 4)
	g.step()
	g.expect(1004, firstSum)
	refusals := g.Summary().Refusals
	if reason := refusals[len(refusals)-1].Reason.Error(); !strings.Contains(reason, `"b" is new`) || !strings.Contains(reason, "limits.state_size") {
		t.Errorf("the refusal is %s", reason)
	}

	g.reload(usual)
	g.send("b", 1, 5)
	g.send("b", 10, 0)
	g.step()
	g.expect(1006, firstSum, "sums b 0s final v_sum=5")
}

func TestThereIsRoomAgainOnceDevicesExpire(t *testing.T) {
	g := newGateway(t, 1, smallState+"state_ttl: 2h\n")
	g.flood(1, 1000)
	for range 4 {
		g.uptime += time.Hour
		g.settle()
	}
	g.closeAWindow()
	g.step()
	if !slices.Contains(g.published(), firstSum) {
		t.Errorf("a new device is still refused, with %d bytes of keys", g.Store.KeyBytes())
	}
}

// The size of a checkpoint decides which devices are let in, so recovery must be told it.
func TestRecoveryLetsInTheSameDevices(t *testing.T) {
	for devices := 50; devices <= 600; devices += 50 {
		g := newGateway(t, 1, smallState)
		g.flood(1, devices)
		g.flood(2, 49)
		g.step()
		before := g.Summary().Pipelines[0].Keys
		g.cutPower(smallState)
		if after := g.Summary().Pipelines[0].Keys; after != before {
			t.Errorf("of %d devices, %d were let in, and recovery has %d", devices, before, after)
		}
	}
}
