package stream

import (
	"fmt"
	"testing"
)

func TestN(t *testing.T) {
	for _, tc := range []struct {
		name   string
		result Result
		want   int64
	}{
		{"at the start", Result{Start: 60, End: 120, Point: 60}, 0},
		{"after the start", Result{Start: 60, End: 120, Point: 62}, 2},
		{"at the end", Result{Start: 60, End: 120, Point: 120}, 0},
		{"after the end", Result{Start: 60, End: 120, Point: 123}, 3},
		{"a window with no end", Result{Shape: Unbounded, Start: 60, Point: 61}, 1},
		{"a reading before 1970", Result{Shape: Single, Start: -60, Point: -59}, 1},
	} {
		if got := tc.result.N(); got != tc.want {
			t.Errorf("%s: N = %d, want %d", tc.name, got, tc.want)
		}
	}
}

func TestStoredNumbersKeepTheirMeaning(t *testing.T) {
	got := fmt.Sprintf("%v %v %d", []Pane{0, 1, 2, 3, 4}, []Kind{0, 1, 2, 3, 4}, []Shape{Bounded, Unbounded, Single})
	if want := "[early final late idle too_late] [null float integer boolean text] [0 1 2]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
