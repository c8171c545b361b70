package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"time"

	"weir/agent"
	"weir/configs"
	"weir/internal/testing/fakedisk"
	"weir/mqtt"
	"weir/snapshots"
	"weir/source"
	"weir/upstream"
)

// sabotage breaks the agent on purpose, to show that the simulation notices.
type sabotage struct{ ackBeforeSync, noRedeliveryRule bool }

// world is one gateway and all that surrounds it.
type world struct {
	random   *rand.Rand
	configs  []*configs.Config // the same pipelines, with and without an unrelated one
	config   *configs.Config
	sabotage sabotage

	uptime      time.Duration
	wall        int64
	disk        *fakedisk.Disk
	journalRoom int64
	dir         string // a real directory, in place of disk
	broker      *broker
	database    *database
	sink        upstream.Sink            // if set, it stands before database
	meddle      func(feeding bool) error // if set, it brings on more faults, and mends them once the feed has ended
	mayEdit     func() bool              // nil if it always may

	agent      *agent.Agent
	store      *snapshots.Store
	sender     *upstream.Sender
	checkpoint *snapshots.Checkpoint
	sleep      time.Duration
	diskFaults bool // the disk has been told to fail
	crashes    int
}

var quiet = slog.New(slog.DiscardHandler)

func newWorld(seed uint64, variants []*configs.Config, s sabotage) *world {
	random := rand.New(rand.NewPCG(seed, 1))
	w := &world{
		random: random, configs: variants, config: variants[0], sabotage: s, wall: epoch, disk: fakedisk.New(seed),
		journalRoom: []int64{3 << 10, math.MaxInt64, math.MaxInt64}[random.IntN(3)],
		database:    &database{random: random, points: map[point]map[string]float64{}},
	}
	w.broker = newBroker(random, w, s)
	return w
}

func (w *world) Uptime() time.Duration { return w.uptime }
func (w *world) Wall() int64           { return w.wall }

func (w *world) pass(d time.Duration) {
	w.uptime += d
	w.wall += int64(d)
}

func (w *world) boot() (err error) {
	if w.dir != "" {
		w.store, err = snapshots.Open(w.dir, snapshots.Options{Log: quiet})
	} else {
		w.store, err = snapshots.OpenOn(smallDisk{w.disk, w.journalRoom}, snapshots.Options{Log: quiet})
	}
	if err != nil {
		return err
	}
	if damage := w.store.Damage(); len(damage) > 0 {
		return fmt.Errorf("%w: %q", errDamage, damage)
	}
	w.agent, err = agent.Open(w.config, agent.Parts{
		Store: w.store, Clock: w, Log: quiet, Random: w.random.Uint64, Identity: agent.Identity{ClientID: "sim", Host: "sim"},
		NewSource: func(cfg *configs.Config, _ agent.Identity) (source.Source, error) {
			c := cfg.MQTT
			c.AtLeastOnce = w.sabotage.noRedeliveryRule
			return widening{mqtt.NewSession(c.Spec(), w.broker, quiet), w}, nil
		},
	})
	if err == nil {
		w.startSender()
	}
	return err
}

func (w *world) startSender() {
	name := w.config.Upstreams[0].Name
	w.sender = upstream.NewSenderTo(cmp.Or[upstream.Sink](w.sink, w.database), name, w.store.Outbox().Queue(name), quiet)
}

func (w *world) reconfigure() error {
	defer w.startSender()
	return w.agent.Reconfigure(w.config)
}

var errDamage = errors.New("a crash was taken for damage")

func (w *world) crash() {
	w.crashes++
	w.agent, w.checkpoint, w.sleep = nil, nil, 0
	w.broker.abandon()
	if w.random.IntN(2) == 0 {
		w.disk.Restart()
	} else {
		w.disk.PowerCut()
		w.broker.losePower()
		w.uptime = 0
	}
}

// step lets each part act once, as the goroutines of agent.Run would.
func (w *world) step() error {
	err := w.stepAgent()
	if w.disk.Dead() || err != nil && w.diskFaults && !errors.Is(err, errDamage) {
		w.crash() // systemd starts it again
		return nil
	}
	if err != nil {
		return err
	}
	if w.random.IntN(2) == 0 {
		w.sender.Step(context.Background())
	}
	return errors.Join(w.database.err, balanced(w.agent.Summary(), w.store.Outbox().Stats()))
}

