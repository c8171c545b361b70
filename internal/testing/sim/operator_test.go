package sim

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"weir/agent"
	"weir/configs"
	"weir/snapshots"
	"weir/upstream"
)

// refuser stands before the database, and refuses the lines that have some text.
type refuser struct {
	*database
	objectsTo  string
	namesLines bool // as InfluxDB 3 does. Otherwise the sender must search for them
	refused    int
}

func (r *refuser) Write(ctx context.Context, batch []byte) error {
	var good []byte
	var verdicts []upstream.Verdict
	refusal, before := &upstream.Failure{Cause: upstream.BadData, Err: errors.New("field type conflict")}, r.refused
	for line := range bytes.Lines(batch) {
		if r.objectsTo != "" && bytes.Contains(line, []byte(r.objectsTo)) {
			verdicts, r.refused = append(verdicts, upstream.Verdict{Refusal: refusal}), r.refused+1
		} else {
			verdicts, good = append(verdicts, upstream.Verdict{Stored: true}), append(good, line...)
		}
	}
	if err := r.database.Write(ctx, good); err != nil || r.refused == before {
		return err
	}
	if r.namesLines {
		refusal.Verdicts = func(int) []upstream.Verdict { return verdicts }
	}
	return refusal
}

// withUpstreams returns a config whose upstreams are all the one database, by other names and URLs. Only the first is sent to.
func withUpstreams(cfg *configs.Config, namesAndURLs ...[2]string) *configs.Config {
	edited := *cfg
	edited.Upstreams = nil
	for _, u := range namesAndURLs {
		edited.Upstreams = append(edited.Upstreams, configs.Upstream{Name: u[0], Type: configs.ToInfluxDB, URL: u[1]})
	}
	return &edited
}

// meddler edits the upstreams, uses `weir outbox`, and has the database refuse results, among the world's other faults.
type meddler struct {
	*world
	refuser *refuser
	moved   int
}

func (m *meddler) meddle(feeding bool) error {
	if !feeding {
		m.refuser.objectsTo = ""
	}
	if m.agent == nil {
		return nil
	}
	switch roll := m.random.IntN(40); {
	case !feeding && roll < 20, roll < 2:
		m.sender.Review(context.Background())
	case !feeding, roll == 2:
		m.moveRemoved()
	case roll < 7 && m.keepsNone():
		m.config = m.configs[m.random.IntN(len(m.configs))]
		return m.reconfigure()
	case roll < 10:
		m.refuser.objectsTo = []string{"", "=d1", " "}[m.random.IntN(3)]
	}
	return nil
}

// keepsNone reports that no removed upstream has results. An edit could bring it back, and since the servers here
// share one database, its old revisions would land on the newer ones that another had been sent.
func (m *meddler) keepsNone() bool {
	return m.store == nil || len(m.store.Outbox().Stats().Removed) == 0
}

func (m *meddler) moveRemoved() {
	for _, u := range m.store.Outbox().Stats().Removed {
		// It fails only if the disk does, and then it is done again.
		_, _ = m.agent.ChangeOutbox(agent.OutboxCommand{Verb: agent.MoveResults, Upstream: u.Name, To: m.config.Upstreams[0].Name})
		m.moved++
	}
}

