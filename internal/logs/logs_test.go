package logs

import (
	"log/slog"
	"strings"
	"testing"
	"time"
)

func TestADeviceCannotForgeALine(t *testing.T) {
	var out strings.Builder
	New(&out, true).With("pipeline", "env").Warn("refused", "topic", "a\n<0>\x1b[2J")
	if want := `<4>refused pipeline=env topic="a\n<0>\x1b[2J"` + "\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestAFloodIsBoundedAndCounted(t *testing.T) {
	var out strings.Builder
	h, start := New(&out, true).Handler(), time.Now()
	log := func(after time.Duration, message string) {
		if err := h.Handle(t.Context(), slog.NewRecord(start.Add(after), slog.LevelError, message, 0)); err != nil {
			t.Fatal(err)
		}
	}
	for range 1000 {
		log(0, "flood")
	}
	log(0, "other")
	log(refill, "flood")
	want := strings.Repeat("<3>flood\n", burst) + "<3>other\n<3>flood (and 990 more like this)\n"
	if out.String() != want {
		t.Errorf("got %q", out.String())
	}
}
