package state_test

import (
	"testing"
	"time"

	"weir/internal/testing/memstore"
	"weir/state"
)

// rounds uses each of many entries in turn.
type rounds struct {
	table  *state.Table
	space  *state.Space
	packer packer
	now    time.Duration
}

const manyEntries = 32_000

func newRounds(limit int64) *rounds {
	r := &rounds{table: state.NewTable(memstore.New(), limit, nil)}
	r.space = r.table.Space(1, &r.packer)
	for i := range manyEntries {
		r.space.Create(nameOf(i), &value{nameOf(i), uint32(i), 1000})
	}
	return r
}

// play returns how many entries the last round had to unpack.
func (r *rounds) play(count int, each time.Duration) (unpacked int) {
	for range count {
		r.packer.unpacked = 0
		for i := range manyEntries {
			r.now += each / manyEntries
			r.table.SetNow(r.now)
			r.space.Find([]byte(nameOf(i)))
			r.table.Trim()
		}
	}
	return r.packer.unpacked
}

func TestEntriesStayUnpackedOnlyWhileTheyAreUsedOften(t *testing.T) {
	r := newRounds(64 << 20)
	if unpacked := r.play(4, time.Second); unpacked > 0 {
		t.Errorf("%d entries that are used every second had to be unpacked", unpacked)
	}
	whileBusy := r.table.Resident()
	if r.play(3, time.Minute); r.table.Resident() > whileBusy/3 {
		t.Errorf("entries that are used once a minute hold %d bytes, and held %d while they were busy", r.table.Resident(), whileBusy)
	}
}

func TestEntriesAreStillPackedWithNoLimitAndNoTime(t *testing.T) {
	r := newRounds(0)
	if r.play(3, 0); r.table.Resident() > 32<<20 {
		t.Errorf("%d bytes are resident", r.table.Resident())
	}
}

func TestEntriesThatAreUsedOftenKeepToTheLimit(t *testing.T) {
	const limit = 30 << 20
	r := newRounds(limit)
	unpacked := r.play(4, time.Second)
	if r.table.Resident() > limit || unpacked > manyEntries*2/3 {
		t.Errorf("%d bytes are resident, and %d entries had to be unpacked", r.table.Resident(), unpacked)
	}
}
