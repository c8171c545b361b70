package payload

import (
	"errors"
	"math"
	"slices"

	"weir/payload/clock"
	"weir/payload/document"
	"weir/stream"
)

var errNoInterval = errors.New("the samples have no usable interval; check samples.interval_from or samples.rate_from")

// maxSeriesSpan keeps every sample's time within the range of an int64.
const maxSeriesSpan = 10 * 365 * 24 * 3600 * 1e9

// series is an array of samples.
type series struct {
	name   []byte
	array  *document.Node
	length int
	next   *document.Node // the first sample that is yet to be read
}

// sampler makes a reading of each index of a record's arrays.
type sampler struct {
	builder                *Builder
	fixed                  float64 // nanoseconds
	intervalFrom, rateFrom path
	unit                   float64
	timeOfLast             bool

	flat   flattener
	others []stream.Field // the record's scalars
}

func newSampler(settings *Samples, builder *Builder) *sampler {
	if settings == nil {
		return nil
	}
	s := &sampler{
		builder: builder, fixed: float64(settings.Interval), unit: float64(settings.Unit), timeOfLast: settings.TimeOfLast,
		intervalFrom: parsePath(settings.IntervalFrom), rateFrom: parsePath(settings.RateFrom), flat: flattener{builder: builder},
	}
	if settings.Rate > 0 {
		s.fixed = 1e9 / settings.Rate
	}
	return s
}

// interval returns the nanoseconds between a record's samples, or 0.
func (s *sampler) interval(record *scope) float64 {
	if count, ok := record.takeNumber(s.intervalFrom); ok {
		return count * s.unit
	}
	if rate, ok := record.takeNumber(s.rateFrom); ok {
		return 1e9 / rate
	}
	return s.fixed
}

// read takes the place of the commit of the record in hand, whose time is at.
func (s *sampler) read(all []series, at clock.Stamp, interval float64) {
	b, longest := s.builder, 0
	for i := range all {
		all[i].next = all[i].array.First()
		longest = max(longest, all[i].length)
	}
	isUsable := interval > 0 && interval*float64(longest) < maxSeriesSpan
	if !isUsable {
		b.report.Reject("samples", errNoInterval)
		return
	}
	// Steps count from the sample that has the record's time. None can have been measured after it arrived.
	first := 0
	if s.timeOfLast || at.OnArrival {
		first = 1 - longest
	}
	b.addEndings()
	s.others = append(s.others[:0], b.fields...)
	for step := first; step < first+longest && !b.report.Refused(); step++ {
		sampled := at
		sampled.Time += int64(math.Round(float64(step) * interval))
		b.Begin()
		s.addSamples(all, step)
		if step == 0 {
			s.addNumbers(sampled)
		}
		s.commit(sampled)
	}
}

func (s *sampler) addSamples(all []series, step int) {
	for i := range all {
		one := &all[i]
		hasBegun := step > -one.length // series that end together begin apart
		if !hasBegun || one.next == nil {
			continue
		}
		if one.next.IsContainer() {
			s.flat.flatten(one.next, one.name)
			s.builder.addLeaves(s.flat.leaves, nil)
		} else {
			s.builder.AddNode(s.builder.lookUp(one.name), one.next)
		}
		one.next = one.next.Next()
	}
}

// addNumbers gives the record's other numbers to the sample that has its time.
// If they have a name in common with it, they follow as a reading of their own.
func (s *sampler) addNumbers(at clock.Stamp) {
	b := s.builder
	if slices.ContainsFunc(s.others, func(f stream.Field) bool { return b.has(b.names.field(f.Name)) }) {
		s.commit(at)
		b.Begin()
	}
	for _, f := range s.others {
		if f.Value.IsNumber() || f.Value.Kind() == stream.KindText && b.names.field(f.Name).takesText() {
			b.put(b.names.field(f.Name), f.Value)
		} else if f.Value.Kind() == stream.KindNull {
			spelling, _ := f.Value.Text()
			b.end(b.names.field(f.Name), spelling)
		}
	}
}

// commit ends a sample. The record's texts go with every one, unless they are values that count.
func (s *sampler) commit(at clock.Stamp) {
	b := s.builder
	if b.Empty() {
		return
	}
	for _, f := range s.others {
		text, hasText := f.Value.Text()
		field := b.names.field(f.Name)
		if hasText && f.Value.Kind() != stream.KindNull && !b.has(field) && !field.takesText() {
			b.put(field, stream.Text(text))
		}
	}
	b.Commit(at, OneRecord)
}

func (s *sampler) release() {
	s.flat.release()
	s.others = nil
}
