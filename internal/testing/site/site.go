// Package site simulates a factory with real quantities: meters, machines and tanks. Its devices misreport them, and
// its network delays and reorders. Its totals come from the quantities, and owe nothing to weir's rules.
package site

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

// Start is when the site's devices begin, by their own clocks.
var Start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// Pipeline reads the site. It is an item of a config's pipelines, and its measurement is site.
const Pipeline = `  - name: site
    topic: "site/{device}"
    time: {field: ts, unit: ms}
    window: {type: tumbling, size: 1m}
    dedup: {unchanged: true}
    fields:
      - {name: wh, aggregates: [increase]}
      - {name: pulses, aggregates: [increase], counter: {wrap: 65536}}
      - {name: parts, aggregates: [increase]}
      - {name: running, expr: 'state == "RUN"', aggregates: [integral]}
      - {name: watts, aggregates: [integral]}
      - {name: setpoint, aggregates: [count]}
      - {name: litres, aggregates: [difference]}
`

// Message is what a device publishes, and when it arrives.
type Message struct {
	Topic, Payload string
	Arrives        time.Duration // since Start
}

// Total names the sum of one result field over all of a device's windows.
type Total struct{ Device, Field string }

// Site is the messages of one run, in the order of their arrival, and what really happened.
type Site struct {
	Messages []Message
	Truth    map[Total]float64
}

const tick = 10 * time.Second

// New runs the site for a time, which must be at least ten minutes.
func New(seed uint64, length time.Duration) *Site {
	s := &Site{Truth: map[Total]float64{}}
	for i, name := range slices.Sorted(maps.Keys(kinds)) {
		d := &device{site: s, name: name, random: rand.New(rand.NewPCG(seed, uint64(i))), ticks: int(length / tick)}
		kinds[name](d)
	}
	slices.SortStableFunc(s.Messages, func(a, b Message) int { return cmp.Compare(a.Arrives, b.Arrives) })
	return s
}

// Check compares a database's totals with the truth.
func (s *Site) Check(got map[Total]float64) error {
	var wrong []error
	for total, want := range s.Truth {
		if sum, found := got[total]; !found || math.Abs(sum-want) > 1e-6*max(1, math.Abs(want)) {
			wrong = append(wrong, fmt.Errorf("%s of %s is %v, and was really %v", total.Field, total.Device, sum, want))
		}
	}
	return errors.Join(wrong...)
}

// device is one of the site's, with its link.
type device struct {
	site   *Site
	name   string
	random *rand.Rand
	ticks  int

	now       time.Duration
	clock     time.Duration // how far ahead its clock is
	inOrder   bool          // its link is never late
	downUntil time.Duration // what it sends before then goes out a minute after, behind newer readings
}

// each runs a device from its second tick on.
func (d *device) each(step func(i int)) {
	for i := 1; i < d.ticks; i++ {
		d.now = time.Duration(i) * tick
		step(i)
	}
}

// faulty reports that a device misreports now. It never does so twice in a row, nor at either end, where nobody could tell.
func (d *device) faulty(i int) bool { return i%8 == 0 && i < d.ticks-8 && d.random.IntN(2) == 0 }

func (d *device) happened(field string, amount float64) { d.site.Truth[Total{d.name, field}] += amount }

func (d *device) send(format string, values ...any) { d.sendStamped(d.now+d.clock, format, values...) }

func (d *device) sendStamped(stamp time.Duration, format string, values ...any) {
	payload := fmt.Sprintf(`{"ts":%d,%s}`, Start.Add(stamp).UnixMilli(), fmt.Sprintf(format, values...))
	d.site.Messages = append(d.site.Messages, Message{"site/" + d.name, payload, d.arrival()})
}

func (d *device) arrival() time.Duration {
	switch luck := d.random.IntN(100); {
	case d.inOrder || d.now < 3*tick:
		return d.now
	case d.now < d.downUntil:
		return d.downUntil + time.Minute
	case luck < 2:
		d.downUntil = d.now + time.Duration(3+d.random.IntN(30))*tick
	case luck < 7:
		return d.now + time.Duration(d.random.Int64N(int64(4*time.Minute)))
	}
	return d.now + time.Duration(d.random.Int64N(int64(3*time.Second)))
}
