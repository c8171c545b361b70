package status

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"weir/stream"
)

func TestThinningKeepsEveryExtreme(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		var all []Sample
		var kept thinner
		at, value := noon, 0.0
		for range 1 + random.IntN(6000) {
			at, value = at.Add(time.Duration(1+random.Int64N(1<<(10+seed)))), value+random.NormFloat64()
			all = append(all, Sample{Time: at, Value: value})
			kept.add(all[len(all)-1])
		}
		got := kept.finish()
		isSorted := slices.IsSortedFunc(got, func(a, b Sample) int { return a.Time.Compare(b.Time) })
		if len(got) > maxSamples+1 || !isSorted || got[len(got)-1] != all[len(all)-1] || len(all) <= maxSamples && len(got) != len(all) {
			t.Fatalf("seed %d: %d of %d were kept; in order: %t", seed, len(got), len(all), isSorted)
		}
		low, high := map[time.Time]float64{}, map[time.Time]float64{}
		for _, s := range got {
			stretch := s.Time.Truncate(kept.stretch)
			if _, known := low[stretch]; !known {
				low[stretch], high[stretch] = s.Value, s.Value
			}
			low[stretch], high[stretch] = min(low[stretch], s.Value), max(high[stretch], s.Value)
		}
		for _, s := range all {
			if stretch := s.Time.Truncate(kept.stretch); s.Value < low[stretch] || s.Value > high[stretch] {
				t.Fatalf("seed %d: %v is outside what was kept of its stretch", seed, s)
			}
		}
	}
}

func TestWhereAPlotEnds(t *testing.T) {
	const minute, hour, day = time.Minute, time.Hour, 24 * time.Hour
	for _, tc := range []struct {
		name             string
		watermark        time.Duration // these are from now
		results, want    []time.Duration
		endsEarly, ahead bool
	}{
		{"at the present", 0, []time.Duration{-2 * hour, -30 * minute, -minute}, []time.Duration{-30 * minute, -minute}, false, false},
		{"at the time of a fast clock", 2 * hour, []time.Duration{30 * minute, 119 * minute}, []time.Duration{119 * minute}, false, false},
		{"before a reading from next year", 0, []time.Duration{-minute, 365 * day}, []time.Duration{-minute}, false, true},
		{"at a silent device's last result", -3 * day, []time.Duration{-4 * day, -3*day - 9*minute, -3 * day}, []time.Duration{-3*day - 9*minute, -3 * day}, true, false},
		{"at the start of a month's window", 0, []time.Duration{-50 * day, -20 * day}, []time.Duration{-20 * day}, true, false},
		{"next year, if that is all there is", 365 * day, []time.Duration{365 * day}, []time.Duration{365 * day}, true, false},
	} {
		s := healthySite().add(func(d *Device) { d.Watermark = noon.Add(tc.watermark) }, "a")
		for _, at := range tc.results {
			start := instant(noon.Add(at))
			s.history = append(s.history, stream.Result{Start: start, Point: start,
				Fields: []stream.Field{{Name: "t_count", Value: stream.Float(1)}, {Name: "t_max", Value: stream.Float(2)}}})
		}
		plot, err := plotDevice(t.Context(), s, "env", s.devices[0].ID, "hour", "another device's field")
		if err != nil {
			t.Fatal(err)
		}
		var got []time.Duration
		for _, p := range plot.Points {
			got = append(got, p.Time.Sub(noon))
		}
		if !slices.Equal(got, tc.want) || plot.EndsEarly != tc.endsEarly || plot.FirstAhead.IsZero() == tc.ahead || plot.Field != "t_max" || plot.RecentOnly {
			t.Errorf("%s: %v in %+v", tc.name, got, plot)
		}
	}
}
