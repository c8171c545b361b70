package state_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"weir/internal/testing/memstore"
	"weir/state"
)

// entry is what the model knows of one name.
type entry struct {
	value value
	dues  state.Dues
}

// model is the entries of each space, in plain maps.
type model map[uint32]map[string]entry

func (m model) clone() model {
	copied := model{}
	for id, entries := range m {
		copied[id] = maps.Clone(entries)
	}
	return copied
}

// checkpoint is what a Save holds.
type checkpoint struct {
	model   model
	dropped []uint32
}

// pacedStore leaves the steps of a Save for later.
type pacedStore struct {
	*memstore.Store
	step func() (more bool)
}

func (s *pacedStore) Pace(step func() bool) { s.step = step }

// twins is a Table and the model, to which the same things are done.
type twins struct {
	*testing.T
	random *rand.Rand
	packer *packer
	store  *pacedStore
	table  *state.Table
	spaces map[uint32]*state.Space
	lastID uint32

	model     model
	saving    *checkpoint
	committed bool // saving is in the store, though the table has not been told
	stored    checkpoint
	seen      map[string]int // how often each thing happened
}

func TestATableBehavesAsAMap(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(50) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := &twins{
				T: t, random: rand.New(rand.NewPCG(seed, 0)), packer: new(packer), store: &pacedStore{Store: memstore.New()},
				stored: checkpoint{model: model{1: {}, 2: {}}}, lastID: 2, seen: seen,
			}
			w.restart()
			for range 1500 {
				w.act()
			}
			w.checkNothingIsLeftBehind()
			seen["an entry was packed"] += w.packer.recycled
		})
	}
	for _, event := range []string{
		"an entry was packed", "an entry was on disk alone", "an entry changed during a save",
		"a save failed", "a timer fired", "a space was dropped", "a restart", "an entry changed before a save had them all",
	} {
		if seen[event] < 50 {
			t.Errorf("%s only %d times", event, seen[event])
		}
	}
}

func (w *twins) act() {
	ids := slices.Sorted(maps.Keys(w.model))
	id := ids[w.random.IntN(len(ids))]
	// Names that are prefixes of each other, and bytes at both ends of the order.
	name := []string{"", "a", "a\x00", "\xff"}[w.random.IntN(4)] + []string{"", "1", "10", "2", "3", "4", "5", "6", "7", "\xff"}[w.random.IntN(10)]
	switch roll := w.random.IntN(1000); {
	case roll < 450:
		w.put(id, name)
	case roll < 550:
		w.delete(id, name)
	case roll < 650:
		w.find(id, name)
	case roll < 720:
		w.peek(id, name)
	case roll < 750:
		w.each(id)
	case roll < 830:
		w.fireTimers(id, []state.Clock{state.Running, state.Event}[w.random.IntN(2)], w.someTime())
	case roll < 985:
		w.advanceSave(w.random.IntN(4) > 0)
	case roll < 992:
		w.table.SetLimit(w.someLimit())
	case roll < 995:
		w.replaceSpace(id)
	default:
		w.restart()
	}
	w.table.Trim()
	if err := w.table.Err(); err != nil {
		w.Fatal(err)
	}
}

// someTime has few values, so that timers tie, and some before 1970.
func (w *twins) someTime() int64 { return (w.random.Int64N(20) - 5) * 1e9 }

func (w *twins) someLimit() int64 { return []int64{0, 1, 10 << 10, 40 << 10}[w.random.IntN(4)] }

func (w *twins) someDues() state.Dues {
	dues := unset
	for clock := range dues {
		if w.random.IntN(3) > 0 {
			dues[clock] = w.someTime()
		}
	}
	return dues
}

func (w *twins) find(id uint32, name string) (*state.Slot, *value) {
	w.Helper()
	before := w.packer.unpacked
	resident := w.table.Resident()
	slot, found := w.spaces[id].Find([]byte(name))
	got, _ := found.(*value)
	w.expect("Find", id, name, got)
	if w.packer.unpacked > before && resident == 0 {
		w.seen["an entry was on disk alone"]++
	}
	return slot, got
}

func (w *twins) expect(call string, id uint32, name string, got *value) {
	w.Helper()
	want, exists := w.model[id][name]
	if exists != (got != nil) || exists && *got != want.value {
		w.Fatalf("%s gives %+v for %q in space %d; the model has %+v (%t)", call, got, name, id, want, exists)
	}
}

func (w *twins) put(id uint32, name string) {
	slot, v := w.find(id, name)
	if v == nil {
		v = &value{name: name}
		slot = w.spaces[id].Create(name, v)
	}
	w.change(id, slot, v, w.someDues())
}

func (w *twins) change(id uint32, slot *state.Slot, v *value, dues state.Dues) {
	v.number, v.size = w.random.Uint32(), []int{50, 50, 3 << 10, 9 << 10}[w.random.IntN(4)]
	w.spaces[id].Changed(slot, dues)
	w.model[id][v.name] = entry{*v, dues}
	if w.saving != nil {
		w.seen["an entry changed during a save"]++
	}
	if w.store.step != nil {
		w.seen["an entry changed before a save had them all"]++
	}
}

