package census_test

import (
	"slices"
	"testing"

	"weir/census"
	"weir/stream"
)

func TestOnlyWhatNeverHadAValueIsNamed(t *testing.T) {
	var c census.Census
	c.Add(census.Field("a", nil))
	c.Add(census.Field("ended", nil))
	c.Add(census.Field("ratio", []string{"a", "typo"}))
	asked := 0
	c.Add(census.Subject{What: "the filter", HasValue: func(*stream.Reading) bool { asked++; return true }})
	for _, fields := range [][]stream.Field{{{Name: "a", Value: stream.Float(0)}}, {{Name: "ended"}}} {
		if !c.Apply(&stream.Reading{Fields: fields}) {
			t.Error("a reading was dropped")
		}
	}
	want := []string{`field "ended" has never had a value`, `field "ratio" has never had a value, as no reading had typo`}
	if got := c.Valueless(); !slices.Equal(got, want) || asked != 1 {
		t.Errorf("got %q, and the filter was asked %d times", got, asked)
	}
}
