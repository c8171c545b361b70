package changes

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestSortKeepsTheLastChangeToEachKeyInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 100 {
		var list List
		want := map[string]string{}
		for i := range random.IntN(3000) {
			key := strings.Repeat("\x00", random.IntN(24))
			for range random.IntN(4) {
				key += []string{"\x00", "\x08", "\xff"}[random.IntN(3)]
			}
			want["k"+key] = fmt.Sprint(i)
			add := [...]func(byte, []byte, []byte){list.Put, list.Lend}[random.IntN(2)]
			add('k', []byte(key), []byte(want["k"+key]))
		}
		if list.Sort(); list.Len() != len(want) {
			t.Fatalf("%d changes, want %d", list.Len(), len(want))
		}
		for i, key := range slices.Sorted(maps.Keys(want)) {
			if c := list.At(i); string(c.Key) != key || string(c.Value) != want[key] {
				t.Fatalf("change %d is %q=%s, want %q=%s", i, c.Key, c.Value, key, want[key])
			}
		}
	}
}

func BenchmarkSort(b *testing.B) {
	var list List
	for _, device := range rand.New(rand.NewPCG(1, 0)).Perm(100_000) {
		list.Put('k', fmt.Appendf(nil, "s\x00\x00\x00\x01device-%d", device), make([]byte, 200))
		list.Put('k', fmt.Appendf(nil, "t\x00\x00\x00\x01%08ddevice-%d", device%5000, device), nil)
	}
	unsorted := slices.Clone(list.order)
	for b.Loop() {
		copy(list.order, unsorted)
		list.Sort()
	}
}
