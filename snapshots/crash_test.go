package snapshots_test

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"testing"

	"weir/internal/testing/fakedisk"
	"weir/snapshots"
	"weir/stream"
)

// counter is the smallest agent: each record is a number and the outbox's progress, its state is the last one, and each makes a result.
type counter struct {
	t       *testing.T
	store   *snapshots.Store
	stepped uint64
}

func numbered(n uint64) *stream.Result {
	r := &stream.Result{Pipeline: "p", Measurement: "m", Start: stream.Time(n), End: stream.Time(n) + 1,
		Key:    []stream.Label{{Name: "device", Value: fmt.Sprintf("%0*d", n%5*1000, n)}},
		Fields: []stream.Field{{Name: "n", Value: stream.Integer(int64(n))}}}
	if n%3 != 0 {
		r.Upstreams = []string{"all"}
	}
	return r
}

func (c *counter) step(record []byte) error {
	if n := binary.BigEndian.Uint64(record); n != c.stepped+1 {
		c.t.Fatalf("record %d follows %d", n, c.stepped)
	}
	c.stepped++
	c.store.Outbox().Add(numbered(c.stepped))
	c.store.Outbox().Publish()
	return c.store.Outbox().RestoreProgress(record[8:])
}

func (c *counter) recover(disk snapshots.Disk) (err error) {
	if c.store, err = snapshots.OpenOn(disk, snapshots.Options{}); err != nil {
		return err
	}
	c.stepped = 0
	c.store.Outbox().SetUpstreams([]string{"all", "thirds"})
	if err := c.store.Get([]byte("n"), func(value []byte) { c.stepped = binary.BigEndian.Uint64(value) }); err != nil {
		return err
	}
	return c.store.Replay(c.step)
}

// Whatever happens to the disk, and whenever, each acknowledged record is stepped once,
// each upstream gets every result in order, and nothing is reported lost.
func TestCrashesLoseNothing(t *testing.T) {
	for seed := range uint64(300) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { crashRepeatedly(t, seed) })
	}
}

func crashRepeatedly(t *testing.T, seed uint64) {
	random, disk := rand.New(rand.NewPCG(seed, 1)), fakedisk.New(seed)
	c := &counter{t: t}
	var acknowledged uint64
	strides := map[string]uint64{"all": 1, "thirds": 3}
	received := map[string]uint64{}
	send := func(name string, limit int) {
		q := c.store.Outbox().Queue(name)
		var last uint64
		n, _ := q.Peek(limit, func(r *stream.Result) {
			got := uint64(r.Fields[0].Value.Integer())
			if got > received[name]+strides[name] || last != 0 && got != last+strides[name] || r.Key[0] != numbered(got).Key[0] {
				t.Fatalf("%s got result %d after %d, having had up to %d", name, got, last, received[name])
			}
			last, received[name] = got, max(received[name], got)
		})
		q.Done(n-random.IntN(n/2+1), 0)
	}
	for range 12 {
		disk.KillAt(1 + random.IntN(1+random.IntN(150)))
		err := c.recover(disk)
		if err == nil {
			if c.stepped < acknowledged || c.stepped > acknowledged+1 {
				t.Fatalf("recovered %d records of %d acknowledged", c.stepped, acknowledged)
			}
			acknowledged = c.stepped
		} else if !disk.Dead() {
			t.Fatal(err)
		}
		var begun *snapshots.Checkpoint
		for !disk.Dead() {
			switch roll := random.IntN(40); {
			case roll == 0:
				disk.FailAt(1 + random.IntN(4))
			case roll < 4:
				disk.SetFull(roll == 1)
			case roll < 6:
				send([]string{"all", "thirds"}[roll%2], 1+random.IntN(40))
			case roll < 12 && begun == nil:
				begun = c.store.Begin()
				begun.Put([]byte("n"), binary.BigEndian.AppendUint64(nil, c.stepped))
			case roll < 12:
				_ = begun.Commit() // a failure must lose nothing either
				begun = nil
			default:
				record := binary.BigEndian.AppendUint64(nil, c.stepped+1)
				if c.store.Append(c.store.Outbox().AppendProgress(record)) == nil {
					c.store.Outbox().ProgressStored()
					_ = c.step(record)
					acknowledged = c.stepped
				}
			}
		}
		if err == nil && len(c.store.Damage()) > 0 {
			t.Fatalf("damage: %q", c.store.Damage())
		}
		disk.SetFull(false)
		if random.IntN(2) == 0 {
			disk.Restart()
		} else {
			disk.PowerCut()
		}
	}
	if err := c.recover(disk); err != nil {
		t.Fatal(err)
	}
	for i, name := range []string{"all", "thirds"} {
		for range 100 {
			send(name, 1000)
		}
		want := c.stepped / strides[name]
		got := c.store.Outbox().Stats().Upstreams[i]
		if received[name] != want*strides[name] || got != (snapshots.QueueStats{Name: name, Produced: want, Delivered: want}) {
			t.Errorf("%s received up to %d of %d, with %+v", name, received[name], c.stepped, got)
		}
	}
	if size := c.store.Outbox().Stats().Bytes; size != 0 {
		t.Errorf("a drained outbox holds %d bytes", size)
	}
}
