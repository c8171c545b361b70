package configs

import (
	"cmp"
	"slices"
	"time"

	"weir/triggers"
)

const (
	longestDays     = 1100      // keeps the arithmetic on times within 64 bits
	maxOverlap      = 1_000_000 // sliding windows that one reading is in
	maxOverlapApart = 3600      // the same, where they cannot share slices
	maxFilled       = 100_000   // windows that hold fills after one reading
	maxDedupKeep    = 100_000
)

func checkLength(c checker, d Duration) {
	if max(d, -d) > longestDays*Duration(day) {
		c.fail("the longest that weir handles is %dd; shorten it", longestDays)
	}
}

// nominal is about how long a span of time is.
func (s Span) nominal() Duration {
	return s.Duration + Duration(min(s.Days+7*s.Weeks+30*s.Months, 2*longestDays))*Duration(day)
}

// Units is a span of time in nanoseconds or, on the calendar, in days or months.
func (s Span) Units() int64 { return cmp.Or(int64(s.Duration), int64(s.Days+7*s.Weeks+s.Months)) }

// overlap is how many windows one reading is in.
func (w *Window) overlap() int64 {
	if !w.Type.OnGrid() || w.Slide.nominal() <= 0 {
		return 1
	}
	return int64(w.Size.nominal() / w.Slide.nominal())
}

func (w *Window) slidesByCount() bool {
	return w.Type == Count && w.Slide.Readings != 0 && w.Slide != w.Size
}

func (w *Window) check(c checker) {
	if !c.set() {
		c.fail("a window is needed; write one such as {type: tumbling, size: 1m}")
		return
	}
	if !c.at("type").oneOf(string(w.Type), "tumbling", "sliding", "cumulate", "session", "count", "global", "adaptive", "shifts", "none") {
		w.Type = ""
		return
	}
	used := map[WindowType][]string{
		Tumbling: {"size", "offset", "zone"},
		Sliding:  {"size", "slide", "offset", "zone"},
		Cumulate: {"size", "slide", "offset", "zone"},
		Session:  {"gap", "gap_from"},
		Count:    {"size", "slide"},
		Shifts:   {"zone", "shifts", "closed"},
		Adaptive: {"target", "min_size", "max_size"},
	}[w.Type]
	for _, key := range []string{"size", "slide", "offset", "zone", "gap", "gap_from", "target", "min_size", "max_size", "shifts", "closed"} {
		if !slices.Contains(used, key) {
			c.refuse("window type "+string(w.Type)+" has no "+key, key)
		}
	}
	checkLength(c.at("size"), w.Size.nominal())
	checkLength(c.at("slide"), w.Slide.nominal())
	checkLength(c.at("offset"), w.Offset)
	checkLength(c.at("gap"), w.Gap)
	checkLength(c.at("max_size"), w.MaxSize)
	switch w.Type {
	case Tumbling, Sliding:
		w.checkTimed(c)
	case Cumulate:
		w.checkTimed(c)
		if !c.at("size").failed() && !c.at("slide").failed() && w.Size.Units()%w.Slide.Units() != 0 {
			c.at("slide").fail("the window grows by slide until it reaches size; make size a whole multiple of slide")
		}
	case Session:
		if w.Gap == 0 && w.GapFrom == "" {
			c.at("gap").fail("a session needs the silence that ends it; write one such as gap: 5m, or name a field in gap_from")
		}
	case Count:
		if w.Size.Readings == 0 {
			c.at("size").fail("a count window's size is a number of readings; write one such as 100")
		}
		if c.at("slide").set() && w.Slide.Readings == 0 {
			c.at("slide").fail("a count window slides by a number of readings; write one such as 10")
		} else if n := w.Size.Readings / max(w.Slide.Readings, 1); w.slidesByCount() && n > maxOverlap {
			c.at("slide").fail("each reading would be in %d windows, and the limit is %d; lengthen the slide", n, maxOverlap)
		}
	case Adaptive:
		w.checkAdaptive(c)
	case Shifts:
		w.checkShifts(c)
	}
}

func (w *Window) checkTimed(c checker) {
	c.at("zone").zone(w.Zone)
	if w.Zone == "" && w.Size.Months > 0 {
		w.Zone = "UTC"
	}
	w.Size.checkTimed(c.at("size"), w.Zone)
	if w.Type != Tumbling {
		w.Slide.checkTimed(c.at("slide"), w.Zone)
		if (w.Size.Months > 0) != (w.Slide.Months > 0) && !c.at("size").failed() {
			c.at("slide").fail("months differ in length; write both size and slide in months, or neither")
		}
	}
	if w.overlap() > maxOverlap {
		c.at("slide").fail("each reading would be in %d windows, and the limit is %d; lengthen the slide", w.overlap(), maxOverlap)
	}
}

func (s *Span) checkTimed(c checker, zone string) {
	switch {
	case *s == Span{}:
		c.fail("a length of time is needed; write one such as 1m")
	case s.Readings > 0:
		c.fail("%d has no unit; write %[1]ds for seconds, or use window type count for readings", s.Readings)
	case zone != "" && s.Duration != 0:
		c.fail("a window with a zone follows the calendar; write days, weeks or months, such as 1d, or remove zone")
	case zone == "" && s.Months > 0:
		c.fail("months differ in length; give the window a zone, and a size in months too")
	case s.Duration%Duration(time.Millisecond) != 0:
		c.fail("windows are laid out in whole milliseconds; round it")
	case zone == "":
		*s = Span{Duration: s.Duration + Duration(s.Days)*Duration(day) + Duration(s.Weeks)*Duration(week)}
	}
}

