package aggregates

import "testing"

func TestBracesInANameStayText(t *testing.T) {
	naming := Naming{Template: "{aggregate}_of_{field}", Renames: []Rename{{From: "mean", To: "{field}"}}}
	if got, want := naming.Field("{aggregate}", "mean"), "{field}_of_{aggregate}"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