func (w *twins) delete(id uint32, name string) {
	if slot, _ := w.find(id, name); slot != nil {
		w.spaces[id].Delete(slot)
		delete(w.model[id], name)
	}
}

func (w *twins) peek(id uint32, name string) {
	var got *value
	resident := w.table.Resident()
	w.spaces[id].Peek(name, func(v state.Value) { got = new(*v.(*value)) })
	w.expect("Peek", id, name, got)
	if w.table.Resident() != resident {
		w.Fatalf("Peek made %q resident", name)
	}
}

func (w *twins) each(id uint32) {
	var names []string
	w.spaces[id].Each(func(name string, v state.Value) bool {
		w.expect("Each", id, name, v.(*value))
		names = append(names, name)
		w.table.Trim()
		return true
	})
	if want := slices.Sorted(maps.Keys(w.model[id])); !slices.Equal(names, want) {
		w.Fatalf("Each visits %q, want %q", names, want)
	}
}

// firstDue goes by time, and then by name.
func (w *twins) firstDue(id uint32, clock state.Clock) (name string, due int64) {
	due = state.Never
	for _, candidate := range slices.Sorted(maps.Keys(w.model[id])) {
		if at := w.model[id][candidate].dues[clock]; at < due {
			name, due = candidate, at
		}
	}
	return name, due
}

func (w *twins) fireTimers(id uint32, clock state.Clock, now int64) {
	space := w.spaces[id]
	for ; ; w.table.Trim() {
		name, due := w.firstDue(id, clock)
		if next := space.NextDue(clock); next > due {
			w.Fatalf("NextDue is %d, but %q is due at %d", next, name, due)
		}
		slot, found := space.Due(clock, now)
		if (slot != nil) != (due <= now) {
			w.Fatalf("Due(%d) gives %+v; the first is %q, at %d", now, found, name, due)
		}
		if slot == nil {
			break
		}
		w.seen["a timer fired"]++
		w.expect("Due", id, name, found.(*value))
		if w.random.IntN(4) == 0 {
			space.Delete(slot)
			delete(w.model[id], name)
			continue
		}
		dues := w.model[id][name].dues
		dues[clock] = now + (1+w.random.Int64N(5))*1e9
		w.change(id, slot, found.(*value), dues)
	}
	if next := space.NextDue(clock); next <= now {
		w.Fatalf("nothing is due at %d, but NextDue is %d, so a caller would spin", now, next)
	}
}

// advanceSave takes a checkpoint one stage on: begun, gathered, committed, reported. The table is in use between them.
func (w *twins) advanceSave(succeeds bool) {
	switch {
	case w.saving == nil:
		w.table.Save(w.store)
		w.saving = &checkpoint{w.model.clone(), slices.Clone(w.table.Dropped)}
	case w.committed:
		w.table.Saved(true)
		w.saving, w.committed = nil, false
	case succeeds && w.store.step != nil:
		if !w.store.step() {
			w.store.step = nil
		}
	case succeeds:
		w.store.Commit()
		w.stored, w.committed = *w.saving, true
	default:
		w.seen["a save failed"]++
		w.store.Abort()
		w.table.Saved(false)
		w.saving, w.store.step = nil, nil
	}
}

func (w *twins) replaceSpace(id uint32) {
	w.seen["a space was dropped"]++
	w.spaces[id].Drop()
	delete(w.model, id)
	w.lastID++
	w.model[w.lastID], w.spaces[w.lastID] = map[string]entry{}, w.table.Space(w.lastID, w.packer)
}

// restart goes back to the last checkpoint that was committed.
func (w *twins) restart() {
	w.seen["a restart"]++
	w.store.Abort()
	w.model, w.saving, w.committed, w.store.step = w.stored.model.clone(), nil, false, nil
	w.table = state.NewTable(w.store, w.someLimit(), func(record []byte) { w.Fatalf("%q is taken for damage", record) })
	w.table.Dropped = slices.Clone(w.stored.dropped)
	w.spaces = map[uint32]*state.Space{}
	for id := range w.model {
		w.spaces[id] = w.table.Space(id, w.packer)
	}
}

// checkNothingIsLeftBehind deletes every entry, after which memory and the store must be empty.
func (w *twins) checkNothingIsLeftBehind() {
	for _, id := range slices.Sorted(maps.Keys(w.model)) {
		w.each(id)
		for _, name := range slices.Sorted(maps.Keys(w.model[id])) {
			w.delete(id, name)
		}
	}
	for stage := 0; w.saving != nil || w.table.Dirty(); stage++ {
		if stage == 50 {
			w.Fatal("the table is dirty after every save")
		}
		w.advanceSave(true)
	}
	if len(w.store.Records) > 0 || w.table.Resident() != 0 {
		w.Fatalf("left behind: %d bytes of memory, and the records %q", w.table.Resident(), w.store.Records)
	}
}
