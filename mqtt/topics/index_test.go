package topics

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestAnIndexFindsWhatMatchingEachPatternFinds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	levels := func(least int, from ...string) (picked []string) {
		for range least + random.IntN(4) {
			picked = append(picked, from[random.IntN(len(from))])
		}
		return picked
	}
	var got []int
	matches := 0
	for range 500 {
		var index Index
		var patterns []Pattern
		for range random.IntN(30) {
			last := []string{"a", "+", "{device}", "#", "{name...}"}[random.IntN(5)]
			p, err := Parse(strings.Join(append(levels(0, "a", "b", "", "$a", "+"), last), "/"))
			if err != nil {
				t.Fatal(err)
			}
			index.Add(p, len(patterns)/2)
			patterns = append(patterns, p)
		}
		for range 50 {
			topic := []byte(strings.Join(levels(1, "a", "b", "c", "", "$a", "+", "#"), "/"))
			var want []int
			for i, p := range patterns {
				if _, fits := p.Match(topic, nil); fits {
					want = append(want, i/2)
				}
			}
			got = index.Match(topic, got)
			if want = slices.Compact(want); !slices.Equal(got, want) {
				t.Fatalf("%q among %v: got %v, want %v", topic, patterns, got, want)
			}
			matches += len(got)
		}
	}
	if matches < 10_000 {
		t.Errorf("only %d matches were tried", matches)
	}
}
