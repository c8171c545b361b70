package state_test

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"weak"

	"weir/internal/testing/memstore"
	"weir/state"
)

var unset = state.Dues{state.Never, state.Never}

type value struct {
	name   string
	number uint32
	size   int // what it claims to hold
}

func (v *value) Size() int { return v.size }

// packer spoils what it is given to recycle, so that any later use shows.
type packer struct {
	unpacked, recycled int
	refused            string // the name whose record will not decode
}

func (*packer) Pack(b []byte, v state.Value) []byte {
	return fmt.Append(b, v.(*value).number, v.Size())
}

func (p *packer) Unpack(name string, record []byte) (state.Value, error) {
	if name != "" && name == p.refused {
		return nil, errors.New("damaged")
	}
	p.unpacked++
	v := &value{name: name}
	_, err := fmt.Sscan(string(record), &v.number, &v.size)
	return v, err
}

func (p *packer) Recycle(v state.Value) {
	p.recycled++
	*v.(*value) = value{name: "recycled"}
}

func nameOf(i int) string { return fmt.Sprintf("key%06d", i) }

// fill creates entries, the later ones due sooner.
func fill(space *state.Space, entries int) {
	for i := range entries {
		slot := space.Create(nameOf(i), &value{nameOf(i), uint32(i), 100})
		space.Changed(slot, state.Dues{int64(entries - i), state.Never})
	}
}

func save(table *state.Table, store *memstore.Store) {
	table.Save(store)
	store.Commit()
	table.Saved(true)
}

// storeWith returns a store whose space 1 has been filled, by a table that kept nothing in memory.
func storeWith(entries int) *memstore.Store {
	store := memstore.New()
	table := state.NewTable(store, 1, nil)
	fill(table.Space(1, new(packer)), entries)
	save(table, store)
	return store
}

func TestOnlySavedEntriesLeaveMemory(t *testing.T) {
	const limit = 64 << 10
	store := memstore.New()
	table := state.NewTable(store, limit, nil)
	fill(table.Space(1, new(packer)), 2000)
	table.Trim()
	if !table.Pressed() {
		t.Errorf("%d bytes of changes do not call for a checkpoint", table.Resident())
	}
	table.Save(store)
	store.Abort()
	table.Saved(false)
	if table.Resident() <= limit || !table.Dirty() {
		t.Errorf("after a failed save, %d bytes are resident and Dirty is %t", table.Resident(), table.Dirty())
	}
	save(table, store)
	if table.Resident() > limit || table.Pressed() || table.Dirty() {
		t.Errorf("after a save, %d bytes are resident, Pressed is %t and Dirty is %t", table.Resident(), table.Pressed(), table.Dirty())
	}
}

func TestASaveWritesOnlyWhatChanged(t *testing.T) {
	store := storeWith(100)
	table := state.NewTable(store, 1, nil)
	space := table.Space(1, new(packer))
	space.Find([]byte(nameOf(1)))
	slot, _ := space.Find([]byte(nameOf(0)))
	space.Changed(slot, state.Dues{100, state.Never}) // as its timers were
	table.Save(store)
	if store.Pending() != 1 {
		t.Errorf("one change writes %d records", store.Pending())
	}
}

// There are more entries here than are read from the store at once.
func TestEntriesOnDiskComeInOrderAndWithinTheLimit(t *testing.T) {
	const entries, limit = 3000, 256 << 10
	store := storeWith(entries)
	table := state.NewTable(store, limit, nil)
	space := table.Space(1, new(packer))
	visited := 0
	space.Each(func(name string, _ state.Value) bool {
		if name != nameOf(visited) {
			t.Fatalf("Each visits %s in place of %s", name, nameOf(visited))
		}
		visited++
		return true
	})
	if visited != entries || table.Resident() != 0 {
		t.Errorf("Each visited %d entries, and left %d bytes resident", visited, table.Resident())
	}
	for i := entries - 1; i >= 0; i-- {
		slot, v := space.Due(state.Running, entries)
		if slot == nil || v.(*value).name != nameOf(i) {
			t.Fatalf("%+v is due in place of %s", v, nameOf(i))
		}
		space.Changed(slot, unset)
		if i%100 == 0 {
			save(table, store)
		}
		if table.Resident() > limit {
			t.Fatalf("%d bytes are resident", table.Resident())
		}
	}
}

// countingStore counts the lookups.
type countingStore struct {
	*memstore.Store
	gets int
}

func (s *countingStore) Get(key []byte, visit func([]byte)) error {
	s.gets++
	return s.Store.Get(key, visit)
}

func TestAFullTableReadsEachDueEntryOnce(t *testing.T) {
	const entries = 500
	store := &countingStore{Store: storeWith(entries)}
	table := state.NewTable(store, 1, nil)
	space := table.Space(1, new(packer))
	for range entries {
		slot, _ := space.Due(state.Running, entries)
		space.Changed(slot, unset)
		table.Trim()
	}
	if store.gets != entries {
		t.Errorf("waking %d entries took %d lookups", entries, store.gets)
	}
}

func TestALargeDroppedSpaceIsDeletedAtOnce(t *testing.T) {
	store := storeWith(10_000)
	table := state.NewTable(store, 0, nil)
	table.Space(1, new(packer)).Drop()
	table.Save(store)
	if store.Pending() != 2 {
		t.Errorf("it takes %d changes, want one for the entries and one for their timers", store.Pending())
	}
	store.Abort()
	table.Saved(false)
	if !slices.Contains(table.Dropped, 1) {
		t.Fatal("a failed save forgets the space")
	}
	for range 2 {
		save(table, store)
	}
	if len(store.Records) > 0 || table.Dirty() {
		t.Errorf("%d records are left, and Dirty is %t", len(store.Records), table.Dirty())
	}
}

