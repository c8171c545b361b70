package series_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"weir/aggregates"
	"weir/history"
	"weir/series"
	"weir/state/wire"
	"weir/stream"
	"weir/watermark"
	"weir/windows"
)

const epoch = stream.Time(1767225600 * time.Second)

// books is one device, and the totals that it has been credited in each minute.
type books struct {
	*series.Tracker
	series.Device
	clock   watermark.Clock
	now     stream.Running
	totals  map[entry]float64
	credits int
	repacks bool // after each reading
}

type entry struct {
	field  string
	part   aggregates.Parts
	minute stream.Time
}

func newBooks(counter series.Counter, aggregateNames ...string) *books {
	rules := series.Rules{
		Selection: aggregates.NewSelection(aggregates.SelectionSpec{Aggregates: aggregateNames}, nil), Counter: counter,
		Timeline:     windows.Sliding(windows.Nanoseconds(0), int64(time.Minute), int64(time.Minute)),
		StandsBeside: true, FollowsSetBacks: true, UsesHistory: true, MaxStride: series.Remembered, MaxKept: 1000,
	}
	b := &books{Tracker: &series.Tracker{Rules: rules, History: new(history.Log)}, totals: map[entry]float64{}}
	b.History.Attach(history.NewStore(nil), 1<<30)
	b.Device = series.Device{Name: stream.Labels("d"), Fields: new(series.Fields), Incidents: new(series.Incidents)}
	return b
}

func reading(second float64, field string, v float64) stream.Reading {
	value := stream.Float(v)
	if math.IsNaN(v) {
		value = stream.Value{}
	}
	return stream.Reading{Time: epoch + stream.Time(second*1e9), Fields: []stream.Field{{Name: field, Value: value}}}
}

func (b *books) add(readings ...stream.Reading) *books {
	for _, r := range readings {
		b.now = max(b.now, stream.Running(r.Time-epoch))
		if r.Fields[0].Value.Kind() == stream.KindNull {
			b.book(b.End(nil, b.Device, &r, new(watermark.Silent(&b.clock))))
		} else {
			marks := watermark.Generator{Strategy: watermark.Strategy{OutOfOrderness: 5 * time.Second}}
			b.book(b.Track(nil, b.Device, &r, new(marks.Observe(&b.clock, &r, b.now))))
		}
		if b.repacks {
			var c wire.Codec
			c.Read(b.packed())
			b.Fields = new(series.Fields)
			b.Fields.Code(&c)
		}
	}
	return b
}

func (b *books) packed() []byte {
	var c wire.Codec
	b.Fields.Code(&c)
	return c.Bytes()
}

func (b *books) finish() *books {
	b.book(b.Flush(nil, b.Device, new(watermark.Silent(&b.clock)), true))
	return b
}

func (b *books) book(credits []aggregates.Credit) {
	orZero := func(v stream.Value) float64 {
		if !v.IsNumber() {
			return 0
		}
		return v.Float()
	}
	b.credits += len(credits)
	for _, c := range credits {
		amount := orZero(c.Is) - orZero(c.Was)
		if c.Part != aggregates.Level {
			b.totals[entry{c.Field, c.Part, c.To.Floor(time.Minute)}] += amount
			continue
		}
		for from := c.From; from < c.To; from = b.Timeline.NextEnd(from) {
			b.totals[entry{c.Field, c.Part, from.Floor(time.Minute)}] += amount * min(c.To, b.Timeline.NextEnd(from)).Sub(from).Seconds()
		}
	}
}

func (b *books) total(part aggregates.Parts) (sum float64) {
	for e, amount := range b.totals {
		if e.part == part {
			sum += amount
		}
	}
	return sum
}

func (b *books) differsFrom(want *books) error {
	for _, e := range slices.Concat(slices.Collect(maps.Keys(b.totals)), slices.Collect(maps.Keys(want.totals))) {
		if math.Abs(b.totals[e]-want.totals[e]) > 1e-5 {
			return fmt.Errorf("%s, part %d, at %v: %v, not %v", e.field, e.part, e.minute.Sub(epoch), b.totals[e], want.totals[e])
		}
	}
	if *b.Incidents != *want.Incidents {
		return fmt.Errorf("%+v, not %+v", *b.Incidents, *want.Incidents)
	}
	return nil
}

