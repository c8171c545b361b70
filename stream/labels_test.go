package stream

import (
	"slices"
	"strings"
	"testing"
)

func FuzzLabelsComeBack(f *testing.F) {
	f.Add("", "")
	f.Add("\x01a", "\xff")
	f.Add(strings.Repeat("long", 5000), "b")
	f.Fuzz(func(t *testing.T, a, b string) {
		labels, want := Labels(nil).AppendString(a).Append([]byte(b)), []string{a, b}
		var visited []string
		for value := range labels.All() {
			visited = append(visited, string(value))
		}
		split := SplitLabels(nil, string(labels))
		if !slices.Equal(visited, want) || !slices.Equal(split, want) {
			t.Errorf("%q came back as %q and %q", want, visited, split)
		}
		if cut := SplitLabels(nil, string(labels[:len(labels)-1])); !slices.Equal(cut, want[:1]) {
			t.Errorf("cut short, %q came back as %q", want, cut)
		}
	})
}

func TestSplitLabelsCopiesNoText(t *testing.T) {
	joined := string(Labels(nil).AppendString(strings.Repeat("site", 100)).AppendString("d1"))
	values := make([]string, 0, 2)
	if n := testing.AllocsPerRun(10, func() { SplitLabels(values, joined) }); n > 0 {
		t.Errorf("it allocates %v times", n)
	}
}
