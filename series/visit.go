package series

import (
	"time"

	"weir/aggregates"
	"weir/stream"
	"weir/watermark"
)

// visit is one call of a Tracker, for one device.
type visit struct {
	*Tracker
	Device
	timing           *watermark.Timing
	stampedOnArrival bool // the reading has no time, though others of its device have
	out              credits
}

// credit appends one, for the caller to give its values.
func (v *visit) credit(f *field, part aggregates.Parts, from, to stream.Time) *aggregates.Credit {
	v.out = append(v.out, aggregates.Credit{})
	c := &v.out[len(v.out)-1]
	c.Field, c.Part, c.From, c.To = f.name, part, from, to
	return c
}

func (v *visit) seek(c *cursor, s *series, of owner, t stream.Time) {
	s.nameBlocks(of)
	c.seek(&v.store, s, t)
}

func (v *visit) tidy(s *series, of owner, how thinning) {
	if len(s.tail) <= s.tidyAt {
		return
	}
	settled, last := v.timing.Mark, s.last().time
	if settled == -stream.Forever && v.store.log != nil {
		settled = last.Add(-time.Minute)
	}
	life := uint64(v.timing.Lag) + 3*uint64(last)
	v.store.tidy(s, of, how, settled, uint32(life*0x9e3779b97f4a7c15>>32))
}

func (v *visit) takeReading(r *stream.Reading) {
	if !v.StandsBeside {
		v.takeFields(r)
		return
	}
	v.take(v.Fields.presence(), sample{time: r.Time})
	v.takeFields(r)
	present, started := v.Fields.presence().newest()
	for i := range v.Fields.list {
		f := &v.Fields.list[i]
		if f.doubtful != nil && f.doubtful.time <= present {
			v.believe(f)
		}
		if started {
			v.standUntil(f, present)
		}
	}
}

func (v *visit) takeFields(r *stream.Reading) {
	fields, likely := v.Fields, 0
	for i := range r.Fields {
		given := &r.Fields[i]
		rules, isNull := v.rulesAt(i, given.Name), given.Value.Kind() == stream.KindNull
		endsLevel := isNull && rules.parts&aggregates.Spread != 0
		if rules.parts == 0 {
			continue
		}
		value := given.Value.As(rules.kind)
		isOfUse := value.IsNumber() || value.Kind() == stream.KindText && rules.parts&aggregates.OfText != 0
		if !endsLevel && !isOfUse {
			continue
		}
		place := fields.find(given.Name, likely)
		if place < 0 && isNull && v.MaxFields > 0 && len(fields.list) >= v.MaxFields {
			continue
		}
		if place < 0 {
			place, fields.list = len(fields.list), append(fields.list, field{name: rules.name, rules: rules})
		}
		likely = place + 1
		v.take(&fields.list[place], sample{time: r.Time, value: value})
	}
}

// take holds back a sample that leaps ahead until the next bears it out. Out of its place,
// a meter's reading would look like a reset, and count the whole meter again.
func (v *visit) take(f *field, s sample) {
	if v.metersInOrder() && f.meters(&s) {
		v.addInOrder(f, s)
	}
	if f.doubtful != nil && v.bearsOut(f, &s) {
		v.believe(f)
	}
	f.doubtful = nil
	if newest, started := f.newest(); started && v.timing.Doubtful() && s.time.Sub(newest) > watermark.Leap {
		f.doubtful = new(s)
		return
	}
	v.add(f, s)
}

// bearsOut reports that a sample agrees with the doubtful one. A counter that reads more, and earlier, does not.
func (v *visit) bearsOut(f *field, s *sample) bool {
	readsMoreEarlier := s.time < f.doubtful.time && f.doubtful.amount().Below(s.amount())
	if readsMoreEarlier && v.FollowsSetBacks && f.rules.parts&aggregates.Counter != 0 {
		return false
	}
	return f.doubtful.time.Sub(s.time) <= watermark.Leap
}

func (v *visit) believe(f *field) {
	if s := f.doubtful; s != nil {
		f.doubtful = nil
		v.add(f, *s)
	}
}

func (v *visit) add(f *field, s sample) {
	if !v.followClock(f, &s) {
		return
	}
	if f == v.Fields.runs {
		v.addPresence(s.time)
		return
	}
	if f.meters(&s) && !v.metersInOrder() {
		v.addToMeter(f, s)
	}
	if f.rules.parts&aggregates.Spread != 0 {
		v.addToLevel(f, s)
	}
}

// followClock starts a field again if its device's clock has gone far back. It reports false for a time that is not believed.
func (v *visit) followClock(f *field, s *sample) (believed bool) {
	newest, started := f.newest()
	if !started {
		return true
	}
	ahead := s.time.Sub(newest)
	wentBack := ahead < -watermark.Implausible
	if v.timing.Rewound && !v.FollowsSetBacks && f.rules != nil && f.rules.parts&aggregates.Counter != 0 {
		wentBack = wentBack || v.readsMoreThanLater(f, s)
	}
	if v.timing.Doubtful() && (wentBack || ahead > v.MaxStride) {
		return false
	}
	saysNothingOfClock := v.timing.Mark == -stream.Forever && v.UsesHistory
	if wentBack && !saysNothingOfClock {
		f.level.restart()
		if !v.metersInOrder() {
			v.restartMeter(f, s.time)
		}
	}
	return true
}