func TestEditsAndRefusalsLoseNothing(t *testing.T) {
	var moved, refused int
	for seed := *first; seed < *first+max(*seeds/16, 1); seed++ {
		chosen, variants, err := scenario(seed)
		if err != nil {
			t.Fatal(err)
		}
		base := variants[0]
		w := newWorld(seed, []*configs.Config{
			withUpstreams(base, [2]string{"db", "one"}),
			withUpstreams(base, [2]string{"renamed", "one"}),
			withUpstreams(base, [2]string{"db", "two"}),
			withUpstreams(base, [2]string{"other", "three"}),
			withUpstreams(base, [2]string{"left", "four"}, [2]string{"right", "five"}),
		}, sabotage{})
		m := &meddler{world: w, refuser: &refuser{database: w.database, namesLines: seed%2 == 0}}
		w.sink, w.meddle, w.mayEdit = m.refuser, m.meddle, m.keepsNone
		feed := newFeed(seed, seed%3 == 0)
		err = w.live(feed, true)
		for _, j := range chosen {
			err = errors.Join(err, j.verify(feed, w.database.points))
		}
		if err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
		moved, refused = moved+m.moved, refused+m.refuser.refused
	}
	if t.Logf("%d moves and %d refusals", moved, refused); *seeds >= 160 && (moved == 0 || refused == 0) {
		t.Error("the faults did not happen")
	}
}

// A gateway is exported in mid-flow, with its database down. Whether it runs on from there or not, the totals end up right.
func TestSavepointsKeepTheTotals(t *testing.T) {
	for _, tc := range []struct {
		name   string
		ranOn  bool
		load   func(dir string, savepoint *bytes.Buffer) error
		decide agent.OutboxVerb
	}{
		{"restored after it ran on", true, restore, agent.DropResults},
		{"restored, though it never ran on", false, restore, agent.MoveResults},
		{"moved", false, move, agent.DropResults},
	} {
		for seed := range uint64(len(jobs)) {
			if err := throughASavepoint(t, seed, tc.ranOn, tc.load, tc.decide); err != nil {
				t.Errorf("%s, seed %d: %v", tc.name, seed, err)
			}
		}
	}
	if throughASavepoint(t, 0, true, move, agent.DropResults) == nil {
		t.Error("an old savepoint was taken for a move, and that went unnoticed")
	}
}

func restore(dir string, savepoint *bytes.Buffer) error { return snapshots.Restore(dir, savepoint) }
func move(dir string, savepoint *bytes.Buffer) error    { return snapshots.Import(dir, savepoint) }

func throughASavepoint(t *testing.T, seed uint64, ranOn bool, load func(string, *bytes.Buffer) error, decide agent.OutboxVerb) error {
	chosen, variants, err := scenario(seed)
	if err != nil {
		return err
	}
	feed := newFeed(seed, seed%2 == 0)
	cut := 10 + rand.New(rand.NewPCG(seed, 4)).IntN(len(feed)/3)
	w := newWorld(seed, variants, sabotage{})
	w.dir, w.database.down = t.TempDir(), true
	defer func() { w.store.Close() }()

	var savepoint bytes.Buffer
	if err := errors.Join(w.take(feed[:cut]), w.agent.Checkpoint(), w.store.Export(&savepoint)); err != nil {
		return err
	}
	rest := feed[cut:]
	if ranOn {
		if err := w.live(rest[:len(rest)/2], false); err != nil {
			return err
		}
		rest = rest[len(rest)/2:]
	}
	w.crash()
	w.dir = t.TempDir()
	if err := errors.Join(w.store.Close(), load(w.dir, &savepoint), w.take(nil)); err != nil {
		return err
	}
	if _, err := w.agent.ChangeOutbox(agent.OutboxCommand{Verb: decide, Upstream: "db", To: "db"}); err != nil {
		return err
	}
	err = w.live(rest, false)
	for _, j := range chosen {
		err = errors.Join(err, j.verify(feed, w.database.points))
	}
	return err
}

// take publishes messages, and returns once they are acknowledged and no checkpoint is under way.
func (w *world) take(feed []message) error {
	for range 10_000 {
		if len(feed) > 0 && w.broker.subscribed {
			w.broker.publish(feed[0].topic, feed[0].payload, false)
			feed = feed[1:]
		}
		w.pass(300 * time.Millisecond)
		if err := w.step(); err != nil || len(feed)+len(w.broker.queue) == 0 && w.checkpoint == nil {
			return err
		}
	}
	return fmt.Errorf("%d messages are still unacknowledged", len(w.broker.queue))
}