func (w *world) stepAgent() (err error) {
	if w.agent == nil {
		if err := w.boot(); err != nil {
			return err
		}
	}
	if w.sleep, err = w.agent.Step(); err != nil {
		return err
	}
	if w.checkpoint == nil {
		w.checkpoint = w.agent.DueCheckpoint()
	}
	if w.checkpoint != nil && w.random.IntN(3) == 0 {
		w.agent.Checkpointed(w.checkpoint.Commit())
		w.checkpoint = nil
	}
	return nil
}

// misbehave brings on a fault, or ends one, now and then.
func (w *world) misbehave() error {
	switch w.random.IntN(150) {
	case 0, 1:
		w.crash()
		if w.random.IntN(2) == 0 {
			w.disk.KillAt(1 + w.random.IntN(6)) // during recovery
		}
	case 2, 3, 4:
		w.disk.KillAt(1 + w.random.IntN(8))
	case 5, 6, 7:
		w.broker.drop()
	case 8:
		w.diskFaults = true
		w.disk.SetFull(true)
	case 9:
		w.diskFaults = true
		w.disk.FailAt(1 + w.random.IntN(8))
	case 10, 11:
		w.database.down = true
	case 12:
		w.wall = []int64{0, epoch - int64(48*time.Hour), epoch + int64(48*time.Hour)}[w.random.IntN(3)]
	case 13, 14:
		if w.mayEdit != nil && !w.mayEdit() {
			break
		}
		w.config = w.configs[w.random.IntN(len(w.configs))]
		if w.agent != nil {
			return w.reconfigure()
		}
	case 15, 16, 17, 18, 19, 20, 21, 22:
		w.heal()
	}
	if w.meddle != nil {
		return w.meddle(true)
	}
	return nil
}

func (w *world) heal() {
	w.disk.SetFull(false)
	w.database.down = false
}

// live publishes the feed, and then waits in silence until every result has been delivered.
func (w *world) live(feed []message, faults bool) error {
	w.database.flaky = faults
	for steps := 0; len(feed) > 0; steps++ {
		if steps == 5000 {
			return errors.New("no progress: the agent has not subscribed")
		}
		if steps > 4000 { // a change of filters waits for a connection that lasts
			w.heal()
		} else if faults {
			if err := w.misbehave(); err != nil {
				return err
			}
		}
		for n := w.random.IntN(4); n > 0 && len(feed) > 0 && w.broker.subscribed; n-- {
			w.broker.publish(feed[0].topic, feed[0].payload, false)
			feed = feed[1:]
		}
		w.pass(time.Duration(w.random.IntN(700)) * time.Millisecond)
		if err := w.step(); err != nil {
			return err
		}
	}
	w.heal()
	const silence, patience = 25 * time.Hour, 20_000 // long enough for a day's window
	var silent time.Duration
	for range patience {
		crashes, wait := w.crashes, min(max(w.sleep, time.Millisecond), max(silent, time.Minute))
		if w.checkpoint != nil {
			wait = min(wait, time.Second) // the agent may be waiting for it
		}
		w.pass(wait)
		if faults && w.random.IntN(60) == 0 {
			w.crash()
		}
		if err := w.step(); err != nil {
			return err
		}
		if w.meddle != nil {
			if err := w.meddle(false); err != nil {
				return err
			}
		}
		if silent += wait; len(w.broker.queue) > 0 || crashes != w.crashes {
			silent, w.sleep = 0, min(w.sleep, time.Second)
		}
		outbox := w.store.Outbox().Stats()
		delivered := outbox.Upstreams[0].Waiting+outbox.Upstreams[0].Kept == 0 && len(outbox.Removed) == 0
		if silent > silence && delivered {
			return nil
		}
	}
	return fmt.Errorf("no progress: %d messages are still unacknowledged", len(w.broker.queue))
}

// balanced checks the ledger's three equations.
func balanced(s agent.Summary, outbox snapshots.OutboxStats) error {
	if s.Received != s.Decoded+s.Ignored+s.Refused {
		return fmt.Errorf("messages do not balance: %+v", s.Ledger)
	}
	for _, p := range s.Pipelines {
		if p.Intake.Matched > 0 && p.Intake.Readings != p.Counted+p.Intake.Filtered+p.Duplicates+p.TooLate+p.Refused {
			return fmt.Errorf("readings do not balance: %+v", p)
		}
	}
	for _, u := range outbox.Upstreams {
		if u.Produced != u.Delivered+u.Waiting+u.SetAside+u.Dropped {
			return fmt.Errorf("results do not balance: %+v", u)
		}
	}
	return nil
}
