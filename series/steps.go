package series

import (
	"iter"
	"time"

	"weir/aggregates"
	"weir/history"
	"weir/state/wire"
	"weir/stream"
	"weir/watermark"
)

const stepsKind = 's'

// Steps is what a device has said of one thing through time, such as its order. Each value stands until the next.
type Steps struct {
	Name string
	said series
}

// Size is about how many bytes it holds.
func (s *Steps) Size() int { return 80 + len(s.Name) + s.said.size() }

// Code writes or reads the steps.
func (s *Steps) Code(c *wire.Codec) {
	c.String(&s.Name)
	s.said.code(c)
}

// Latest is the value with the latest time, or null.
func (s *Steps) Latest() stream.Value {
	if last := s.said.last(); last != nil {
		return last.value
	}
	return stream.Value{}
}

// Recorder keeps Steps, the older parts of them in history. It is for one goroutine.
type Recorder struct {
	store  store
	cursor cursor
}

// maxSteps is how many samples of Steps stay in memory, however recent.
const maxSteps = 4096

// Attach gives it the pipeline's history of samples.
func (r *Recorder) Attach(log *history.Log) { r.store.log, r.store.maxTail = log, maxSteps }

func (r *Recorder) seek(s *Steps, device stream.Labels, t stream.Time) *cursor {
	s.said.nameBlocks(owner{device, s.Name, stepsKind})
	r.cursor.seek(&r.store, &s.said, t)
	return &r.cursor
}

// Change is a time in which one value has taken the place of another.
type Change struct {
	Was      stream.Value
	From, To stream.Time
}

// Note adds what was said at a time, and returns what that changes, if anything. A straggler whose
// neighbours are no longer known is left out. None is expected more than disorder behind this one.
func (r *Recorder) Note(s *Steps, device stream.Labels, at stream.Time, v stream.Value, disorder time.Duration) (change Change, changed bool) {
	if last := s.said.last(); last != nil && last.time.Sub(at) > watermark.Implausible { // a clock has gone back for good
		s.said.restart()
	}
	c := r.seek(s, device, at)
	if !c.known() {
		return change, false
	}
	if before := c.before(); before != nil && before.value != v {
		change, changed = Change{before.value, at, stream.EndOfTime}, true
		if after := c.after(); after != nil {
			change.To = after.time
		}
	}
	c.insert(&sample{time: at, value: v})
	c.close()
	if len(s.said.tail) > s.said.tidyAt {
		r.store.tidy(&s.said, owner{device, s.Name, stepsKind}, thinEqual, at.Add(-disorder), uint32(uint64(at)*0x9e3779b97f4a7c15>>32))
	}
	return change, changed
}

// At returns the value that stood at a time, and when it was last said. It is null if none is known.
func (r *Recorder) At(s *Steps, device stream.Labels, t stream.Time) (v stream.Value, said stream.Time) {
	c := r.seek(s, device, t)
	before, after := c.before(), c.after()
	switch {
	case before == nil && after != nil && after.time.Sub(t) > watermark.Implausible: // the device has lost its clock
		return s.Latest(), t
	case before == nil || c.lost:
		return stream.Value{}, t
	case !c.known(): // it was said again and again
		return before.value, t
	}
	return before.value, before.time
}

// Split cuts a credit where the value changes, and gives each piece with the value of its time. A meter's
// move is one piece, at the reading that showed it. Before the first value that is known, that one stands.
func (r *Recorder) Split(s *Steps, device stream.Labels, credit *aggregates.Credit) iter.Seq2[stream.Value, aggregates.Credit] {
	return func(yield func(stream.Value, aggregates.Credit) bool) {
		piece, at := *credit, credit.From
		if credit.Part&aggregates.Spread == 0 {
			at = credit.To
		}
		c := r.seek(s, device, at)
		var value stream.Value
		if before := c.before(); before != nil {
			value = before.value
		} else if after := c.after(); after != nil {
			value = after.value
		}
		for after := c.after(); after != nil && after.time < credit.To; after = c.after() {
			if after.value != value {
				piece.To = max(after.time, piece.From)
				if piece.From < piece.To && !yield(value, piece) {
					return
				}
				value, piece.From, piece.To = after.value, piece.To, credit.To
			}
			c.next()
		}
		yield(value, piece)
	}
}

// Standing appends all the time that has been credited for a device's values between two times, as if it were new.
func (t *Tracker) Standing(out credits, d Device, timing *watermark.Timing, from, to stream.Time) credits {
	v := t.visit(out, d, timing)
	for i := range d.Fields.list {
		f := &d.Fields.list[i]
		end := min(to, f.credited)
		if len(f.level.tail) == 0 || from >= end {
			continue
		}
		c := &v.values
		v.seek(c, &f.level, f.owner(&v, levelKind), from)
		v.is = v.is[:0]
		for !c.lost {
			after := c.after()
			if after == nil || after.time >= end {
				v.is = v.stands(v.is, c.before(), after, from, end)
				break
			}
			v.is = v.stands(v.is, c.before(), after, from, after.time)
			c.next()
		}
		v.creditDifference(f, nil, v.is)
	}
	return v.out
}
