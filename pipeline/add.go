package pipeline

import (
	"fmt"
	"math"
	"time"

	"weir/aggregates"
	"weir/state"
	"weir/stream"
	"weir/windows"
)

const (
	maxKeySize = 8 << 10 // the store's keys are bounded
	maxGap     = 366 * 24 * time.Hour
)

// input is the reading, or the merged window, that is being counted.
type input struct {
	aggregates.Reading
	merged   aggregates.Set // in place of Values
	count    int64
	until    int64 // the latest time that it covers
	device   *device
	pause    int64 // running time since its device was last heard
	lateMark int64 // the mark that judges its lateness
	stray    bool  // its time is doubtful
	rewound  bool  // its time is well before its device's

	gap     int64
	probe   float64   // for a delta evictor
	watched []float64 // for delta triggers
}

// finishStep counts a refusal, and tidies up now that no key is in use.
func (p *pipeline) finishStep(err error) error {
	if err != nil {
		p.stats.Refused++
	}
	if p.oneClock {
		p.wakeAll(state.Event, p.clock.Mark(p.disorder))
	}
	p.core.table.Trim()
	return err
}

// admit finds or makes the key and device of an input, and arranges its values, unless a limit forbids.
func (p *pipeline) admit(keyName, deviceName []byte, values []stream.Field) (*state.Slot, *key, error) {
	member := keyName
	if p.Top != nil {
		keyName = nil
	}
	if len(keyName) > maxKeySize {
		return nil, nil, fmt.Errorf("the key is %d bytes long, and the limit is %d; key by shorter labels", len(keyName), maxKeySize)
	}
	s, found := p.keys.Find(keyName)
	if err := p.core.Err(); err != nil {
		return nil, nil, err
	}
	k, _ := found.(*key)
	l, population := p.firstLayout(), p.keyCount
	var d *device
	if k != nil {
		if l, d, population = k.layout, k.findDevice(deviceName), 1; k.crowd != nil {
			population = int64(len(k.crowd.list))
		}
		if l.owner != p {
			l = p.layoutOf([]byte(l.names))
		}
	}
	if d == nil && population >= int64(p.limits.Keys) && p.From == "" {
		return nil, nil, fmt.Errorf("%w: pipeline %q has %d; raise limits.keys, or shorten state_ttl", ErrTooManyKeys, p.Name, population)
	}
	if l = p.arrange(l, values); l == nil {
		return nil, nil, fmt.Errorf("%w: the key would have over %d; list the wanted ones under fields, or raise limits.fields", ErrTooManyFields, p.limits.Fields)
	}
	if k == nil {
		s, k = p.newKey(string(keyName))
	}
	p.refresh(k)
	p.stirred = stirred{}
	if d == nil {
		d = p.newDevice(k, deviceName, member)
	}
	p.in.device, p.in.pause = d, p.core.now-d.heard
	k.layout, k.heard, d.heard = l, p.core.now, p.core.now
	return s, k, nil
}

func (p *pipeline) add(r *stream.Reading) error {
	if r.Time < -windows.Limit || r.Time > windows.Limit {
		return fmt.Errorf("the time %s is outside the years 1705 to 2234; check time.unit", time.Unix(0, r.Time).UTC().Format(time.DateOnly))
	}
	s, k, err := p.admit(r.Key, r.Device, r.Fields)
	if err != nil {
		return err
	}
	if d := p.in.device; p.Dedup != nil && p.repeats(d, r) {
		d.tally.duplicates++
		p.stats.Duplicates++
	} else {
		p.read(r)
		mark := p.observe(k, d, r)
		if taken := p.assign(k); !taken && p.in.Time < p.in.lateMark {
			p.emitTooLate(k)
		} else {
			p.stats.Counted++
		}
		p.conclude(k, mark)
	}
	p.release(s, k)
	return nil
}

// read takes what windows, triggers and evictors need from a reading.
func (p *pipeline) read(r *stream.Reading) {
	in := &p.in
	in.Time, in.until, in.count, in.gap, in.probe = r.Time, r.Time, 1, max(int64(p.Window.Gap), millisecond), math.NaN()
	if p.Weight != "" {
		in.Weight = number(r, p.Weight)
	}
	if p.Window.GapFrom != "" {
		if seconds := number(r, p.Window.GapFrom); seconds > 0 {
			in.gap = max(int64(math.Round(min(seconds, maxGap.Seconds())*1e3)), 1) * millisecond
		}
	}
	if p.Evictor != nil && p.Evictor.Delta != nil {
		in.probe = number(r, p.Evictor.Delta.Field)
	}
	if p.trigger != nil {
		in.watched = in.watched[:0]
		for _, name := range p.trigger.Fields {
			in.watched = append(in.watched, number(r, name))
		}
	}
}

// conclude emits the corrections that an input calls for, and then moves the mark.
func (p *pipeline) conclude(k *key, mark int64) {
	p.correct(k)
	opened := p.stirred.opened
	if p.stirred.loose {
		p.shed(k)
	}
	p.in.stray, p.in.rewound, p.stirred = false, false, stirred{}
	if !p.raise(k, mark) && opened {
		p.passMark(k) // so that a window above waits for this key
	}
	if k.mark > -windows.Forever {
		p.stats.WatermarkLag = time.Duration(windows.Distance(k.mark, p.core.wall))
	}
}

// number finds a reading's value by name, or NaN.
func number(r *stream.Reading, name string) float64 {
	if i := r.Index(name); i >= 0 {
		return r.Fields[i].Value.Float()
	}
	return math.NaN()
}