func TestTheCounterRule(t *testing.T) {
	always, never := series.Counter{Resets: series.ResetsAlways}, series.Counter{Resets: series.ResetsNever}
	for _, tc := range []struct {
		name      string
		counter   series.Counter
		values    []float64
		want      string // by minute, from the second reading's
		incidents series.Incidents
	}{
		{name: "across a wrap", counter: series.Counter{Wrap: 65536}, values: []float64{65530, 4}, want: "[10]"},
		{name: "too far for a wrap", counter: series.Counter{Wrap: 65536}, values: []float64{900, 4}, want: "[4]", incidents: series.Incidents{Resets: 1}},
		{name: "a spike", values: []float64{500, 65535, 502}, want: "[0 2]", incidents: series.Incidents{Spikes: 1}},
		{name: "a spike of garbage", values: []float64{500, 501, 3e38, 502}, want: "[1 0 1]", incidents: series.Incidents{Spikes: 1}},
		{name: "a spike, and then 0", values: []float64{500, 501, 65535, 0, 502}, want: "[1 0 0 1]", incidents: series.Incidents{Dips: 1, Spikes: 1}},
		{name: "a leap that stays", values: []float64{500, 501, 4e9, 4e9 + 1}, want: "[1 3.999999499e+09 1]"},
		{name: "a glitch", values: []float64{7310.4, 0, 0, 7311.1}, want: "[0 0 0.7]", incidents: series.Incidents{Dips: 1}},
		{name: "a glitch above zero", values: []float64{7310.4, 3, 7311.1}, want: "[0 0.7]", incidents: series.Incidents{Dips: 1}},
		{name: "a reset", values: []float64{100, 104, 109, 2, 5, 6}, want: "[4 5 2 3 1]", incidents: series.Incidents{Resets: 1}},
		{name: "events", values: []float64{0, 200, 0, 230, 0, 190}, want: "[200 0 230 0 190]", incidents: series.Incidents{Resets: 2}},
		{name: "a new meter", values: []float64{900, 901, 300, 301, 302, 303}, want: "[1 0 1 1 1]", incidents: series.Incidents{Dips: 1}},
		{name: "a dip", values: []float64{240.5, 240.789, 240.788, 241}, want: "[0.289 0 0.211]", incidents: series.Incidents{Dips: 1}},
		{name: "always", counter: always, values: []float64{900, 901, 300, 302}, want: "[1 300 2]", incidents: series.Incidents{Resets: 1}},
		{name: "never", counter: never, values: []float64{0, 200, 0, 230}, want: "[200 0 30]", incidents: series.Incidents{Dips: 1}},
	} {
		b := newBooks(tc.counter, "increase")
		b.repacks = true
		for i, v := range tc.values {
			b.add(reading(float64(60*i), "n", v))
		}
		var got []float64
		for i := 1; i < len(tc.values); i++ {
			got = append(got, math.Round(1000*b.totals[entry{"n", aggregates.Counter, epoch.Add(time.Duration(i) * time.Minute)}])/1000+0)
		}
		if fmt.Sprint(got) != tc.want || *b.Incidents != tc.incidents {
			t.Errorf("%s: got %v and %+v, want %s and %+v", tc.name, got, *b.Incidents, tc.want, tc.incidents)
		}
	}
}

func TestACounterWhoseClockStepsBackGivesLastLessFirst(t *testing.T) {
	for _, start := range []float64{0, 50_000} {
		for _, interval := range []float64{0.5, 1, 10, 60} {
			for _, back := range []float64{2, 7, 600, 3600, 7200} {
				for _, stepAt := range []int{5, 300, 700} {
					const readings = 720
					b := newBooks(series.Counter{}, "increase")
					for i := range readings {
						second := 10_000 + float64(i)*interval
						if i >= stepAt {
							second -= back
						}
						b.add(reading(second, "n", start+float64(i)))
					}
					if got := b.finish().total(aggregates.Counter); got != readings-1 {
						t.Errorf("from %v, every %v s, back by %v s at reading %d: %v, not %d", start, interval, back, stepAt, got, readings-1)
					}
				}
			}
		}
	}
}

// dailyCounters say how far each rises in the five minutes from an hour of the day.
var dailyCounters = map[string]func(random *rand.Rand, hour, weather float64) float64{
	"solar": func(random *rand.Rand, hour, weather float64) float64 {
		return math.Round(40*weather*random.Float64()*max(0, math.Sin((hour-6)/12*math.Pi))) / 100
	},
	"rain": func(random *rand.Rand, _, weather float64) float64 {
		return 0.2 * math.Floor(max(0, weather-0.6)*12*math.Pow(random.Float64(), 6))
	},
	"irrigation": func(random *rand.Rand, hour, weather float64) float64 {
		if hour < 5 || hour > 5+weather {
			return 0
		}
		return float64(90 + random.IntN(20))
	},
	"events": func(random *rand.Rand, _, _ float64) float64 { return math.Floor(4 * math.Pow(random.Float64(), 20)) },
}

// daily returns a counter's readings, which start again at each period, and the most that any rule can see of its rises.
func daily(random *rand.Rand, name string, days, period int) (readings []stream.Reading, risen float64) {
	var value, weather float64
	for i := range days * 288 {
		if i%288 == 0 {
			weather = random.Float64()
		}
		if rise := dailyCounters[name](random, float64(i%288)/12, weather); i%period == 0 {
			value = 0
		} else {
			value, risen = value+rise, risen+rise
		}
		readings = append(readings, reading(float64(300*i), "n", value))
	}
	return readings, risen
}

func TestCountersThatResetDailyOrHourlyAreExact(t *testing.T) {
	for name := range dailyCounters {
		for _, period := range []int{288, 12} {
			readings, want := daily(rand.New(rand.NewPCG(1, 2)), name, 120, period)
			if got := newBooks(series.Counter{}, "increase").add(readings...).total(aggregates.Counter); math.Abs(got-want) > 1e-6 || want == 0 {
				t.Errorf("%s, reset every %d readings: %v, not %v", name, period, got, want)
			}
		}
	}
}

