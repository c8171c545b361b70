package main

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/influxdata/line-protocol/v2/lineprotocol"
)

// A ledger holds points as InfluxDB would: a write to the same series and time replaces the last.
// It leaves out those of the closing readings.
type ledger struct {
	traffic *traffic
	points  map[pointKey]point
	counted int64 // the sum of temperature_count
	lines   int   // read, whether kept or not
}

type pointKey struct {
	series uint64 // a hash of the measurement, and of any order
	device int    // -1: none
	time   int64  // Unix nanoseconds
}

type point struct {
	totals
	fields   uint64 // a hash of every name and value
	received time.Time
}

type totals struct {
	counts [len(fieldNames)]int64
	sums   [len(fieldNames)]float64
}

func newLedger(tr *traffic) *ledger { return &ledger{traffic: tr, points: map[pointKey]point{}} }

func (l *ledger) read(lines io.Reader, precision lineprotocol.Precision, received time.Time) error {
	for decoder := lineprotocol.NewDecoder(lines); ; {
		if !decoder.Next() {
			return decoder.Err()
		}
		key, p, err := l.decodePoint(decoder, precision)
		if err != nil {
			return err
		}
		l.lines++
		if key.time/1e6 >= l.traffic.end() {
			continue
		}
		old, known := l.points[key]
		p.received = received
		if known {
			p.received = old.received
		}
		l.counted += p.counts[0] - old.counts[0]
		l.points[key] = p
	}
}

func (l *ledger) decodePoint(d *lineprotocol.Decoder, precision lineprotocol.Precision) (key pointKey, p point, err error) {
	measurement, err := d.Measurement()
	key = pointKey{series: xxhash.Sum64(measurement), device: -1}
	for err == nil {
		var name, value []byte
		name, value, err = d.NextTag()
		if name == nil {
			break
		}
		if string(name) == "device" {
			key.device = firstNumber(value)
		} else if string(name) == "order" {
			key.series += scramble(xxhash.Sum64(value))
		}
	}
	var means [len(fieldNames)]float64
	for err == nil {
		var name []byte
		var value lineprotocol.Value
		name, value, err = d.NextField()
		if name == nil {
			break
		}
		number := asNumber(value)
		p.fields += scramble(xxhash.Sum64(name) ^ math.Float64bits(number))
		field, aggregate, _ := bytes.Cut(name, []byte("_"))
		if i := slices.Index(fieldNames[:], string(field)); i >= 0 && string(aggregate) == "count" {
			p.counts[i] = int64(number)
		} else if i >= 0 && string(aggregate) == "mean" {
			means[i] = number
		} else if string(name) == l.traffic.countedField {
			p.counts[0] = int64(number)
		}
	}
	if err != nil {
		return key, p, err
	}
	for i, mean := range means {
		p.sums[i] = mean * float64(p.counts[i])
	}
	at, err := d.Time(precision, time.Time{})
	key.time = at.UnixNano()
	return key, p, err
}

func asNumber(v lineprotocol.Value) float64 {
	switch v.Kind() {
	case lineprotocol.Float:
		return v.FloatV()
	case lineprotocol.Int:
		return float64(v.IntV())
	default:
		return 0
	}
}

// firstNumber finds the 17 in both "d17" and "sensors/d17/env".
func firstNumber(text []byte) int {
	n := 0
	for i := bytes.IndexAny(text, "0123456789"); i >= 0 && i < len(text) && '0' <= text[i] && text[i] <= '9'; i++ {
		n = n*10 + int(text[i]-'0')
	}
	return n
}

type window struct {
	device int
	start  int64 // Unix milliseconds
}

func (a totals) plus(b totals) totals {
	for i := range a.counts {
		a.counts[i] += b.counts[i]
		a.sums[i] += b.sums[i]
	}
	return a
}

// equal allows for the rounding of a mean, which is far less than one reading's effect.
func (a totals) equal(b totals) bool {
	return a.counts == b.counts && slices.EqualFunc(a.sums[:], b.sums[:], func(x, y float64) bool { return math.Abs(x-y) <= 1e-11*math.Abs(y) })
}

// expected computes the reference job's results from the traffic alone.
func (l *ledger) expected() map[window]totals {
	windows := map[window]totals{}
	for i := range l.traffic.readings() {
		r := l.traffic.reading(i)
		var one totals
		for f, value := range r.values {
			one.counts[f], one.sums[f] = 1, float64(value)/100
		}
		w := l.traffic.windowOf(r.device, r.time)
		windows[w] = windows[w].plus(one)
	}
	return windows
}

// checkExact requires the points of each window to add up to its readings, with none to spare.
func (l *ledger) checkExact() error {
	got, want := map[window]totals{}, l.expected()
	for key, p := range l.points {
		w := l.traffic.windowOf(key.device, key.time/1e6)
		if _, known := want[w]; !known || key.time-w.start*1e6 >= 1e9 {
			return fmt.Errorf("device %d has a point at %d ns, where no window with readings starts", key.device, key.time)
		}
		got[w] = got[w].plus(p.totals)
	}
	wrong, example := 0, window{}
	for w := range want {
		if !got[w].equal(want[w]) {
			wrong, example = wrong+1, w
		}
	}
	if wrong > 0 {
		return fmt.Errorf("%d of %d windows are wrong, and %d of %d readings were counted; %+v has %+v, not %+v",
			wrong, len(want), l.counted, l.traffic.readings(), example, got[example], want[example])
	}
	return nil
}

// exactShare is the share of windows for which the device has a point with the right counts and
// means, at any time: Telegraf stamps a result with the time of its flush.
func (l *ledger) exactShare() float64 {
	byDevice := map[int][]totals{}
	for key, p := range l.points {
		byDevice[key.device] = append(byDevice[key.device], p.totals)
	}
	want, right := l.expected(), 0
	for w, sum := range want {
		if slices.ContainsFunc(byDevice[w.device], sum.equal) {
			right++
		}
	}
	return float64(right) / float64(len(want))
}

// checkWithin requires that there be points, and that the other ledger have each of them too.
func (l *ledger) checkWithin(other *ledger) error {
	if len(l.points) == 0 {
		return fmt.Errorf("there are no results")
	}
	for key, p := range l.points {
		if twin, known := other.points[key]; !known || twin.fields != p.fields {
			return fmt.Errorf("device %d at %d ns: run has %+v, and replay %+v", key.device, key.time, p.totals, twin.totals)
		}
	}
	return nil
}

// latencies returns, in order, the milliseconds from the sending of each reading that closed a
// window to the arrival of the request that first carried the window.
func (l *ledger) latencies(p *publisher) []float64 {
	received := map[window]time.Time{}
	for key, point := range l.points {
		if w := l.traffic.windowOf(key.device, key.time/1e6); w.start*1e6 == key.time {
			received[w] = point.received
		}
	}
	var all []float64
	for i := range l.traffic.readings() {
		r := l.traffic.reading(i)
		closed := l.traffic.windowOf(r.device, r.time-outOfOrderness-windowSize)
		if at, waiting := received[closed]; waiting {
			all = append(all, at.Sub(p.sentAt(i)).Seconds()*1000)
			delete(received, closed)
		}
	}
	slices.Sort(all)
	return all
}