func (w *Window) checkAdaptive(c checker) {
	if w.Target <= 0 {
		c.at("target").fail("the number of readings wanted in a window is needed; write one such as 100")
	}
	if w.MinSize < Duration(time.Millisecond) {
		c.at("min_size").fail("the smallest size is needed, 1ms or more; write one such as 15s")
		return
	}
	size := w.MinSize
	for size < min(w.MaxSize, longestDays*Duration(day)) {
		size *= 2
	}
	if size != w.MaxSize {
		c.at("max_size").fail("windows halve and double, so max_size must be min_size times a power of two; write one such as %v", max(size, 2*w.MinSize))
	}
}

func (p *Pipeline) checkFiring(c checker) {
	if p.Trigger != nil {
		p.Trigger.check(c.at("trigger"), true)
		if n := p.Trigger.conditions(); n > triggers.MaxConditions {
			c.at("trigger").fail("it has %d conditions, and the limit is %d; remove some", n, triggers.MaxConditions)
		}
	} else if p.Window.Type == Global {
		c.at("trigger").fail("a global window never ends, so nothing would be emitted; add a trigger, such as {count: 100}")
	}
	if e, at := p.Evictor, c.at("evictor"); e != nil {
		if keysSet(at, "count", "age", "delta") != 1 {
			at.fail("an evictor has exactly one of count, age and delta; write one such as {count: 100}")
		}
		positive(at.at("count"), &e.Count, 0)
		positive(at.at("age"), &e.Age, 0)
		checkLength(at.at("age"), e.Age)
		e.Delta.check(at.at("delta"))
		if e.Delta != nil && e.Delta.Threshold == 0 {
			at.at("delta").at("threshold").fail("a reading at the threshold is evicted, so 0 would keep none; raise it")
		}
	}
	if p.Window.slidesByCount() {
		c.refuse("a sliding count window has its own trigger and evictor, which a global window lets you choose", "trigger", "evictor")
	}
}

// usesAny returns the first of these aggregates that the pipeline has, or "".
func (p *Pipeline) usesAny(names ...string) string {
	used := p.usedAggregates()
	if i := slices.IndexFunc(names, func(name string) bool { return slices.Contains(used, name) }); i >= 0 {
		return names[i]
	}
	return ""
}

// checkNeighbours applies the rules for what depends on the time between readings.
func (p *Pipeline) checkNeighbours(c checker) {
	w := &p.Window
	evicts := p.Evictor != nil || w.slidesByCount()
	if name := p.usesAny("time_mean", "integral", "increase", "rate", "difference", "time_in", "transitions"); name != "" && evicts {
		c.at("aggregates").fail("%s comes from the time between readings, which evicting one cannot take back; use a sliding time window", name)
	}
	unaligned := w.Type == Session || w.Type == Adaptive
	if name := p.usesAny("time_mean", "integral", "time_in"); name != "" && unaligned {
		c.at("aggregates").fail("%s carries a value from one window into the next, which %s windows cannot do; use a tumbling window", name, w.Type)
	}
	switch step := cmp.Or(w.Slide.nominal(), w.Size.nominal()); {
	case w.Type == NoWindow:
		c.refuse("with no window there is nothing to fill", "hold")
	case unaligned || evicts:
		c.refuse("sessions, adaptive windows and those that evict are never filled", "hold")
	case step > 0 && p.Hold/step > maxFilled:
		c.at("hold").fail("one reading would fill %d windows, and the limit is %d; shorten hold", int64(p.Hold/step), maxFilled)
	}
}

// uses reports whether the trigger, or one within it, matches.
func (t *Trigger) uses(matches func(*Trigger) bool) bool {
	return t != nil && (matches(t) || slices.ContainsFunc(slices.Concat(t.Any, t.All), func(inner Trigger) bool { return inner.uses(matches) }))
}

func (t *Trigger) conditions() (n int) {
	t.uses(func(t *Trigger) bool {
		for _, set := range []bool{t.Count > 0, t.Every > 0, t.Timeout > 0, t.Delta != nil, t.When != ""} {
			if set {
				n++
			}
		}
		return false
	})
	return n
}

// keysSet counts the keys that are written, or misspelt.
func keysSet(c checker, keys ...string) int {
	return len(slices.DeleteFunc(keys, func(key string) bool { return !c.at(key).set() && !c.at(key).failed() }))
}

func (t *Trigger) check(c checker, outermost bool) {
	if keysSet(c, "count", "every", "timeout", "delta", "when", "any", "all") == 0 {
		c.fail("this trigger has no condition; add count, every, timeout, delta, when, any or all")
	}
	positive(c.at("count"), &t.Count, 0)
	positive(c.at("every"), &t.Every, 0)
	positive(c.at("timeout"), &t.Timeout, 0)
	checkLength(c.at("every"), t.Every)
	checkLength(c.at("timeout"), t.Timeout)
	t.Delta.check(c.at("delta"))
	if !outermost {
		c.refuse("purge belongs to the outermost trigger", "purge")
	}
	checkNestedTriggers(c.at("any"), t.Any)
	checkNestedTriggers(c.at("all"), t.All)
}

func checkNestedTriggers(c checker, nested []Trigger) {
	if c.set() && len(nested) == 0 {
		c.fail("the list is empty; add triggers, such as [{count: 100}, {timeout: 1m}]")
	}
	for i := range nested {
		nested[i].check(c.index(i), false)
	}
}

func (d *Delta) check(c checker) {
	if d == nil {
		return
	}
	if d.Field == "" {
		c.at("field").fail("the field to compare is needed; name it")
	}
	if !c.at("threshold").set() || d.Threshold < 0 {
		c.at("threshold").fail("a difference of zero or more is needed; write one such as 0.5")
	}
}