// disorder delays some readings by a few places or by many, and some runs of them for long.
func disorder(random *rand.Rand, sorted []stream.Reading, gaps int) []stream.Reading {
	places, order := make([]int, len(sorted)), make([]int, len(sorted))
	for i := range places {
		places[i], order[i] = 2*i, i
		if i > 3 && random.IntN(20) == 0 {
			places[i] += 1 + 2*random.IntN([]int{4, 200}[random.IntN(2)])
		}
	}
	for range gaps {
		from, length, delay := 4+random.IntN(len(sorted)), random.IntN(len(sorted)/gaps), random.IntN(2*len(sorted))
		for i := from; i < min(from+length, len(sorted)); i++ {
			places[i] = 2*(from+length) + delay
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return places[a] - places[b] })
	var arrivals []stream.Reading
	for _, i := range order {
		arrivals = append(arrivals, sorted[i])
	}
	return arrivals
}

func TestDailyCountersComeOutAsIfSorted(t *testing.T) {
	for name := range dailyCounters {
		for seed := range uint64(12) {
			random := rand.New(rand.NewPCG(seed, 3))
			sorted, _ := daily(random, name, 6, 288)
			want := newBooks(series.Counter{}, "increase").add(sorted...).finish()
			if err := newBooks(series.Counter{}, "increase").add(disorder(random, sorted, 1+int(seed))...).finish().differsFrom(want); err != nil {
				t.Errorf("%s, seed %d: %v", name, seed, err)
			}
		}
	}
}

func TestStatesAndFaultyMetersComeOutAsIfSorted(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 4))
		var sorted []stream.Reading
		second, meter := 0.0, 70_000.0
		for range 500 {
			second += float64(3 + random.IntN([]int{20, 20, 400}[random.IntN(3)]))
			meter += float64(random.IntN(5))
			choices := []stream.Reading{
				reading(second, "state", float64(random.IntN(3))), reading(second, "state", math.NaN()), reading(second, "rare", 7),
				reading(second, "meter", 0), reading(second, "meter", 1e6), reading(second, "meter", meter),
			}
			sorted = append(sorted, choices[min(random.IntN(40), len(choices)-1)])
		}
		play := func(readings []stream.Reading) *books {
			b := newBooks(series.Counter{}, "integral", "difference")
			b.Selection = aggregates.NewSelection(aggregates.SelectionSpec{
				Aggregates: []string{"integral", "difference"},
				Listed:     []aggregates.Listed{{Name: "state"}, {Name: "rare"}, {Name: "meter", Aggregates: []string{"increase", "difference"}}},
			}, nil)
			b.Hold, b.repacks = time.Duration(seed%3)*100*time.Second, seed%4 == 0
			return b.add(readings...).finish()
		}
		if err := play(disorder(random, sorted, 1+int(seed%20))).differsFrom(play(sorted)); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}

func TestBacklogsFillAnyNumberOfGapsInLinearWork(t *testing.T) {
	const readings, cycle = 20_000, 100
	for _, interval := range []float64{1, 30} {
		var sorted, live, backlog []stream.Reading
		for i := range readings {
			r := reading(float64(i)*interval, "n", float64(1000+3*i+i%3))
			if sorted = append(sorted, r); i%cycle < 40 || i%cycle == cycle-1 {
				live = append(live, r)
			} else {
				backlog = append(backlog, r)
			}
		}
		b, largest := newBooks(series.Counter{}, "increase", "integral"), 0
		for _, r := range slices.Concat(live, backlog) {
			largest = max(largest, len(b.add(r).packed()))
		}
		if err := b.finish().differsFrom(newBooks(series.Counter{}, "increase", "integral").add(sorted...).finish()); err != nil {
			t.Errorf("every %v s: %v", interval, err)
		}
		if largest > 1200 || b.credits > 6*readings {
			t.Errorf("every %v s: a record of %d bytes, and %d credits", interval, largest, b.credits)
		}
	}
}

func TestAFastRegularMeterLeavesNothingInHistory(t *testing.T) {
	b := newBooks(series.Counter{}, "increase", "time_mean")
	for i := range 10_000 {
		b.add(reading(float64(i), "n", float64(5000+i)))
	}
	if b.History.Bytes() > 0 || len(b.packed()) > 600 {
		t.Errorf("%d bytes in history, and %d in the record", b.History.Bytes(), len(b.packed()))
	}
}

func FuzzFields(f *testing.F) {
	f.Add(newBooks(series.Counter{}, "increase", "integral").add(reading(0, "n", 900), reading(70, "n", 0), reading(400, "m", 1)).packed())
	f.Fuzz(func(_ *testing.T, packed []byte) {
		var c wire.Codec
		c.Read(packed)
		b := newBooks(series.Counter{}, "increase", "integral")
		b.Fields.Code(&c)
		if c.Err() == nil {
			b.Track(nil, b.Device, new(reading(30, "n", 901)), new(watermark.Silent(&b.clock)))
		}
	})
}
