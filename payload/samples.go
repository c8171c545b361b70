package payload

import (
	"errors"
	"math"

	"github.com/valyala/fastjson"
)

var errNoInterval = errors.New("the samples have no usable interval; check samples.interval_from or samples.rate_from")

// maxSeriesSpan keeps every sample's time within the range of an int64.
const maxSeriesSpan = 10 * 365 * 24 * 3600 * 1e9

// samples says how far apart the items of an array were measured.
type samples struct {
	fixed                  float64 // nanoseconds
	intervalFrom, rateFrom path
	unit                   float64
	timeOfLast             bool
}

// series is an array of samples.
type series struct {
	name  span // in jsonReader.prefix
	items []*fastjson.Value
}

func newSamples(settings *Samples) *samples {
	if settings == nil {
		return nil
	}
	s := &samples{
		fixed: float64(settings.Interval), unit: float64(settings.Unit), timeOfLast: settings.TimeOfLast,
		intervalFrom: parsePath(settings.IntervalFrom), rateFrom: parsePath(settings.RateFrom),
	}
	if settings.Rate > 0 {
		s.fixed = 1e9 / settings.Rate
	}
	return s
}

// interval returns the nanoseconds between a record's samples, or 0.
func (s *samples) interval(j *jsonReader) float64 {
	if s == nil {
		return 0
	}
	if count, ok := j.number(s.intervalFrom); ok {
		return count * s.unit
	}
	if rate, ok := j.number(s.rateFrom); ok {
		return 1e9 / rate
	}
	return s.fixed
}

func (d *Decoder) noteSeries(items []*fastjson.Value) {
	j := &d.json
	if len(items) == 0 {
		return
	}
	if d.limits.Fields > 0 && len(j.series) >= d.limits.Fields {
		d.refuseFields()
		return
	}
	start := len(j.prefix)
	j.prefix = append(j.prefix, d.record.name...)
	j.series = append(j.series, series{span{int32(start), int32(len(j.prefix))}, items})
}

// readSeries gives a reading for each index of the record's arrays. The record's other
// numbers go with the sample that has its time, and its texts with all of them.
func (d *Decoder) readSeries(interval float64) {
	j, r := &d.json, &d.record
	longest := 0
	for _, s := range j.series {
		longest = max(longest, len(s.items))
	}
	if !(interval > 0 && interval*float64(longest) < maxSeriesSpan) {
		d.reject("samples", errNoInterval)
		return
	}
	// Samples cannot have been measured after they arrived.
	at, fromEnd := r.at, d.shape.samples.timeOfLast || r.at.onArrival
	j.texts, j.values = append(j.texts[:0], r.texts...), append(j.values[:0], r.values...)
	for i := 0; i < longest && d.fatal == nil; i++ {
		step := i
		if fromEnd {
			step -= longest - 1
		}
		d.begin()
		r.at.time = at.time + int64(math.Round(float64(step)*interval))
		for _, s := range j.series {
			index := step
			if fromEnd {
				index += len(s.items) - 1
			}
			if index >= 0 && index < len(s.items) {
				r.name = append(r.name[:0], j.prefix[s.name.start:s.name.end]...)
				d.walk(s.items[index], false)
			}
		}
		d.commitSample()
		if step == 0 && len(j.values) > 0 {
			r.values, r.texts = append(r.values[:0], j.values...), r.texts[:0]
			d.commitSample()
		}
	}
}

func (d *Decoder) commitSample() {
	if r := &d.record; !r.empty() {
		r.texts = append(r.texts, d.json.texts...)
		d.commit(false)
	}
}
