package topics

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMatch(t *testing.T) {
	for _, tc := range []struct{ pattern, topic, want string }{
		{"s/{device}/env", "s/d1/env", `["d1"]`},
		{"s/{device}/env", "s//env", `[""]`},
		{"s/{device}/env", "s/d1/env/x", "no"},
		{"s/{device}/env", "s/d1", "no"},
		{"s/#", "s", `[]`},
		{"s/{name...}", "s", "no"},
		{"s/{name...}", "s/a/b c", `["a/b c"]`},
		{"#", "$SYS/x", "no"},
		{"$aws/+", "$aws/x", `[]`},
	} {
		p, err := Parse(tc.pattern)
		if err != nil {
			t.Fatal(err)
		}
		got := "no"
		if values, ok := p.Match([]byte(tc.topic), nil); ok {
			got = fmt.Sprintf("%q", values)
		}
		if got != tc.want {
			t.Errorf("%s on %s: got %s, want %s", tc.pattern, tc.topic, got, tc.want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for pattern, want := range map[string]string{
		"": "empty", "a/#/b": "must come last", "a/dev{id}": "whole level", "a+": "whole level",
		"{a}/{a}": "twice", "a\x00": "control", "$share/g/a": "shared", "$queue/a": "shared",
	} {
		if _, err := Parse(pattern); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", pattern, err, want)
		}
	}
}

func TestCoverMatchesEachWantedTopicOnce(t *testing.T) {
	path := func(levels ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(levels), 1, 3), func(l []string) string { return strings.Join(l, "/") })
	}
	rapid.Check(t, func(t *rapid.T) {
		topic := []byte(path("a", "b", "$s").Draw(t, "topic"))
		matches := func(p Pattern) bool { _, ok := p.Match(topic, nil); return ok }
		var patterns []Pattern
		for _, text := range rapid.SliceOfN(path("a", "b", "$s", "+", "#"), 1, 5).Draw(t, "patterns") {
			if p, err := Parse(text); err == nil {
				patterns = append(patterns, p)
			}
		}
		copies := 0
		for _, filter := range Cover(patterns) {
			if p, _ := Parse(filter); matches(p) {
				copies++
			}
		}
		if copies > 1 || copies == 0 && slices.ContainsFunc(patterns, matches) {
			t.Fatalf("%d of %q match", copies, Cover(patterns))
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("s/{device}/{rest...}", "s/a/b")
	f.Fuzz(func(t *testing.T, pattern, topic string) {
		p, err := Parse(pattern)
		if err != nil {
			return
		}
		filter, err := Parse(p.Filter())
		if err != nil {
			t.Fatalf("%q gives a bad filter: %v", pattern, err)
		}
		values, ok := p.Match([]byte(topic), nil)
		if _, subscribed := filter.Match([]byte(topic), nil); ok && (!subscribed || len(values) != len(p.Labels())) {
			t.Errorf("%q matches %q with %q; its filter does: %v", pattern, topic, values, subscribed)
		}
	})
}
