package windows

import (
	"math/rand/v2"
	"testing"
	"time"
	_ "time/tzdata"

	"weir/aggregates"
	"weir/state/wire"
	"weir/stream"
)

func TestGridBounds(t *testing.T) {
	minute := Sliding(Nanoseconds(0), 60e9, 60e9)
	local := func(zone string, counts CalendarUnit, size int64, offset time.Duration) *Grid {
		location, err := time.LoadLocation(zone)
		if err != nil {
			t.Fatal(err)
		}
		return Sliding(&Calendar{Zone: location, Counts: counts, Offset: offset}, size, size)
	}
	for _, tc := range []struct {
		name      string
		grid      *Grid
		at, start string
		length    time.Duration
	}{
		{"the last instant stays in", minute, "2026-01-01T00:00:59.999999999Z", "2026-01-01T00:00:00Z", time.Minute},
		{"before 1970 rounds down", minute, "1969-12-31T23:59:59Z", "1969-12-31T23:59:00Z", time.Minute},
		{"the short day", local("Europe/Berlin", Days, 1, 0), "2026-03-29T12:00:00Z", "2026-03-29T00:00:00+01:00", 23 * time.Hour},
		{"the long day", local("Europe/Berlin", Days, 1, 0), "2026-10-25T22:59:59Z", "2026-10-25T00:00:00+02:00", 25 * time.Hour},
		{"midnight skipped", local("America/Santiago", Days, 1, 0), "2026-09-06T12:00:00Z", "2026-09-06T01:00:00-03:00", 23 * time.Hour},
		{"midnight twice", local("America/Havana", Days, 1, 0), "2026-11-01T05:30:00Z", "2026-11-01T00:00:00-04:00", 25 * time.Hour},
		{"an offset is on the wall clock", local("Europe/Berlin", Days, 1, 6*time.Hour),
			"2026-03-29T03:59:00Z", "2026-03-28T06:00:00+01:00", 23 * time.Hour},
		{"weeks start on Monday", local("Asia/Kolkata", DaysFromMonday, 7, 0), "2026-01-04T12:00:00Z", "2025-12-29T00:00:00+05:30", 168 * time.Hour},
		{"a leap February", local("Pacific/Auckland", Months, 1, 0), "2028-01-31T11:00:00Z", "2028-02-01T00:00:00+13:00", 29 * 24 * time.Hour},
		{"quarters start in January", local("UTC", Months, 3, 0), "2026-06-30T00:00:00Z", "2026-04-01T00:00:00Z", 91 * 24 * time.Hour},
	} {
		at, _ := time.Parse(time.RFC3339, tc.at)
		start, _ := time.Parse(time.RFC3339, tc.start)
		got := tc.grid.Assign(nil, Placing{Time: stream.Time(at.UnixNano())}, nil)
		if len(got) != 1 || !got[0].Start.UTC().Equal(start) || got[0].End.Sub(got[0].Start) != tc.length {
			t.Fatalf("%s: got %v", tc.name, got)
		}
		if tc.grid.LastEnd(stream.Forever) <= got[0].End || tc.grid.NextEnd(-stream.Forever) >= got[0].End {
			t.Errorf("%s: the ends of time overflow", tc.name)
		}
	}
}

// Under inserts anywhere, folds and drops, a cached fold has the bits of one made afresh, and the right count.
func TestSlicesFoldTheSameWithOrWithoutTheirCache(t *testing.T) {
	const overlap = 700
	random, plans := rand.New(rand.NewPCG(1, 1)), []aggregates.Plan{{}}
	var s Slices
	var added []Number
	for step := range Number(6000) {
		now := step / 2
		at := now - Number(random.Int64N([]int64{1, 5, overlap / 2}[random.IntN(3)]))
		set := s.Change(at-overlap+1, at)
		set.Add(&aggregates.Row{Columns: []aggregates.Column{{Value: stream.Float(random.Float64())}}}, plans)
		added = append(added, at)
		window := now - overlap + Number(random.Int64N(overlap/2))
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
	plans, reading := make([]aggregates.Plan, 3), aggregates.Row{Columns: []aggregates.Column{{Value: stream.Float(1)}, {Field: 1, Value: stream.Float(2)}, {Field: 2, Value: stream.Float(3)}}}
	var s Slices
	var folded aggregates.Set
	for at := Number(0); at < overlap || b.Loop(); at++ {
		set := s.Change(at-overlap+1, at)
		set.Add(&reading, plans)
		folded.Reset()
		s.Fold(&folded, at-overlap+1, plans)
		s.Drop(at - overlap + 1)
	}
}

func TestAdaptiveWindowsAreAlignedAndSettleOnTheRate(t *testing.T) {
	a, k := Adaptive{Target: 20, MinSize: time.Second, MaxSize: 256 * time.Second}, new(Key)
	var at, start, end stream.Time
	for _, tc := range []struct{ interval, size time.Duration }{
		{1600 * time.Millisecond, 32 * time.Second}, {200 * time.Millisecond, 4 * time.Second},
		{time.Minute, 256 * time.Second}, {time.Millisecond, time.Second},
	} {
		for until := at.Add(max(500*tc.interval, 10*time.Minute)); at < until; at = at.Add(tc.interval) {
			w := a.Assign(nil, Placing{Time: at}, k)[0]
			s, e := w.Start, w.End
			if s%(e-s) != 0 || s != start && s < end || s == start && e != end && at > 0 {
				t.Fatalf("[%d, %d) follows [%d, %d)", s, e, start, end)
			}
			if next := around(end, a.sizeAt(k.sizes, end)).Start; s != start && next != end {
				t.Fatalf("a gap after %d", end)
			}
			start, end = s, e
		}
		if size := time.Duration(end - start); size != tc.size {
			t.Errorf("a reading every %v gives windows of %v, not %v", tc.interval, size, tc.size)
		}
	}
}