func TestTimerRecordsAreWrittenOnlyForEntriesThatMayLeaveMemory(t *testing.T) {
	const entries = 1000
	store := memstore.New()
	table := state.NewTable(store, 64<<20, nil)
	fill(table.Space(1, new(packer)), entries)
	save(table, store)
	if len(store.Records) != entries {
		t.Fatalf("%d entries take %d records", entries, len(store.Records))
	}

	table = state.NewTable(store, 1, nil)
	space := table.Space(1, new(packer))
	table.Trim()
	if !table.Pressed() {
		t.Fatal("entries that cannot leave memory do not call for a checkpoint")
	}
	save(table, store)
	if len(store.Records) != 2*entries || table.Resident() != 0 {
		t.Errorf("under a low limit there are %d records, and %d bytes are resident", len(store.Records), table.Resident())
	}
	if _, v := space.Due(state.Running, 1); v == nil || v.(*value).name != nameOf(entries-1) {
		t.Errorf("%+v is due", v)
	}
}

func TestSomeEntriesStayUnpackedThoughAllComeInTurn(t *testing.T) {
	for entries, most := range map[int]int{8000: 0, 9000: 5000, 15_000: 11_000} {
		table, p := state.NewTable(nil, 0, nil), new(packer)
		space := table.Space(1, p)
		fill(space, entries)
		for range 3 {
			p.unpacked = 0
			for i := range entries {
				space.Find([]byte(nameOf(i)))
				table.Trim()
			}
		}
		if p.unpacked > most {
			t.Errorf("a round of %d entries unpacks %d", entries, p.unpacked)
		}
	}
}

func TestADamagedEntryIsReportedOnceAndCostsNoOther(t *testing.T) {
	store, reports := storeWith(3), 0
	table := state.NewTable(store, 0, func([]byte) { reports++ })
	space := table.Space(1, &packer{refused: nameOf(2)})
	if _, v := space.Due(state.Running, 10); v == nil || v.(*value).name != nameOf(1) {
		t.Errorf("%+v is due, want the entry after the damaged one", v)
	}
	save(table, store)
	if slot, _ := space.Find([]byte(nameOf(2))); slot != nil || reports != 1 || table.Err() != nil {
		t.Errorf("found %v, after %d reports and the error %v", slot, reports, table.Err())
	}
}

func TestAFailedReadIsNotTakenForAbsence(t *testing.T) {
	for call, use := range map[string]func(*state.Space){
		"Find": func(s *state.Space) { s.Find([]byte(nameOf(0))) },
		"Peek": func(s *state.Space) { s.Peek(nameOf(0), func(state.Value) {}) },
		"Each": func(s *state.Space) { s.Each(func(string, state.Value) bool { return true }) },
		"Due":  func(s *state.Space) { s.Due(state.Running, 10) },
	} {
		store := storeWith(3)
		table := state.NewTable(store, 0, nil)
		space := table.Space(1, new(packer))
		store.Fail = errors.New("input/output error")
		use(space)
		if !errors.Is(table.Err(), store.Fail) {
			t.Errorf("after %s, Err is %v", call, table.Err())
		}
	}
}

func TestTheLongestHeaderFitsBeforeAPackedEntry(t *testing.T) {
	store := memstore.New()
	table := state.NewTable(store, 1, nil)
	space := table.Space(1, new(packer))
	for i, due := range slices.Repeat([]int64{math.MinInt64 + 1, state.Never - 1}, 20) {
		space.Changed(space.Create(nameOf(i), &value{nameOf(i), 7, 100}), state.Dues{due, due})
	}
	table.Trim()
	save(table, store)
	if _, v := state.NewTable(store, 1, nil).Space(1, new(packer)).Find([]byte(nameOf(0))); v == nil || v.(*value).number != 7 {
		t.Errorf("got %+v", v)
	}
}

// Large entries are packed, and still more than fit. Each has changed only once.
func TestChangesThatDoNotFitCallForACheckpointAndThenForAWait(t *testing.T) {
	const limit = 1 << 20
	store := memstore.New()
	table := state.NewTable(store, limit, nil)
	space := table.Space(1, new(packer))
	add := func(from, to int) {
		for i := from; i < to; i++ {
			name := nameOf(i) + strings.Repeat("x", 16<<10)
			space.Changed(space.Create(name, &value{name: name}), unset)
			table.Trim()
		}
	}
	if add(0, 20); table.Pressed() {
		t.Errorf("%d bytes call for a checkpoint", table.Resident())
	}
	if add(20, 56); !table.Pressed() {
		t.Errorf("%d bytes do not call for a checkpoint", table.Resident())
	}
	if table.Save(store); table.Pressed() {
		t.Errorf("%d bytes wait for the checkpoint", table.Resident())
	}
	if add(56, 60); !table.Pressed() {
		t.Errorf("%d bytes do not wait for the checkpoint", table.Resident())
	}
}

func TestEvictedEntriesAreFreed(t *testing.T) {
	const limit, each, entries = 4 << 20, 64 << 10, 200
	store := memstore.New()
	table := state.NewTable(store, limit, nil)
	space := table.Space(1, new(packer))
	var slots []weak.Pointer[state.Slot]
	for i := range entries {
		name := nameOf(i) + strings.Repeat("x", each)
		slot := space.Create(name, &value{name: name})
		slots = append(slots, weak.Make(slot))
		space.Changed(slot, unset)
		save(table, store)
		runtime.GC()
		slots = slices.DeleteFunc(slots, func(s weak.Pointer[state.Slot]) bool { return s.Value() == nil })
		if len(slots)*each > limit {
			t.Fatalf("%d of %d entries are still held, though only %d bytes count as resident", len(slots), i+1, table.Resident())
		}
	}
}
