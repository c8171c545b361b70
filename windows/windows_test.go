package windows

import (
	"math/rand/v2"
	"testing"
	"time"
	_ "time/tzdata"

	"weir/aggregates"
	"weir/configs"
	"weir/state/wire"
)

func TestGridBounds(t *testing.T) {
	oneDay, minute := configs.Span{Days: 1}, configs.Span{Duration: configs.Duration(time.Minute)}
	for _, tc := range []struct {
		name      string
		window    configs.Window
		at, start string
		length    time.Duration
	}{
		{"the last instant stays in", configs.Window{Size: minute}, "2026-01-01T00:00:59.999999999Z", "2026-01-01T00:00:00Z", time.Minute},
		{"before 1970 rounds down", configs.Window{Size: minute}, "1969-12-31T23:59:59Z", "1969-12-31T23:59:00Z", time.Minute},
		{"the short day", configs.Window{Size: oneDay, Zone: "Europe/Berlin"}, "2026-03-29T12:00:00Z", "2026-03-29T00:00:00+01:00", 23 * time.Hour},
		{"the long day", configs.Window{Size: oneDay, Zone: "Europe/Berlin"}, "2026-10-25T22:59:59Z", "2026-10-25T00:00:00+02:00", 25 * time.Hour},
		{"midnight skipped", configs.Window{Size: oneDay, Zone: "America/Santiago"}, "2026-09-06T12:00:00Z", "2026-09-06T01:00:00-03:00", 23 * time.Hour},
		{"midnight twice", configs.Window{Size: oneDay, Zone: "America/Havana"}, "2026-11-01T05:30:00Z", "2026-11-01T00:00:00-04:00", 25 * time.Hour},
		{"an offset is on the wall clock", configs.Window{Size: oneDay, Zone: "Europe/Berlin", Offset: configs.Duration(6 * time.Hour)},
			"2026-03-29T03:59:00Z", "2026-03-28T06:00:00+01:00", 23 * time.Hour},
		{"weeks start on Monday", configs.Window{Size: configs.Span{Weeks: 1}, Zone: "Asia/Kolkata"}, "2026-01-04T12:00:00Z", "2025-12-29T00:00:00+05:30", 168 * time.Hour},
		{"a leap February", configs.Window{Size: configs.Span{Months: 1}, Zone: "Pacific/Auckland"}, "2028-01-31T11:00:00Z", "2028-02-01T00:00:00+13:00", 29 * 24 * time.Hour},
		{"quarters start in January", configs.Window{Size: configs.Span{Months: 3}, Zone: "UTC"}, "2026-06-30T00:00:00Z", "2026-04-01T00:00:00Z", 91 * 24 * time.Hour},
	} {
		g, err := NewGrid(tc.window)
		at, _ := time.Parse(time.RFC3339, tc.at)
		start, _ := time.Parse(time.RFC3339, tc.start)
		if err != nil {
			t.Fatal(err)
		}
		first, last := g.Range(at.UnixNano())
		if length := time.Duration(g.End(last) - g.Start(last)); first != last || g.Start(last) != start.UnixNano() || length != tc.length {
			t.Errorf("%s: windows %d to %d, from %v for %v", tc.name, first, last, time.Unix(0, g.Start(last)).UTC(), length)
		}
		if g.Closed(Forever) <= last || g.Closed(-Forever) >= first {
			t.Errorf("%s: the ends of time overflow", tc.name)
		}
	}
}

// Under inserts anywhere, folds and drops, a cached fold has the bits of one made afresh, and the right count.
func TestSlicesFoldTheSameWithOrWithoutTheirCache(t *testing.T) {
	const overlap = 700
	random, plans := rand.New(rand.NewPCG(1, 1)), []aggregates.Plan{{}}
	var s Slices
	var added []int64
	for step := range int64(6000) {
		now := step / 2
		at := now - random.Int64N([]int64{1, 5, overlap / 2}[random.IntN(3)])
		set, _ := s.Change(at-overlap+1, at, 0)
		set.Add(&aggregates.Reading{Values: []aggregates.Value{{Number: random.Float64()}}}, plans)
		added = append(added, at)
		window := now - overlap + random.Int64N(overlap/2)
		var cached, fresh aggregates.Set
		s.Fold(&cached, window, plans)
		if s.Drop(now - overlap - 1); step%20 != 0 {
			continue
		}
		var c wire.Codec
		var restored Slices
		s.Code(&c, 1)
		c.Read(c.Bytes())
		restored.Code(&c, 1)
		restored.Fold(&fresh, window, plans)
		var want int64
		for _, at := range added {
			if window <= at && at < window+overlap {
				want++
			}
		}
		if cached.Readings != want || want > 0 && cached.Cells[0] != fresh.Cells[0] {
			t.Fatalf("step %d: %+v cached, %+v afresh, %d readings", step, cached, fresh, want)
		}
	}
}

func BenchmarkFoldOneHourOfSeconds(b *testing.B) {
	const overlap = 3600
	plans, reading := make([]aggregates.Plan, 3), aggregates.Reading{Values: []aggregates.Value{{Field: 0}, {Field: 1}, {Field: 2}}}
	var s Slices
	var folded aggregates.Set
	for at := int64(0); at < overlap || b.Loop(); at++ {
		set, _ := s.Change(at-overlap+1, at, 0)
		set.Add(&reading, plans)
		folded.Reset()
		s.Fold(&folded, at-overlap+1, plans)
		s.Drop(at - overlap + 1)
	}
}

func TestAdaptiveWindowsAreAlignedAndSettleOnTheRate(t *testing.T) {
	w := &configs.Window{Target: 20, MinSize: configs.Duration(time.Second), MaxSize: configs.Duration(256 * time.Second)}
	var a Adaptive
	var at, start, end int64
	for _, tc := range []struct{ interval, size time.Duration }{
		{1600 * time.Millisecond, 32 * time.Second}, {200 * time.Millisecond, 4 * time.Second},
		{time.Minute, 256 * time.Second}, {time.Millisecond, time.Second},
	} {
		for until := at + int64(max(500*tc.interval, 10*time.Minute)); at < until; at += int64(tc.interval) {
			a.Observe(at, w)
			s, e := a.Window(at, w)
			if s%(e-s) != 0 || s != start && s < end || s == start && e != end && at > 0 {
				t.Fatalf("[%d, %d) follows [%d, %d)", s, e, start, end)
			}
			if next, _ := a.Window(end, w); s != start && next != end {
				t.Fatalf("a gap after %d", end)
			}
			start, end = s, e
		}
		if size := time.Duration(end - start); size != tc.size {
			t.Errorf("a reading every %v gives windows of %v, not %v", tc.interval, size, tc.size)
		}
	}
}
