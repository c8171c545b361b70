package snapshots_test

import (
	"errors"
	"fmt"
	"testing"

	"weir/internal/testing/fakedisk"
	"weir/snapshots"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// smallState has one record, one waiting result, and one journal record after its checkpoint.
func smallState(t *testing.T, disk snapshots.Disk) *snapshots.Store {
	s, err := snapshots.OpenOn(disk, snapshots.Options{})
	check(t, err)
	s.Outbox().SetUpstreams([]string{"all"})
	s.Outbox().Add(numbered(1))
	c := s.Begin()
	c.Put([]byte("old"), []byte("1"))
	check(t, c.Commit())
	check(t, s.Append([]byte("later")))
	return s
}

// reopened describes all that disk holds.
func reopened(t *testing.T, disk snapshots.Disk) (text string) {
	s, err := snapshots.OpenOn(disk, snapshots.Options{})
	check(t, err)
	check(t, s.Scan(nil, nil, func(key, value []byte) bool {
		text += fmt.Sprintf("%s=%s ", key, value)
		return true
	}))
	check(t, s.Replay(func(record []byte) error {
		text += fmt.Sprintf("journal=%s ", record)
		return nil
	}))
	return text + fmt.Sprintf("waiting=%d losses=%d", s.Outbox().Stats().Upstreams[0].Waiting, len(s.Damage()))
}

const smallStateText = "old=1 journal=later waiting=1 losses=0"

func TestAmendIsAtomicAndChangesOnlyRecords(t *testing.T) {
	const amended = "new=1 journal=later waiting=1 losses=0"
	outcomes := map[string]int{}
	for seed := range uint64(60) {
		disk := fakedisk.New(seed)
		s := smallState(t, disk)
		s.Outbox().Add(numbered(2)) // the journal makes this one again
		disk.KillAt(1 + int(seed%3))
		err := s.Amend(func(c *snapshots.Changes) error {
			return s.Scan(nil, nil, func(key, value []byte) bool {
				c.Delete(key)
				c.Put([]byte("new"), value)
				return true
			})
		})
		disk.PowerCut()
		got := reopened(t, disk)
		if got != amended && (err == nil || got != smallStateText) {
			t.Fatalf("seed %d: Amend = %v, leaving %s", seed, err, got)
		}
		outcomes[got]++
	}
	if len(outcomes) != 2 {
		t.Errorf("the kills left only %v", outcomes)
	}
}

func TestAbandonedAmendChangesNothing(t *testing.T) {
	disk := fakedisk.New(1)
	s := smallState(t, disk)
	for _, fail := range []func(*snapshots.Changes) error{
		func(*snapshots.Changes) error { return errors.New("unreadable") },
		func(c *snapshots.Changes) error { c.Put(make([]byte, snapshots.MaxKeySize+1), nil); return nil },
	} {
		err := s.Amend(func(c *snapshots.Changes) error {
			c.Delete([]byte("old"))
			return fail(c)
		})
		if err == nil {
			t.Error("Amend did not fail")
		}
	}
	disk.Restart()
	if got := reopened(t, disk); got != smallStateText {
		t.Errorf("it left %s", got)
	}
}
