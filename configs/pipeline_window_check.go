package configs

import (
	"slices"
	"time"
)

func (w *Window) check(c checker) {
	if !c.set() {
		c.fail("a window is needed; write one such as {type: tumbling, size: 1m}")
		return
	}
	if !c.at("type").oneOf(string(w.Type), "tumbling", "sliding", "session", "count", "global", "adaptive", "none") {
		w.Type = ""
		return
	}
	used := map[WindowType][]string{
		Tumbling: {"size", "offset", "zone"},
		Sliding:  {"size", "slide", "offset", "zone"},
		Session:  {"gap", "gap_from"},
		Count:    {"size", "slide"},
		Adaptive: {"target", "min_size", "max_size"},
	}[w.Type]
	for _, key := range []string{"size", "slide", "offset", "zone", "gap", "gap_from", "target", "min_size", "max_size"} {
		if !slices.Contains(used, key) {
			c.refuse("window type "+string(w.Type)+" has no "+key, key)
		}
	}
	switch w.Type {
	case Tumbling, Sliding:
		w.checkTimed(c)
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
		}
	case Adaptive:
		w.checkAdaptive(c)
	}
}

func (w *Window) checkTimed(c checker) {
	c.at("zone").zone(w.Zone)
	if w.Zone == "" && w.Size.Months > 0 {
		w.Zone = "UTC"
	}
	w.Size.checkTimed(c.at("size"), w.Zone)
	if w.Type == Sliding {
		w.Slide.checkTimed(c.at("slide"), w.Zone)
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
	for size < w.MaxSize {
		size *= 2
	}
	if size != w.MaxSize {
		c.at("max_size").fail("windows halve and double, so max_size must be min_size times a power of two; write one such as %v", max(size, 2*w.MinSize))
	}
}

func (p *Pipeline) checkFiring(c checker) {
	if p.Trigger != nil {
		p.Trigger.check(c.at("trigger"), true)
	} else if p.Window.Type == Global {
		c.at("trigger").fail("a global window never ends, so nothing would be emitted; add a trigger, such as {count: 100}")
	}
	if e, at := p.Evictor, c.at("evictor"); e != nil {
		if keysSet(at, "count", "age", "delta") != 1 {
			at.fail("an evictor has exactly one of count, age and delta; write one such as {count: 100}")
		}
		positive(at.at("count"), &e.Count, 0)
		positive(at.at("age"), &e.Age, 0)
		e.Delta.check(at.at("delta"))
	}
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
	t.Delta.check(c.at("delta"))
	if !outermost {
		c.refuse("purge belongs to the outermost trigger", "purge")
	}
	checkNestedTriggers(c.at("any"), t.Any)
	checkNestedTriggers(c.at("all"), t.All)
}

func checkNestedTriggers(c checker, triggers []Trigger) {
	if c.set() && len(triggers) == 0 {
		c.fail("the list is empty; add triggers, such as [{count: 100}, {timeout: 1m}]")
	}
	for i := range triggers {
		triggers[i].check(c.index(i), false)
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
